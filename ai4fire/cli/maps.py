from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from ai4fire.cli.output import Json, print_json, records

commands = typer.Typer()


@commands.command()
def maps(
    file: Annotated[Path, typer.Argument(help="A NetCDF file, a Zarr store or a folder of daily GeoTIFFs.")],
    index: Annotated[
        list[str] | None,
        Option(
            metavar="VAR", help="The danger index: VAR, PATH or PATH:VAR, after an optional NAME=. Repeat to compare."
        ),
    ] = None,
    fires: Annotated[
        str | None, Option(metavar="VAR", help="A raster that is above 0 at fires, or a table of date, lon and lat.")
    ] = None,
    scale: Annotated[
        list[float] | None, Option(metavar="N", help="The index's top value, if not 1. Once, or once for each index.")
    ] = None,
    mask: Annotated[str | None, Option(metavar="VAR", help="Count only the cells where this map is above 0.")] = None,
    classes: Annotated[str | None, Option(help="Count only these values of the mask, such as 12-32.")] = None,
    preset: Annotated[str | None, Option(help="firecube: burned_areas, inside classes 12-32 of CLC_2018.")] = None,
    threshold: Annotated[float, Option(help="Flag a cell when index / scale is strictly above this.")] = 0.5,
    area_share: Annotated[float, Option(help="Also report recall with this share of each map flagged.")] = 0.1,
    start: Annotated[str | None, Option(metavar="DATE", help="The first day to score.")] = None,
    end: Annotated[str | None, Option(metavar="DATE", help="The last day to score.")] = None,
    months: Annotated[str | None, Option(help="Score only these months, such as 7-9.")] = None,
    block_days: Annotated[int | None, Option(help="Days resampled together. Default: 7, fewer under 70 days.")] = None,
    seed: Annotated[int, Option(help="Seeds the resampling.")] = 0,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Read the days on this Dask cluster.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Write a page, figures and each day's scores here.")] = None,
    json: Json = False,
) -> None:
    """Does a danger map find fires without flagging the whole country?"""
    from ai4fire.api.maps import maps
    from ai4fire.reporting.maps import print_maps

    result = maps(
        file,
        index=index or (),
        fires=fires,
        scale=scale or (),
        mask=mask,
        classes=classes,
        preset=preset,
        threshold=threshold,
        area_share=area_share,
        start=start,
        end=end,
        months=months,
        block_days=block_days,
        seed=seed,
        scheduler=scheduler,
        out=out,
    )
    if json:
        print_json(records(result))
    else:
        print_maps(result)
