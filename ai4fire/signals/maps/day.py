"""One day's map, reduced to a few numbers. Nothing else of a map is kept, so memory does not grow with the cube."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

CURVE = np.array([0, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1])


@dataclass(frozen=True)
class Tally:
    """Counts of cells. The moments are central, and are taken only on a day without fire."""

    cells: int
    fires: int
    flagged: int
    hits: int
    fires_at_zero: int
    hits_at_share: float
    hits_on_curve: NDArray[np.float64]
    highest: float
    mean: float
    m2: float
    m3: float


def reduce_day(index: NDArray[np.float32], fires: NDArray[np.intp], *, threshold: float, area_share: float) -> Tally:
    """Tally the cells that count. `fires` holds the positions in `index` of those that burned.

    A cell is flagged when its index is strictly above the threshold. Both are in single precision, so that a stored
    0.3 is not above a threshold of 0.3.
    """
    flagged = index > np.float32(threshold)
    at_shares = _hits_within(index, fires, np.append(area_share, CURVE))
    mean, m2, m3 = (0.0, 0.0, 0.0) if len(fires) else _moments(index)
    return Tally(
        cells=len(index),
        fires=len(fires),
        flagged=int(np.count_nonzero(flagged)),
        hits=int(np.count_nonzero(flagged[fires])),
        fires_at_zero=int(np.count_nonzero(index[fires] <= 0)),
        hits_at_share=float(at_shares[0]),
        hits_on_curve=at_shares[1:],
        highest=float(index.max()),
        mean=mean,
        m2=m2,
        m3=m3,
    )


def with_ensemble(members: list[NDArray[np.float32]]) -> list[NDArray[np.float32]]:
    """The members' maps and, if there are several, their cell-wise mean."""
    if len(members) == 1:
        return members
    total = sum(members, np.zeros(len(members[0])))
    return [*members, (total / len(members)).astype(np.float32)]


def _hits_within(
    index: NDArray[np.float32], fires: NDArray[np.intp], shares: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Fire cells found when each share of the cells is flagged, highest first.

    Cells tied at the cut are found in proportion, as a random choice among them would on average.
    """
    if not len(fires):
        return np.zeros(len(shares))
    ranked, burned = np.sort(index), np.sort(index[fires])
    below, up_to = np.searchsorted(ranked, burned, "left"), np.searchsorted(ranked, burned, "right")
    above, tied = len(index) - up_to, up_to - below
    return np.array([np.clip((share * len(index) - above) / tied, 0, 1).sum() for share in shares])


def _moments(index: NDArray[np.float32]) -> tuple[float, float, float]:
    if index.min() == index.max():  # rounding in the mean must not give a constant map a shape
        return float(index[0]), 0.0, 0.0
    deviation = index.astype(np.float64)
    mean = deviation.mean()
    deviation -= mean
    square = deviation * deviation
    return float(mean), float(square.mean()), float(np.einsum("i,i", square, deviation) / len(index))
