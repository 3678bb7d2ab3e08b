"""The item files of the AI4Fire release: a JSON object on each line."""

import json
from collections.abc import Callable
from pathlib import Path

from ai4fire.errors import InputError
from ai4fire.task import Inputs

MAX_BYTES = 2**28


def read_released[T](path: Path, read: Callable[[Inputs], T | None]) -> list[T]:
    """What `read` makes of each line; None passes a line over. A missing or mistyped field names its line."""
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: is larger than {MAX_BYTES >> 20} MB, the limit for a file of items.")
    found = []
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                if line.strip() and (value := read(json.loads(line))) is not None:
                    found.append(value)
            except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
                cause = f"{type(error).__name__}: {error}"
                raise InputError(f"{path}, line {number}: is not in the release's layout ({cause}).") from None
    return found
