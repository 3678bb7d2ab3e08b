"""JSON objects, one on each line or in a list."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ai4fire.data.formats.records import Records, Request, cell_text, collect
from ai4fire.data.formats.text import check_text_size, open_bytes, text_lines
from ai4fire.errors import InputError, suggest


def read_json(path: Path, request: Request) -> Records:
    check_text_size(path)

    def decode(text: str, line: int) -> Any:
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {line + error.lineno - 1}: is not valid JSON: {error.msg}.") from None
        except RecursionError, ValueError:
            raise InputError(f"{path}, line {line}: is nested too deeply, or holds an endless number.") from None

    with io.TextIOWrapper(open_bytes(path), encoding="utf-8-sig") as file:
        start = file.read(1024)
        whole = re.match(r"\s*(\[|\{\s*\n)", start) or (request.sheet and ".json" in path.suffixes)
        listed = _record_list(path, decode(start + file.read(), 1), request.sheet) if whole else ()
    unit = "record" if whole else "line"

    def objects() -> Iterator[tuple[int, dict[str, Any]]]:
        """Lines are read twice, for the keys and for the values, so that they are never all held."""
        lines = ((line, decode(text.rstrip(), line)) for line, text in enumerate(text_lines(path), 1) if text.strip())
        for line, record in enumerate(listed, 1) if whole else lines:
            if not isinstance(record, dict):
                raise InputError(f"{path}, {unit} {line}: is not a JSON object with a key for each column.")
            yield line, record

    if not (header := list(dict.fromkeys(key for _, record in objects() for key in record))):
        raise InputError(f"{path}: is empty.")
    rows = ((line, [cell_text(record.get(key)) for key in header]) for line, record in objects())
    try:
        return collect(path, header, rows, request, unit)
    except UnicodeEncodeError:
        raise InputError(f"{path}: holds half of a surrogate pair, which is not text.") from None


def _record_list(path: Path, document: Any, name: str | None) -> list[Any]:
    """The document itself, or the list inside it that a dotted name picks, or the only list of records."""
    lists, pending = {}, [("", document)]
    for place, value in pending:
        if isinstance(value, dict):
            pending += [(f"{place}.{key}" if place else key, inner) for key, inner in value.items()]
        elif isinstance(value, list) and (not place or (value and isinstance(value[0], dict))):
            lists[place] = value
    if name in lists or (len(lists) == 1 and (not name or "" in lists)):
        return lists.get(name or "") or next(iter(lists.values()))
    raise InputError(f"{path}: name the list of records to read. {suggest(name or '', lists)}")
