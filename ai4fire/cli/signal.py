from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from ai4fire.cli.output import Json, print_json, records

commands = typer.Typer()


@commands.command()
def signal(
    file: Annotated[Path, typer.Argument(help="A table with a row for each zone and day.")],
    level: Annotated[list[str], Option(metavar="COL", help="The danger level. Repeat to compare signals.")],
    outcome: Annotated[list[str] | None, Option(metavar="COL", help="The load, such as fires. Repeatable.")] = None,
    zone: Annotated[str | None, Option(metavar="COL", help="Default: 'zone'; without it, one zone.")] = None,
    date: Annotated[str, Option(metavar="COL", help="The day that the level is for.")] = "date",
    scale: Annotated[
        list[str] | None, Option(help="The levels, as 1-5 or low,moderate,high. COL=SCALE is for one signal.")
    ] = None,
    incidents: Annotated[
        Path | None, Option(metavar="FILE", help="A row for each fire. It is counted, or --outcome columns are summed.")
    ] = None,
    incident_zone: Annotated[str | None, Option(metavar="COL", help="Its zone, if named otherwise.")] = None,
    incident_date: Annotated[str | None, Option(metavar="COL", help="Its start, if named otherwise.")] = None,
    allow_no_zeros: Annotated[
        bool, Option("--allow-no-zeros", help="Confirm that no day without a fire is missing from the table.")
    ] = False,
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="How to read 03/04/2024 where the file leaves it open.")
    ] = None,
    start: Annotated[str | None, Option(metavar="DATE", help="The first day to score.")] = None,
    end: Annotated[str | None, Option(metavar="DATE", help="The last day to score.")] = None,
    by_year: Annotated[bool, Option("--by-year", help="Also score each year alone.")] = False,
    min_count: Annotated[int, Option(help="Rows that a level needs to be compared.")] = 5,
    spline: Annotated[bool, Option("--spline", help="Smooth the response with the authors' penalised spline.")] = False,
    cuts: Annotated[str | None, Option(help="The tops of load classes 1 to 3, such as 1,2,3.")] = None,
    resamples: Annotated[int, Option(help="0 gives no intervals.")] = 1000,
    block_days: Annotated[
        int | None, Option(help="Dates resampled together. Default: the root of their number.")
    ] = None,
    seed: Annotated[int, Option(help="Seeds the resampling.")] = 0,
    out: Annotated[Path | None, Option(metavar="DIR", help="Write a page and its figures here.")] = None,
    json: Json = False,
) -> None:
    """Does our workload rise when our danger level rises?"""
    from ai4fire.api.signal import signal
    from ai4fire.reporting.signal import print_signal

    result = signal(
        file,
        level=level,
        outcome=outcome or (),
        zone=zone,
        date=date,
        scale=scale or (),
        incidents=incidents,
        incident_zone=incident_zone,
        incident_date=incident_date,
        allow_no_zeros=allow_no_zeros,
        day_first=day_first,
        start=start,
        end=end,
        by_year=by_year,
        min_count=min_count,
        spline=spline,
        cuts=cuts,
        resamples=resamples,
        block_days=block_days,
        seed=seed,
        out=out,
    )
    if json:
        print_json(records(result))
    else:
        print_signal(result)
