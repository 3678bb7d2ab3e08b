"""The first screen: a task's answers in plain sentences. A win is claimed only where a contrast's verdict says so."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ai4fire.errors import some
from ai4fire.reporting.terminal import number
from ai4fire.reporting.words import entry_name
from ai4fire.scoring.cautions import FEW_CLUSTERS
from ai4fire.scoring.pairs import AGAINST_COMPARATORS
from ai4fire.scoring.rows import Row
from ai4fire.scoring.scorecard import Scorecard


class Verdict(NamedTuple):
    tone: Literal["yes", "no", "open"]
    word: str
    sentence: str
    evidence: str = ""


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def label(name: str) -> str:
    """A metric's or field's name as a reader would write it."""
    return re.sub(r"\b(mae|rmse|auprc|ece|f1|sd)\b", lambda word: word[0].upper(), name.replace("_", " "))


def against_best_rule(card: Scorecard) -> list[Row]:
    best = card.best_comparator()
    rows = card.of(card.headline, contrasts=True)
    return [
        row for row in rows if best and (row["family"], row["versus_system"]) == (AGAINST_COMPARATORS, best["system"])
    ]


def arm_contrasts(card: Scorecard) -> dict[tuple[str, str], list[Row]]:
    """By (arm, the arm subtracted), with plain grounding first."""
    found: dict[tuple[str, str], list[Row]] = {}
    for row in card.of(card.headline, contrasts=True):
        if row["versus_arm"]:
            found.setdefault((row["arm"], row["versus_arm"]), []).append(row)
    return dict(sorted(found.items(), key=lambda pair: pair[0] != ("grounded", "bare")))


def beat_the_rule(card: Scorecard) -> Verdict:
    models = {entry.system.name for entry in card.sheet.entries if entry.arm}
    if not (best := card.best_comparator()):
        return Verdict("open", "Not tested", "No simple rule has a score on all the items.")
    rule = f"the best rule ({best['system']})"
    if not models:
        return Verdict("open", "Not tested", f"No model was asked. The highest ranked rule is {best['system']}.")
    if not (rows := against_best_rule(card)):
        return Verdict("open", "Cannot tell", f"No model has a score to set against {rule}.")
    alone = len(models) == 1
    if wins := [row for row in rows if row["verdict"] == "better"]:
        arms = Counter(row["arm"] for row in wins)
        if alone:
            return _verdict(
                "yes", "Yes", f"{wins[0]['system']} beat {rule} when {' and when '.join(arms)}.", card, _widest(wins)
            )
        winners, where = len({row["system"] for row in wins}), some(f"{count} {arm}" for arm, count in arms.items())
        return _verdict("yes", "Yes", f"{winners} of {len(models)} models beat {rule}: {where}.", card, _widest(wins))
    still_open = [row for row in rows if row["verdict"] != "worse"]
    top = _widest(still_open or rows)
    if not still_open and {row["system"] for row in rows} == models:
        whom = "the model" if alone else f"all {len(models)} models"
        return _verdict("no", "No", f"{_capital(rule)} did better than {whom}.", card, top)
    if top["note"]:
        return _verdict("open", "Cannot tell", f"Against {rule}: {top['note']}.", card, top)
    sentence = f"{'The model was not' if alone else f'None of {len(models)} models was'} clearly better than {rule}."
    if losses := Counter(row["arm"] for row in rows if row["verdict"] == "worse"):
        where = (
            f" when {' and when '.join(losses)}"
            if alone
            else f": {some(f'{count} {arm}' for arm, count in losses.items())}"
        )
        sentence += f" Clearly worse{where}."
    return _verdict("open", "Not proven", sentence, card, top)


def grounding_helped(card: Scorecard) -> Verdict:
    pairs = (
        (arms, rows)
        for arms, rows in arm_contrasts(card).items()
        if arms[0].startswith("grounded") and arms[1].startswith("bare")
    )
    (arm, versus), rows = next(pairs, (("", ""), []))
    if not rows:
        return Verdict("open", "Not tested", "No model has both a bare and a grounded score.")
    verdicts = Counter(row["verdict"] for row in rows)
    helped, hurt, top = verdicts["better"], verdicts["worse"], _widest(rows)
    if all(row["note"] and not row["resolved"] for row in rows):
        return _verdict("open", "Cannot tell", f"{_capital(top['note'])}.", card, top)
    if len(rows) == 1:
        how = "better than" if helped else "worse than" if hurt else "not clearly different from"
        sentence = f"{_capital(arm)} was {how} {versus}."
    else:
        parts = {"it hurt": hurt, "unclear for": len(rows) - helped - hurt}
        rest = "".join(f"; {words} {count}" for words, count in parts.items() if count)
        sentence = f"It clearly helped {helped or 'none'} of {len(rows)} models{rest}."
        sentence += f" This is {arm} against {versus}." * ((arm, versus) != ("grounded", "bare"))
    if helped == len(rows):
        return _verdict("yes", "Yes", sentence, card, top)
    if helped:
        top = _widest([row for row in rows if row["verdict"] == "better"])
        return _verdict("open", "Mixed" if hurt else "For some", sentence, card, top)
    if hurt == len(rows):
        return _verdict("no", "No, it hurt", sentence, card, top)
    return _verdict("open", "Not proven", sentence, card, top)


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _widest(rows: Sequence[Row]) -> Row:
    """The contrast most in favour of its first side."""
    return max(rows, key=lambda row: row["value"] * (1 if row["better"] == "higher" else -1))


def _verdict(tone: Literal["yes", "no", "open"], word: str, sentence: str, card: Scorecard, row: Row) -> Verdict:
    several = len({entry.system.name for entry in card.sheet.entries if entry.arm}) > 1
    whose = row["system"] if row["versus_arm"] else entry_name(row["system"], row["arm"])
    lead = f"Best case, {whose}: " if several else "" if row["versus_arm"] else f"{_capital(row['arm'])}: "
    evidence = f"{lead}{label(row['metric'])} {_difference(card, row)}"
    if row["low"] is not None:
        evidence += f", 95% interval {number(row['low'], signed=True)} to {number(row['high'], signed=True)}"
    if row["verdict"] == "not resolved" and not row["low"] <= 0 <= row["high"]:
        evidence += f", which is not enough among {counted(row['family_size'], 'test')}"
    if row["verdict"] == "not resolved" and row["detectable"]:
        evidence += f". A gap under {number(row['detectable'])} could be missed"
    word += " (so far)" * (not card.complete)
    return Verdict(tone, word, sentence, f"{evidence if lead else _capital(evidence)}.")


def _difference(card: Scorecard, row: Row) -> str:
    """With both scores, where they are on the contrast's own items."""
    levels = {(level["system"], level["arm"]): level for level in card.of(card.headline)}
    sides = [levels.get((row["system"], row["arm"])), levels.get((row["versus_system"], row["versus_arm"]))]
    scores = [number(side["value"]) for side in sides if side and side["items"] == row["items"]]
    gap, direction = number(row["value"], signed=True), " (lower is better)" * (row["better"] == "lower")
    if len(scores) == 2:
        return f"{scores[0]} against {scores[1]}{direction}; gap {gap}"
    return f"gap {gap}{direction} on {counted(row['items'], 'shared item')}"


