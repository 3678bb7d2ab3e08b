"""What a user may write for a layer: `VARIABLE`, `PATH` or `PATH:VARIABLE`."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from ai4fire.data.grids import cubes, geotiffs
from ai4fire.data.grids.layer import Layer
from ai4fire.errors import InputError

_CUBES = (".nc", ".nc4", ".cdf", ".netcdf", ".h5", ".hdf5")


@dataclass(frozen=True)
class Source:
    path: Path
    variable: str | None = None

    @property
    def is_table(self) -> bool:
        rasters = (*_CUBES, *geotiffs.SUFFIXES)
        return self.variable is None and self.path.is_file() and self.path.suffix.lower() not in rasters

    def open(self) -> Layer:
        if not self.path.exists():
            raise InputError(f"{self.path}: there is no such file or folder.")
        tiffs = not cubes.is_zarr(self.path) if self.path.is_dir() else self.path.suffix.lower() in geotiffs.SUFFIXES
        return (geotiffs.GeoTiffLayer if tiffs else cubes.CubeLayer)(self.path, self.variable)


def find(text: str | Path, file: Path) -> Source:
    """A bare word is first a variable of `file`, so that a folder of the same name cannot stand in for it."""
    if isinstance(text, Path):
        return Source(text)
    if not os.path.exists(text):  # noqa: PTH110 - to pathlib, empty text is the current folder
        path, _, variable = text.rpartition(":")
        if variable and path and not re.search(r"[/\\]", variable):
            return Source(Path(path), variable)
        return Source(Path(text)) if re.search(r"[/\\]|\.[a-zA-Z]+$", text) else Source(file, text)
    if Path(text).name == text:
        try:
            Source(file, text).open().close()
            return Source(file, text)
        except InputError:
            pass
    return Source(Path(text))
