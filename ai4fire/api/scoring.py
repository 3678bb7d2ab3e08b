"""`score`, `compare` and `show`. They read a run and nothing else."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from ai4fire.api.frames import as_file, frame
from ai4fire.data.cells import fold
from ai4fire.errors import InputError, suggest
from ai4fire.reporting.words import entry_name
from ai4fire.scoring.comparing import named_pairs, spellings
from ai4fire.scoring.pairs import Pair
from ai4fire.scoring.rows import chosen_metrics, score_rows
from ai4fire.scoring.scorecard import Scorecard
from ai4fire.scoring.sheet import Protocol, Rules, Sheet, load_sheet
from ai4fire.scoring.transcripts import answer_rows, turns
from ai4fire.store.reader import Run

if TYPE_CHECKING:
    import pandas as pd

Names = str | Sequence[str] | None


def score(run: Path | str, **options: Any) -> "pd.DataFrame":
    """Levels and contrasts with 95% intervals, a row each, from the stored replies.

    Options: `protocol` ("default" or "paper"), `task`, `metric` and `by` (each a name or a list), `cluster`,
    `pooled`, `without_flagged`, `exclude` and `answers` (files), `seed`. `attrs["cautions"]` holds each task's.
    """
    return _frame(scorecards(run, **options))


def compare(run: Path | str, a: str, b: str, **options: Any) -> "pd.DataFrame":
    """`a` minus `b` on the items both have. Each is a system, an arm or `system:arm`. Options are those of `score`.

    `attrs["gate"]` lists the reasons why `--fail-if-worse` would fail.
    """
    cards, gate = comparison(run, a, b, **options)
    return _frame(cards, gate=gate)


def show(
    run: Path | str,
    item: str | None = None,
    *,
    task: str | None = None,
    system: str | None = None,
    arm: str | None = None,
) -> "pd.DataFrame":
    """One item's attempts, a row each, with the `transcript` and the stored `calls`. By default the first item."""
    return frame(transcripts(run, item, task=task, system=system, arm=arm))


def _frame(cards: Sequence[Scorecard], **attrs: Any) -> "pd.DataFrame":
    cautions = {card.sheet.record.name: card.cautions for card in cards}
    return frame((row for card in cards for row in card.rows), cautions=cautions, **attrs)


def scorecards(run: Path | str, **options: Any) -> list[Scorecard]:
    return [Scorecard(sheet, score_rows(sheet)) for sheet in _sheets(run, **options)]


def comparison(run: Path | str, a: str, b: str, **options: Any) -> tuple[list[Scorecard], list[str]]:
    options["metric"] = options.get("metric") or "headline"
    sheets = _sheets(run, **options)
    entries = [entry for sheet in sheets for entry in sheet.entries]
    for name in (a, b):
        if not any(name in spellings(entry) for entry in entries):
            known = dict.fromkeys(each for entry in entries for each in spellings(entry)[:3])
            raise InputError(f"{run}: has no system or arm '{name}'. {suggest(name, known)}")
    if not any(metric.better for sheet in sheets for metric in chosen_metrics(sheet)):
        raise InputError(f"{', '.join(_names(options['metric']))}: is neither better high nor low, so has no contrast.")
    compared = [(sheet, pairs) for sheet in sheets if (pairs := named_pairs(sheet, a, b))]
    cards = [Scorecard(sheet, score_rows(sheet, pairs)) for sheet, pairs in compared]
    if not any(card.rows for card in cards):
        raise InputError(f"{run}: '{a}' and '{b}' have no scored items in common on which to differ.")
    return cards, [fault for card, (_, pairs) in zip(cards, compared, strict=True) for fault in _gate(card, pairs)]


