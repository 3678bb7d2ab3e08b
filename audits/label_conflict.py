"""Answers at odds with a measurement, such as "nothing is burning" on a frame that reaches 400 degrees."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from math import inf
from typing import Any

import numpy as np

from ai4fire.auditing.contract import Check, Data, Finding
from ai4fire.errors import some

from .methods.plots import distribution


def find(
    data: Data,
    field: str,
    answers: Sequence[Any],
    at_least: float = -inf,
    below: float = inf,
    where: Mapping[str, Sequence[Any]] | None = None,
) -> Iterator[Finding]:
    measured, given = data.need(field), data.values(data.need(data.label).name)
    denying = {str(answer).casefold() for answer in answers}
    scope = np.array([str(answer).casefold() in denying for answer in given])
    scope &= data.where(where or {})
    values = measured.numbers
    conflict = scope & (values >= at_least) & (values < below)
    if len(rows := np.flatnonzero(conflict)):
        cuts = {f"{word} {cut:g}": cut for word, cut in (("at least", at_least), ("below", below)) if abs(cut) < inf}
        low, high = values[rows].min(), values[rows].max()
        said = some(dict.fromkeys(f"'{given[row]}'" for row in rows.tolist()))
        yield Finding(
            "warning",
            field,
            f"{len(rows):,} {data.unit} have the answer {said} although '{field}' is {' and '.join(cuts)} "
            f"({low:g} to {high:g}).",
            "Check these labels, or state in the prompt the definition that they follow.",
            {"count": len(rows), "with_such_answers": scope.sum(), "lowest": low, "highest": high},
            rows=rows,
            detail=",".join(str(value) for values in (where or {}).values() for value in values),
            flags_items=True,
            plot=partial(distribution, measured, {"at odds": conflict, "in keeping": scope & ~conflict}, cuts),
        )


check = Check(find)
