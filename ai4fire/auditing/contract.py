"""The whole contract for a check: one `Check` value under the `ai4fire.audits` entry points."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ai4fire.auditing.columns import Column
from ai4fire.data.hashing import to_json
from ai4fire.task import Array, Item

if TYPE_CHECKING:
    from ai4fire.store.reader import Run

Severity = Literal["hazard", "warning", "note"]
SEVERITIES = ("hazard", "warning", "note")
MOST_ROW_IDS = 1000


@dataclass(frozen=True)
class Plot:
    """Bars: over `edges` a histogram, else one bar per name in `ticks`."""

    series: Mapping[str, Sequence[float]]
    x: str
    y: str = "rows"
    edges: Sequence[float] = ()
    ticks: Sequence[str] = ()
    marks: Mapping[str, float] = field(default_factory=dict)  # lines across a histogram's x or the bars' y
    dates: bool = False  # x is seconds since 1970


@dataclass(frozen=True)
class Finding:
    """A hazard makes scores untrustworthy, a warning needs a look, a note is for the record."""

    severity: Severity
    column: str | None
    message: str
    advice: str
    evidence: Mapping[str, Any] = field(default_factory=dict)  # the figures, as JSON
    _: KW_ONLY
    rows: Array | Sequence[int] = ()  # the affected row numbers
    ids: Sequence[str] = ()  # or what is affected, where that is no row
    detail: str = ""  # tells apart one check's findings on one column
    flags_items: bool = False  # scores are also shown without the affected items
    plot: Callable[[], Plot] | None = None
    check: str = ""  # the loader fills it in


@dataclass(kw_only=True)
class Data:
    """What a check sees. A table and an item set look alike: an item is a row, its fields are columns."""

    size: int = 0
    inputs: Sequence[str] = ()  # the columns that a system could see
    column: Callable[[str], Column | None] = lambda name: None
    values: Callable[[str], Sequence[Any]] = lambda name: ()  # a column as Python values, None where missing
    row_id: Callable[[int], str] = str
    label: str | None = None
    groups: Array = field(default_factory=lambda: np.zeros(0, int))  # each row's independent group, from 0
    group: str | None = None  # what the groups are; None if every row is its own
    split: str | None = None
    time: str | None = None
    source: Path | None = None  # None before a run, which reads no source and looks only at a sample of images
    items: Sequence[Item] = ()
    arms: Sequence[str] = ()
    render: Callable[[Item, str], str] | None = None  # (item, arm) -> the prompt's text
    run: Run | None = None

    def columns(self, names: Iterable[str] | None = None) -> list[Column]:
        """Those of the named columns that exist; by default the inputs."""
        return [found for name in (self.inputs if names is None else names) if (found := self.column(name))]

    def need(self, name: str | None) -> Column:
        """The column, without which the check cannot run."""
        found = self.column(name) if name else None
        if found is None or not len(found.levels):
            raise Inapplicable(f"no {self.unit[:-1]} has a value for '{name}'" if name else "")
        return found

    def parts(self, by: str | None) -> list[tuple[str, Array]]:
        """The row numbers for each value of a column; without one, all rows under no name."""
        if by is None:
            return [("", np.arange(self.size))]
        column = self.need(by)
        _, *parts = np.split(np.argsort(column.codes, kind="stable"), np.bincount(column.codes + 1).cumsum()[:-1])
        return [(column.show(code), rows) for code, rows in enumerate(parts)]

    def where(self, allowed: Mapping[str, Sequence[Any]]) -> Array:
        """Whether each row has one of the allowed values in every named column."""
        chosen = np.ones(self.size, bool)
        for name, values in allowed.items():
            chosen &= [value in values for value in self.values(name)]
        return chosen

    @property
    def unit(self) -> str:
        return "items" if self.items else "rows"

    @cached_property
    def input_texts(self) -> list[str]:
        """Each item's inputs as JSON."""
        return [to_json(item.inputs) for item in self.items]


class Inapplicable(Exception):
    """Raised by a check that lacks what it needs. The reason, if it gives one, becomes a note."""


@dataclass(frozen=True)
class Check:
    """`find(data, **settings)` yields findings. Import heavy libraries inside it: every check loads before a run."""

    find: Callable[..., Iterable[Finding]]
    _: KW_ONLY
    always: Collection[Literal["table", "items", "run"]] = ()  # where it runs without being named
    reads_source: bool = False  # then only `audit task` runs it
