import numpy as np
import pytest
from scipy import stats

from psybooth.analysis.psychometric.batch import dprime_thresholds
from psybooth.analysis.psychometric.reference.counts import Counts
from psybooth.analysis.psychometric.reference.density import log_likelihood
from psybooth.analysis.psychometric.reference.estimation import fit_bayes
from psybooth.analysis.psychometric.reference.fitted import unscaled_at
from psybooth.analysis.psychometric.reference.model import Parameters, SigmoidFamily
from psybooth.analysis.psychometric.sigmoids import SIGMOIDS


@pytest.mark.parametrize("name", SIGMOIDS)
@pytest.mark.parametrize("falling", [False, True])
def test_threshold_is_halfway_and_width_spans_5_to_95_percent(name, falling):
    model, at = SigmoidFamily(SIGMOIDS[name], falling=falling), Parameters(3.0, 2.0)
    shares = np.array([0.05, 0.5, 0.95])
    low, middle, high = positions = model.position(shares, at)
    assert (middle, high - low) == pytest.approx((3, -2 if falling else 2))
    assert model.unscaled(positions, at) == pytest.approx(shares)


def blocks_and_likelihood(eta):
    level, k, n = np.array([[-2.3, -0.3, 0.5, 1.9, 0.1], [0, 7, 900, 2, 12], [5, 20, 1000, 2, 20]])
    model = SigmoidFamily(SIGMOIDS["normal"], lapse=0, guess=0)
    at = model.complete({"threshold": 0.0, "width": 2.0, "overdispersion": eta})
    found = log_likelihood(model, Counts.of(model.sigmoid, level, k, n), at).item()
    coefficients = stats.binom.logpmf(k, n, 0.5) + n * np.log(2)
    return k, n, stats.norm.cdf(level * stats.norm.ppf(0.95)), found + coefficients.sum()


@pytest.mark.parametrize("eta", [0.003, 0.1, 0.5, 0.95])
def test_the_likelihood_is_scipy_s_beta_binomial(eta):
    (k, n, p, found), nu = blocks_and_likelihood(eta), 1 / eta**2 - 1
    expected = stats.betabinom.logpmf(k, n, p * nu, (1 - p) * nu).sum()
    assert found == pytest.approx(expected, abs=1e-4)


def test_beta_binomial_becomes_binomial_without_losing_digits():
    k, n, p, found = blocks_and_likelihood(0.0)
    assert found == pytest.approx(stats.binom.logpmf(k, n, p).sum(), abs=1e-10)


@pytest.mark.parametrize(
    ("trials", "thresholds", "widths", "most_lapse"),
    [(40, (-1, 5), (1.01, 11), 0.2), (2000, (1.1, 2.9), (1.1, 5.9), 0.12)],
)
def test_threshold_at_90_percent_is_that_of_a_grid_over_the_joint_posterior(
    trials, thresholds, widths, most_lapse
):
    x = np.arange(6.0)
    k = np.round(trials * np.array([0.51, 0.56, 0.76, 0.92, 0.97, 0.98]))
    m, w, lapse, root = np.meshgrid(
        np.linspace(*thresholds, 60),
        np.linspace(*widths, 51),
        (np.arange(24) + 0.5) / 24 * most_lapse,
        (np.arange(14) + 0.5) / 14 * 0.75,
        indexing="ij",
        sparse=True,
    )
    eta, span = root**2, 2 * stats.norm.ppf(0.95)
    prior = root * ((1 - eta) * (1 - lapse)) ** 9 * np.sin(np.pi / 2 * np.minimum(w - 1, 1)) ** 2
    prior = prior * np.cos(np.pi * np.maximum(w - 5, 0) / 20) ** 2
    log_posterior = np.log(prior * np.cos(np.pi * np.maximum(abs(m - 2.5) - 2.5, 0) / 5) ** 2)
    for level, correct in zip(x, k, strict=True):
        p, nu = 0.5 + (0.5 - lapse) * stats.norm.cdf(span * (level - m) / w), 1 / eta**2 - 1
        log_posterior = log_posterior + stats.betabinom.logpmf(
            correct, trials, p * nu, (1 - p) * nu
        )
    weight = np.exp(log_posterior - log_posterior.max()).sum(-1)
    level = (m + w * stats.norm.ppf(np.minimum(0.4 / (0.5 - lapse), 1)) / span)[..., 0]
    ends = np.quantile(level, [0.025, 0.975], weights=weight, method="inverted_cdf")

    model = SigmoidFamily(SIGMOIDS["normal"], guess=0.5)
    fitted = fit_bayes(model, Counts.of(model.sigmoid, x, k, trials), 2**14)
    band = fitted.levels(unscaled_at(0.9))
    assert np.ravel(band[1:]) == pytest.approx(ends, abs=0.02 * np.ptp(ends))


def test_a_data_set_fits_alike_alone_in_a_batch_and_padded():
    levels, k = [1, 2, 4, 8], np.array([[47, 56, 70, 79], [41, 50, 76, 80], [40, 41, 39, 40]])
    together = np.array(dprime_thresholds(levels, k, 80))
    padded = dprime_thresholds([*levels, 99], [*k[1], 0], [80, 80, 80, 80, 0])
    assert np.array(padded)[:, 0] == pytest.approx(together[:, 1], rel=1e-5)
    assert np.isfinite(together[:, :2]).all()
    assert np.isnan(together[:, 2]).all()


def test_intervals_cover_95_percent_of_functions_drawn_from_the_prior():
    rng, runs, x = np.random.default_rng(0), 600, np.linspace(0, 1, 6)
    grid = np.linspace(-0.5, 1.5, 2001)
    density = np.cos(np.pi * np.maximum(abs(grid - 0.5) - 0.5, 0)) ** 2
    threshold = rng.choice(grid, (runs, 1), p=density / density.sum())
    lapse = stats.beta.ppf(rng.random((runs, 1)) * stats.beta.cdf(0.5, 1, 10), 1, 10)
    model = SigmoidFamily(SIGMOIDS["logistic"], width=0.5, guess=0.25)
    p, nu = (
        model.probability(x, Parameters(threshold, 0.5, lapse, 0.25)),
        rng.beta(1, 10, (runs, 1)) ** -2 - 1,
    )
    k = rng.binomial(30, rng.beta(p * nu, (1 - p) * nu))
    band = fit_bayes(model, Counts.of(model.sigmoid, x, k, 30), 1024).band(lambda at: at.threshold)
    covered = ((band.low <= threshold[:, 0]) & (threshold[:, 0] <= band.high)).mean()
    assert covered == pytest.approx(0.95, abs=3 * np.sqrt(0.95 * 0.05 / runs))
