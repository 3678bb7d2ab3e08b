"""The interval formulas against independent implementations and published examples."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from ai4fire.scoring import intervals

clusters = st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9), st.integers(1, 9)), min_size=6, max_size=30)


def one_item_each(*counts):
    """Columns of 0 and 1 for independent items: `counts` items of the first kind, of the second, and so on."""
    kinds = np.repeat(np.arange(len(counts)), counts)
    return [(kinds == kind).astype(float) for kind in range(len(counts) - 1)] + [np.ones(len(kinds))]


@pytest.mark.parametrize("hits", [0, 200])
def test_a_unanimous_score_of_independent_items_gets_clopper_pearson(hits):
    exact = stats.binomtest(hits, 200).proportion_ci(method="exact")
    assert intervals.korn_graubard(*one_item_each(hits, 200 - hits))[:2] == pytest.approx(exact)


def test_clusters_that_agree_within_count_as_single_items():
    found = intervals.korn_graubard(np.array([50.0] * 120 + [0] * 80), np.full(200, 50.0))
    assert found[:2] == pytest.approx(stats.binomtest(120, 200).proportion_ci(method="exact"), abs=1e-3)


def test_tango_on_agrestis_approval_table():
    """Agresti and Min (2005), 1,600 voters asked twice: the score interval is (0.021, 0.059)."""
    found = intervals.paired_score(*one_item_each(150, 86, 1364))
    assert found[:2] == pytest.approx((0.021, 0.059), abs=5e-4)
    oracle = mcnemar([[794, 150], [86, 570]], exact=False, correction=False).pvalue
    assert found.p_value == pytest.approx(oracle, rel=0.1)


@given(clusters)
def test_a_proportion_lies_within_its_interval_which_is_never_empty(rows):
    hits, misses, more = np.array(rows, float).T
    low, high, *_ = intervals.korn_graubard(hits, hits + misses + more)
    assert 0 <= low <= hits.sum() / np.sum(rows) < high <= 1


@given(clusters)
def test_a_paired_interval_agrees_with_its_test_and_mirrors(rows):
    gains, losses, ties = np.array(rows, float).T
    found, mirrored = (
        intervals.paired_score(*sides, gains + losses + ties) for sides in ((gains, losses), (losses, gains))
    )
    assert -1 <= found.low < (gains - losses).sum() / np.sum(rows) < found.high <= 1
    assert (found.p_value < 0.05) == (found.low > 0 or found.high < 0)
    assert (found.low, found.high) == pytest.approx((-mirrored.high, -mirrored.low), abs=1e-9)


@given(st.floats(-3, 3), st.floats(0.01, 2), st.floats(0.01, 2), st.integers(6, 300))
def test_an_expanded_interval_agrees_with_its_test(value, below, above, count):
    found = intervals.expanded(value, (value - below, value + above), count, (-np.inf, np.inf))
    assert found.low < value - below and found.high > value + above
    assert (found.p_value < 0.05) == (found.low > 0 or found.high < 0)


@pytest.mark.parametrize(("count", "factor"), [(17, 1.115), (12, 1.173), (11, 1.192)])
def test_the_widening_is_the_papers(count, factor):
    assert intervals.expanded(0, (-1, 1), count, (-9, 9)).high == pytest.approx(factor, abs=5e-4)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20))
def test_holm(p_values):
    assert intervals.holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=200))
def test_percentiles(draws):
    assert intervals.percentiles(np.array(draws)) == pytest.approx(np.quantile(draws, [0.025, 0.975]), abs=1e-6)


def test_the_detectable_difference_has_four_fifths_power():
    error = 0.1
    found = intervals.Interval(-1.96 * error, 1.96 * error, df=1e6)
    assert stats.norm.sf(1.96, intervals.detectable(found, 1) / error) == pytest.approx(0.8, abs=1e-3)
    assert intervals.detectable(found, 35) > intervals.detectable(found, 1)
