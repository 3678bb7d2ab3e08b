"""The twin of `maps`: line up the layers, reduce each day, pool the days."""

import logging
import math
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import date
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ai4fire.api.frames import TableOrPath, as_file
from ai4fire.data.period import Period
from ai4fire.errors import InputError, install_line, suggest
from ai4fire.signals.maps.day import Tally, reduce_day, with_ensemble
from ai4fire.signals.maps.metrics import Q, Season
from ai4fire.signals.maps.scores import ENSEMBLE, MEMBERS, default_block, score_rows

if TYPE_CHECKING:
    from ai4fire.data.grids.layer import Dates
    from ai4fire.data.grids.scene import Day, Scene
    from ai4fire.data.grids.sources import Source

log = logging.getLogger("ai4fire")
EXTRA = ("xarray", "h5netcdf", "h5py", "zarr", "rasterio", "dask", "distributed")
PRESETS = {"firecube": ("burned_areas", "CLC_2018")}


def maps(
    file: Path | str,
    *,
    index: str | Path | Sequence[str | Path] = (),
    fires: TableOrPath | None = None,
    scale: float | Sequence[float] = (),
    mask: str | Path | None = None,
    classes: str | None = None,
    preset: str | None = None,
    threshold: float = 0.5,
    area_share: float = 0.1,
    start: str | date | None = None,
    end: str | date | None = None,
    months: str | None = None,
    block_days: int | None = None,
    seed: int = 0,
    scheduler: Any = None,
    out: Path | str | None = None,
    figure_files: bool = True,
) -> pd.DataFrame:
    """Score daily danger maps against fires. The options are those of `ai4fire maps`.

    There is a row for each index. Several indexes add their ensemble, the mean of their scores, and a row for each
    paired difference, which names its `versus_system`. `scheduler` also takes a Dask client. Without `figure_files`,
    the figures are only in the page.
    """
    _require_extra()
    from ai4fire.data.grids.scene import Scene
    from ai4fire.data.grids.sources import find

    file = Path(file)
    fires, mask = _with_preset(preset, as_file(fires), mask)
    _check_options(threshold, area_share, block_days, seed, unmasked_classes=classes is not None and mask is None)
    if out is not None and Path(out).is_file():
        raise InputError(f"--out: {out} is a file; name a folder.")
    given, sources = _indexes(index, file)
    scales, period = _scales(scale, len(sources)), Period.parse(start, end, months)
    with ExitStack() as files:
        scene = Scene(sources, scales, find(fires, file), find(mask, file) if mask else None, classes, period, files)
        dates, seasons, left_out = _tally(scene, _names(given, sources, scene), threshold, area_share, scheduler)
        block_days = block_days or default_block(len(dates))
        shared = {"threshold": threshold, "area_share": area_share, "q": list(Q), "block_days": block_days}
        about = {"start": str(dates[0]), "end": str(dates[-1]), "mask": scene.mask_rule, "generated": scene.generated}
        rows = score_rows(seasons, dates, block_days=block_days, seed=seed)
        result = _frame(rows, seasons, shared | about | scene.facts | left_out)
        if out is not None:
            from ai4fire.reporting.maps_page import write_maps_page

            log.info(f"Wrote {write_maps_page(Path(out), result, seasons, dates, scene, figure_files)}")
    return result


def demo(folder: Path) -> pd.DataFrame:
    """Write a small generated cube under `folder`, score its two forecasts, and write their page beside it."""
    _require_extra()
    from ai4fire.data.grids.sample import write_sample

    cube, forecasts = write_sample(folder), ["sharp", "rough"]
    return maps(cube, index=forecasts, fires="fires", mask="corine", out=folder, figure_files=False)


def _require_extra() -> None:
    if not all(map(find_spec, EXTRA)):
        raise InputError(f"Scoring maps needs the maps extra. {install_line('maps')}")


def _with_preset(
    preset: str | None, fires: str | Path | None, mask: str | Path | None
) -> tuple[str | Path, str | Path | None]:
    if preset is not None:
        if preset.lower() not in PRESETS:
            raise InputError(f"--preset: there is no '{preset}'. {suggest(preset, PRESETS)}")
        usual_fires, usual_mask = PRESETS[preset.lower()]
        return fires or usual_fires, mask or usual_mask
    if not fires:
        raise InputError("Name the fires with --fires: a variable, a raster, or a table of date, lon and lat.")
    return fires, mask


