"""Groups that lie in more than one split, and training rows that are later than test rows."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ai4fire.auditing.columns import Column
from ai4fire.auditing.contract import Check, Data, Finding, Inapplicable
from ai4fire.auditing.split_names import split_role
from ai4fire.errors import some

from .methods.plots import distribution, tally


def find(data: Data) -> Iterator[Finding]:
    split = data.need(data.split)
    yield from _shared_groups(data, split)
    if data.time:
        yield from _out_of_order(data, split, data.need(data.time))


def _shared_groups(data: Data, split: Column) -> Iterator[Finding]:
    known = split.codes >= 0
    pairs = np.unique(data.groups[known].astype(np.int64) * len(split.levels) + split.codes[known])
    reach = np.bincount(pairs // len(split.levels), minlength=data.groups.max() + 1)
    if not len(rows := np.flatnonzero(known & (reach[data.groups] > 1))):
        return
    column = data.column(data.group or "")
    names = [column.show(code) for code in np.unique(column.codes[rows]).tolist()] if column else []
    shared, total = int((reach > 1).sum()), int((reach > 0).sum())
    yield Finding(
        "hazard",
        data.group if column else split.name,
        f"{shared:,} of {total:,} groups lie in more than one split ({some(split.levels)}), with {len(rows):,} rows"
        + (f": {some(names)}." if names else f" (the groups are {data.group})."),
        "Split by whole groups, so that a test score measures new cases.",
        {"shared_groups": shared, "groups": total, "rows": len(rows), "names": names[:100]},
        rows=rows,
        detail="groups",
        plot=partial(tally, {"in one split": total - shared, "in several": shared}, str(data.group), "groups"),
    )


def _out_of_order(data: Data, split: Column, time: Column) -> Iterator[Finding]:
    roles = np.array([*(split_role(split.show(code)) or "" for code in range(len(split.levels))), ""])
    dated = {role: (roles == role)[split.codes] & (time.codes >= 0) for role in ("train", "validation", "test")}
    held_out = "test" if dated["test"].any() else "validation"
    if not (dated["train"].any() and dated[held_out].any()):
        raise Inapplicable(f"the order in time needs dated splits named like train and test, not {some(split.levels)}")
    first, last = time.codes[dated[held_out]].min(), time.codes[dated["train"]].max()
    if len(rows := np.flatnonzero(dated["train"] & (time.codes > first))):
        yield Finding(
            "hazard",
            time.name,
            f"{len(rows):,} of {dated['train'].sum():,} training rows are later than the first {held_out} row: "
            f"training ends at {time.show(last)}, and {held_out} starts at {time.show(first)}.",
            "End the training data before the test period starts, or do not call the result a forecast.",
            {"later_rows": len(rows), "training_ends": time.show(last), "test_starts": time.show(first)},
            rows=rows,
            detail="time",
            plot=partial(distribution, time, {role: dated[role] for role in ("train", held_out)}),
        )


check = Check(find, always=["table"])
