"""How often a 95% interval holds the truth, on generated clustered data, through the scorer itself.

python benchmarks/coverage.py [DATA_SETS] [WORD]   prints the table in docs/statistics.md; WORD picks rows.
"""

import sys
from dataclasses import replace

import numpy as np
from scipy.special import expit
from sklearn.metrics import average_precision_score, f1_score

from ai4fire.data.plugins import load_task
from ai4fire.scoring import metrics
from ai4fire.scoring.rows import score_rows
from ai4fire.scoring.sheet import Entry, Mark, Rules, Sheet
from ai4fire.store.schema import System, TaskRecord
from ai4fire.task import Item

RESAMPLES = 2_000
SEVENTEEN, TWELVE = [24, 12, 12, 8, 8] + [4] * 12, [13] * 12
MONTHS = [60, 50, 40, 30, 30, 24, 20, 20, 16, 16, 12, 12, 10, 10, 8, 8, 6, 4, 4, 3, 3]  # like the danger task's
DESIGNS = {"A": (SEVENTEEN, 3, 2), "B": (SEVENTEEN, 0.8, 9.2), "C": (TWELVE, 3, 2), "D": (TWELVE, 0.89, 0.11)}


# Each law maps (generator, each item's cluster) to (reference, bare values, grounded values).


def by_cluster(draw, cluster):
    return draw(cluster.max() + 1)[cluster]


def successes(a, b, change):
    """Each cluster's rate is Beta(a, b). Grounding repairs a few misses, or draws afresh with the same mean."""

    def law(rng, cluster):
        def arm():
            return rng.random(len(cluster)) < by_cluster(lambda n: rng.beta(a, b, n), cluster)

        bare = arm()
        repaired = rng.random(len(cluster)) < by_cluster(lambda n: rng.beta(1, 7, n), cluster)
        return np.ones(len(cluster)), bare, bare | repaired if change == "sparse gains" else arm()

    return law


def probabilities(separation):
    """Clusters differ in how many positives they hold, and shift the scores of each arm."""

    def law(rng, cluster):
        def shift(spread):
            return by_cluster(lambda n: rng.normal(0, spread, n), cluster)

        label = rng.random(len(cluster)) < expit(-0.8 + shift(0.8))
        signal = separation * label + shift(0.5) + rng.normal(size=len(cluster))
        bare, grounded = (signal + gain * label + shift(0.25) + rng.normal(0, 0.4, len(cluster)) for gain in (0, 0.2))
        return label, expit(bare - separation / 2).round(2), expit(grounded - separation / 2).round(2)

    return law


def rare_positives(rng, cluster):
    """About 8 in 60, and never too few for an interval. A constant, against a strong signal."""
    while (label := rng.random(len(cluster)) < 8 / 60).sum() < 6:
        pass
    return label, np.full(len(cluster), 0.1), expit(2.8 * label + rng.normal(-1, 1, len(cluster))).round(2)


def errors(rng, cluster):
    """Log-normal errors, as skewed as the staffing task's."""
    size = np.exp(by_cluster(lambda n: rng.normal(0, 0.6, n), cluster) + rng.normal(0, 0.8, len(cluster)))
    return np.zeros(len(cluster)), *(size * np.exp(rng.normal(gain, 0.5, len(cluster))) for gain in (0, 0.15))


ORACLES = {
    "accuracy": lambda reference, values: np.mean(values == reference),
    "auprc": average_precision_score,
    "f1": lambda reference, values: f1_score(reference, values >= 0.5),
    "mae": lambda reference, values: np.abs(values - reference).mean(),
}
CASES = [
    *(
        (f"{name}, {change}", metrics.accuracy, sizes, successes(a, b, change))
        for change in ("sparse gains", "no effect")
        for name, (sizes, a, b) in DESIGNS.items()
    ),
    ("17 unequal", metrics.auprc, SEVENTEEN, probabilities(1.5)),
    ("12 of 13", metrics.auprc, TWELVE, probabilities(1.5)),
    ("21 months", metrics.auprc, MONTHS, probabilities(1.5)),
    ("21 months, strong", metrics.auprc, MONTHS, probabilities(2.8)),
    ("12 of 13, weak", metrics.auprc, TWELVE, probabilities(0.3)),
    ("60 of 1, rare positives", metrics.auprc, [1] * 60, rare_positives),
    ("17 unequal", metrics.f1, SEVENTEEN, probabilities(1.5)),
    ("17 unequal, skewed", metrics.mae, SEVENTEEN, errors),
    ("12 of 13, skewed", metrics.mae, TWELVE, errors),
    ("245 of 1 or 2, skewed", metrics.mae, [2] * 55 + [1] * 190, errors),
]


def intervals(task, protocol, seed, cluster, reference, bare, grounded):
    """The rows of the bare level and of grounded minus bare."""
    items = [
        Item(str(n), str(group), {}, answer) for n, (group, answer) in enumerate(zip(cluster, reference, strict=True))
    ]
    system = System("generated", "model", "model")
    sheet = Sheet(task, TaskRecord("generated", task.name, 1), Rules(protocol, seed), items, {"model": system})
    for arm, values in (("bare", bare), ("grounded", grounded)):
        sheet.entries.append(Entry(system, arm, [[Mark("answered", value, {})] for value in values.tolist()]))
    rows = score_rows(sheet)
    return rows[0], rows[-1]


def simulate(metric, sizes, law, data_sets):
    """For the level and the contrast: our coverage, the percentile's, and our mean width over its."""
    rng = np.random.default_rng(2027)
    task = replace(load_task("custom"), metrics=[replace(metric, resamples=RESAMPLES)])
    cluster = np.repeat(np.arange(len(sizes)), sizes)
    many = np.repeat(np.arange(1_000_000 // sum(sizes) * len(sizes)), np.tile(sizes, 1_000_000 // sum(sizes)))
    reference, bare, grounded = law(rng, many)
    level = ORACLES[metric.name](reference, bare)
    truth = np.array([level, ORACLES[metric.name](reference, grounded) - level])
    ends = np.full((data_sets, 2, 2, 2), np.nan)  # data set, protocol, level or contrast, end
    for index in range(data_sets):
        data = law(rng, cluster)
        for column, protocol in enumerate(("default", "paper")):
            rows = intervals(task, protocol, index % 5, cluster, *data)
            ends[index, column] = [[row["low"], row["high"]] for row in rows]
    held = ((ends[..., 0] <= truth) & (truth <= ends[..., 1])).mean(axis=0)  # no interval counts as a miss
    width = np.nanmean(ends[..., 1] - ends[..., 0], axis=0)
    return [(held[0, side], held[1, side], width[0, side] / width[1, side]) for side in (0, 1)]


if __name__ == "__main__":
    data_sets, word = int(sys.argv[1]) if sys.argv[1:] else 4_000, "".join(sys.argv[2:])
    print("| Metric | Design | Level: ours | percentile | width | Contrast: ours | percentile | width |")
    print("|---|---|---|---|---|---|---|---|")
    for design, metric, sizes, law in CASES:
        if word in f"{metric.name} {design}":
            sides = simulate(metric, sizes, law, data_sets)
            cells = " | ".join(f"{ours:.1%} | {plain:.1%} | {width:.2f}" for ours, plain, width in sides)
            print(f"| {metric.name} | {design} | {cells} |", flush=True)
