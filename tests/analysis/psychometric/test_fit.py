import io
import json
import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from psybooth.analysis.errors import InputError
from psybooth.analysis.plotting import save
from psybooth.analysis.psychometric.difference import difference
from psybooth.analysis.psychometric.fit import fit

X = np.linspace(4, 16, 9)
psignifit = partial(fit, method="psignifit")


def counts(p, n=200, level=X):
    """The counts that an observer is expected to give."""
    return pd.DataFrame({"level": level, "n_correct": np.round(n * np.asarray(p)), "n_trials": n})


FORCED = counts(0.5 + 0.5 * norm.cdf(X, 10, 2))


@pytest.mark.parametrize("method", ["bayes", "psignifit", "ml"])
def test_a_comparison_gives_the_pse_jnd_and_slope_of_its_normal(method):
    table = counts(0.02 + 0.96 * norm.cdf(X, 9, 2), 2000)
    result = fit(table, equal_asymptotes=True, method=method, dprimes=[-1, 1], bootstrap=200)
    assert result.pse.value == pytest.approx(9, abs=0.02)
    assert result.jnd.value == pytest.approx(2 * norm.ppf(0.75), rel=0.01)
    assert result.slope.value == pytest.approx(0.96 * norm.pdf(0, 0, 2), rel=0.01)
    assert result.lapse.value == pytest.approx(0.04 if method == "bayes" else 0.02, abs=0.002)
    assert [t.estimate.value for t in result.thresholds] == pytest.approx(
        [9 - 2**0.5, 9 + 2**0.5], abs=0.03
    )


def test_percent_correct_includes_lapses_and_dprime_does_not():
    table = counts(0.5 + 0.44 * norm.cdf(X, 10, 2), 5000)
    result = fit(table, afc=2, percent_correct=[85, 97], dprimes=[1])
    at_85, at_97, at_dprime = (t.estimate for t in result.thresholds)
    assert at_85.value == pytest.approx(norm.ppf(0.35 / 0.44, 10, 2), abs=0.03)
    assert at_dprime.value == pytest.approx(norm.ppf(0.5205, 10, 2), abs=0.03)
    assert at_97.value is None and "never reaches" in at_97.reason
    assert [t.performance for t in result.thresholds] == ["85% correct", "97% correct", "d′ 1"]


def test_a_weibull_is_reported_in_the_user_s_units_and_takes_catch_trials():
    level = np.array([0, 0.005, 0.01, 0.02, 0.03, 0.05])
    table = counts(1 - 0.9 * np.exp(-((level / 0.02) ** 2)), 4000, level)
    result = fit(table, yes_no=True, sigmoid="weibull", dprimes=[1])
    threshold = 0.02 * np.sqrt(np.log(2))
    assert result.threshold.value == pytest.approx(threshold, rel=0.01)
    assert result.slope.value == pytest.approx(0.9 * threshold / 0.02**2, rel=0.01)
    assert result.guess.value == pytest.approx(0.1, abs=0.003)
    misses = norm.sf(norm.ppf(0.1) + 1) / 0.9
    assert result.thresholds[0].estimate.value == pytest.approx(
        0.02 * np.sqrt(-np.log(misses)), rel=0.01
    )
    no_catch = fit(table[1:], yes_no=True, sigmoid="weibull", dprimes=[1])
    assert "false-alarm rate" in no_catch.thresholds[0].estimate.reason


def test_the_default_fit_mirrors_falling_data_to_within_its_sampling_error():
    rising, falling = (fit(FORCED.assign(level=x), afc=2) for x in (X, -X))
    assert falling.falling and falling.summary().trusted and "fall" in falling.warnings[0]
    mirrored = -np.array([rising.threshold.value, *rising.threshold.ci[::-1]])
    found = [falling.threshold.value, *falling.threshold.ci]
    assert found == pytest.approx(mirrored, abs=0.03 * np.ptp(mirrored))
    against = fit(FORCED, afc=2, direction="falling").threshold
    assert against.grade != "measured" and "responses rise" in against.reason


def test_falling_2afc_data_mirror_rising_ones():
    rising, falling = psignifit(FORCED, afc=2), psignifit(FORCED.assign(level=-X), afc=2)
    assert falling.to_dict()["direction"] == "falling"
    assert falling.threshold.value == pytest.approx(-rising.threshold.value)
    assert falling.threshold.ci == pytest.approx(-np.flip(rising.threshold.ci), abs=0.03)
    assert falling.slope.value == pytest.approx(-rising.slope.value, rel=1e-4)
    assert "against the direction" in psignifit(FORCED, afc=2, direction="falling").threshold.reason


