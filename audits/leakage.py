"""A column that gives the label away: by its value, its category, or a trait such as being missing or non-zero."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import log

import numpy as np

from ai4fire.auditing.columns import Column
from ai4fire.auditing.contract import Check, Data, Finding, Inapplicable
from ai4fire.task import Array

from .methods.amounts import bands, same_order
from .methods.chance import LIKELY, SURE, adjusted
from .methods.plots import crossed, distribution
from .methods.separation import MOST_CLASSES, Labels, Separation
from .methods.traits import traits

NEAR_AUROC, NEAR_PRECISION_GAIN = 0.95, 0.9
VIEWS_PER_COLUMN = 3
ADVICE = "If it is known only after the outcome, or reflects how the classes were collected, keep it from every system."
View = tuple[str, Separation, Array | None]  # its name, how well it separates, and the trait if it is one


def find(data: Data, fields: Sequence[str] | None = None, label: str | None = None) -> Iterator[Finding]:
    outcome = data.need(label or data.label)
    columns = [column for column in data.columns(fields) if len(column.levels) and column.name != outcome.name]
    if not columns and fields:
        data.need(fields[0])
    if outcome.kind != "text" and len(outcome.levels) > MOST_CLASSES:
        yield from (ordered := list(same_order(data, columns, outcome, ADVICE)))
        others = [column for column in columns if all(column.name != found.column for found in ordered)]
        yield from bands(data, others, outcome, ADVICE)
        zero = outcome.numbers == 0
        if zero.mean() < 0.05:
            return
        codes = np.where(outcome.codes < 0, -1, ~zero)
        outcome = Column(outcome.name, "text", np.array(["zero", "non-zero"], object), codes)
    labels = Labels(outcome, data.groups)
    if not labels.targets:
        raise Inapplicable(f"no value of '{outcome.name}' occurs in two groups and is absent from two others")
    tried = len(columns) * VIEWS_PER_COLUMN * (len(labels.targets) if labels.width > 2 else 1)
    findings = []
    for column in columns:
        views = [view for view in _views(column, labels) if _worth_telling(view, tried)]
        if views:
            best = max(views, key=lambda view: (_is_sure(view[1], tried), view[1].perfect, view[1].auroc))
            findings.append(describe(data, column, outcome, labels, best, tried))
    yield from sorted(findings, key=lambda found: (-found.evidence["auroc"], found.evidence["view"] == "value"))


def _views(column: Column, labels: Labels) -> Iterator[View]:
    levels = len(column.levels)
    for name, has, tried in traits(column, labels):
        for view, separations in ((name, labels.by_trait(has)), (f"only {name}", labels.by_sign(has))):
            yield from ((view, replace(found, log_chance=found.log_chance + log(tried)), has) for found in separations)
    if column.kind != "text":
        yield from (("value", found, None) for found in labels.by_value(column.codes, levels))
    if 1 < levels <= len(column.codes) / 2 and (column.kind == "text" or (column.whole and levels > 2)):
        yield from (("category", found, None) for found in labels.by_category(column.codes, levels))
    if column.kind == "text" and levels > MOST_CLASSES and 1 < len(_wording(column.levels[:1000]).levels) <= 50:
        wording = _wording(column.levels)
        codes = np.concatenate([wording.codes, [-1]])[column.codes]
        yield from (("wording", found, None) for found in labels.by_category(codes, len(wording.levels)))


def _wording(texts: Array) -> Column:
    """Ids without their numbers: `pos-0017` and `pos-0018` read alike."""
    digits = re.compile(r"\d+")
    return Column.of_values("", [digits.sub("#", text) for text in texts.tolist()])


def _is_sure(found: Separation, tried: int) -> bool:
    return found.perfect and found.coverage >= 0.5 and adjusted(found.log_chance, tried) <= SURE


def _worth_telling(view: View, tried: int) -> bool:
    name, found, _ = view
    if found.perfect and found.coverage >= 0.5 and min(found.groups) > 1:
        return True
    gain = (found.average_precision - found.base_rate) / (1 - found.base_rate)
    near = name.startswith("only") or found.auroc >= NEAR_AUROC or gain >= NEAR_PRECISION_GAIN
    return near and adjusted(found.log_chance, tried) <= LIKELY


def describe(data: Data, column: Column, outcome: Column, labels: Labels, view: View, tried: int) -> Finding:
    name, found, has = view
    code = labels.codes[found.target]
    target, inside = f"{outcome.name} = {outcome.show(code)}", outcome.codes == code
    sure, chance = _is_sure(found, tried), adjusted(found.log_chance, tried)
    subject = {
        "value": f"A {'high' if found.rising else 'low'} '{column.name}'",
        "category": f"The category in '{column.name}', judged out of sample,",
        "wording": f"The wording of '{column.name}', its digits aside,",
    }.get(name, f"'{column.name}' being {name.removeprefix('only ')}")
    claim = f"{'separates' if found.perfect else 'nearly separates'} {target} from the rest"
    if name.startswith("only"):
        claim = f"occurs only, or almost only, with {target}"
    units = "groups" if data.group else data.unit
    message = (
        f"{subject} {claim}: AUROC {found.auroc:.3f}, average precision {found.average_precision:.3f} "
        f"(base rate {found.base_rate:.3f}), on {found.groups[0]:,} against {found.groups[1]:,} {units}."
    )
    if found.coverage < 1:
        message += f" It has a value on {found.coverage:.0%} of the labelled {data.unit}."
    if found.perfect and chance > SURE:
        message += f" That is too few {units} to be sure."
    evidence = {
        "view": name,
        "class": outcome.show(code),
        "direction": "high" if found.rising else "low",
        "auroc": found.auroc,
        "average_precision": found.average_precision,
        "base_rate": found.base_rate,
        "perfect": found.perfect,
        "groups_with": found.groups[0],
        "groups_without": found.groups[1],
        "coverage": found.coverage,
        "tried": tried,
        "chance": chance,
    }
    parts = {target: inside, "the rest": ~inside & (outcome.codes >= 0)}
    trait = f"{column.name} is {name.removeprefix('only ')}"
    hint = (
        " If it names rows that belong together, give it as --group." if name == "category" and not data.items else ""
    )
    return Finding(
        "hazard" if sure else "warning",
        column.name,
        message,
        ADVICE + hint,
        evidence,
        rows=np.flatnonzero(inside if has is None else inside & has),
        plot=partial(distribution, column, parts) if has is None else partial(crossed, trait, has, parts),
    )


check = Check(find, always=["table"])
