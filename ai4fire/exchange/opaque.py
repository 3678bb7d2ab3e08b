"""Ids that say nothing to whoever lacks the run's secret key."""

import hmac
import os
import secrets
from collections.abc import Iterable
from pathlib import Path

from ai4fire.data.hashing import digest
from ai4fire.store.schema import TaskRecord
from ai4fire.task import Item

KEY_FILE = "blind.key"


def read_keys(folder: Path) -> list[str]:
    """A merged run holds the key of each run that went into it."""
    path = folder / KEY_FILE
    return path.read_text("ascii", "replace").split() if path.is_file() else []


def add_keys(folder: Path, keys: Iterable[str]) -> None:
    if lines := "".join(f"{key}\n" for key in dict.fromkeys(keys)):
        with os.fdopen(os.open(folder / KEY_FILE, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "wb") as file:
            file.write(lines.encode())


def own_key(folder: Path) -> str:
    """Made on first use, so that every blind test of a run has the same ids."""
    if not read_keys(folder):
        add_keys(folder, [secrets.token_hex(32)])
    return read_keys(folder)[0]


def opaque(key: str, *parts: object) -> str:
    """It starts with a letter, or a spreadsheet could take it for a number."""
    return "x" + hmac.digest(key.encode(), digest(*parts).encode(), "sha256").hex()[:20]


def blind_id(key: str, record: TaskRecord, item: Item) -> str:
    """A rebuild that changes the item changes its id. The release's items are fixed, and only gain restored inputs."""
    return opaque(key, record.name, item.id, None if "release" in record.source else item.inputs)
