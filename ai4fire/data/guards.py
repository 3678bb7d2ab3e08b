"""Holding a task to the contract: a slip in a plugin gives one message, never a wrong number."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np

from ai4fire.errors import InputError, some, suggest
from ai4fire.task import Answer, Answers, Comparator, Inputs, ItemSet, Metric, Pipeline, Prompt, Ratio, Task, Weighted

log = logging.getLogger("ai4fire")


def guarded(task: Task) -> Task:
    """The task, with what its functions return checked."""
    return replace(
        task,
        build=partial(_build, task),
        comparators=[replace(each, predict=partial(_predict, task.name, each)) for each in task.comparators],
        metrics=[replace(each, measure=partial(_measure, task.name, each)) for each in task.metrics],
    )


# Mistakes in a definition, found before any call is paid for.


def faults(task: Task) -> Iterator[str]:
    """Read only the first: each check relies on those before it."""
    if not isinstance(task.answer, Answer):
        yield "`answer` must be final_line(reader) or json_field(key, reader)."
    with suppress(Exception):  # a reader may need real inputs
        if callable(task.answer.read("1", {})):
            yield "the answer's reader must be called to make it, as in final_line(number())."
    if not task.arms or not all(isinstance(arm, Prompt | Pipeline) for arm in task.arms.values()):
        yield "`arms` must map names to Prompt(...) or Pipeline(...)."
    if not task.metrics or not all(isinstance(metric, Metric) for metric in task.metrics):
        yield "`metrics` must list metrics. Make a function into one with loss(...) or share(...)."
    for name, arm in task.arms.items():
        if arm.versus not in ("bare", *task.arms):
            yield f"arm '{name}' is contrasted with '{arm.versus}', which is no arm. {suggest(arm.versus, task.arms)}"
        if isinstance(arm, Prompt) and not (
            arm.template.endswith(".jinja") or "{{" in arm.template or "{%" in arm.template
        ):
            yield f"arm '{name}' asks every item the same. Write variables as {{{{ name }}}}, or name a .jinja file."
    for metric in task.metrics:
        if metric.better not in ("higher", "lower", None):
            yield f"metric '{metric.name}' has better={metric.better!r}. It must be 'higher', 'lower' or None."
    names = [metric.name for metric in task.metrics]
    for comparator in task.comparators:
        for name in sorted(set(comparator.metrics or ()) - set(names)):
            yield f"comparator '{comparator.name}' names '{name}', which is no metric. {suggest(name, names)}"
    labels = [f"metrics are named '{each.name}'" + f" with {each.fields}" * bool(each.fields) for each in task.metrics]
    labels += [f"comparators are named '{each.name}'" for each in task.comparators]
    yield from (f"{count} {label}. Rename one." for label, count in Counter(labels).items() if count > 1)


# Mistakes in what a task's functions return. numpy would broadcast most of them into a wrong number.


def _build(task: Task, source: Path, options: Any) -> ItemSet:
    item_set: object = task.build(source, options)
    if not isinstance(item_set, ItemSet):
        raise InputError(f"{task.name}: `build` must return ItemSet(items), not a {type(item_set).__name__}.")
    return item_set


def _predict(task: str, comparator: Comparator, inputs: Sequence[Inputs], training: Any) -> list[Any]:
    given: Any = comparator.predict(inputs, training)
    rule = f"{task}: comparator '{comparator.name}' must return a list with a value for each of {len(inputs):,} items"
    if isinstance(given, Mapping | set | str) or not np.iterable(given):
        raise InputError(f"{rule}, not a {type(given).__name__}.")
    if len(shape := getattr(given, "shape", ())) > 1:
        raise InputError(f"{rule}, not an array of shape {shape}.")
    values = [value.item() if isinstance(value, np.generic) else value for value in given]
    if len(values) != len(inputs):
        raise InputError(f"{rule}, but returned {len(values):,}.")
    if lost := sum(isinstance(value, float) and not isfinite(value) for value in values):
        message = "%s: comparator '%s' gave NaN or infinity for %s of %s items, which its scores leave out."
        log.warning(message, task, comparator.name, lost, len(values))
    return values


def _measure(task: str, metric: Metric, answers: Answers) -> Ratio | Weighted | None:
    def fault(cause: str) -> InputError:
        return InputError(f"{task}: metric '{metric.name}' {cause} Stored replies are kept: fix it and score again.")

    measured: object = metric.measure(answers)
    if measured is None or isinstance(measured, Weighted):
        return measured
    if not isinstance(measured, Ratio):
        raise fault(f"must return Ratio(a number for each item), not a {type(measured).__name__}.")
    top, bottom, rows = np.asarray(measured.top), np.asarray(measured.bottom), (len(answers.items),)
    if top.shape != rows or bottom.shape not in (rows, ()):
        raise fault(f"must give Ratio a number for each of {rows[0]:,} items. To count only some, use among(...).")
    if metric.interval == "proportion" and ((top < 0) | (top > bottom)).any():
        raise fault("is a share, so each item counts from 0 to 1. For other numbers, use loss(...).")
    if answers.protocol == "default" and (unknown := np.isnan(top + bottom)).any():
        ids = some((item.id for item, nan in zip(answers.items, unknown, strict=True) if nan), most=3)
        raise fault(f"is NaN for {ids}. Is a reference answer missing, or the task's `fallback`?")
    return measured
