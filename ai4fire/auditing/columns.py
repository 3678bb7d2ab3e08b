"""A column as its distinct values and a code per row, so that most checks are one `bincount`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ai4fire.data.hashing import to_json
from ai4fire.task import Array

Kind = Literal["number", "date", "text"]


@dataclass
class Column:
    name: str
    kind: Kind
    levels: Array  # the distinct values; numbers and dates (seconds since 1970) ascend
    codes: Array  # each row's place in `levels`; -1 where it is missing
    spellings: Sequence[str] = ()  # how each date is written, unless all are ISO
    unreadable: dict[int, str] = field(default_factory=dict)  # row -> a cell that is not of the column's kind
    doubt: str = ""  # what the reading had to assume

    @classmethod
    def of_numbers(cls, name: str, values: Array, kind: Kind = "number") -> Column:
        present = np.isfinite(values)
        levels, places = np.unique(values[present], return_inverse=True)
        codes = np.full(len(values), -1, np.int32)
        codes[present] = places
        return cls(name, kind, levels, codes)

    @classmethod
    def of_values(cls, name: str, values: Sequence[Any]) -> Column:
        """Numbers if all are numbers, else text."""
        if all(value is None or (isinstance(value, int | float) and not isinstance(value, bool)) for value in values):
            return cls.of_numbers(name, np.array(values, float))
        seen: dict[str, int] = {}
        texts = (value if value is None or isinstance(value, str) else to_json(value) for value in values)
        codes = [seen.setdefault(text, len(seen)) if text else -1 for text in texts]
        return cls(name, "text", np.array(list(seen), object), np.array(codes, np.int32))

    @cached_property
    def counts(self) -> Array:
        """Rows per level."""
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:].astype(np.int32)

    @cached_property
    def whole(self) -> bool:
        return self.kind == "number" and bool((self.levels == np.floor(self.levels)).all())

    @property
    def numbers(self) -> Array:
        """A float per row, NaN where missing."""
        return np.asarray(np.append(self.levels, np.nan)[self.codes])

    def show(self, code: int | np.integer) -> str:
        return str(self.levels[code]) if self.kind == "text" else self.spell(self.levels[code])

    def spell(self, value: float) -> str:
        if self.kind == "date":
            return str(np.datetime64(round(value), "s")).removesuffix("T00:00:00")
        return f"{value:.10g}"
