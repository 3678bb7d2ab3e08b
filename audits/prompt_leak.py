"""Prompts that carry the reference answer or the item's id. It renders a seeded sample of items in every arm."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np

from ai4fire.auditing.contract import Check, Data, Finding
from ai4fire.errors import InputError, some
from ai4fire.task import Item

from .methods.chance import SURE

SAMPLE, FEWEST = 24, 8
ADVICE = "Keep the answer, and whatever spells it, out of the inputs and the template."


def find(data: Data) -> Iterator[Finding]:
    if data.render is None:
        return
    copies = _copies_of_answer(data)
    for arm in data.arms:
        asked = [row for row, item in enumerate(data.items) if item.arms is None or arm in item.arms]
        sample = [data.items[row] for row in sorted(Random(0).sample(asked, min(SAMPLE, len(asked))))]
        try:
            yield from _in_arm(data, data.render, arm, sample, copies)
        except InputError as error:
            yield Finding("note", None, f"Not checked in the arm '{arm}': {error}", "Nothing.", detail=arm)


def _in_arm(
    data: Data, render: Callable[[Item, str], str], arm: str, sample: Sequence[Item], copies: Sequence[str]
) -> Iterator[Finding]:
    prompts = [render(item, arm) for item in sample]
    others = [*sample, *data.items]
    decoys = [next((other.answer for other in others if other.answer != item.answer), None) for item in sample]
    cases = list(zip(sample, prompts, decoys, strict=True))

    def finding(hazard: bool, detail: str, claim: str, items: Sequence[Item]) -> Finding:
        message = f"In the arm '{arm}', {claim} on {len(items)} of {len(sample)} items tried."
        evidence = {"arm": arm, "count": len(items), "tried": len(sample), "copies": list(copies)}
        column, ids = copies[0] if copies else None, [item.id for item in items]
        return Finding("hazard" if hazard else "warning", column, message, ADVICE, evidence, ids=ids, detail=detail)

    if changed := [item for item, text, decoy in cases if render(_with_answer(item, decoy, copies), arm) != text]:
        through = f" and its copy in {some(copies)}" if copies else ""
        yield finding(True, arm, f"the prompt changes with the reference answer{through}", changed)
    elif len(sample) >= FEWEST and arm == "bare":  # grounding may well hold the answer: that is its purpose
        own = [item for item, text, _ in cases if _spells(text, item.answer) and not _offers(item)]
        if len(own) >= 0.9 * len(sample) and sum(_spells(text, decoy) for _, text, decoy in cases) <= 0.5 * len(sample):
            yield finding(False, f"{arm}:spelled", "the prompt spells the reference answer", own)
    named = [item for item, text, _ in cases if len(item.id) >= 6 and item.id in text and " " not in item.id]
    if len(named) == len(sample) >= FEWEST:
        yield finding(False, f"{arm}:id", "the prompt holds the item's id, which may spell its label,", named)


def _copies_of_answer(data: Data) -> list[str]:
    """Inputs that equal the answer on every item, where that cannot be luck."""
    counts = data.need("answer").counts
    if np.square(counts / counts.sum()).sum() ** data.size > SURE:
        return []
    answers = data.values("answer")

    def is_copy(name: str) -> bool:
        return all(
            _at(item.inputs, name) in (answer, str(answer)) for item, answer in zip(data.items, answers, strict=True)
        )

    return [name for name in data.inputs if is_copy(name)]


def _at(inputs: Any, name: str) -> Any:
    for key in [name] if name in inputs else name.split("."):
        inputs = inputs.get(key) if isinstance(inputs, dict) else None
    return inputs


def _with_answer(item: Item, answer: Any, copies: Sequence[str]) -> Item:
    def changed(inputs: dict[str, Any], prefix: str) -> dict[str, Any]:
        return {
            key: changed(value, f"{prefix}{key}.")
            if isinstance(value, dict)
            else (answer if f"{prefix}{key}" in copies else value)
            for key, value in inputs.items()
        }

    return replace(item, answer=answer, inputs=changed(item.inputs, "") if copies else item.inputs)


def _spells(text: str, answer: Any) -> bool:
    word, text = (f"{answer:g}" if isinstance(answer, float) else str(answer)).casefold(), text.casefold()
    starts = (found.start() for found in re.finditer(r"(?<![\w.])", text)) if word in text else ()
    return any(text.startswith(word, start) and not text[start + len(word) :][:1].isalnum() for start in starts)


def _offers(item: Item) -> bool:
    """A multiple-choice question has to spell its answer among the options."""
    lists = (value.values() if isinstance(value, dict) else value for value in item.inputs.values())
    return any(item.answer in [*value] for value in lists if hasattr(value, "__iter__") and not isinstance(value, str))


check = Check(find, always=["items"])
