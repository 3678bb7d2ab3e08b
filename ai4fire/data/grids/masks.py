"""Which cells count."""

import re

import numpy as np
from numpy.typing import NDArray

from ai4fire.data.grids.layer import Layer
from ai4fire.data.period import whole_numbers
from ai4fire.errors import InputError

CORINE_BURNABLE = "12-32"  # farmland, forest, shrub, grass and sparse ground; not towns, burnt ground, ice or water


def read_mask(layer: Layer, classes: str | None, index: Layer) -> tuple[NDArray[np.bool_], str]:
    """The flattened mask on the index's grid, and its rule in words."""
    if layer.dates is not None and len(layer.dates) > 1:
        raise InputError(f"{layer.place}: has {len(layer.dates):,} days; a mask is one map for all days.")
    order = layer.grid.turn_onto(index.grid, layer.place, index.place)
    values = next(layer.read([0])).turned(order).values()
    if classes is None and (values > 1).any():
        classes = _usual_classes(layer)
    if classes is None:
        keep, rule = values > 0, "above 0"
    else:
        ranges = whole_numbers(classes, "--classes")
        keep, rule = np.any([(values >= low) & (values <= high) for low, high in ranges], axis=0), f"in {classes}"
    if not keep.any():
        raise InputError(f"{layer.place}: no cell is {rule}, so the mask keeps nothing. Choose others with --classes.")
    return np.asarray(keep), f"{layer.name} {rule}"


def _usual_classes(layer: Layer) -> str | None:
    """Every class of a land-cover map is above 0, towns and sea among them, so that rule cannot serve for one."""
    if re.search("clc|corine", layer.name, re.IGNORECASE):
        return CORINE_BURNABLE
    if re.search("cover|land.?use|lulc", layer.name, re.IGNORECASE):
        raise InputError(
            f"{layer.place}: holds land-cover classes. Name those that can burn with --classes; "
            f"for CORINE's codes 1 to 44, --classes {CORINE_BURNABLE}."
        )
    return None
