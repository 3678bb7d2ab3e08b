from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from ai4fire.cli.output import INCOMPLETE, Json, Source, TaskOptions, key_values, print_json, records
from ai4fire.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

commands = typer.Typer()
audit = typer.Typer(help="Find what corrupts a benchmark. Exits 1 on a hazard.", no_args_is_help=True)
commands.add_typer(audit, name="audit")

Accept = Annotated[list[str] | None, Option(metavar="KEY", help="Record a finding as known, by its key or its column.")]
Accepted = Annotated[Path, Option(metavar="FILE", help="Where accepted findings are kept.")]
Page = Annotated[Path | None, Option("--out", "--html", metavar="FILE", help="Write an HTML page with plots.")]
ACCEPTED = Path("ai4fire-accepted.json")


def _column(about: str) -> Any:
    return Option(metavar="COL", help=about)


@audit.command()
def table(
    files: Annotated[list[Path], Argument(help="CSV, Parquet, xlsx, SQLite or JSONL. Several can each be a label.")],
    label: Annotated[str | None, _column("The reference answer.")] = None,
    group: Annotated[str | None, _column("Rows that belong together, such as one fire's.")] = None,
    split: Annotated[str | None, _column("Train, validation or test.")] = None,
    time: Annotated[str | None, _column("The row's date, to check the order of the splits.")] = None,
    id: Annotated[str | None, _column("Names the affected rows.")] = None,
    by: Annotated[str | None, _column("A question type: rules and constant answers are judged within it.")] = None,
    ignore: Annotated[list[str] | None, _column("Leave a column out. Repeatable.")] = None,
    sheet: Annotated[str | None, Option("--sheet", "--table", help="A workbook's sheet or a database's table.")] = None,
    threshold: Annotated[
        list[str] | None, Option(metavar="COL=VALUE", help="A value at which labels change, as max=200. Repeatable.")
    ] = None,
    task: Annotated[str | None, Option(help="Take the label thresholds from this task.")] = None,
    tolerance: Annotated[float | None, Option(help="Values this close count as one pile.")] = None,
    options: Annotated[list[str] | None, _column("A list of options, or repeated, one option each.")] = None,
    question: Annotated[str | None, _column("The question's text.")] = None,
    media: Annotated[list[str] | None, _column("File paths or URLs to check. Repeatable.")] = None,
    reported: Annotated[
        list[str] | None, Option(metavar="ACCURACY", help="Is this score possible on these rows? Repeatable.")
    ] = None,
    check: Annotated[list[str] | None, Option(metavar="NAME", help="Run only this check. Repeatable.")] = None,
    accept: Accept = None,
    accepted: Accepted = ACCEPTED,
    out: Page = None,
    json: Json = False,
) -> None:
    """Look in any table for leaks, clipped values, rule-made labels, shared rows and more."""
    from ai4fire.api.audit import audit

    findings = audit(
        files,
        label,
        group=group,
        split=split,
        time=time,
        id=id,
        by=by,
        ignore=ignore or (),
        sheet=sheet,
        thresholds=_thresholds(threshold or []),
        task=task,
        tolerance=tolerance,
        options=options or (),
        question=question,
        media=media or (),
        reported=reported or (),
        checks=check or (),
        accept=accept or (),
        accepted=accepted,
        out=out,
    )
    _finish(findings, out, json)


@audit.command()
def task(
    task: Annotated[str, Argument(help="See `ai4fire tasks`.")],
    source: Source = None,
    option: TaskOptions = None,
    accept: Accept = None,
    accepted: Accepted = ACCEPTED,
    out: Page = None,
    json: Json = False,
) -> None:
    """Run the checks that a task names, on its source and its built items."""
    from ai4fire.api.audit import audit_task

    findings = audit_task(task, source, options=key_values(option), accept=accept or (), accepted=accepted, out=out)
    _finish(findings, out, json)


@audit.command()
def run(
    run: Annotated[Path, Argument(help="A run folder.")],
    accept: Accept = None,
    accepted: Accepted = ACCEPTED,
    out: Page = None,
    json: Json = False,
) -> None:
    """Check a run's hashes, parse its replies again, and list stored or published values that differ."""
    from ai4fire.api.audit import audit_run

    _finish(audit_run(run, accept=accept or (), accepted=accepted, out=out), out, json)


def _thresholds(written: list[str]) -> dict[str, list[float]]:
    cuts: dict[str, list[float]] = {}
    for text in written:
        name, _, values = text.rpartition("=")
        try:
            cuts.setdefault(name, []).extend(map(float, values.split(",") if name else [""]))
        except ValueError:
            raise InputError(f"--threshold {text}: write it as COLUMN=VALUE, such as max=200 or max=200,400.") from None
    return cuts


def _finish(frame: pd.DataFrame, out: Path | None, json: bool) -> None:
    from ai4fire.reporting.audit import print_findings
    from ai4fire.reporting.terminal import note

    findings = records(frame)
    if json:
        print_json(findings)
    else:
        print_findings(findings, frame.attrs["scope"])
    if out:
        note(f"Wrote {out}")
    if any(finding["severity"] == "hazard" and not finding["accepted"] for finding in findings):
        raise typer.Exit(INCOMPLETE)
