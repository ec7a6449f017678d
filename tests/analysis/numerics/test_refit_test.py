import numpy as np
import pytest
from scipy import stats

from psybooth.analysis.numerics.refit_test import compare, simulate_in_batches


def test_the_p_of_a_refitted_sum_of_squares_is_that_of_chi_square():
    rng = np.random.default_rng(0)

    def simulate_and_refit(size):
        squares = 6 * rng.normal(size=(size, 6)).var(axis=1)
        return {"large": squares, "small": squares}

    simulated = simulate_in_batches(simulate_and_refit, 4100)
    checks = compare({"large": 8, "small": 8}, simulated, small_is_bad=["small"])
    assert len(simulated["large"]) == 4100
    assert checks["large"].p == pytest.approx(stats.chi2(5).sf(8), abs=0.02)
    assert checks["small"].p == pytest.approx(stats.chi2(5).cdf(8), abs=0.02)


def test_no_simulations_give_no_checks():
    assert compare({"deviance": 1}, simulate_in_batches(pytest.fail, 0)) == {}
