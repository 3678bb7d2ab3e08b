"""Labels that a short threshold rule on the inputs reproduces."""

from collections.abc import Iterator, Sequence
from functools import partial
from math import lgamma, log

import numpy as np

from ai4fire.auditing.columns import Column
from ai4fire.auditing.contract import Check, Data, Finding, Severity
from ai4fire.task import Array

from .methods.chance import LIKELY, SURE, adjusted, log_choose, log_labellings
from .methods.plots import distribution, tally
from .methods.rules import Rule, exact_rule, near_rule

MOST_CLASSES = 12
NEAR_ACCURACY, NEAR_ERRORS_LEFT = 0.97, 0.1  # the second, of the errors of the best constant
WORTH_A_NOTE = 0.1
ADVICE = (
    "A system that is shown these inputs needs no judgement. Score the rule beside it, or report such labels apart."
)


def find(
    data: Data, fields: Sequence[str] | None = None, by: str | None = None, known: str | None = None
) -> Iterator[Finding]:
    label = data.need(data.label)
    columns = [column for column in data.columns(fields) if column.kind == "number" and len(column.levels) > 1]
    parts = data.parts(by)
    stated = data.values(known) if known else ()
    for name, rows in parts:
        rows = rows[label.codes[rows] >= 0]
        scope = f"Where {by} is {name}, " if by else ""
        if stated and (ruled := [row for row in rows.tolist() if stated[row] is not None]):
            yield _known_formula(data, label, stated, np.array(ruled), len(rows), scope, name)
        elif columns and 1 < np.count_nonzero(np.bincount(label.codes[rows])) <= MOST_CLASSES:
            yield from _search(data, columns, label, rows, len(parts), scope, name)


def _search(
    data: Data, columns: Sequence[Column], label: Column, rows: Array, parts: int, scope: str, name: str
) -> Iterator[Finding]:
    rule = exact_rule(columns, label.codes, rows) or near_rule(columns, label.codes, rows)
    if rule is None:
        return
    right, counts = rule.apply(rows) == label.codes[rows], np.bincount(label.codes[rows])
    errors = int((~right).sum())
    if right.mean() < NEAR_ACCURACY or errors > NEAR_ERRORS_LEFT * (len(rows) - counts.max()):
        return
    # Luck: the labellings that rules of this shape can explain, over all labellings. The size of each class
    # fixes one cut, so only further cuts and errors are free choices.
    units = data.groups[rows] if np.ptp(data.groups[rows]) or not scope else rows  # the part may be the group itself
    classes, groups = int(np.count_nonzero(counts)), int(np.count_nonzero(np.bincount(units)))
    used = list(dict.fromkeys(clause.column.name for clause in rule.clauses))
    spare = max(0, len(rule.clauses) - classes + 1)
    shapes = len(used) * log(2 * len(columns)) + lgamma(classes + 1) - log(2) + spare * log(groups * classes)
    luck = shapes + log_choose(groups, groups * errors / len(rows)) - log_labellings(label.codes[rows], units)
    chance = adjusted(luck, parts)
    if adjusted(luck) > (LIKELY if errors or spare else WORTH_A_NOTE):
        return
    sure = not errors and chance <= SURE and not (spare and _has_patch(rule, label, rows, len(columns)))
    just_a_leak = len(rule.clauses) == 1 and not scope and not data.items  # whose hazard `leakage` reports
    severity: Severity = "hazard" if sure and not just_a_leak else "warning" if chance <= 5 * LIKELY else "note"
    first, spelled = rule.clauses[0], rule.spell(label)
    by_class = {label.show(code): rows[label.codes[rows] == code] for code in np.flatnonzero(counts).tolist()}
    cuts = {f"cut {clause.cut:g}": clause.cut for clause in rule.clauses if clause.column is first.column}
    yield Finding(
        severity,
        first.column.name,
        f"{scope}{'a' if scope else 'A'} rule gives '{label.name}' on {right.sum():,} of {len(rows):,} {data.unit} "
        f"(the best constant: {counts.max():,}): {spelled}." + (" It may be luck." if chance > SURE else ""),
        ADVICE,
        {"rule": spelled, "columns": used, "right": right.sum(), "of": len(rows), "groups": groups, "chance": chance},
        rows=rows[right],
        detail=name,
        plot=partial(distribution, first.column, by_class, cuts),
    )


def _has_patch(rule: Rule, label: Column, rows: Array, columns: int) -> bool:
    """Whether a clause just mops up a few rows that a strong but honest predictor gets wrong."""
    deciding, classes = rule.deciding(rows), label.codes[rows]
    if np.bincount(deciding).min() < 5:
        return True
    for number, clause in enumerate(rule.clauses):
        left, taken = deciding >= number, int((deciding == number).sum())
        luck = log_choose(int((classes[left] == clause.gives).sum()), taken) - log_choose(int(left.sum()), taken)
        if adjusted(luck, 2 * columns) > SURE:
            return True
    return False


def _known_formula(
    data: Data, label: Column, stated: Sequence[object], rows: Array, size: int, scope: str, name: str
) -> Finding:
    answers = data.values(label.name)
    right = sum(str(stated[row]).casefold() == str(answers[row]).casefold() for row in rows.tolist())
    return Finding(
        "warning" if len(rows) == size else "note",
        label.name,
        f"{scope}{'the' if scope else 'The'} task's own formula on the inputs decides {len(rows):,} of {size:,} "
        f"{data.unit}, and matches the answer on {right:,} of them.",
        ADVICE,
        {"decided": len(rows), "right": right, "of": size},
        rows=rows,
        detail=name,
        plot=partial(tally, {"matches": right, "differs": len(rows) - right, "undecided": size - len(rows)}, name),
    )


check = Check(find, always=["table"])
