"""DataFrames, out and in. The command line prints rows as they are, and so never pays for importing pandas."""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

type TableOrPath = Path | str | pd.DataFrame


def frame(rows: Iterable[Mapping[str, Any]], **attrs: Any) -> "pd.DataFrame":
    import pandas as pd

    table = pd.DataFrame(list(rows))
    table.attrs.update(attrs.items())
    return table


def as_file(table: Any) -> Any:
    """A DataFrame becomes a file that lasts until exit, so that the one table reader serves it too."""
    if not hasattr(table, "to_csv"):
        return table
    file = Path(mkdtemp(dir=_scratch().name), "dataframe.csv")
    table.to_csv(file, index=any(name and name not in table for name in table.index.names))
    return file


@cache
def _scratch() -> TemporaryDirectory[str]:
    return TemporaryDirectory()
