"""`tasks`, `fetch` and `build`."""

from pathlib import Path
from typing import Annotated

import typer

from ai4fire.cli.output import Json, Limit, Seed, Source, TaskOptions, key_values, print_json
from ai4fire.reporting.terminal import say

commands = typer.Typer()


@commands.command()
def tasks(task: Annotated[str | None, typer.Argument(help="One task, in full.")] = None, json: Json = False) -> None:
    """The tasks, with their arms, options, sources and terms, and an example prompt."""
    from ai4fire.api.tasks import descriptions
    from ai4fire.reporting.catalogue import print_task, print_tasks

    found = descriptions(task)
    if json:
        print_json(found)
    elif task:
        print_task(found[0])
    else:
        print_tasks(found)


@commands.command()
def fetch(task: Annotated[list[str], typer.Argument()], option: TaskOptions = None, json: Json = False) -> None:
    """Download public sources into the cache."""
    from ai4fire.api.tasks import fetched

    rows = fetched(task, key_values(option))
    if json:
        return print_json(rows)
    return say("\n".join(f"{row['task']}: {row['path']}\n  {row['terms']}" for row in rows))


@commands.command()
def build(
    task: str,
    source: Source = None,
    out: Annotated[Path | None, typer.Option(help="The folder. Default: runs/<task>-items.")] = None,
    option: TaskOptions = None,
    limit: Limit = None,
    seed: Seed = None,
    json: Json = False,
) -> None:
    """Freeze an item set with its hashes. A manifest reuses it as `items`."""
    from ai4fire.api.tasks import built

    about, _ = built(task, source, out, options=key_values(option), limit=limit, seed=seed)
    if json:
        return print_json(about)
    origin = "generated sample data" if about["sample_data"] else about["source"]["name"]
    say(f"{about['items']:,} {task} items in {about['clusters']:,} clusters, from {origin}, are in {about['run']}.")
    return say(f"Items hash: {about['items_hash']}")
