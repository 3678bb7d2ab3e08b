"""The statistical forecasters, and the tuning of class 0's share that they have in common with the GRU."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression, PoissonRegressor

from ai4fire.signals.baselines import LEVELS, classes
from ai4fire.signals.classical import classical_metrics, confusion_by_block
from ai4fire.signals.effects import Floats, Ints

from .features import Features, Windows, flatten
from .source import History, Mask

Probabilities = Callable[[Windows], Floats]  # rows x classes
SHARES = np.arange(20, 0, -1) / 20
POISSON_SHARES = (1.0, 0.5, 0.25, 0.1, 0.05)
POISSON_PENALTY = 0.1


@dataclass(frozen=True)
class Classifier:
    """Keeping a share of the class 0 rows in training multiplies that class's odds by the share, so we do that."""

    probabilities: Probabilities
    share: float
    levels: Floats  # for the panel's rows; NaN in years that need none

    def expected_level(self, windows: Windows) -> Floats:
        weighted = _with_share(self.probabilities(windows), self.share)
        level: Floats = weighted @ np.arange(LEVELS) / weighted.sum(1)
        return level


def known_rows(history: History, outcome: str, period: Mask) -> Ints:
    return np.flatnonzero(period & ~np.isnan(history.classes[outcome]))


def tuned(probabilities: Probabilities, history: History, features: Features, outcome: str) -> Classifier:
    rows = np.flatnonzero(history.validation | history.test)
    chances = np.concatenate([probabilities(windows) for windows in features.batches(rows)])

    def levels(share: float) -> Floats:
        level = np.full(len(history.test), np.nan)
        level[rows] = _with_share(chances, share).argmax(1)
        return level

    share = _best_share(SHARES, levels, history, outcome)
    return Classifier(probabilities, share, levels(share))


def fit_logistic(history: History, features: Features, outcome: str) -> Probabilities:
    rows = known_rows(history, outcome, history.train)
    model = LogisticRegression(alpha=10.0, max_iter=2_000).fit(features.flat(rows), history.classes[outcome][rows])

    def probabilities(windows: Windows) -> Floats:
        chances = np.zeros((len(windows), LEVELS))
        chances[:, model.classes_.astype(int)] = model.predict_proba(flatten(windows))
        return chances

    return probabilities


def poisson_levels(history: History, features: Features, outcome: str) -> Floats:
    """One regression for each zone. Its mean, rounded for a count, is cut as the outcome is."""
    load, cuts, zone = history.panel.outcomes[outcome], history.cuts[outcome], history.panel.zone
    train, later = known_rows(history, outcome, history.train), np.flatnonzero(history.validation | history.test)
    means = {share: np.full(len(load), np.nan) for share in POISSON_SHARES}
    for code in np.intersect1d(zone[train], zone[later]):
        own, ahead = train[zone[train] == code], later[zone[later] == code]
        past, future, target = features.flat(own), features.flat(ahead), load[own] / cuts[0]
        model = PoissonRegressor(alpha=POISSON_PENALTY, solver="newton-cholesky", warm_start=True)
        for share, mean in means.items():
            weights = np.where(target > 0, 1, share)
            mean[ahead] = model.fit(past, target, weights).predict(future) * cuts[0] if target.any() else 0
    whole = not (load[train] % 1).any()

    def levels(share: float) -> Floats:
        # A mean is never 0, so under half the median positive load counts as none.
        mean = np.where(means[share] < cuts[0] / 2, 0, means[share])
        return classes(np.floor(mean + 0.5) if whole else mean, cuts)

    return levels(_best_share(POISSON_SHARES, levels, history, outcome))


def agreement(level: Floats, truth: Floats) -> dict[str, float]:
    confusion = confusion_by_block(level, truth, np.zeros(len(level), np.int64))
    return {name: float(value[0]) for name, value in classical_metrics(confusion, np.ones((1, 1))).items()}


def _with_share(chances: Floats, share: float) -> Floats:
    return chances * np.where(np.arange(LEVELS) == 0, share, 1)


def _best_share(shares: Iterable[float], levels: Callable[[float], Floats], history: History, outcome: str) -> float:
    """By IoU in the validation years; the larger share wins a tie."""
    rows = history.validation
    return max(shares, key=lambda share: agreement(levels(share)[rows], history.classes[outcome][rows])["iou_macro"])
