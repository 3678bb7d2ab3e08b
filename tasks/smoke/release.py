"""The AI4Fire release's `task-figlib` folders as items and values. They hold no frames: `restore` adds those."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ai4fire.data.released import read_released
from ai4fire.errors import InputError
from ai4fire.task import Inputs, ItemSet, Paper

from .design import LADDER, Target
from .items import describe
from .names import Frame, frame_named
from .options import PUBLISHED_WIDTH


def _frame(row: Inputs) -> Frame:
    stem = row["item_id"].removeprefix(f"figlib-{row['sequence']}-")
    if not (frame := frame_named(f"{row['sequence']}/{stem}.jpg")):
        raise ValueError(f"{row['item_id']} names no FIgLib frame")
    return frame


def _targets(listed: Sequence[tuple[Frame, Inputs]], *, matched: bool) -> list[Target]:
    frames = dict(listed)
    earliest = {frame.sequence: frame for frame in sorted(frames, reverse=True)}
    targets = []
    for frame, row in sorted(frames.items()):
        gap = int(row["gap_seconds"]) if matched else frame.offset - earliest[frame.sequence].offset
        reference = replace(frame, offset=frame.offset - gap, epoch=frame.epoch - gap) if gap else None
        rung = int(row.get("ladder_target") or min(LADDER, key=lambda rung: abs(rung - frame.offset)))
        targets.append(Target(frame, rung, reference))
    return targets


def _items(folder: Path, responses: Sequence[Inputs]) -> ItemSet:
    listed = read_released(folder / "items.jsonl", lambda row: (_frame(row), row))
    if not listed:
        raise InputError(f"{folder / 'items.jsonl'}: is empty.")
    scored = {row["item_id"]: row for row in responses}
    design = "matched" if any("gap_seconds" in row for _, row in listed) else "first"
    try:
        known = {row["item_id"] for _, row in listed}
        unlisted = [(_frame(row), row) for name, row in scored.items() if name not in known]
        items = describe(_targets([*unlisted, *listed], matched=design == "matched"), design)
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"{folder}: an item is not in the release's layout ({error!r}).") from None
    return ItemSet([item for item in items if item.id in scored], {"design": design, "width": PUBLISHED_WIDTH})


PAPER = Paper("task-figlib", _items, lambda row: row.get("prediction"), ["task-figlib-masked"], cluster="fire_name")
