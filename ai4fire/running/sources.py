"""Where a task's data comes from: the user's file, the public download, or the generated sample."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ai4fire
from ai4fire.data.disk import sha256
from ai4fire.data.hashing import digest
from ai4fire.data.plugins import task_file
from ai4fire.errors import InputError
from ai4fire.task import Options, Task


class Origin(ExitStack):
    """A source that is found, fetched or generated only when `path` is first read."""

    def __init__(self, task: Task, options: Options, given: Path | None, *, generated: bool = False) -> None:
        super().__init__()
        self._task, self.options, self._given, self.generated = task, options, given, generated

    @cached_property
    def path(self) -> Path:
        task = self._task
        if self.generated:
            if not task.sample:
                raise InputError(f"The task {task.name} has no generated sample. {task.source.how}")
            return task.sample.write(Path(self.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))))
        if self._given:
            return self._given
        if not task.source.fetch:
            raise InputError(f"The task {task.name} needs a source: there is nothing to download. {task.source.how}")
        return task.source.fetch(self.options)

    def stamp(self) -> str:
        """Changes when the source or the task's code does. It reads no source file."""
        module = task_file(self._task.name)
        code = sorted(module.parent.glob("*.py")) if module.name == "__init__.py" else [module]
        paths = [self._given, *(value for _, value in self.options if isinstance(value, Path))]
        files = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for path in paths for file in _files(path)]
        return digest(ai4fire.__version__, [*map(sha256, code)], self.generated, files)

    def describe(self) -> dict[str, Any]:
        if self.path.is_file():
            return {"name": self.path.name, "sha256": sha256(self.path)}
        listing = [(file.relative_to(self.path).as_posix(), file.stat().st_size) for file in _files(self.path)]
        return {"name": self.path.resolve().name, "files": len(listing), "listing_hash": digest(listing)}


def _files(path: Path | None) -> Iterator[Path]:
    if path:
        yield from sorted(
            file.resolve() if file is path else file for file in (path, *path.rglob("*")) if file.is_file()
        )
