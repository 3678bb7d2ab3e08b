"""A row of the user's file -> an item; its `prediction_*` and `baseline_*` columns -> systems."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from math import isnan
from pathlib import Path
from statistics import fmean, median
from typing import Any

from ai4fire.data.cells import YES_NO, fold
from ai4fire.data.hashing import digest
from ai4fire.data.table import Table, read_table
from ai4fire.errors import InputError, some
from ai4fire.scoring.values import abstains, lettered_option, normal
from ai4fire.task import Item, ItemSet, Predictions

from .cells import label_key, read_images, read_labels, read_options, read_outcomes, read_tolerances
from .constant import best_constant
from .matching import as_number

REQUIRED = ("question", "answer")
OPTIONAL = ("id", "grounding", "cluster", "options", "image", "tolerance")
MAX_ROWS = 500_000
_SPREADSHEET_ERROR = re.compile(r"#(N/A|NAME\?|(DIV/0|VALUE|REF|NUM|NULL)!)")
_SYSTEM_COLUMN = re.compile(r"(prediction|baseline)s?(?:[\W_]+(.+))?", re.I)


def read_questions(source: Path, answer_type: str) -> ItemSet:
    table = read_table(source, REQUIRED)
    if len(table) > MAX_ROWS:
        raise InputError(f"{source}: has {len(table):,} rows; the limit is {MAX_ROWS:,}. Split it.")
    others = _other_columns(table)
    options = read_options(table) if answer_type == "text" else [[] for _ in range(len(table))]
    inputs: list[dict[str, Any]] = [
        {"question": question, "grounding": grounding, "options": choices, "images": images}
        for question, grounding, choices, images in zip(
            table.text("question", blanks=False), _text(table, "grounding"), options, read_images(table), strict=True
        )
    ]
    table.text("answer", blanks=False)
    answers = read_outcomes(table) if answer_type == "probability" else _values(table, "answer", answer_type, inputs)
    if blank := [row for row, answer in enumerate(answers) if answer is None]:
        raise table.fault(blank[0], "answer", "holds no number")
    ids, clusters = _ids(table, inputs), _text(table, "cluster")
    tolerances = read_tolerances(table, [as_number(each) if isinstance(each, str) else each for each in answers])
    columns = {name: read_labels(table, name) for name in others}
    grounded = sum(bool(each["grounding"]) for each in inputs)
    items = [
        Item(
            id,
            label_key(clusters[row]) or f"item {id}",
            inputs[row] | {"answer_type": answer_type},  # so that another type makes another item
            answers[row],
            {name: cells[row] for name, cells in columns.items()} | {"tolerance": tolerances[row]},
            arms=["bare"] if grounded and not inputs[row]["grounding"] else None,
        )
        for row, id in enumerate(ids)
    ]
    shared: dict[str, Any] = {"answer_type": answer_type, "grounded": bool(grounded)}
    if answer_type == "text":
        free = {item.answer for item in items if not item.inputs["options"] and as_number(item.answer) is None}
        shared["free_text"] = any(answer.casefold() not in YES_NO for answer in free)
        shared["declining_answers"] = sorted({normal(answer) for answer in free if abstains(answer)})
        constant = best_constant(items)
    else:
        shared["constant"] = (median if answer_type == "number" else fmean)(answers)
        constant = lambda _: shared["constant"]  # noqa: E731
    notes = [f"No model sees the columns {some(others)}; `score --by` can use them."] * bool(others)
    if 0 < grounded < len(items):
        notes.append(f"Rows without grounding are asked bare only: {len(items) - grounded:,}.")
    return ItemSet(items, shared, notes, constant, list(_systems(table, ids, answer_type, inputs)))


def _text(table: Table, column: str) -> list[str]:
    return table.text(column) if column in table else [""] * len(table)


def _other_columns(table: Table) -> list[str]:
    """A misspelt `grounding` or `cluster` would silently change the result."""
    others = [
        name for name in table.columns if fold(name) not in REQUIRED + OPTIONAL and not _SYSTEM_COLUMN.fullmatch(name)
    ]
    for name in others:
        if near := get_close_matches(fold(name), [known for known in OPTIONAL if known not in table], 1, 0.85):
            raise InputError(f"{table.path}: the column '{name}' is not known. Did you mean '{near[0]}'? Rename it.")
    return [name for name in others if any(table.text(name))]


def _ids(table: Table, inputs: Sequence[dict[str, Any]]) -> list[str]:
    """Without an id, one from the question: adding or moving rows then costs no stored reply."""
    ids, seen = [], Counter[str]()
    for row, (given, each) in enumerate(zip(_text(table, "id"), inputs, strict=True)):
        id = given or "q" + digest(each["question"], each["options"], each["images"])[:10]
        seen[id] += 1
        if given and seen[id] > 1:
            raise table.fault(row, "id", "is also the id of an earlier row")
        ids.append(id if seen[id] == 1 else f"{id}-{seen[id]}")
    return ids


def _values(table: Table, column: str, answer_type: str, inputs: Sequence[dict[str, Any]]) -> list[Any]:
    """A column of answers; None where it is blank."""
    if answer_type != "text":
        chance = answer_type == "probability"
        numbers = table.numbers(column, units={"%": 0.01 if chance else 1}).tolist()
        if chance and (wrong := [row for row, value in enumerate(numbers) if value < 0 or value > 1]):
            raise table.fault(wrong[0], column, "is not a probability from 0 to 1, or a percentage with its sign")
        return [None if isnan(value) else value for value in numbers]
    values: list[str | None] = []
    for row, (written, text) in enumerate(zip(table.text(column), table.answers(column), strict=True)):
        if column == "answer" and _SPREADSHEET_ERROR.fullmatch(written):
            raise table.fault(row, column, "is a spreadsheet's error, not an answer")
        try:
            chosen = (
                written and inputs[row]["options"] and lettered_option(written, inputs[row], exact=column == "answer")
            )
            values.append(chosen or text or None)
        except ValueError:
            raise table.fault(row, column, f"is none of the row's options: {some(inputs[row]['options'])}") from None
    return values


def _systems(
    table: Table, ids: Sequence[str], answer_type: str, inputs: Sequence[dict[str, Any]]
) -> Iterator[Predictions]:
    for column in table.columns:
        if named := _SYSTEM_COLUMN.fullmatch(column):
            values = dict(zip(ids, _values(table, column, answer_type, inputs), strict=True))
            yield Predictions(named[2] or column, values, comparator=named[1].lower() == "baseline")
