"""The files in cases/ are made up. Their values come from scipy, PsychoPy or a grid posterior."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import trapezoid
from scipy.stats import beta, norm

from psybooth.analysis.psychometric.difference import difference
from psybooth.analysis.psychometric.fit import fit as any_fit

fit = partial(any_fit, method="psignifit")
GLM = {"yes_no": True, "method": "ml", "fixed": {"lapse": 0, "guess": 0}}


def case(name):
    return pd.read_csv(Path(__file__).with_name("cases") / f"{name}.csv")


def test_a_quest_run_of_40_trials_gives_the_threshold_that_quest_found():
    result = fit(case("quest_handler"), afc=2, sigmoid="gumbel", percent_correct=[82])
    assert result.thresholds[0].estimate.value == pytest.approx(-0.996, abs=0.051)


def test_a_given_width_needs_no_evidence_of_a_slope():
    fixed = {"width": 10.09, "lapse": 0.02, "overdispersion": 0}
    found = fit(
        case("quest_fixed_width"), afc=2, sigmoid="gumbel", fixed=fixed, level_range=(-40, 0)
    )
    assert [found.threshold.value, *found.threshold.ci] == pytest.approx(
        [-19.4, -20.9, -17.2], abs=0.1
    )


@pytest.mark.parametrize(
    ("name", "design", "cause"),
    [("v_shaped", {"afc": 2}, "fall and then rise"), ("bell_shaped", GLM, "rise and then fall")],
)
def test_data_that_turn_are_told_so_and_give_a_group_nothing(name, design, cause):
    result = fit(case(name), **design, bootstrap=0)
    assert result.threshold.value is None and cause in result.threshold.reason
    assert not any(quantity.median for quantity in result.quantities())


def test_the_bootstrap_does_not_decide_whether_there_is_an_estimate():
    without, with_ = (fit(case("threshold_at_edge"), **GLM, bootstrap=n) for n in (0, 200))
    assert without.threshold.value == with_.threshold.value == pytest.approx(5.1545, abs=1e-4)


@pytest.mark.parametrize("trials", [50, 2000])
def test_a_rise_from_70_to_95_percent_is_not_flat(trials):
    rates = np.linspace(0.7, 0.95, 4)
    table = pd.DataFrame(
        {"level": range(4), "n_correct": (rates * trials).round(), "n_trials": trials}
    )
    assert fit(table, afc=2).threshold.value is not None


def test_80_guesses_at_constant_levels_seldom_get_a_threshold():
    counts = np.random.default_rng(0).binomial(10, 0.5, (60, 8))
    tables = (pd.DataFrame({"level": range(8), "n_correct": k, "n_trials": 10}) for k in counts)
    assert np.mean([fit(table, afc=2).threshold.value is not None for table in tables]) < 0.15


def test_a_difference_allows_for_many_lapses_in_one_condition():
    rng, level = np.random.default_rng(0), np.linspace(-2, 2.5, 8)

    def observe(lapse):
        k = rng.binomial(40, 0.5 + (0.5 - lapse) * norm.cdf(level))
        return fit(pd.DataFrame({"level": level, "n_correct": k, "n_trials": 40}), afc=2)

    ends = [difference(observe(0.1), observe(0.01)).differences["lapse"].ci for _ in range(30)]
    assert np.mean([low < 0.09 < high for low, high in ends if low is not None]) > 0.85


def test_short_staircases_get_a_threshold():
    rng = np.random.default_rng(0)
    for _ in range(20):
        level, streak, rows = 2.0, 0, []
        for _ in range(40):
            correct = rng.random() < 0.5 + 0.48 * norm.cdf(level)
            rows.append((level, correct))
            streak = (streak + 1) % 3 if correct else 0
            level += 0.6 if not correct else -0.45 * (streak == 0)
        result = fit(pd.DataFrame(rows, columns=["level", "correct"]), afc=2)
        assert result.threshold.value is not None and not result.fitted.model.falling


def test_an_observer_at_chance_has_no_threshold_but_a_median_beyond_the_levels():
    table = pd.DataFrame({"level": range(6), "n_correct": [21, 20, 22, 19, 20, 19], "n_trials": 40})
    threshold = fit(table, afc=2).quantities()[0]
    assert threshold.estimate.value is None and threshold.median.value > 5


def test_the_bayes_factor_is_that_of_a_quadrature():
    x, k, n = np.arange(4.0), np.array([12, 13, 16, 18]), 20
    table = pd.DataFrame({"level": x, "n_correct": k, "n_trials": n})
    found = fit(table, afc=2, fixed={"overdispersion": 0}).fitted.log_bayes_factor[0]
    m, w, lapse = np.linspace(-1.5, 4.5, 121), np.linspace(1, 9, 81), np.linspace(0, 0.5, 101)
    m_prior = np.cos(np.pi * np.maximum(abs(m - 1.5) - 1.5, 0) / 3) ** 2
    w_prior = (np.sin(np.pi / 2 * (w - 1).clip(0, 1)) * np.cos(np.pi * (w - 3).clip(0) / 12)) ** 2

    def evidence(levels, widths):
        rise = norm.cdf(2 * norm.ppf(0.95) * (levels - m[:, None, None]) / widths[:, None])
        p = (0.5 + (0.5 - lapse[:, None, None, None]) * rise).clip(max=1 - 1e-12)
        likelihood = np.prod(p**k * (1 - p) ** (n - k), axis=-1)
        by_lapse = np.tensordot(likelihood, m_prior / m_prior.sum(), (1, 0))
        return trapezoid(by_lapse * beta.pdf(lapse, 1, 10)[:, None], lapse, axis=0)

    sigmoid = evidence(x, w) @ w_prior / w_prior.sum()
    assert found == pytest.approx(
        np.log(sigmoid / evidence(0 * x + 1.5, np.array([3.0]))[0]), abs=0.1
    )


def test_every_estimate_lies_in_an_interval_that_holds_95_percent():
    table = pd.DataFrame({"level": range(5), "n_correct": [26, 31, 42, 50, 50], "n_trials": 50})
    result = fit(table, afc=2)
    for quantity in result.quantities():
        low, high = quantity.estimate.ci
        assert low <= quantity.estimate.value <= high
    assert result.lapse.value == result.lapse.ci[0] == 0
    held = result.fitted.mean(lambda at: at.lapse <= result.lapse.ci[1])
    assert held == pytest.approx(0.95, abs=0.002)


def test_a_rise_that_is_too_weak_for_a_threshold_is_not_called_flat():
    table = pd.DataFrame({"level": range(4), "n_correct": [36, 40, 41, 44], "n_trials": 50})
    assert "seems to change" in fit(table, afc=2).threshold.reason
