"""A band of one GeoTIFF, or of a folder of them with a date in each name."""

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from ai4fire.data.grids.grid import Grid
from ai4fire.data.grids.layer import Dates, Raster
from ai4fire.errors import InputError, suggest

SUFFIXES = (".tif", ".tiff")
_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)")


class GeoTiffLayer:
    days_per_chunk = 1
    generated = False

    def __init__(self, path: Path, band: str | None) -> None:
        self._files = _files(path.resolve()) if path.is_dir() else [path.resolve()]
        self._band = band
        self.name, self.place = band or path.resolve().stem, str(path)
        self.dates: Dates | None = None
        if path.is_dir() or len(_dates_in(path)) == 1:
            self.dates = np.array([_date(file) for file in self._files], "datetime64[D]")
        with _opened(self._files[0]) as tiff:
            self.grid = _grid(tiff)
            self.cell_bytes = np.dtype(tiff.dtypes[self._number(tiff) - 1]).itemsize

    def read(self, positions: Iterable[int]) -> Iterator[Raster]:
        return (self._read(self._files[position]) for position in positions)

    def close(self) -> None:
        """Each file is open only while it is read."""

    def _read(self, file: Path) -> Raster:
        with _opened(file) as tiff:
            order = _grid(tiff).turn_onto(self.grid, str(file), self._files[0].name)
            band = self._number(tiff)
            stored = tiff.read(band, masked=True)
            filled = np.where(stored.mask, np.float32("nan"), stored.data) if stored.mask.any() else stored.data
            return Raster(filled, (), tiff.scales[band - 1], tiff.offsets[band - 1]).turned(order)

    def _number(self, tiff: Any) -> int:
        bands = {str(number): number for number in tiff.indexes}
        bands |= {name: number for number, name in enumerate(tiff.descriptions, 1) if name}
        if self._band in bands:
            return int(bands[self._band])
        if self._band is None and tiff.count == 1:
            return 1
        cause = f"has no band '{self._band}', nor is there such a file" if self._band else "has several bands; name one"
        raise InputError(f"{tiff.name}: {cause}. {suggest(self._band or '', bands)}")


def _files(folder: Path) -> list[Path]:
    found = (file for file in folder.rglob("*") if file.suffix.lower() in SUFFIXES and not file.name.startswith("."))
    if files := sorted(found):
        return files
    raise InputError(f"{folder}: is neither a Zarr store nor a folder with GeoTIFFs in it.")


def _dates_in(file: Path) -> set[date]:
    dates = set()
    for year, _, month, day in _DATE.findall(file.stem):
        with suppress(ValueError):
            dates.add(date(int(year), int(month), int(day)))
    return dates


def _date(file: Path) -> date:
    if len(dates := _dates_in(file)) != 1:
        raise InputError(f"{file}: its name holds {len(dates)} dates; it needs one, as in danger_2021-08-03.tif.")
    return dates.pop()


@contextmanager
def _opened(file: Path) -> Iterator[Any]:
    import rasterio

    try:
        with (
            warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning),
            rasterio.open(file, driver="GTiff") as tiff,
        ):
            yield tiff
    except rasterio.errors.RasterioIOError as error:
        raise InputError(f"{file}: cannot be read as a GeoTIFF ({error.__cause__ or error}).") from None


def _grid(tiff: Any) -> Grid:
    to_world = tiff.transform
    if to_world.b or to_world.d:
        raise InputError(f"{tiff.name}: its grid is rotated. Warp it so that north is up.")
    y = to_world.f + to_world.e * (np.arange(tiff.height) + 0.5)
    x = to_world.c + to_world.a * (np.arange(tiff.width) + 0.5)
    return Grid(y, x, tiff.crs.to_wkt() if tiff.crs else None)