def test_units_offset_row_order_and_table_form_do_not_matter():
    base = fit(FORCED, afc=2).threshold
    moved = fit(FORCED.assign(level=X * 1e-6 + 0.01)[::-1], afc=2).threshold
    assert (np.array([moved.value, *moved.ci]) - 0.01) * 1e6 == pytest.approx(
        [base.value, *base.ci], rel=1e-5
    )
    wrong = FORCED.assign(n_incorrect=200 - FORCED.n_correct).drop(columns="n_trials")
    correct = (np.arange(200) < FORCED[["n_correct"]].to_numpy()).ravel()
    trials = pd.DataFrame({"level": X.repeat(200), "correct": correct}).sample(
        frac=1, random_state=0
    )
    assert fit(wrong, afc=2).threshold == fit(trials, afc=2).threshold == base


ONE_RATE = [(0.5, "at chance"), (0.75, "flat"), (1, "at ceiling"), (0.2, "swapped")]


@pytest.mark.parametrize(("rate", "cause"), ONE_RATE)
def test_one_rate_at_all_levels_measures_nothing_and_says_why(rate, cause):
    result = fit(counts(np.full(9, rate), 40), afc=2)
    assert cause in result.threshold.reason and cause in result.summary().verdict
    assert result.width.reason and result.thresholds[0].estimate.reason
    assert (result.threshold.grade == "rough") == (rate == 0.75) and not result.summary().trusted


@pytest.mark.parametrize("method", ["psignifit", "ml"])
@pytest.mark.parametrize(("rate", "cause"), ONE_RATE)
def test_one_rate_at_all_levels_gives_no_threshold_and_says_why(method, rate, cause):
    result = fit(counts(np.full(9, rate), 40), afc=2, method=method, bootstrap=20)
    assert cause in result.threshold.reason and cause in result.warnings[0]
    assert (
        result.threshold.value is result.width.value is result.thresholds[0].estimate.value is None
    )
    assert not result.summary().trusted


def test_a_threshold_beyond_the_levels_is_withheld_while_one_within_them_is_given():
    table = counts(0.5 + 0.5 * norm.cdf(X, 1, 4), 3000)
    result = fit(table, afc=2, percent_correct=[95])
    assert result.threshold.reason == "it lies below the lowest level tested"
    assert result.thresholds[0].estimate.value == pytest.approx(norm.ppf(0.9, 1, 4), abs=0.2)


def test_a_step_has_a_bayesian_threshold_but_no_measured_width_and_no_ml_fit():
    table = counts(X > 10.5, 20)
    result = fit(table, yes_no=True)
    assert 10 < result.threshold.value < 11.5
    assert result.width.grade == result.jnd.grade == "rough"
    assert "too far apart" in psignifit(table, yes_no=True).width.reason
    assert "no finite" in fit(table, yes_no=True, method="ml", bootstrap=20).threshold.reason


def test_single_trials_at_distinct_levels_never_give_a_step_like_function():
    rng, estimators, covered = np.random.default_rng(0), set(), 0
    for _ in range(20):
        level = rng.uniform(4, 16, 100)
        correct = rng.random(100) < 0.5 + 0.49 * norm.cdf(level, 10, 2)
        result = psignifit(pd.DataFrame({"level": level, "correct": correct}), afc=2)
        if result.problem is None:
            assert result.width.value > 0.2
            estimators.add(result.estimator)
            covered += result.threshold.ci[0] < 10 < result.threshold.ci[1]
    assert estimators == {"posterior mode", "posterior median"}
    assert covered >= 16


def test_fixed_parameters_keep_their_values_and_narrow_the_rest():
    free = fit(FORCED, afc=2)
    held = fit(FORCED, afc=2, fixed={"width": 6.58, "lapse": 0, "overdispersion": 0})
    assert (held.width.value, held.width.ci, held.lapse.value) == (6.58, (None, None), 0)
    assert np.ptp(held.threshold.ci) < np.ptp(free.threshold.ci)
    at_ten = fit(FORCED, afc=2, sigmoid="log-normal", fixed={"threshold": 10})
    assert at_ten.threshold.value == pytest.approx(10)


def test_scattered_blocks_fail_the_deviance_test_and_widen_the_interval():
    scattered = FORCED.assign(
        n_correct=FORCED.n_correct + np.array([20, -15, 25, -25, 25, -25, 5, -8, 0])
    )
    good, poor = fit(FORCED, afc=2), fit(scattered, afc=2)
    assert poor.deviance.p < 0.01 < 0.5 < good.deviance.p
    assert good.summary().trusted and not poor.summary().trusted
    assert np.ptp(poor.threshold.ci) > 2 * np.ptp(good.threshold.ci)


def test_bootstrap_interval_matches_fisher_s_information():
    p = norm.cdf(X, 10, 2)
    result = fit(counts(p), yes_no=True, method="ml", fixed={"lapse": 0, "guess": 0})
    information = (200 * norm.pdf(X, 10, 2) ** 2 / (p * (1 - p))).sum()
    assert np.ptp(result.threshold.ci) == pytest.approx(3.92 / np.sqrt(information), rel=0.08)


