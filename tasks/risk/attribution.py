"""Shapley values of groups of features, estimated from random orders and their reverses."""

from collections.abc import Callable, Sequence

import numpy as np

from ai4fire.signals.effects import Floats

from .features import BATCH_ROWS, Windows

ORDERS = 3


def shapley_values(
    predict: Callable[[Windows], Floats], windows: Windows, groups: Sequence[Sequence[int]], seed: int
) -> Floats:
    """Rows x groups. A row's values add up to its prediction less that of an average training day, which is all 0."""
    random = np.random.default_rng(seed)
    orders = [order[::step] for order in (random.permutation(len(groups)) for _ in range(ORDERS)) for step in (1, -1)]
    values = np.zeros((len(windows), len(groups)))
    for start in range(0, len(windows), BATCH_ROWS):
        part = slice(start, start + BATCH_ROWS)
        average = predict(np.zeros_like(windows[part]))
        for order in orders:
            shown, before = np.zeros_like(windows[part]), average
            for group in order.tolist():
                shown[..., groups[group]] = windows[part][..., groups[group]]
                after = predict(shown)
                values[part, group] += after - before
                before = after
    return values / len(orders)
