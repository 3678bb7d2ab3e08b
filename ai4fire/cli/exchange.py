"""`import`, `export` and `merge`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from ai4fire.cli.output import Json, print_json
from ai4fire.cli.scoring import Answers, By, Cluster, Exclude, Metrics, Protocol, RunFolder, Seed, Tasks, WithoutFlagged
from ai4fire.errors import InputError
from ai4fire.reporting.terminal import note, print_table, say

commands = typer.Typer()
imports = typer.Typer(help="Bring in the AI4Fire release, or an outside system's predictions.", no_args_is_help=True)
commands.add_typer(imports, name="import")

NewRun = Annotated[Path, typer.Option(metavar="RUN", help="The run folder to write.")]


@imports.command()
def release(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="A checkout or zip. Default: download.")
    ] = None,
    out: NewRun = Path("runs", "release"),
    json: Json = False,
) -> None:
    """Make an ordinary run of the paper's stored replies."""
    from ai4fire.exchange.release.importing import import_release

    rows = import_release(folder, out)
    if json:
        print_json(rows)
    else:
        _print_summary(rows)
        say(f"\n`ai4fire score {out} --protocol paper` gives the paper's numbers; without the option, ours.")


@imports.command()
def predictions(
    file: Annotated[Path, typer.Argument(help="A table with the columns item_id and answer.")],
    run: Annotated[Path, typer.Option("--run", metavar="RUN", help="The run or built folder that holds the items.")],
    task: Annotated[str | None, typer.Option(help="Default: the task that has these ids.")] = None,
    name: Annotated[str | None, typer.Option("--name", "--system", help="In results. Default: the file's.")] = None,
    column: Annotated[str | None, typer.Option(help="The column of answers, if it has another name.")] = None,
    arm: Annotated[str, typer.Option(help="What the system was shown.")] = "bare",
    replace: Annotated[bool, typer.Option("--replace", help="Replace earlier answers of this name.")] = False,
    json: Json = False,
) -> None:
    """Add an outside system's answers to a run, to be scored and contrasted like a model's."""
    from ai4fire.api.scoring import scorecards
    from ai4fire.exchange.predictions import import_predictions
    from ai4fire.reporting.scores import print_scorecard

    row = import_predictions(file, run, task=task, name=name, column=column, arm=arm, replace=replace)
    if json:
        print_json([row])
    else:
        say(f"Added {row['system']} to {run}: it answers {row['answered']:,} of {row['items']:,} {row['task']} items.")
        for card in scorecards(run, task=row["task"], metric="headline"):
            print_scorecard(card)


@commands.command()
def export(
    run: RunFolder,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: standard output.")] = None,
    format: Annotated[
        str | None, typer.Option(help="jsonl, csv, parquet; markdown or latex for tables. Default: as FILE ends.")
    ] = None,
    scores: Annotated[bool, typer.Option("--scores", help="The rows of `score --json`, not the answers.")] = False,
    blind: Annotated[bool, typer.Option("--blind", help="A test for a vendor: inputs under opaque ids.")] = False,
    arm: Annotated[str | None, typer.Option(help="With --blind: the arm whose inputs it shows. Default: bare.")] = None,
    own_images: Annotated[
        bool, typer.Option("--own-images", help="With --blind: the frames are your own, so include them.")
    ] = False,
    task: Tasks = None,
    protocol: Protocol = "default",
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
    """Write a run's answers, its scores, its tables, or a blind test."""
    from ai4fire.api.exchange import exported

    options: dict[str, Any] = {"scores": scores, "blind": blind, "arm": arm, "own_images": own_images, "task": task}
    options |= {"protocol": protocol, "metric": metric, "by": by, "cluster": cluster, "pooled": pooled, "seed": seed}
    with exported(
        run, out, format, without_flagged=without_flagged, exclude=exclude, answers=answers, **options
    ) as found:
        if json:
            found = found._replace(rows=list(found.rows))
        if out:
            found.write(out)
            note(f"Wrote {out}" + f", and {len(found.images):,} images beside it" * bool(found.images) + ".")
        elif found.format == "parquet":
            raise InputError("Parquet is not text. Name a file with --out.")
        if json:
            print_json(found.rows)
        elif not out:
            found.stream(sys.stdout.buffer)


@commands.command()
def merge(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Where two answered, the first named stands.")],
    out: NewRun,
    json: Json = False,
) -> None:
    """Join runs, such as those of several machines, into a new one."""
    from ai4fire.exchange.merging.runs import merge

    rows = merge(runs, out)
    if json:
        print_json(rows)
    else:
        _print_summary(rows)
        say(f"\nMerged into {out}. `ai4fire score {out}` scores it.")


def _print_summary(rows: list[dict[str, Any]]) -> None:
    def line(task: str) -> list[object]:
        own = [row for row in rows if row["task"] == task]
        asked = [row for row in own if row["arm"]]
        counts = [max(row["items"] for row in own), len({row["system"] for row in asked}), len(own) - len(asked)]
        counts += [sum(row[name] for row in asked) for name in ("answers", "failed")]
        return [task, *(f"{count:,}" for count in counts), ", ".join(sorted({row["arm"] for row in asked}))]

    header = ["task", "items", "systems", "comparators", "answers", "failed or not asked", "arms"]
    print_table(header, map(line, dict.fromkeys(row["task"] for row in rows)))
