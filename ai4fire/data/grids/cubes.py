"""A variable of a NetCDF file or Zarr store."""

import re
from collections.abc import Hashable, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from ai4fire.data.grids.grid import DEGREES, Floats, Grid
from ai4fire.data.grids.layer import Dates, Raster
from ai4fire.errors import InputError, some, suggest

GENERATED = "ai4fire_generated"
_X = {"x", "lon", "long", "longitude", "rlon", "easting", "projection_x_coordinate", "degrees_east"}
_Y = {"y", "lat", "latitude", "rlat", "northing", "projection_y_coordinate", "degrees_north"}


def is_zarr(path: Path) -> bool:
    return any((path / name).exists() for name in ("zarr.json", ".zgroup"))


class CubeLayer:
    def __init__(self, path: Path, name: str | None) -> None:
        self._cube = _open(path)
        try:
            self._describe(path, _choose(self._cube, path, name))
        except InputError:
            self.close()
            raise

    def _describe(self, path: Path, array: xr.DataArray) -> None:
        self.name, self.place = str(array.name), f"{path}, variable '{array.name}'"
        if array.dtype.kind not in "biuf" or not array.size:
            raise InputError(f"{self.place}: holds no numbers.")
        self._time, self.dates = _time_axis(array, self.place)
        self._plane = _plane(array, self._time, self.place)
        array = array.squeeze([dim for dim in array.dims if dim not in (self._time, *self._plane)])
        y, x = (_centres(array, dim, self.place) for dim in self._plane)
        self.grid = Grid(y, x, _crs(self._cube, array, self._plane))
        self._variable = array.variable
        unchunked = 1 if self._time in (None, array.dims[0]) else array.sizes[self._time]
        self.days_per_chunk = int(array.encoding.get("preferred_chunks", {}).get(self._time, unchunked))
        self.cell_bytes = array.dtype.itemsize
        self.generated = GENERATED in self._cube.attrs

    def read(self, positions: Iterable[int]) -> Iterator[Raster]:
        """Neighbouring days are fetched together, so that a chunk of several days is unpacked once."""
        for _, run in groupby(enumerate(positions), lambda pair: pair[1] - pair[0]):
            days = [position for _, position in run]
            try:
                slab = self._variable.isel({self._time: slice(days[0], days[-1] + 1)} if self._time else {}).compute()
            except (OSError, RuntimeError, ValueError) as error:
                raise InputError(f"{self.place}: cannot be read ({error}).") from None
            for stored in slab.transpose(..., *self._plane).values.reshape(-1, *self.grid.shape):
                yield _raster(stored, slab.attrs)

    def close(self) -> None:
        self._cube.close()


def _open(path: Path) -> xr.Dataset:
    options: dict[str, Any] = {"engine": "zarr", "consolidated": False} if path.is_dir() else {}
    try:
        return xr.open_dataset(
            path.resolve(), mask_and_scale=False, decode_times=False, decode_timedelta=False, cache=False, **options
        )
    except (OSError, ValueError, KeyError, IndexError, TypeError) as error:
        cause = "" if "backends" in str(error) else f" ({str(error).partition(chr(10))[0]})"
        raise InputError(f"{path}: cannot be read as NetCDF or Zarr{cause}.") from None


def _choose(cube: xr.Dataset, path: Path, name: str | None) -> xr.DataArray:
    maps = [str(key) for key, value in cube.variables.items() if value.ndim > 1 and not str(key).endswith("bnds")]
    if name is None:
        matches = [key for key in maps if key in cube.data_vars]
    else:
        matches = [name] if name in cube.variables else [key for key in maps if key.casefold() == name.casefold()]
    if len(matches) == 1:
        return cube[matches[0]]
    if name is None:
        raise InputError(f"{path}: holds {len(matches)} maps; name the variable to use. {suggest('', maps)}")
    raise InputError(f"{path}: has no variable '{name}', nor is there such a file. {suggest(name, maps)}")


