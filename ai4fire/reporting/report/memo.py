"""Figures and slices are slow, so a run keeps each task's until its answers change."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

import ai4fire
from ai4fire.data.disk import replacing
from ai4fire.data.hashing import digest
from ai4fire.reporting.report.figures import Picture
from ai4fire.reporting.report.tables import Cell, Table
from ai4fire.scoring.scorecard import Scorecard

FILE = ".report-parts.json"
Parts = tuple[list[Picture], list[Table]]


def fingerprint(card: Scorecard, costs: object) -> str:
    """Of all that a figure or a slice can depend on."""
    sheet = card.sheet
    items = [(item.answer, item.meta) for item in sheet.items]
    answers = [digest(entry.name, ascii(entry.marks)) for entry in sheet.entries]
    return digest(ai4fire.__version__, sheet.record, items, answers, card.rows, costs)


def recall(folder: Path) -> dict[str, Parts]:
    """By fingerprint. A missing or damaged file costs only the time to draw again."""
    with suppress(FileNotFoundError, ValueError, TypeError):
        return {
            key: ([Picture(*each) for each in pictures], [_table(*each) for each in tables])
            for key, (pictures, tables) in dict(orjson.loads((folder / FILE).read_bytes())).items()
        }
    return {}


def _table(title: str, header: list[str], rows: list[list[Any]], note: str) -> Table:
    return Table(title, header, [[Cell(*cell) for cell in row] for row in rows], note)


def remember(folder: Path, parts: Mapping[str, Parts]) -> None:
    with replacing(folder / FILE) as scratch:
        scratch.write_bytes(orjson.dumps(parts, default=list))
