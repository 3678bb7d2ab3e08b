"""A text file's bytes and lines, plain or gzipped, within the size limits."""

import gzip
import io
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from ai4fire.data.formats.records import MAX_BYTES, check_size
from ai4fire.errors import InputError

MAX_LINE_CHARACTERS = 2_000_000


def open_bytes(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if path.suffix.lower() == ".gz" else path.open("rb")


def check_text_size(path: Path) -> None:
    with open_bytes(path) as file:
        # Seeking unpacks a gzip file only this far, and keeps nothing.
        check_size(path, file.seek(MAX_BYTES) + len(file.read(1)), MAX_BYTES)


def text_lines(path: Path) -> Iterator[str]:
    with io.TextIOWrapper(open_bytes(path), encoding="utf-8-sig", newline="") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS), ""), 1):
            if len(line) == MAX_LINE_CHARACTERS:
                raise InputError(f"{path}, line {number}: is longer than {MAX_LINE_CHARACTERS:,} characters.")
            yield line
