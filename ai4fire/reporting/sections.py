"""Titled tables and wrapped prose, as `audit`, `signal` and `maps` show them. `sections.html` draws the same tables."""

import textwrap
from collections.abc import Iterable
from typing import NamedTuple

from ai4fire.reporting.terminal import print_table, say

WIDTH = 116
GENERATED = "Generated sample data: no real place, fire or forecast."


class Section(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def print_sections(sections: Iterable[Section]) -> None:
    for title, header, rows in sections:
        say(f"\n{title}")
        print_table(header, rows)


def paragraph(text: str, indent: int = 0, hanging: int = 0) -> None:
    first, rest = " " * indent, " " * (indent + hanging)
    say(textwrap.TextWrapper(WIDTH, first, rest, break_long_words=False, break_on_hyphens=False).fill(text))
