"""`run` and `plan`: build, audit, ask, score, report."""

import gc
import logging
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ai4fire.api.frames import as_file, frame
from ai4fire.auditing import audit_items
from ai4fire.errors import InputError
from ai4fire.reporting.progress import log_outcomes, progress_bars
from ai4fire.running.agenda import Agenda, Retry, agenda_for, drop_false_starts
from ai4fire.running.arguments import Source, resolve
from ai4fire.running.building import build_entry
from ai4fire.running.interrupts import run_sweep
from ai4fire.running.manifest import Manifest
from ai4fire.running.plan import plan_rows
from ai4fire.running.questions import Question, Script
from ai4fire.running.runner import Sweep, check_model
from ai4fire.scoring.sheet import read_attempt
from ai4fire.store.journal import recover
from ai4fire.store.reader import Run
from ai4fire.store.schema import FILE, Attempt
from ai4fire.store.writer import RunWriter
from ai4fire.task import ItemSet

if TYPE_CHECKING:
    import pandas as pd

    from ai4fire.scoring.scorecard import Scorecard

__all__ = ["Outcome", "ask", "plan", "remaining", "resolve", "run", "sweep"]

log = logging.getLogger("ai4fire")


@dataclass
class Outcome:
    folder: Path
    problems: dict[str, list[str]] = field(default_factory=dict)  # by system, why it is not finished
    interrupted: bool = False
    cards: list["Scorecard"] = field(default_factory=list)
    report: Path | None = None

    @property
    def complete(self) -> bool:
        return not (self.interrupted or self.problems)

    @property
    def rows(self) -> list[dict[str, Any]]:
        return [row for card in self.cards for row in card.rows]

    def frame(self) -> "pd.DataFrame":
        if self.interrupted:
            raise KeyboardInterrupt
        about = {"complete": self.complete, "problems": self.problems}
        return frame(self.rows, run=str(self.folder), report=self.report and str(self.report), **about)


def run(
    manifest: Source | None = None, out: Path | str | None = None, *, retry_truncated: int | None = None, **keys: Any
) -> "pd.DataFrame":
    """Build the items, ask what is missing, score, and write the report. Returns the score rows.

    `manifest` is a YAML file or the same structure as a dict. Without one, give `task` and `model` (each a name or a
    list) and any of `endpoint`, `api_key_env`, `concurrency`, `params`, `source`, `items`, `options` and `arms`.
    `limit`, `repeats`, `budget_usd` and `seed` work either way. The result's `attrs` hold `run`, `report`,
    `complete` and `problems`.
    """
    keys["source"] = as_file(keys.get("source"))
    return sweep(*resolve(manifest, out, **keys), retry_truncated=retry_truncated).frame()


def plan(
    manifest: Source | None = None, out: Path | str | None = None, *, retry_truncated: int | None = None, **keys: Any
) -> "pd.DataFrame":
    """The calls, tokens and cost that `run` has left, per model and task. An unknown cost is NaN. Sends nothing."""
    keys["source"] = as_file(keys.get("source"))
    return frame(remaining(*resolve(manifest, out, **keys), retry_truncated)[0])


def _existing(folder: Path) -> Run | nullcontext[None]:
    if folder.is_file():
        raise InputError(f"{folder}: is a file, and a run is a folder.")
    return Run(folder) if (folder / FILE).exists() else nullcontext()


def _agendas(manifest: Manifest, scripts: Sequence[Script], run: Run | None, cap: int | None) -> list[Agenda]:
    def truncated(question: Question, attempt: Attempt) -> bool:
        inputs = {**question.script.shared, **question.item.inputs}
        return read_attempt(question.script.task, attempt, inputs)[0] == "truncated"

    for script in scripts:
        if not script.task.sample and any(model.simulated for model in manifest.models):
            raise InputError(f"The task {script.task.name} has no `sample`, so the simulated model cannot answer it.")
    retry = None if cap is None else Retry(cap, truncated)
    questions = {script.label: script.questions for script in scripts if manifest.models}
    return [agenda_for(model, questions, manifest.repeats, run, retry) for model in manifest.models]


def remaining(manifest: Manifest, folder: Path, retry_truncated: int | None) -> tuple[list[dict[str, Any]], float]:
    """The plan's rows, and what the run has cost so far."""
    with _existing(folder) as before:
        scripts = [Script(build_entry(manifest, entry, before, comparators=False)) for entry in manifest.tasks]
        agendas = _agendas(manifest, scripts, before, retry_truncated)
        return list(plan_rows(agendas, before)), before.spent_usd() if before else 0.0


def prepare(manifest: Manifest, folder: Path) -> list[Script]:
    """All that can be found wrong before anything is written or sent."""
    with _existing(folder) as before:
        known = {name for task in before.tasks() for name in before.systems(task)} if before else set()
        for model in manifest.models:
            if model.system not in known:  # a finished model needs no key
                check_model(model, manifest.budget_usd)
        scripts = [Script(build_entry(manifest, entry, before)) for entry in manifest.tasks]
    for script in scripts:
        if manifest.models:
            _ = script.questions
        _audit(script)
    return scripts


def _audit(script: Script) -> None:
    """Items are audited once, when they are built. What was found is said on every run."""
    built = script.built
    if built.answered is not None:
        item_set = ItemSet(built.items, script.shared)
        built.record.findings = audit_items(built.task, item_set, script.text, list(built.arms))
    for finding in built.record.findings:
        if finding["severity"] != "note":
            log.warning("%s: audit %s: %s", script.label, finding["severity"], finding["message"])


def ask(manifest: Manifest, folder: Path, retry_truncated: int | None = None) -> Outcome:
    scripts = prepare(manifest, folder)
    with RunWriter(folder) as run:
        recover(run)
        for script in scripts:
            script.built.store(run)
            drop_false_starts(run, script.label, manifest.models)
        agendas = _agendas(manifest, scripts, run, retry_truncated)
        work = Sweep(agendas, manifest.budget_usd)
        for agenda in agendas:
            agenda.store(run)
        invocation = run.log_invocation(manifest.model_dump(mode="json", exclude_defaults=True))
        run.commit()
        with progress_bars(work.progress.values()) as refresh:
            interrupted = run_sweep(work, run, invocation, refresh)
    log_outcomes(work.progress.values())
    problems = {name: each.problems for name, each in work.progress.items() if each.problems}
    if work.unwritable and not problems:  # at the very last write
        log.warning("%s.", work.unwritable)
    return Outcome(folder, problems | ({"the run": [work.unwritable]} if work.unwritable else {}), interrupted)


def sweep(manifest: Manifest, folder: Path, *, retry_truncated: int | None = None) -> Outcome:
    from ai4fire.api.report import write_report
    from ai4fire.api.scoring import scorecards

    outcome = ask(manifest, folder, retry_truncated)
    if not outcome.interrupted and "the run" not in outcome.problems:
        gc.collect()  # the items that were asked, before scoring reads them again
        outcome.cards = scorecards(folder)
        outcome.report = write_report(folder, outcome.cards, figures=False)
    if not outcome.complete:
        log.warning("The run is incomplete. Every reply received is kept in %s; the same command resumes it.", folder)
    return outcome
