"""LightGBM for comparators. Its wheels need a system library that a fresh Mac or a slim container lacks."""

from types import ModuleType
from typing import cast

from ai4fire.task import Skipped

# The same trees on every machine, and nothing printed.
REPRODUCIBLE = {"deterministic": True, "force_col_wise": True, "num_threads": 1, "verbosity": -1}


def load_lightgbm() -> ModuleType:
    try:
        import lightgbm
    except OSError:
        raise Skipped("LightGBM needs OpenMP: `apt install libgomp1` or `brew install libomp`") from None
    return cast(ModuleType, lightgbm)
