"""What can be scored without reading the question."""

from collections.abc import Sequence
from typing import Any

from ai4fire.task import Comparator, Inputs, Item

from .answers import correct, tolerance


def _best_constant(items: Sequence[Item]) -> Any:
    """A number between two answers can be within tolerance of both, where neither answer is of the other."""
    guesses = [item.answer for item in items]
    if tolerance(items[0]):
        ranges = [(item.answer - tolerance(item), item.answer + tolerance(item)) for item in items]
        # The most ranges overlap where one of them starts: try the middle of each such overlap.
        guesses += [(start + min(high for low, high in ranges if low <= start <= high)) / 2 for start, _ in ranges]
    return max(guesses, key=lambda guess: sum(correct(guess, item) for item in items))


def _predict(asked: Sequence[Inputs], items: Sequence[Item]) -> list[Any]:
    families = {inputs["family"] for inputs in asked}
    best = {name: _best_constant([item for item in items if item.inputs["family"] == name]) for name in families}
    return [best[inputs["family"]] for inputs in asked]


best_constant = Comparator(
    "best_constant",
    _predict,
    about="one answer per family, chosen in hindsight on all its questions: the most that a fixed guess can score",
)
