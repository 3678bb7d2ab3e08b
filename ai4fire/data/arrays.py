"""Between Python, numpy and Arrow, through buffers. Arrow's own conversions import pandas, which costs 0.3 s."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray


def text_array(cells: Iterable[str]) -> Any:
    encoded = [*map(str.encode, cells)]
    ends = np.fromiter(map(len, [b"", *encoded]), np.int32).cumsum(dtype=np.int32)
    return pa.StringArray.from_buffers(len(encoded), pa.py_buffer(ends), pa.py_buffer(b"".join(encoded)))


def as_mask(flags: Any) -> NDArray[np.bool_]:
    """From a column of booleans."""
    return np.concatenate([np.zeros(0, bool), *(np.from_dlpack(each.cast(pa.int8())) > 0 for each in flags.chunks)])


def equals(column: Any, text: str) -> NDArray[np.bool_]:
    return as_mask(pc.equal(column, text_array([text])[0]))
