"""`demo`, `init`, `run` and `plan`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ai4fire.cli.output import INCOMPLETE, Json, Limit, Seed, Source, TaskOptions, key_values, print_json
from ai4fire.reporting.terminal import say

commands = typer.Typer()

Manifest = Annotated[Path | None, typer.Argument(help="A YAML manifest; or use --task and --model.")]
Out = Annotated[Path | None, typer.Option(help="The run folder. Default: runs/<the manifest's name>.")]
Tasks = Annotated[list[str] | None, typer.Option(help="A task; repeat for several.")]
Models = Annotated[
    list[str] | None, typer.Option(help="A litellm name, a name at --endpoint, or `simulated`; repeatable.")
]
Endpoint = Annotated[str | None, typer.Option(help="An OpenAI-compatible server, such as http://127.0.0.1:8000/v1.")]
Arms = Annotated[
    list[str] | None, typer.Option("--arm", help="An arm, or `all`; repeatable. Default: bare and grounded.")
]
Items = Annotated[str | None, typer.Option(help="A folder from `build`, or a run, whose items to reuse.")]
Params = Annotated[list[str] | None, typer.Option("--param", help="A request parameter as key=value; repeatable.")]
Repeats = Annotated[int | None, typer.Option(help="How often to ask each item.")]
KeyVariable = Annotated[str | None, typer.Option(help="The environment variable that holds the key.")]
Concurrency = Annotated[int | None, typer.Option(help="Requests at once per model. Default: 16.")]
Budget = Annotated[float | None, typer.Option(help="A hard cap on the run's whole cost.")]
HigherCap = Annotated[
    int | None, typer.Option(metavar="TOKENS", help="Ask only the truncated items again, with this output cap.")
]


@commands.command()
def demo(out: Annotated[Path, typer.Option(help="The run folder.")] = Path("runs/demo"), json: Json = False) -> None:
    """The whole job on generated sample data and a simulated model. Needs no key or network."""
    from ai4fire.api.demo import demonstrate

    outcome, extras = demonstrate(out)
    _finish(outcome, json, extras)


@commands.command()
def init(folder: Annotated[Path, typer.Argument(help="Where to write them.")] = Path(), json: Json = False) -> None:
    """Write a commented manifest and example spreadsheets. Files that exist are left alone."""
    from ai4fire.api.demo import starter_files

    rows = starter_files(folder)
    if json:
        print_json(rows)
        return
    for row in rows:
        say(f"{'Wrote' if row['written'] else 'Kept your'} {row['path']}")
    say(f"The spreadsheets are generated examples. Next: ai4fire run {folder / 'manifest.yaml'}")


@commands.command()
def run(
    manifest: Manifest = None,
    out: Out = None,
    task: Tasks = None,
    model: Models = None,
    endpoint: Endpoint = None,
    api_key_env: KeyVariable = None,
    concurrency: Concurrency = None,
    param: Params = None,
    source: Source = None,
    items: Items = None,
    option: TaskOptions = None,
    arms: Arms = None,
    limit: Limit = None,
    repeats: Repeats = None,
    budget_usd: Budget = None,
    seed: Seed = None,
    retry_truncated: HigherCap = None,
    json: Json = False,
) -> None:
    """Build the items, ask the models, score, and write the report. The same command resumes a stopped run."""
    from ai4fire.api.running import resolve, sweep

    models = {"model": model, "endpoint": endpoint, "api_key_env": api_key_env, "concurrency": concurrency}
    tasks = {"task": task, "source": source, "items": items, "options": key_values(option), "arms": arms}
    whole = {"limit": limit, "repeats": repeats, "budget_usd": budget_usd, "seed": seed, "params": key_values(param)}
    _finish(sweep(*resolve(manifest, out, **models, **tasks, **whole), retry_truncated=retry_truncated), json)


@commands.command()
def plan(
    manifest: Manifest = None,
    out: Out = None,
    task: Tasks = None,
    model: Models = None,
    endpoint: Endpoint = None,
    api_key_env: KeyVariable = None,
    concurrency: Concurrency = None,
    param: Params = None,
    source: Source = None,
    items: Items = None,
    option: TaskOptions = None,
    arms: Arms = None,
    limit: Limit = None,
    repeats: Repeats = None,
    budget_usd: Budget = None,
    seed: Seed = None,
    retry_truncated: HigherCap = None,
    json: Json = False,
) -> None:
    """The calls, tokens and cost that remain. Sends nothing to a model."""
    from ai4fire.api.running import remaining, resolve
    from ai4fire.reporting.progress import print_plan

    models = {"model": model, "endpoint": endpoint, "api_key_env": api_key_env, "concurrency": concurrency}
    tasks = {"task": task, "source": source, "items": items, "options": key_values(option), "arms": arms}
    whole = {"limit": limit, "repeats": repeats, "budget_usd": budget_usd, "seed": seed, "params": key_values(param)}
    planned, folder = resolve(manifest, out, **models, **tasks, **whole)
    rows, spent = remaining(planned, folder, retry_truncated)
    if json:
        print_json(rows)
    else:
        print_plan(rows, planned.budget_usd, spent)


def _finish(outcome: Any, json: bool, extras: Any = None) -> None:
    from ai4fire.reporting.scores import print_scorecard

    if json:
        print_json(outcome.rows)
    else:
        for card in outcome.cards:
            print_scorecard(card, brief=True)
        for print_extra in extras or ():
            print_extra()
        if outcome.report:
            say(f"\nReport: {outcome.report}\nEvery metric: ai4fire score {outcome.folder}")
    if not outcome.complete:
        raise typer.Exit(INCOMPLETE)
