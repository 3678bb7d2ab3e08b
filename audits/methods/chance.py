"""How often luck alone would give a pattern. Natural logarithms throughout, since most values underflow."""

from math import exp, lgamma, log

import numpy as np

from ai4fire.task import Array

SURE = 0.001  # a hazard must be rarer than this by luck, after allowing for everything that was tried
LIKELY = 0.01


def adjusted(log_chance: float, tried: int = 1) -> float:
    """Bonferroni's bound on the chance that any of the things tried does this well."""
    return exp(min(0.0, log_chance + log(max(tried, 1))))


def log_choose(total: float, chosen: float) -> float:
    return lgamma(total + 1) - lgamma(chosen + 1) - lgamma(total - chosen + 1)


def log_labellings(classes: Array, groups: Array) -> float:
    """The ways in which the labels could have fallen: whole groups trade labels, and a mixed group may be reversed."""
    low, high = np.full(groups.max() + 1, classes.max() + 1), np.full(groups.max() + 1, -1)
    np.minimum.at(low, groups, classes.astype(low.dtype))
    np.maximum.at(high, groups, classes.astype(low.dtype))
    pure = np.bincount(low[low == high]).tolist()
    return lgamma(sum(pure) + 1) - sum(lgamma(count + 1) for count in pure) + int((low < high).sum()) * log(2)


def log_binomial_tail(hits: int, trials: int, share: float) -> float:
    """P(at least `hits` of `trials`), for 0 < share < 1."""
    rest = np.arange(hits, trials)
    first = log_choose(trials, hits) + hits * log(share) + (trials - hits) * log(1 - share)
    steps = np.log((trials - rest) / (rest + 1) * share / (1 - share))
    return float(np.logaddexp.reduce(first + np.append(0, steps.cumsum())))
