"""The cells that hold more than text: a list of options, a tolerance, images."""

import ast
import io
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from math import isnan
from string import ascii_uppercase

from ai4fire.data.cells import YES_NO
from ai4fire.data.images import decode_image, keep_image, read_image_file
from ai4fire.data.table import Table
from ai4fire.errors import InputError

SENT_AS_THEY_ARE = ("jpeg", "png", "webp")


def listed(cell: str, marks: Sequence[str] = ("|", "\n", ";", ", ", ",")) -> list[str]:
    """A list as JSON or Python writes one, or parts between the first of these marks that the cell holds."""
    for read in (partial(json.loads, parse_float=str), ast.literal_eval) if cell.startswith(("[", "{")) else ():
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if isinstance(parts := read(cell), dict):
                parts = [f"{label}) {part}" for label, part in sorted(parts.items())]
            if isinstance(parts, list):
                return [part.strip() if isinstance(part, str) else json.dumps(part) for part in parts]
    mark = next((mark for mark in marks if mark in cell), marks[0])
    if "," in mark and (wrapped := re.fullmatch(r"\[([^][()]*)\]", cell)):
        cell = wrapped[1]
    return [part.strip() for part in cell.split(mark) if part.strip()]


def read_options(table: Table) -> list[list[str]]:
    rows = []
    for row, cell in enumerate(table.text("options") if "options" in table else [""] * len(table)):
        if re.match(r"\(?A\)", cell, re.I) and not re.search(r"[|\n]", cell):
            cell = re.sub(r"[,;]? (?=\(?[B-Z]\) )", "|", cell, flags=re.I)
        options = listed(cell) if cell else []
        labelled = [
            re.fullmatch(rf"\(?{letter}[).:]\s*(.+)", text, re.I)
            for letter, text in zip(ascii_uppercase, options, strict=False)
        ]
        if all(labelled) and len(labelled) == len(options):
            options = [each[1] for each in labelled if each]
        if len(options) == 1 or len(set(options)) < len(options):
            raise table.fault(row, "options", "must list two or more different options, with | between them")
        rows.append(options)
    return rows


def read_tolerances(table: Table, references: Sequence[float | None]) -> list[float | str | None]:
    """In the answer's own units, or text such as `5%` for a share of the reference."""
    if "tolerance" not in table:
        return [None] * len(table)
    sizes, tolerances = table.numbers("tolerance", units={"%": 1}).tolist(), list[float | str | None]()
    for row, (cell, size, reference) in enumerate(zip(table.text("tolerance"), sizes, references, strict=True)):
        if size < 0 or (size > 0 and reference is None):
            raise table.fault(row, "tolerance", "is below 0" if size < 0 else "needs an answer that is a plain number")
        tolerances.append(None if isnan(size) else f"{size}%" if size and cell.endswith("%") else size)
    return tolerances


def read_outcomes(table: Table) -> list[int]:
    def outcome(cell: str) -> int:
        if (word := re.sub(r"[.,]0+$", "", cell.casefold())) not in YES_NO:
            raise ValueError("is not what happened: write 1 or 0, or yes or no")
        return int(YES_NO[word])

    return list(table.convert("answer", outcome))


def read_labels(table: Table, column: str) -> list[str | None]:
    """`North` and `north` are one slice or cluster."""
    cells = table.text(column)
    spelling = {label_key(cell): cell for cell in sorted(set(cells), reverse=True)}
    return [spelling[label_key(cell)] or None for cell in cells]


def label_key(cell: str) -> str:
    return " ".join(cell.casefold().split())


def read_images(table: Table) -> list[list[str]]:
    @cache
    def kept(name: str) -> str:
        path = table.path.parent / name.replace("\\", "/")
        image = decode_image(content := read_image_file(path), path)
        if (kind := str(image.format).lower()) in SENT_AS_THEY_ARE:
            return keep_image(content, kind)
        image.convert("RGB").save(converted := io.BytesIO(), "png")
        return keep_image(converted.getvalue(), "png")

    rows = []
    for row, cell in enumerate(table.text("image") if "image" in table else [""] * len(table)):
        try:
            rows.append([*map(kept, listed(cell, "|\n"))] if cell else [])
        except InputError as error:
            raise InputError(f"{table.place(row)}, column 'image': {error}") from None
    return rows
