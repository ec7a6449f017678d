import numpy as np
import pytest
from scipy import stats
from scipy.special import ndtr

from psybooth.analysis.numerics.bayes import BinomialData, lapse_rate

X = np.linspace(-1, 1, 12)


def line(points):
    return ndtr(points[:, :1] + X[:, None] * points[:, 1:])


def test_a_standard_normal_maps_to_the_lapse_rate_s_beta_prior():
    shares = np.array([0.01, 0.3, 0.75, 0.95, 0.999])
    found = lapse_rate(stats.norm.ppf(shares))
    assert found == pytest.approx(stats.beta.ppf(shares, 0.75, 20), rel=0.005)


def test_mode_mean_and_evidence_are_those_of_a_grid():
    k = np.array([[1, 0, 2, 2, 3, 2, 4, 3, 5, 4, 5, 5]])
    grid = np.reshape(np.meshgrid(*2 * [np.linspace(-4, 4, 401)]), (1, 2, -1))
    p = line(grid)[0].clip(1e-12, 1 - 1e-12)
    density = np.exp(k @ np.log(p) + (5 - k) @ np.log1p(-p))[0] * stats.norm.pdf(grid[0]).prod(0)
    data = BinomialData(line, 2, k, np.full_like(k, 5))
    posterior = data.posterior(peak := data.mode())
    assert peak.at[0] == pytest.approx(grid[0, :, density.argmax()], abs=0.02)
    assert posterior.mean(posterior.points) == pytest.approx(
        grid @ density / density.sum(), abs=0.005
    )
    assert posterior.log_evidence == pytest.approx(np.log(density.sum() * 0.02**2), abs=0.01)


def test_the_check_s_p_is_uniform_when_the_model_is_true():
    rng, found = np.random.default_rng(0), []
    for seed in range(150):
        k = rng.binomial(20, line(rng.normal(size=(1, 2, 1)))[..., 0])
        data = BinomialData(line, 2, k, np.full_like(k, 20))
        found.append(data.check(data.mode(), np.arange(12) // 3, 1.0, 200, seed).p)
    assert stats.kstest(found, "uniform").pvalue > 0.01
