"""The AI4Fire release's `task-wildfirevqa` folder as items and values. It holds no frames: `restore` adds those."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ai4fire.data.released import read_released
from ai4fire.errors import InputError
from ai4fire.task import Inputs, Item, ItemSet, Paper

from .comparators import key_of
from .items import describe, item_notes
from .questions import Question
from .thermal import STATISTICS


def _item_and_majority(row: Inputs) -> tuple[Item, str]:
    question = Question(
        row["image"]["image_uid"],
        row["question_id"],
        row["category"],
        row["question"],
        row["options"],
        row["answer"],
        float(row["applicability_score"]),
        {name: float(row["temp_summary"][name]) for name in STATISTICS},
    )
    return replace(describe(question), id=row["item_id"]), row["baseline_majority"]


def _items(folder: Path, responses: Sequence[Inputs]) -> ItemSet:
    path, scored = folder / "items.jsonl", {row["item_id"] for row in responses}
    found = read_released(path, lambda row: _item_and_majority(row) if row["item_id"] in scored else None)
    if not (items := [item for item, _ in found]):
        raise InputError(f"{path}: holds none of the items that the responses answer.")
    return ItemSet(items, notes=item_notes(items), training={key_of(item.inputs): usual for item, usual in found})


PAPER = Paper("task-wildfirevqa", _items, lambda row: row.get("prediction"), cluster="frame", drops_unanswered=False)
