import numpy as np
import pytest
from scipy import stats

from psybooth.analysis.numerics.intervals import wald, weighted_quantiles, wilson


@pytest.mark.parametrize("k", [0, 3, 20])
def test_a_proportion_has_wilson_s_interval(k):
    assert wilson(k, 20).ci == pytest.approx(stats.binomtest(k, 20).proportion_ci(method="wilson"))


def test_wald_s_interval_is_open_at_an_end_that_the_data_do_not_limit():
    assert wald(1, 4, high=False).ci == (pytest.approx(stats.norm(1, 2).ppf(0.025)), None)


def test_weighted_quantiles_equal_numpy_s():
    values, weight = np.random.default_rng(0).random((2, 3, 500))
    expected = np.quantile(values, [0.025, 0.975], axis=1, weights=weight, method="inverted_cdf")
    assert weighted_quantiles(values, weight) == pytest.approx(expected)


def test_many_tiny_weights_count_in_a_quantile():
    values = np.append([0.25, 0.5, 0.75], np.linspace(0, 0.1, 20_000))[None]
    weight = np.append([1, 1, 1], np.full(20_000, 9e-6))[None]
    # The tiny weights are 0.18 of 3.18, spread evenly up to 0.1.
    expected = 0.1 * 0.025 * 3.18 / 0.18
    assert weighted_quantiles(values, weight)[0, 0] == pytest.approx(expected, rel=1e-3)
