"""The best constant answer to a file of text questions."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from ai4fire.scoring.values import normal
from ai4fire.task import Inputs, Item

from .matching import as_number, matches, tolerance


def best_constant(items: Sequence[Item]) -> Callable[[Inputs], str]:
    """Always the same words, always the same number, or always the option in the same place: whichever does best."""
    spelling = {normal(answer): answer for answer in sorted({item.answer for item in items})}
    counts = Counter(normal(item.answer) for item in items)
    texts = [spelling[words] for words in sorted(counts, key=lambda words: (-counts[words], words))[:3]]
    choices = [_always(text) for text in (*texts, *_most_tolerated(items))]
    places = Counter(item.inputs["options"].index(item.answer) for item in items if item.inputs["options"])
    if places:
        place = max(sorted(places), key=places.__getitem__)
        choices.append(lambda inputs: (inputs["options"][place:] or texts)[0])
    return max(choices, key=lambda choice: sum(matches(choice(item.inputs), item) for item in items))


def _always(text: str) -> Callable[[Inputs], str]:
    return lambda inputs: next((option for option in inputs["options"] if normal(option) == normal(text)), text)


def _most_tolerated(items: Sequence[Item]) -> list[str]:
    """The number that falls within the most tolerances."""
    numbers = [(as_number(item.answer) or 0, item) for item in items if item.meta.get("tolerance")]
    spans = [(number, tolerance(item, number)) for number, item in numbers]
    if not spans:
        return []
    middle, reach = np.array(spans, float).T
    lows, highs = np.sort(middle - reach), np.sort(middle + reach)
    covering = np.searchsorted(lows, lows, "right") - np.searchsorted(highs, lows)
    low = lows[covering.argmax()]
    return [f"{(low + highs[np.searchsorted(highs, low)]) / 2:.12g}"]