def test_an_unstated_design_is_yes_no_only_where_forced_choice_is_impossible():
    assert fit(counts(norm.cdf(X, 10, 2))).design == "yes/no"
    with pytest.raises(InputError, match="what kind of experiment"):
        fit(FORCED)


def test_a_difference_has_the_spread_of_both_fits():
    options = {"afc": 2, "fixed": {"lapse": 0, "overdispersion": 0}}
    first, second = fit(FORCED.assign(level=X + 1), **options), fit(FORCED, **options)
    result = difference(first, second, names=("dim", "bright"))
    assert result.threshold.value == pytest.approx(1)
    assert np.ptp(result.threshold.ci) == pytest.approx(
        2**0.5 * np.ptp(first.threshold.ci), rel=0.04
    )
    assert result.p_first_greater > 0.975 and "excludes 0" in repr(result)
    flat = fit(counts(np.full(9, 0.5)), **options)
    assert re.match("second: .*performance is at chance", difference(first, flat).threshold.reason)
    with pytest.raises(InputError, match="of one kind"):
        difference(first, fit(FORCED, afc=2, sigmoid="weibull"))


def test_a_ratio_is_given_on_a_logarithmic_axis():
    fits = [fit(FORCED.assign(level=X * gain), afc=2, sigmoid="weibull") for gain in (3, 1)]
    result = difference(*fits)
    assert result.threshold_ratio.value == pytest.approx(3)
    assert np.prod(result.threshold_ratio.ci) == pytest.approx(9, rel=0.01)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["threshold"]["value"] > 0


def test_the_chart_carries_the_axis_label_and_the_result_is_plain_json():
    result, svg = fit(FORCED, afc=2, sigmoid="weibull", axis_label="Slant (deg)"), io.BytesIO()
    save(result.charts()[0], svg, "svg")
    assert b"Slant (deg)" in svg.getvalue() and b"mathdefault" not in svg.getvalue()
    data = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    value, ci = result.threshold.value, list(result.threshold.ci)
    assert data["threshold"] == {"value": value, "ci": ci, "grade": "measured"}


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (FORCED.assign(n_correct=201), {}, "at most n_trials"),
        (FORCED.assign(n_correct=0.7), {}, "whole number"),
        (FORCED.assign(n_incorrect=1), {}, "must be equal"),
        (FORCED.assign(level=np.nan), {}, "level .* is missing"),
        (FORCED.assign(level="a"), {}, "must hold numbers"),
        (FORCED[:0], {}, "no trials"),
        (FORCED[:2], {}, "3 levels or more"),
        (FORCED[["level"]], {}, "needs the column correct"),
        (FORCED[["level"]].assign(correct=2), {}, "0 or 1"),
        (pd.DataFrame({"level": range(10_001), "correct": 1}), {}, "10,000 allowed"),
        (FORCED.assign(level=X - 5), {"sigmoid": "weibull"}, "logarithm"),
        (FORCED, {"sigmoid": "cubic"}, "unknown sigmoid"),
        (FORCED, {"yes_no": True}, "excludes"),
        (FORCED, {"afc": 1}, "afc must be"),
        (FORCED, {"percent_correct": [0.75]}, "between 50 and 100"),
        (FORCED, {"dprimes": [0]}, "between 0 and 10"),
        (FORCED, {"fixed": {"slope": 1}}, "a fixed parameter must be"),
        (FORCED, {"fixed": {"lapse": 2}}, "from 0 to 0.5"),
        (FORCED, {"fixed": {"guess": 0.2}}, "the design sets it"),
        (FORCED, {"level_range": (5, 1)}, "a low and a high"),
        (FORCED, {"bootstrap": 10**9}, "bootstrap must be less"),
    ],
)
def test_bad_input_is_refused_with_its_cause(table, options, cause):
    with pytest.raises(InputError, match=cause):
        fit(table, **{"afc": 2} | options)


@pytest.mark.parametrize("easy", [[-90, 90], [1000], [-1e4, 1e4]])
def test_a_few_very_easy_levels_do_not_move_the_jnd(easy):
    level = np.array([-4, -2, -1, 0, 1, 2, 4, *easy])
    result = fit(counts(0.01 + 0.98 * norm.cdf(level, 0.5, 1.5), 40, level), equal_asymptotes=True)
    assert result.jnd.value == pytest.approx(1.5 * norm.ppf(0.75), rel=0.1)
    assert result.pse.value == pytest.approx(0.5, abs=0.1) and result.summary().trusted


def test_a_yes_no_observer_may_miss_clear_stimuli_and_give_no_false_alarms():
    result = fit(counts(0.9 * norm.cdf(X, 10, 1.5)), yes_no=True)
    assert result.threshold.value == pytest.approx(10, abs=0.15) and result.summary().trusted
    assert result.jnd.value == pytest.approx(1.5 * norm.ppf(0.75), rel=0.1)
