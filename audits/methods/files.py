"""Finding a source's files."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from ai4fire.auditing.contract import Data, Inapplicable
from ai4fire.errors import some


def source_files(data: Data, patterns: Sequence[str]) -> list[Path]:
    """The files that match, whatever their letter case, pattern by pattern. A source that is one file is that file."""
    if data.source is None or data.source.is_file():
        return [data.source] if data.source else []
    names = {
        path: "/" + path.relative_to(data.source).as_posix().casefold()
        for path in sorted(data.source.rglob("*"))
        if path.is_file() and not path.name.startswith(".")
    }
    wanted = ["/" + pattern.casefold() for pattern in patterns]
    found = [
        path for pattern in wanted for path, name in names.items() if fnmatchcase(name, pattern.replace("/**/", "*/"))
    ]
    if not found:
        raise Inapplicable(f"the source has no file like {some(patterns)}")
    return list(dict.fromkeys(found))
