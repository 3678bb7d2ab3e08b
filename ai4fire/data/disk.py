"""Files on this machine: the cache, checksums, and writes that are all or nothing."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import platformdirs


def cache(*parts: str) -> Path:
    """A path in the cache: `AI4FIRE_CACHE`, or the user's cache folder."""
    return Path(os.environ.get("AI4FIRE_CACHE") or platformdirs.user_cache_path("ai4fire"), *parts)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A scratch path that becomes `target` only if the block ends well, so no file is ever half written."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{uuid4().hex}{target.suffix}")
    try:
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)