def _check_options(
    threshold: float, area_share: float, block_days: int | None, seed: int, *, unmasked_classes: bool
) -> None:
    if not 0 <= threshold < 1:
        raise InputError(f"--threshold: {threshold:g} is not from 0 to below 1. It applies to the index over --scale.")
    if not 0 < area_share < 1:
        raise InputError(f"--area-share: {area_share:g} is not between 0 and 1. Write 10% as 0.1.")
    if block_days is not None and not 1 <= block_days <= 36_600:
        raise InputError(f"--block-days: {block_days} is not from 1 to 36,600.")
    if seed < 0:
        raise InputError(f"--seed: {seed} is below 0.")
    if unmasked_classes:
        raise InputError("--classes needs --mask, the land-cover map that holds them.")


def _indexes(index: str | Path | Sequence[str | Path], file: Path) -> tuple[list[str | None], list["Source"]]:
    """The names that the user gave as `NAME=...`, and the sources."""
    from ai4fire.data.grids.sources import find

    names, sources = [], []
    for text in [index] if isinstance(index, str | Path) else list(index) or [file]:
        named = re.fullmatch(r"([^=/\\]+)=(.+)", text) if isinstance(text, str) and not Path(text).exists() else None
        names.append(named[1] if named else None)
        sources.append(find(named[2] if named else text, file))
    return names, sources


def _names(given: Sequence[str | None], sources: Sequence["Source"], scene: "Scene") -> list[str]:
    """Indexes go by their variable or, where those clash, by their file."""
    for defaults in ([layer.name for layer in scene.indexes], [source.path.stem for source in sources]):
        names = [name or default for name, default in zip(given, defaults, strict=True)]
        if len(names) == 1:
            return names
        if len({*names, ENSEMBLE, MEMBERS}) == len(names) + 2:
            return [*names, ENSEMBLE]
    raise InputError(f"Each index needs a name of its own, other than '{ENSEMBLE}'. Write --index NAME=VARIABLE.")


def _scales(scale: float | Sequence[float], indexes: int) -> list[float]:
    scales = np.ravel(scale).astype(float).tolist() or [1.0]
    if len(scales) not in (1, indexes):
        raise InputError(f"--scale is given {len(scales)} times for {indexes} indexes. Give it once, or once for each.")
    if not all(0 < value < math.inf for value in scales):
        raise InputError("--scale is the index's top value, so it must be a number above 0.")
    return scales if len(scales) == indexes else scales * indexes


def _reduce(day: "Day", threshold: float, area_share: float) -> tuple[list[Tally], dict[str, int]]:
    indexes = with_ensemble(day.indexes) if len(day.cells) else []
    return [reduce_day(index, day.fires, threshold=threshold, area_share=area_share) for index in indexes], day.left_out


def _tally(
    scene: "Scene", names: Sequence[str], threshold: float, area_share: float, scheduler: Any
) -> tuple["Dates", dict[str, Season], dict[str, int]]:
    from ai4fire.data.grids.cluster import each_day

    days = each_day(partial(_reduce, threshold=threshold, area_share=area_share), scene, scheduler)
    left_out: Counter[str] = Counter()
    for _, counts in days:
        left_out.update(counts)
    scored = [tallies for tallies, _ in days if tallies]
    if not scored:
        raise InputError(f"{scene.indexes[0].place}: no cell inside the mask has a value in every index, on any day.")
    seasons = {name: Season(tallies) for name, tallies in zip(names, zip(*scored, strict=True), strict=True)}
    _check_fires_are_rare(seasons[names[0]])
    for name, season in seasons.items():
        if not season.flagged.any():
            log.warning(
                f"{name} flags no cell: its highest value is {season.highest:g}. Check --scale and --threshold."
            )
    return scene.dates[[bool(tallies) for tallies, _ in days]], seasons, dict(left_out)


def _check_fires_are_rare(season: Season) -> None:
    """Catches an index given as the fires, and products whose class for unburnt land is above 0."""
    cells, fires = season.cells.sum(), season.fires.sum()
    if cells >= 1000 and fires > 0.6 * cells:
        raise InputError(
            f"--fires: marks {fires / cells:.0%} of all cells as fire. It must be 0 or empty where nothing burned."
        )


def _frame(rows: list[dict[str, Any]], seasons: dict[str, Season], shared: dict[str, Any]) -> pd.DataFrame:
    counts = {name: season.counts() for name, season in seasons.items()}
    for row in rows:
        row |= ({} if row["versus_system"] else counts.get(row["system"], {})) | shared
    return pd.DataFrame(rows).astype(dict.fromkeys(counts[rows[0]["system"]], "Int64"))
