"""The cluster bootstrap as counts: how often each cluster is drawn in each resample."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from ai4fire.task import Array

BLOCK = 500  # resamples; small enough to stay in the processor's cache
MOST_DRAWS = 20_000_000
FEWEST_RESAMPLES = 2_000


def resamples_for(clusters: int, wanted: int) -> int:
    """Above 1,000 clusters the resamples are cut, as far as 2,000: the cost is their product."""
    return min(wanted, max(FEWEST_RESAMPLES, MOST_DRAWS // clusters // BLOCK * BLOCK))


def count_blocks(clusters: int, resamples: int, seed: int) -> Iterator[tuple[slice, Array]]:
    """Counts (clusters x resamples), a block at a time. They depend on the arguments alone."""
    kept = _kept(clusters, seed) if clusters * resamples <= MOST_DRAWS else None
    for start in range(0, resamples, BLOCK):
        counts = kept.get(start) if kept else None
        if counts is None:
            counts = _draw(clusters, seed, start)
            if kept is not None:
                kept[start] = counts
        yield slice(start, start + BLOCK), counts[:, : resamples - start].astype(np.float32)


@lru_cache(maxsize=6)
def _kept(clusters: int, seed: int) -> dict[int, Array]:
    return {}


def _draw(clusters: int, seed: int, start: int) -> Array:
    generator = np.random.default_rng([seed, clusters, start])
    counts = np.zeros((BLOCK, clusters), np.uint8)
    step = max(1, 2**15 // clusters)
    for first in range(0, BLOCK, step):
        part = counts[first : first + step]
        drawn = generator.integers(0, clusters, part.shape)
        drawn += np.arange(0, part.size, clusters)[:, None]
        np.add.at(part.ravel(), drawn.ravel(), np.uint8(1))  # twice as fast as `bincount`, whose counts are wider
    return np.ascontiguousarray(counts.T)


def as_whole_numbers(rows: Array) -> tuple[Array, Array]:
    """Each row in units so small that resampled sums stay exact, and those units.

    A matrix product adds in an order that depends on threads and on the other rows. Exact sums do not.
    """
    largest = np.abs(rows).max(axis=1, keepdims=True) * rows.shape[1]
    unit = np.exp2(np.ceil(np.log2(np.maximum(largest, 1e-200))) - 52)
    return np.rint(rows / unit), unit
