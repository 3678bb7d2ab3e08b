"""`demo` and `init`: something to try with no data, key or network."""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from ai4fire.api.frames import frame
from ai4fire.data.plugins import load_task, working_tasks
from ai4fire.errors import InputError
from ai4fire.reporting.terminal import say

if TYPE_CHECKING:
    import pandas as pd

    from ai4fire.api.running import Outcome

log = logging.getLogger("ai4fire")


def demo(out: Path | str = "runs/demo") -> "pd.DataFrame":
    """Every task, a risk signal and a danger map, on generated data with a simulated model. Returns the score rows."""
    outcome, _ = demonstrate(Path(out))
    return outcome.frame()


def init(folder: Path | str = ".") -> "pd.DataFrame":
    """Write a commented manifest and generated example spreadsheets, and leave alone any that exist."""
    return frame(starter_files(Path(folder)))


def demonstrate(out: Path) -> tuple["Outcome", list[Callable[[], None]]]:
    """The run, and a printer for each part that is no task."""
    from ai4fire.api import maps, signal
    from ai4fire.api.running import resolve, sweep
    from ai4fire.models.settings import SIMULATED
    from ai4fire.reporting.maps import print_maps
    from ai4fire.reporting.signal import print_signal
    from ai4fire.running.manifest import SAMPLE
    from ai4fire.store.reader import Run
    from ai4fire.store.schema import FILE

    if (out / FILE).exists():
        with Run(out) as run:
            if not all(record.generated for record in run.tasks().values()):
                raise InputError(
                    f"{out}: holds a run on real data, which the demo would replace. Choose another --out."
                )
    tasks = [task.name for task in working_tasks() if task.sample]
    log.info("Asking a simulated model %s tasks on generated data. This takes some seconds.", len(tasks))
    with _without_notes():
        outcome = sweep(*resolve(None, out, task=tasks, source=SAMPLE, model=SIMULATED))
        if outcome.interrupted:
            return outcome, []
        parts = [_part("signal", "Does a danger level track the workload?", print_signal, signal.demo, out)]
        try:
            parts.append(
                _part("maps", "Does a danger map find fires without flagging it all?", print_maps, maps.demo, out)
            )
        except InputError as missing:
            parts.append(partial(say, f"\n== maps: skipped. {missing}"))
    return outcome, parts


def _part(
    name: str, question: str, printer: Callable[..., None], score: Callable[[Path], "pd.DataFrame"], out: Path
) -> Callable[[], None]:
    result = score(out / name)

    def show() -> None:
        say(f"\n== {name}: {question}")
        printer(result, brief=True)
        say(f"Page: {out / name / name}.html")

    return show


@contextmanager
def _without_notes() -> Iterator[None]:
    """Notes on how generated data was built would bury the results."""
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)


def starter_files(folder: Path) -> list[dict[str, Any]]:
    from ai4fire.api import audit, signal

    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch:
        files = [*sorted(Path(__file__).with_name("starter").glob("*.*"))]
        if questions := load_task("custom").sample:
            files.append(questions.write(Path(scratch)))
        files += [*signal.write_examples(Path(scratch)), *audit.write_examples(Path(scratch))]
        rows = [{"path": str(folder / file.name), "written": not (folder / file.name).exists()} for file in files]
        for file, row in zip(files, rows, strict=True):
            if row["written"]:
                shutil.copyfile(file, folder / file.name)
    return rows
