import numpy as np
import pytest
from scipy import optimize, stats

from psybooth.analysis.mlds.design import ScalingDesign
from psybooth.analysis.numerics.binomial import ROUGH, Fits, covariance, fit_finite
from psybooth.analysis.numerics.bootstrap import Bootstrap
from psybooth.analysis.numerics.links import LINKS, PROBIT

TRIADS = ScalingDesign.complete(8)
SCALE = np.linspace(0, 1, 8) ** 2 / 0.14
NOISE = {"probit": stats.norm, "logit": stats.logistic, "cauchit": stats.cauchy}


def counts(blocks, runs, scale=SCALE, design=TRIADS):
    trials = np.full(len(design), blocks)
    p = stats.norm.cdf(design.eta(scale))
    return np.random.default_rng(1).binomial(trials, p, (runs, len(design))), trials


@pytest.mark.parametrize("link", LINKS)
def test_separation_is_found_exactly_where_a_linear_programme_finds_it(link):
    chosen, trials = counts(1, 80, 1.5 * SCALE)
    found = fit_finite(TRIADS, chosen, trials, LINKS[link])
    assert 10 < found.separated.sum() < 70 and np.abs(found.values).max() < 1000
    for answers, separated, escape in zip(chosen, found.separated, found.escape, strict=True):
        signed = TRIADS.matrix * (2 * answers - 1)[:, None]
        best = optimize.linprog(-signed.sum(0), -signed, np.zeros(56), bounds=(-1, 1))
        assert separated == (best.fun < -1e-7)
        assert (signed @ escape[1:] > -0.02).all()


@pytest.mark.parametrize("link", ["probit", "logit"])
def test_firths_estimate_maximises_the_penalised_likelihood(link):
    noise, answers = NOISE[link], (TRIADS.eta(SCALE + 0.01 * np.arange(8)) > 0) * 1

    def cost(psi):
        eta = TRIADS.matrix @ psi
        weight = np.exp(2 * noise.logpdf(eta) - noise.logcdf(eta) - noise.logsf(eta))
        penalty = np.linalg.slogdet(TRIADS.matrix.T * weight @ TRIADS.matrix)[1] / 2
        return -noise.logcdf((2 * answers - 1) * eta).sum() - penalty

    found = fit_finite(TRIADS, answers[None], np.ones(56), LINKS[link])
    assert found.separated[0]
    assert found.values[0, 1:] == pytest.approx(optimize.minimize(cost, SCALE[1:]).x, abs=2e-3)


def test_a_batch_gives_what_each_data_set_gives_alone():
    chosen, trials = counts(1, 30)
    together = fit_finite(TRIADS, chosen, np.tile(trials, (30, 1))).values
    alone = [fit_finite(TRIADS, one[None], trials).values[0] for one in chosen]
    assert together == pytest.approx(np.array(alone), abs=1e-6)


def test_bootstrap_refits_are_converged_to_four_decimals():
    chosen, trials = counts(15, 2000)
    quick = fit_finite(TRIADS, chosen, trials, start=SCALE, tolerance=ROUGH)
    assert quick.values == pytest.approx(fit_finite(TRIADS, chosen, trials).values, abs=1e-4)


def test_thirty_levels_are_recovered_with_the_textbook_covariance():
    design, scale = ScalingDesign.complete(30), np.linspace(0, 1, 30) ** 0.6 * 5
    chosen, trials = counts(1, 1, scale, design)
    found = fit_finite(design, chosen, trials).values
    eta = design.eta(found[0])
    weight = stats.norm.pdf(eta) ** 2 / stats.norm.cdf(eta) / stats.norm.sf(eta)
    textbook = np.linalg.inv(design.matrix.T * weight @ design.matrix)
    assert covariance(design, found, trials)[0, 1:, 1:] == pytest.approx(textbook)
    assert (np.abs(found[0] - scale)[1:] < 4 * np.sqrt(np.diag(textbook))).all()


def test_bca_is_exact_under_efrons_model_with_the_acceleration_of_a_proportion():
    # One row makes ψ a binomial's probit, whose acceleration is (1 − 2p) / 6√(npq).
    design, trials, p = ScalingDesign(2, np.array([[0, 0, 0, 1]])), np.array([20]), 0.9
    a, bias, psi = (1 - 2 * p) / (6 * np.sqrt(20 * p * (1 - p))), 0.2, stats.norm.ppf(p)
    normal = stats.norm.ppf((np.arange(200_000) + 0.5) / 200_000)
    draws = np.outer(psi + normal - bias, [0, 1])
    bootstrap = Bootstrap(
        design, trials, PROBIT, np.array([0, psi]), Fits(draws, 0 * draws, draws[:, 0])
    )
    z = stats.norm.ppf([0.025, 0.975])
    exact = psi + (z + bias) / (1 - a * (z + bias))
    assert bootstrap.value_intervals("bca", np.zeros(2))[1] == pytest.approx(exact, abs=1e-3)
    assert bootstrap.value_intervals("percentile", np.zeros(2))[1] == pytest.approx(
        psi + z - bias, abs=1e-3
    )