def _time_axis(array: xr.DataArray, place: str) -> tuple[Hashable | None, Dates | None]:
    """The time dimension and its calendar days, whatever the hour they are stamped with."""
    for dim in array.dims:
        axis = array[dim].variable
        if " since " in str(axis.attrs.get("units")) or re.search("time|date|^day$", str(dim).lower()):
            try:
                stamps = xr.coders.CFDatetimeCoder(use_cftime=False).decode(axis.to_base_variable()).values
                if stamps.dtype.kind not in "iuf" and not np.isnat(days := stamps.astype("datetime64[D]")).any():
                    return dim, days
            except ValueError, OverflowError:
                pass
            if axis.size > 1:
                hint = "Give it units such as 'days since 2020-01-01' in the standard calendar"
                raise InputError(f"{place}: the dimension '{dim}' does not hold a date for every map. {hint}.")
    return None, None


def _words(array: xr.DataArray, dim: Hashable) -> set[str]:
    attrs = array[dim].attrs
    return {str(word).lower() for word in (dim, attrs.get("axis"), attrs.get("standard_name"), attrs.get("units"))}


def _plane(array: xr.DataArray, time: Hashable | None, place: str) -> tuple[Hashable, Hashable]:
    """The y and x dimensions."""
    dims = [dim for dim in array.dims if dim != time]
    if len(dims) > 2:
        dims = [dim for dim in dims if array.sizes[dim] > 1 or _words(array, dim) & (_X | _Y)]
    if len(dims) != 2:
        raise InputError(f"{place}: has the dimensions ({some(array.dims)}); a map has y, x and at most a time.")
    first, second = dims
    return (second, first) if _words(array, first) & _X or _words(array, second) & _Y else (first, second)


def _centres(array: xr.DataArray, dim: Hashable, place: str) -> Floats:
    if array[dim].dtype.kind in "iuf":
        centres = _raster(array[dim].values, array[dim].attrs).values()
        if (np.diff(centres) > 0).all() or (np.diff(centres) < 0).all():
            return centres
    raise InputError(
        f"{place}: the coordinate '{dim}' is not numbers that only rise or only fall. Sort the cube by it."
    )


def _crs(cube: xr.Dataset, array: xr.DataArray, plane: tuple[Hashable, Hashable]) -> str | None:
    holders = (array.attrs.get("grid_mapping"), "spatial_ref", "crs")
    mapping = next((cube[name].attrs for name in holders if name in cube.variables), {})
    for attrs in (mapping, array.attrs, cube.attrs):
        if stated := next((attrs[key] for key in ("crs_wkt", "spatial_ref", "crs") if key in attrs), None):
            return f"EPSG:{stated}" if str(stated).isdigit() else str(stated)
    y, x = (array[dim] for dim in plane)
    words = _words(array, plane[1])
    if mapping.get("grid_mapping_name", "latitude_longitude") != "latitude_longitude" or words & {"m", "km", "rlon"}:
        return None
    named = x.dtype.kind == "f" or bool(words & {"lon", "longitude", "degrees_east"})
    return DEGREES if named and plane[1] in array.coords and abs(y).max() <= 90 and abs(x).max() <= 360 else None


def _raster(stored: Any, attrs: dict[Any, Any]) -> Raster:
    markers = [marker for key in ("_FillValue", "missing_value") for marker in np.ravel(attrs.get(key, []))]
    missing = np.array([marker for marker in markers if marker == marker])
    if stored.dtype.kind == "f":
        missing = missing.astype(stored.dtype)
    elif attrs.get("_Unsigned") == "true":
        stored, missing = (part.astype(f"u{stored.itemsize}") for part in (stored, missing))
    # Through text, a single-precision 0.01 is the 0.01 that its writer meant.
    factor, offset = (float(str(np.ravel(attrs.get(*key))[0])) for key in (("scale_factor", 1), ("add_offset", 0)))
    return Raster(stored, tuple(missing), factor, offset)
