"""`score`, `compare` and `show`."""

from pathlib import Path
from typing import Annotated

import typer

from ai4fire.cli.output import INCOMPLETE, Json, print_json
from ai4fire.reporting.terminal import note, say

commands = typer.Typer()

RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")]
Protocol = Annotated[str, typer.Option(help="`default`, or `paper` for the published rules.")]
Tasks = Annotated[list[str] | None, typer.Option(help="Only this task; repeatable.")]
Metrics = Annotated[list[str] | None, typer.Option(help="Only this metric, or `headline`; repeatable.")]
By = Annotated[list[str] | None, typer.Option(metavar="FIELD", help="Also score each value of an item field.")]
Cluster = Annotated[str | None, typer.Option(metavar="FIELD", help="Resample by another item field, or by `item`.")]
Exclude = Annotated[Path | None, typer.Option(metavar="FILE", help="Item ids to leave out.")]
Answers = Annotated[Path | None, typer.Option(metavar="FILE", help="Corrected labels: columns item_id and answer.")]
WithoutFlagged = Annotated[bool, typer.Option("--without-flagged", help="Leave out items flagged as doubtful.")]
Seed = Annotated[int, typer.Option(help="Of the resampling.")]


@commands.command()
def score(
    run: RunFolder,
    protocol: Protocol = "default",
    task: Tasks = None,
    metric: Metrics = None,
    by: By = None,
    cluster: Cluster = None,
    pooled: Annotated[bool, typer.Option("--pooled", help="Add contrasts pooled over models.")] = False,
    without_flagged: WithoutFlagged = False,
    exclude: Exclude = None,
    answers: Answers = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Rescore stored replies offline: levels, grounded minus bare, and each arm minus each comparator."""
    from ai4fire.api.scoring import scorecards
    from ai4fire.reporting.scores import print_scorecard

    items = {"task": task, "without_flagged": without_flagged, "exclude": exclude, "answers": answers}
    cards = scorecards(run, protocol=protocol, metric=metric, by=by, cluster=cluster, pooled=pooled, seed=seed, **items)
    if json:
        print_json([row for card in cards for row in card.rows])
    for card in cards:
        if not json:
            print_scorecard(card)
        for caution in card.cautions if json else ():
            note(f"{card.sheet.record.name}: {caution}")
    if not all(card.complete for card in cards):
        raise typer.Exit(INCOMPLETE)


@commands.command()
def compare(
    run: RunFolder,
    a: Annotated[str, typer.Argument(help="A system, an arm, or system:arm.")],
    b: Annotated[str, typer.Argument(help="What to subtract from it.")],
    fail_if_worse: Annotated[
        bool, typer.Option("--fail-if-worse", help="Exit 1 if A is resolved as worse, or cannot be judged.")
    ] = False,
    protocol: Protocol = "default",
    task: Tasks = None,
    metric: Metrics = None,
    by: By = None,
    cluster: Cluster = None,
    without_flagged: WithoutFlagged = False,
    exclude: Exclude = None,
    answers: Answers = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """A minus B on the items that both have, by each task's headline metric."""
    from ai4fire.api.scoring import comparison
    from ai4fire.reporting.scores import print_comparison

    items = {"task": task, "without_flagged": without_flagged, "exclude": exclude, "answers": answers}
    cards, gate = comparison(run, a, b, protocol=protocol, metric=metric, by=by, cluster=cluster, seed=seed, **items)
    if json:
        print_json([row for card in cards for row in card.rows])
    else:
        for card in cards:
            print_comparison(card)
    if fail_if_worse and gate:
        note("\n".join(f"Gate failed. {fault}." for fault in gate))
        raise typer.Exit(INCOMPLETE)


@commands.command()
def show(
    run: RunFolder,
    item_id: Annotated[str | None, typer.Argument(metavar="[ITEM]", help="An item id. Default: the first.")] = None,
    item: Annotated[str | None, typer.Option(help="The same as ITEM.")] = None,
    task: Annotated[str | None, typer.Option()] = None,
    system: Annotated[str | None, typer.Option()] = None,
    arm: Annotated[str | None, typer.Option()] = None,
    json: Json = False,
) -> None:
    """One item's transcripts: prompt, tool calls, raw reply, and the parsed and reference answers."""
    from ai4fire.api.scoring import transcripts
    from ai4fire.reporting.transcripts import transcript_text

    rows = transcripts(run, item_id or item, task=task, system=system, arm=arm)
    if json:
        print_json(rows)
    else:
        say("\n\n".join(map(transcript_text, rows)) or "No system has answered this item.")
