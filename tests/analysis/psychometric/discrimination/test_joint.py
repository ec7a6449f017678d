import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad
from scipy.stats import norm

from psybooth.analysis import fit_discrimination, fit_psychometric
from psybooth.analysis.plotting import save

STANDARDS, PLACED = [37, 53, 64], [-3, -2, -1, -0.5, 0.5, 1, 2, 3]


def slant_at(standard, dprime):
    """The observer's effect is slant² / 343, in SDs of its noise."""
    return np.sqrt(standard**2 + 343 * dprime)


def simulated(repeats, seed=0, lapse=0.02, bias=1.0, level_at=slant_at, standards=STANDARDS):
    rng = np.random.default_rng(seed)
    grid = np.meshgrid(standards, PLACED, [1, 2], range(repeats // 2), indexing="ij")
    standard, dprime, position = (each.ravel() for each in grid[:3])
    test, other = dprime + rng.normal(size=len(dprime)), rng.normal(size=len(dprime))
    first = np.where(position == 1, test - other, other - test) + bias > 0
    first = np.where(rng.random(len(first)) < lapse, rng.random(len(first)) < 0.5, first)
    correct = (first == (position == 1)) == (dprime > 0)
    columns = {"standard": standard, "level": level_at(standard, dprime), "correct": correct}
    return pd.DataFrame(columns | {"test_position": position})


def log_errors(result, level_at=slant_at):
    return np.log(
        [
            (t.estimate.value - t.standard) / (level_at(t.standard, t.dprime) - t.standard)
            for t in result.thresholds
        ]
    )


@pytest.fixture(scope="module")
def result():
    return fit_discrimination(simulated(2000), axis_label="Slant (deg)")


def test_many_trials_give_the_observer_s_thresholds_lapses_and_bias(result):
    assert np.abs(log_errors(result)).max() < 0.08
    assert result.interval_bias.value == pytest.approx(1, abs=0.05)
    assert result.lapse.value == pytest.approx(0.02, abs=0.01)


def test_the_area_is_the_integral_between_the_functions(result):
    def between(p, standard):
        dprime = 2**0.5 * norm.ppf(p)
        return slant_at(standard, dprime) - slant_at(standard, -dprime)

    for each in result.areas:
        assert each.area.value == pytest.approx(
            quad(between, 0.6, 0.8, (each.standard,))[0], rel=0.06
        )


def test_it_prints_plots_and_is_plain_json(result):
    data = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert set(data["thresholds"][0]) == {"standard", "dprime", "value", "ci", "grade"}
    assert "favours the first" in repr(result)
    for chart in result.charts():
        save(chart, svg := io.BytesIO(), "svg")
        assert b"Slant (deg)" in svg.getvalue()


def test_short_sessions_give_every_threshold_with_honest_intervals():
    results = [fit_discrimination(simulated(26, seed)) for seed in range(20)]
    assert np.sqrt(np.mean(np.square([log_errors(each)[1::3] for each in results]))) < 0.21
    covered = [
        (t.estimate.ci[0] or 0) < slant_at(t.standard, t.dprime) < t.estimate.ci[1]
        for each in results
        for t in each.thresholds
    ]
    assert np.mean(covered) > 0.9 and sum(each.summary().trusted for each in results) >= 19


def test_weber_s_law_over_two_decades_is_fitted_on_a_logarithmic_axis():
    def weber(standard, dprime):
        return standard * np.exp(0.15 * dprime)

    result = fit_discrimination(simulated(400, level_at=weber, standards=[0.005, 0.05, 0.5]))
    assert result.log_levels and np.abs(log_errors(result, weber)).max() < 0.15


@pytest.mark.parametrize("rate", [0.5, 0.7, 1])
def test_one_rate_at_all_distances_gives_only_medians_for_a_group(rate):
    trials = simulated(40)
    result = fit_discrimination(trials.assign(correct=trials.index % 10 < 10 * rate))
    assert not result.summary().trusted
    assert all(t.estimate.reason and (t.median or t.estimate).value for t in result.thresholds)


def test_swapped_keys_and_many_random_answers_are_named():
    trials = simulated(40)
    swapped = fit_discrimination(trials.assign(correct=~trials.correct))
    assert "swapped" in swapped.summary().verdict and not swapped.thresholds[0].median
    careless = fit_discrimination(simulated(400, lapse=0.3)).summary()
    assert "task's own limit" in careless.verdict and "may be random" in careless.verdict


def test_one_side_that_is_much_easier_than_any_smooth_scale_allows_fails_the_check():
    trials = simulated(200)
    odd = (trials.standard == 53) & (trials.level > 53)
    summary = fit_discrimination(trials.assign(correct=trials.correct | odd)).summary()
    assert "depart from the model" in summary.verdict and not summary.trusted


@pytest.mark.parametrize("model", ["joint", "separate"])
def test_fit_psychometric_reaches_both_models_for_another_program_s_table(model):
    trials = simulated(40).astype({"correct": int})
    found = fit_psychometric(trials, discrimination=model, diagnostics=0).to_dict()
    direct = fit_discrimination(trials, separate=model == "separate", diagnostics=0).to_dict()
    assert (found["model"], found["thresholds"]) == (model, direct["thresholds"])


def test_a_few_trials_do_not_pass_the_prior_off_as_thresholds():
    result = fit_discrimination(simulated(4)[:4])
    assert "4 trials are too few" in result.summary().verdict and not result.summary().trusted


def test_a_standard_of_zero_keeps_its_own_threshold_and_the_dipper():
    contrasts = np.r_[0, np.geomspace(1e-4, 1, 2000)]
    effects = 30 * contrasts**2.4 / (contrasts**2 + 0.01**2)

    def contrast_at(standard, dprime):
        return np.interp(np.interp(standard, contrasts, effects) + dprime, effects, contrasts)

    trials = simulated(1000, level_at=contrast_at, standards=[0, 0.005, 0.02, 0.1, 0.4])
    result = fit_discrimination(trials[trials.level > trials.standard], diagnostics=0)
    errors = log_errors(result, contrast_at)
    assert np.abs(errors).max() < 0.2 and abs(errors[1]) < 0.1
    for chart in result.charts():
        save(chart, io.BytesIO(), "svg")
    for seed in range(12):
        short = simulated(60, seed, level_at=contrast_at, standards=result.standards)
        fitted = fit_discrimination(short[short.level > short.standard], diagnostics=0)
        assert abs(log_errors(fitted, contrast_at)[1]) < 0.5 and not fitted.warnings


def test_headlines_have_a_minus_sign_and_the_performance_column_a_hyphen(result):
    assert "d′ −1" in result.headline() and "d′ -1" not in result.headline()
    assert "d′ -1" in {q.performance for q in result.quantities()}


def test_standards_that_no_smooth_scale_explains_keep_their_own_thresholds():
    """As in the oblique effect, every fourth standard is three times as fine."""
    table = simulated(
        40, level_at=lambda s, d: s + d * np.where(s % 90, 3, 1), standards=np.arange(1, 9) * 22.5
    )
    found = fit_discrimination(table, dprimes=[1], diagnostics=0).thresholds
    fine = [abs(t.estimate.value - t.standard) for t in found if not t.standard % 90]
    assert np.mean(fine) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("exponent", [0.4, 3])
def test_clear_data_overrule_the_prior_of_the_exponent(exponent):
    """The counts are the expected ones, so any error is the prior's."""
    standard, dprime = (each.ravel() for each in np.meshgrid(STANDARDS, PLACED))
    level = standard + np.sign(dprime) * np.abs(dprime) ** (1 / exponent)
    right = np.rint(100 * (0.01 + 0.98 * norm.cdf(np.abs(dprime) / 2**0.5)))
    table = pd.DataFrame({"standard": standard, "level": level, "n_correct": right})
    found = fit_discrimination(table.assign(n_trials=100), diagnostics=0)
    assert found.exponent.value == pytest.approx(exponent, rel=0.1)