def _gate(card: Scorecard, pairs: Sequence[Pair]) -> list[str]:
    """A gate that cannot tell must not pass."""
    task, rows = card.sheet.record.name, [row for row in card.rows if "by" not in row]
    faults = [f"{pair.this.name} has too many fallbacks to be judged" for pair in pairs if pair.this.listed_apart]
    faults += [f"{each.name} is incomplete" for pair in pairs for each in pair[:2] if each.failed]
    for row in rows:
        this = entry_name(row["system"], row["arm"])
        if row["verdict"] == "worse":
            faults.append(f"{row['metric']} is worse for {this}")
        elif row["verdict"] in ("cannot tell", "withheld"):
            faults.append(f"{row['metric']} cannot be judged for {this}: {row['note']}")
    faults += ["nothing could be compared"] * (not rows)
    return [f"{task}: {fault}" for fault in dict.fromkeys(faults)]


def _names(given: Names) -> list[str]:
    return [given] if isinstance(given, str) else list(dict.fromkeys(given or ()))


def _sheets(
    folder: Path | str,
    *,
    protocol: str = "default",
    task: Names = None,
    metric: Names = None,
    by: Names = None,
    cluster: str | None = None,
    pooled: bool = False,
    without_flagged: bool = False,
    exclude: Path | str | None = None,
    answers: Path | str | None = None,
    seed: int = 0,
) -> list[Sheet]:
    if protocol not in ("default", "paper"):
        raise InputError(f"There is no protocol '{protocol}'. {suggest(protocol, ('default', 'paper'))}")
    if seed < 0:
        raise InputError("The seed must be 0 or more.")
    rules = Rules(cast(Protocol, protocol), seed, _names(metric), _names(by), cluster, pooled, without_flagged)
    with Run(folder) as run:
        exclude, answers = as_file(exclude), as_file(answers)
        if exclude or answers:
            from ai4fire.scoring.review import read_corrections, read_exclusions

            rules = replace(rules, exclude=read_exclusions(run, Path(exclude)) if exclude else {})
            rules = replace(rules, answers=read_corrections(run, Path(answers)) if answers else {})
        sheets = [load_sheet(run, name, rules) for name in _names(task) or run.tasks()]
    _require(folder, "metric", rules.metrics, {"headline", *(m.name for s in sheets for m in s.task.metrics)})
    fields = {name for sheet in sheets for name in sheet.fields()}
    spelt = {fold(name): name for name in sorted(fields)} | {name: name for name in fields}
    *by, cluster = ((name and spelt.get(name, spelt.get(fold(name), name))) or "" for name in (*rules.by, cluster))
    _require(folder, "item field", [*by, *_names(cluster or None)], fields)
    for sheet in sheets:
        sheet.rules = replace(rules, by=by, cluster=cluster or None)
    if not any(sheet.items for sheet in sheets):
        raise InputError(f"{folder}: has no items left to score.")
    return [sheet for sheet in sheets if sheet.items and chosen_metrics(sheet)]


def _require(folder: Path | str, kind: str, names: Sequence[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"{folder}: has no {kind} '{name}'. {suggest(name, sorted(known))}")


def transcripts(
    folder: Path | str, item: str | None, *, task: str | None, system: str | None, arm: str | None
) -> list[dict[str, Any]]:
    with Run(folder) as run:
        items = {name: run.items(name) for name in ([run.task(task).name] if task else run.tasks())}
        holders = [
            (name, each.id)
            for name in items
            for each in items[name]
            if each.id == item or (not item and each.arms is None)
        ] or [(name, each.id) for name in items for each in items[name] if not item and each.arms]
        if not holders:
            ids = [each.id for name in items for each in items[name]]
            raise InputError(f"{folder}: has no item '{item}'. {suggest(item, ids)}")
        found = [pair for name, id in (holders if item else holders[:1]) for pair in answer_rows(run, name, id)]
        for key, wanted in (("system", system), ("arm", arm)):
            _require(
                folder, f"answer to {holders[0][1]} by the {key}", _names(wanted), {row[key] or "" for row, _ in found}
            )
            found = [(row, attempt) for row, attempt in found if wanted in (None, row[key])]
        rows = []
        for row, attempt in found:
            calls = run.calls(attempt.calls)
            rows.append(row | {"transcript": turns(calls), "calls": [call.reply for call in calls]})
        return sorted(rows, key=lambda row: row["arm"] is None)
