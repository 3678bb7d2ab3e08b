"""Several runs -> a new one. The inputs are only read, and the new run appears only once it is whole."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ai4fire.data.hashing import digest
from ai4fire.errors import InputError
from ai4fire.exchange.merging.items import joined_items
from ai4fire.exchange.merging.systems import Holder, joined_system
from ai4fire.exchange.opaque import add_keys, read_keys
from ai4fire.exchange.summary import run_summary
from ai4fire.scoring.cautions import ASKED_HERE
from ai4fire.store.journal import UNSAVED
from ai4fire.store.reader import Run
from ai4fire.store.schema import FILE, NOT_ASKED, System
from ai4fire.store.writer import RunWriter

log = logging.getLogger("ai4fire")
_PRESENT = "+item_id IN (SELECT id FROM items WHERE task = ?1 AND position IS NOT NULL)"
_OVERLAP = "FROM incoming new CROSS JOIN attempts old USING (task, system, arm, item_id, repeat)"
# Not asked, then failed, then answered, then asked again under a higher cap. Never the better-looking answer.
_STANDING = (
    f"CASE WHEN {{0}}.error = '{NOT_ASKED}' THEN -2 WHEN {{0}}.error IS NOT NULL THEN -1"
    " ELSE coalesce(json_extract({0}.facts, '$.raised_cap'), 0) END"
)


def merge(folders: Sequence[Path], out: Path) -> list[dict[str, Any]]:
    if not folders:
        raise InputError("Name the runs to merge.")
    if out.is_file() or (out / FILE).exists():
        raise InputError(f"{out}: exists already, and a merge writes a new run. Name another --out.")
    with ExitStack() as stack:
        runs = [stack.enter_context(Run(folder)) for folder in folders]
        for run in runs:
            if (run.folder / UNSAVED).exists():
                raise InputError(f"{run.folder}: a full disk left replies in {UNSAVED}. `run` it again, then merge.")
        out.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix=".merging-", dir=out.parent)))
        with RunWriter(scratch) as merged:
            merged.db.execute("CREATE TEMP TABLE incoming AS SELECT * FROM attempts")
            moved = {run: _copy_calls(run, merged) for run in runs}
            _copy_invocations(runs, merged)
            for label in dict.fromkeys(label for run in runs for label in run.tasks()):
                _merge_task([run for run in runs if label in run.tasks()], label, merged, moved)
            merged.log_invocation({"merge": [run.folder.resolve().name for run in runs]})
            summary = run_summary(merged, merged.tasks())
        out.mkdir(exist_ok=True)
        add_keys(out, (key for run in runs for key in read_keys(run.folder)))
        (scratch / FILE).rename(out / FILE)
    return summary


def _copy_calls(run: Run, merged: RunWriter) -> dict[str, str]:
    """A call that two machines both paid for is kept twice. Returns the new keys of the second copies."""
    for table in ("requests", "tool_results"):
        merged.db.executemany(f"INSERT OR IGNORE INTO {table} VALUES (?, ?)", run.db.execute(f"SELECT * FROM {table}"))
    moved, put = {}, "INSERT OR IGNORE INTO calls VALUES (?, ?, ?, ?, ?, ?)"
    for key, *rest in run.db.execute("SELECT * FROM calls"):
        if not merged.db.execute(put, [key, *rest]).rowcount:
            (reply,) = merged.db.execute("SELECT reply FROM calls WHERE key = ?", [key]).fetchone()
            if reply != rest[-1]:
                moved[key] = digest(key, rest[-1])
                merged.db.execute(put, [moved[key], *rest])
    return moved


def _copy_invocations(runs: Sequence[Run], merged: RunWriter) -> None:
    query = "SELECT started, manifest, versions, unreported_usd FROM invocations"
    rows = dict.fromkeys(row for run in runs for row in run.db.execute(query))
    merged.db.executemany("INSERT INTO invocations VALUES (NULL, ?, ?, ?, ?)", sorted(rows, key=lambda row: row[0]))


def _merge_task(runs: Sequence[Run], label: str, merged: RunWriter, moved: dict[Run, dict[str, str]]) -> None:
    base = joined_items(runs, label)
    _check_prompts(runs, label)
    merged.put_items(base.record, base.items)
    holders: dict[str, list[Holder]] = {}
    for run in runs:
        for name, system in run.systems(label).items():
            holders.setdefault(name, []).append((run, system))
    for each in holders.values():
        system, sources = joined_system(each, base.run)
        merged.put_system(system)
        for run in sources:
            _add_attempts(run, system, merged, moved[run])


def _check_prompts(runs: Iterable[Run], label: str) -> None:
    """An arm's name stands for one wording, whichever model was asked."""
    query = f"SELECT DISTINCT arm, item_id, prompt FROM attempts WHERE task = ?1 AND prompt IS NOT NULL AND {_PRESENT}"
    known: dict[tuple[str, str], tuple[Run, set[str]]] = {}
    for run in runs:
        own: dict[tuple[str, str], set[str]] = {}
        for arm, item_id, prompt in run.db.execute(query, [label]):
            own.setdefault((arm, item_id), set()).add(prompt.partition(":")[0])
        for (arm, item_id), prompts in own.items():
            first, theirs = known.setdefault((arm, item_id), (run, prompts))
            if prompts.isdisjoint(theirs):
                raise InputError(
                    f"{first.folder} and {run.folder}: arm '{arm}' of {label} has different prompts. Give one wording "
                    f"its own arm, such as {arm}-mine, and `run` again, which asks nothing twice; then merge."
                )


def _add_attempts(run: Run, system: System, merged: RunWriter, moved: dict[str, str]) -> None:
    rows: Iterable[Any] = run.db.execute(
        f"SELECT * FROM attempts WHERE task = ?1 AND system = ?2 AND {_PRESENT}", [system.task, system.name]
    )
    if moved:
        rows = ((*row, " ".join(moved.get(key, key) for key in calls.split()), prompt) for *row, calls, prompt in rows)
    merged.db.execute("DELETE FROM incoming")
    merged.db.executemany(f"INSERT INTO incoming VALUES ({', '.join('?' * 12)})", rows)
    asked = system.kind in ASKED_HERE
    clash = "new.prompt IS NOT old.prompt" if asked else "(new.value, new.text) IS NOT (old.value, old.text)"
    both_answered = "new.error IS NULL AND old.error IS NULL"
    if found := merged.db.execute(f"SELECT item_id {_OVERLAP} WHERE {clash} AND {both_answered}").fetchone():
        raise InputError(
            f"{run.folder}: '{system.name}' has another {'prompt for' if asked else 'answer to'} the {system.task} "
            f"item {found[0]} than in an earlier run. One name must stand for one system: give one another name."
        )
    new, old = map(_STANDING.format, ("new", "old"))
    twice = f"SELECT count(*) {_OVERLAP} WHERE {both_answered} AND {new} = {old} AND new.text IS NOT old.text"
    if count := merged.db.execute(twice).fetchone()[0]:
        where = f"{run.folder}: {system.name}, {system.task}"
        log.warning("%s: an earlier run has other replies to %s prompts, and those stand.", where, f"{count:,}")
    merged.db.execute(f"INSERT OR REPLACE INTO attempts SELECT new.* {_OVERLAP} WHERE {new} > {old}")
    merged.db.execute("INSERT OR IGNORE INTO attempts SELECT * FROM incoming")
