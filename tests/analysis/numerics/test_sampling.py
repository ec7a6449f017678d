import numpy as np
import pytest
from scipy import stats
from scipy.special import betaln, expit, log_expit

from psybooth.analysis.numerics.intervals import weighted_quantiles
from psybooth.analysis.numerics.sampling import even_points, sample


def rates(k, n):
    """Independent binomial rates with flat priors, as logits, and their normal approximation."""

    def log_density(points):
        return (k + 1) @ log_expit(points) + (n - k + 1) @ log_expit(-points)

    return log_density, np.log((k + 1) / (n - k + 1)), np.diag(1 / (k + 1) + 1 / (n - k + 1))


@pytest.mark.parametrize("size", [1, 4, 12, 30])
def test_quantiles_and_evidence_are_those_of_the_beta_posterior(size):
    k, n = np.random.default_rng(size).integers(3, 38, size), 40
    posterior = sample(*rates(k, n), enough=4000)
    exact, draws = stats.beta(k + 1, n - k + 1), expit(posterior.points)
    assert posterior.effective_draws >= 4000
    found = weighted_quantiles(draws, posterior.weight, [0.5, 0.025, 0.975])[:, 0]
    # The standard error of a 2.5% point of 4,000 draws is 0.04 SD, and more in a long tail.
    assert np.abs((found - exact.ppf([[0.5], [0.025], [0.975]])) / exact.std()).max() < 0.2
    assert draws[0] @ posterior.weight[0] == pytest.approx(exact.mean(), abs=0.005)
    assert posterior.log_evidence[0] == pytest.approx(betaln(k + 1, n - k + 1).sum(), abs=0.05)


def test_a_poor_start_is_corrected():
    log_density, centre, covariance = rates(np.array([10, 20, 30]), 40)
    posterior = sample(log_density, centre + 1, covariance / 4, enough=1000)
    mean = expit(posterior.points[0]) @ posterior.weight[0]
    assert mean == pytest.approx(np.array([11, 21, 31]) / 42, abs=0.01)


def test_infinite_values_count_as_censored():
    values, weight = np.array([[3, np.inf, 1, 2]]), np.array([[0.3, 0.1, 0.3, 0.3]])
    assert weighted_quantiles(values, weight, [0.5, 0.95])[:, 0].tolist() == [2, np.inf]


def test_points_are_scipy_s_sobol_sequence():
    theirs = stats.qmc.Sobol(6, scramble=False).random(1024) + 0.5 / 1024
    assert sorted(even_points(6, 1024).T.tolist()) == sorted(theirs.tolist())