def warnings(card: Scorecard) -> Iterator[str]:
    """The weightiest cautions, in a few words each. The task's own section has them all in full."""
    sheet = card.sheet
    yield from sheet.task.flaws
    if failed := sum(entry.failed for entry in sheet.entries):
        yield f"Incomplete: {counted(failed, 'answer')} failed or not asked yet."
    scored = {entry.system.name for entry in sheet.entries}
    if absent := [name for name, each in sheet.systems.items() if each.kind == "comparator" and name not in scored]:
        yield f"Rules that could not run, and may be stronger: {some(absent)}."
    found = Counter(finding["severity"] for finding in sheet.record.findings)
    if audited := [counted(found[severity], severity) for severity in ("hazard", "warning") if found[severity]]:
        yield f"Audit: {', '.join(audited)}."
    statuses = sum((entry.statuses for entry in sheet.entries if entry.arm), Counter[str]())
    if unanswered := statuses.total() - statuses["answered"]:
        truncated = f" ({statuses['truncated']:,} truncated)" * bool(statuses["truncated"])
        yield f"No answer in {unanswered:,} of {counted(statuses.total(), 'reply', 'replies')}{truncated}."
    if (clusters := int(sheet.clusters.max()) + 1) < FEW_CLUSTERS:
        yield f"Only {counted(clusters, 'independent group')}."
    if flagged := int(sheet.flagged.sum()):
        yield f"{counted(flagged, 'doubtful item')}."
    if sheet.excluded:
        yield f"{counted(sheet.excluded, 'item')} left out on request."
    if sheet.record.generated:
        yield "Sample data."
