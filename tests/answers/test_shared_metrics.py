"""Each metric under cluster counts equals an independent library's value on the repeated items."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import metrics as oracle

from ai4fire.scoring import metrics
from ai4fire.task import Answers, Item, Ratio

CLUSTERS = 5
ROWS = st.lists(
    st.tuples(st.integers(0, CLUSTERS - 1), st.integers(0, 1), st.integers(0, 20).map(lambda n: n / 20)),
    min_size=2,
    max_size=40,
)
COUNTS = st.lists(st.integers(0, 3), min_size=CLUSTERS, max_size=CLUSTERS)


def answers_of(rows, statuses=None):
    items = [Item(str(at), str(cluster), {}, label) for at, (cluster, label, _) in enumerate(rows)]
    values, clusters = [row[2] for row in rows], np.array([row[0] for row in rows])
    return Answers(
        items, values, statuses or ["answered"] * len(rows), [{}] * len(rows), clusters, {}, "bare", "default"
    )


def under(counts, measured, answers, resamples=1):
    counts = np.array(counts, float)
    if isinstance(measured, Ratio):
        return (counts[answers.cluster] * measured.top).sum() / (counts[answers.cluster] * measured.bottom).sum()
    return measured.compute(np.tile(counts[:, None], resamples))[-1]


def binned_error(label, value):
    bins = pd.cut(value, [n / 10 for n in range(11)], include_lowest=True)
    return pd.Series(value - label).groupby(bins, observed=True).sum().abs().sum() / len(value)


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        (metrics.auprc, oracle.average_precision_score),
        (metrics.brier, oracle.brier_score_loss),
        (metrics.mae, oracle.mean_absolute_error),
        (metrics.ece, binned_error),
        (metrics.accuracy, lambda label, value: np.mean(label == value)),
        (metrics.f1, lambda label, value: oracle.f1_score(label, value >= 0.5)),
        (metrics.recall, lambda label, value: oracle.recall_score(label, value >= 0.5)),
        (metrics.false_positive_rate, lambda label, value: 1 - oracle.recall_score(label, value >= 0.5, pos_label=0)),
    ],
    ids=lambda each: getattr(each, "name", ""),
)
@given(rows=ROWS, counts=COUNTS, resamples=st.sampled_from([1, 64]))
def test_a_metric_under_counts(metric, expected, rows, counts, resamples):
    answers = answers_of(rows)
    label, value = (np.repeat(each, np.array(counts)[answers.cluster]) for each in (answers.reference, answers.value))
    assume(len(set(label)) == 2)
    assert under(counts, metric.measure(answers), answers, resamples) == pytest.approx(
        expected(label, value), abs=1e-12
    )


@given(ROWS, COUNTS)
def test_the_median_under_counts(rows, counts):
    answers = answers_of(rows)
    values = np.where(answers.reference == 1, answers.value, np.nan)
    repeated = np.repeat(values, np.array(counts)[answers.cluster])
    assume(not np.isnan(repeated).all())
    assert under(counts, metrics.median(answers, values), answers) == pytest.approx(np.nanmedian(repeated))


def test_a_fallback_is_never_a_call():
    answers = answers_of([(0, 1, 0.9), (1, 1, 0.6), (2, 0, 0.6)], ["answered", "unparsed", "abstained"])
    measured = (metric.measure(answers) for metric in (metrics.recall, metrics.false_positive_rate))
    assert [under([1] * CLUSTERS, each, answers) for each in measured] == [0.5, 0]


def test_average_precision_needs_a_positive():
    assert metrics.auprc.measure(answers_of([(0, 0, 0.9), (1, 0, 0.1)])) is None
