"""`report`."""

from pathlib import Path
from typing import Annotated

import typer

from ai4fire.cli.output import INCOMPLETE, Json, print_json
from ai4fire.cli.scoring import Answers, By, Cluster, Exclude, Protocol, RunFolder, Seed, Tasks, WithoutFlagged
from ai4fire.reporting.terminal import note, say

commands = typer.Typer()


@commands.command()
def report(
    run: RunFolder,
    out: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Where to write. Default: the run.")] = None,
    protocol: Protocol = "default",
    task: Tasks = None,
    metric: Annotated[list[str] | None, typer.Option(help="Only this metric; repeatable. The first is ranked.")] = None,
    by: By = None,
    cluster: Cluster = None,
    without_flagged: WithoutFlagged = False,
    exclude: Exclude = None,
    answers: Answers = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Write a run's HTML report offline, and its figures as PNG, SVG and PDF."""
    from ai4fire.api.report import report_files

    items = {"task": task, "without_flagged": without_flagged, "exclude": exclude, "answers": answers}
    files, complete = report_files(
        run, out, protocol=protocol, metric=metric, by=by, cluster=cluster, seed=seed, **items
    )
    if json:
        print_json(files)
    else:
        page, *figures = files
        say(f"Report: {page['path']}")
        if figures:
            say(f"Figures: {Path(figures[0]['path']).parent} ({len(figures)} files)")
    if not complete:
        note("The run is incomplete, and the report says so.")
        raise typer.Exit(INCOMPLETE)
