"""`import`, `export` and `merge`."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from ai4fire.api.frames import TableOrPath, as_file, frame
from ai4fire.errors import InputError, suggest
from ai4fire.exchange.answers import answer_columns, answers
from ai4fire.exchange.files import TABLE_FORMATS, Export, chosen_format, columns_of, spare_other_table
from ai4fire.scoring.cautions import ASKED_HERE
from ai4fire.scoring.sheet import Protocol
from ai4fire.store.reader import Run

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger("ai4fire")


def import_release(folder: Path | str | None = None, out: Path | str = "runs/release") -> "pd.DataFrame":
    """Make a run of the AI4Fire release: a checkout, its zip, or else a download. Returns a row per system and arm."""
    from ai4fire.exchange.release import importing

    return frame(importing.import_release(Path(folder) if folder else None, Path(out)), run=str(out))


def import_predictions(file: TableOrPath, run: Path | str, **options: Any) -> "pd.DataFrame":
    """Add an outside system to a run, from a table of `item_id` and `answer`.

    Options: `task`, `name`, `column`, `arm`, `replace`. The one row returned lists the `unknown`, `missing`, `blank`
    and `duplicate` ids.
    """
    from ai4fire.exchange import predictions

    return frame([predictions.import_predictions(Path(as_file(file)), Path(run), **options)])


def merge(runs: Iterable[Path | str], out: Path | str) -> "pd.DataFrame":
    """Join runs into a new one. Returns a row per system and arm."""
    from ai4fire.exchange.merging import runs as merging

    folders = [runs] if isinstance(runs, str | Path) else runs
    return frame(merging.merge([Path(folder) for folder in folders], Path(out)), run=str(out))


def export(run: Path | str, out: Path | str | None = None, format: str | None = None, **options: Any) -> "pd.DataFrame":
    """A run's answers, a row each; with `out`, also written as jsonl, csv or parquet.

    `scores=True` gives the score rows instead, as the formats markdown and latex do; they take the options of `score`.
    `blind=True` writes a test for a vendor, and takes `task`, `arm` and `own_images`.
    """
    target = Path(out) if out else None
    with exported(Path(run), target, format, **options) as found:
        rows = list(found.rows)
        if target:
            found._replace(rows=rows).write(target)
    return frame(rows)


@contextmanager
def exported(
    folder: Path, out: Path | None, format: str | None, *, scores: bool = False, blind: bool = False, **options: Any
) -> Iterator[Export]:
    """Checked and ready to write. Answers are read from the run as they are written."""
    format = chosen_format(format, out)
    kind = "blind" if blind else "scores" if scores or format in TABLE_FORMATS else "answers"
    options = {name: as_file(value) for name, value in options.items()}
    options = {name: value for name, value in options.items() if value not in (None, False, [], "default")}
    if blind and (scores or format in TABLE_FORMATS or not out):
        raise InputError("--blind writes a file of inputs: give --out a csv, jsonl or parquet file, and no --scores.")
    for name in options:
        needs = "blind" if name in ("arm", "own_images") else "scores"
        if kind != needs and name != "task" and (kind, name) != ("answers", "protocol"):
            raise InputError(f"--{name.replace('_', '-')} needs --{needs}.")
    if out and not blind:
        spare_other_table(out)
    if kind == "scores":
        yield _scores(folder, format, options)
        return
    tasks = [named] if isinstance(named := options.pop("task", []), str) else named
    if (protocol := options.get("protocol", "default")) not in get_args(Protocol):
        raise InputError(f"There is no protocol '{protocol}'. {suggest(protocol, get_args(Protocol))}")
    with Run(folder) as run:
        if blind and out:
            from ai4fire.exchange.blind import blind_test

            yield blind_test(run, tasks[0] if len(tasks) == 1 else None, out, format, **options)
        else:
            names = [run.task(name).name for name in dict.fromkeys(tasks or run.tasks())]
            yield Export(format, answers(run, names, protocol), answer_columns(run, names))


def _scores(folder: Path, format: str, options: dict[str, Any]) -> Export:
    from ai4fire.api.scoring import scorecards
    from ai4fire.reporting.tables import latex, markdown, tables

    cards = scorecards(folder, **({"metric": "headline"} if format in TABLE_FORMATS else {}) | options)
    rows = []
    for card in cards:
        kinds = {system.kind for system in card.sheet.systems.values()}
        rows += [row | {"mixed_wording": "imported" in kinds and not kinds.isdisjoint(ASKED_HERE)} for row in card.rows]
    if format in TABLE_FORMATS:
        render = latex if format == "latex" else markdown
        return Export(format, rows, text="\n".join(render(table) for card in cards for table in tables(card)))
    for card in cards:
        for caution in card.cautions:
            log.warning("%s: %s", card.sheet.record.name, caution)
    return Export(format, rows, columns_of(rows))
