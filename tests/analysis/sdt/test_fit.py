import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.stats import norm

from psybooth.analysis.errors import InputError
from psybooth.analysis.plotting import save
from psybooth.analysis.sdt import conversions
from psybooth.analysis.sdt.fit import fit
from psybooth.analysis.sdt.forced_choice import compare_with_forced_choice

CRITERIA = {"lax": 0.1, "neutral": 0.8, "strict": 1.6}


def yes_no(levels, criteria=CRITERIA, n=1000, signal_sd=1):
    """The trials that an observer whose d′ equals the level is expected to give."""
    tables = []
    for block, criterion in criteria.items():
        for level in 0, *levels:
            yes = np.arange(n) < round(n * norm.sf(criterion, level, signal_sd if level else 1))
            columns = {"level": level, "signal": level > 0, "response": yes}
            tables.append(pd.DataFrame(columns).assign(criterion_block=block))
    return pd.concat(tables, ignore_index=True)


def forced_choice(levels, n, gain=1):
    correct = np.round(n * norm.cdf(gain * np.array(levels) / 2**0.5))
    return pd.DataFrame({"level": levels, "n_correct": correct, "n_trials": n})


@pytest.fixture(scope="module")
def levels_and_blocks():
    return fit(yes_no([0.5, 1, 2, 3]), diagnostics=0, axis_label="Contrast")


def test_criterion_blocks_are_not_pooled():
    table = yes_no([1.5], {"lax": -0.5, "strict": 2})
    result = fit(table)
    assert result.dprime.value == pytest.approx(1.5, abs=0.02)
    assert fit(table.drop(columns="criterion_block")).dprime.value < 1
    assert [p.criterion.value for p in result.points] == pytest.approx([-1.25, 1.25], abs=0.02)
    assert result.criterion.reason == "each block has its own"


def test_rating_blocks_are_not_pooled_either():
    rng = np.random.default_rng(0)
    signal, block = rng.integers(0, 2, (2, 8000))
    rating = np.digitize(rng.normal(1.5 * signal) + 2 * block, [0, 1, 2, 3])
    result = fit(pd.DataFrame({"signal": signal, "response": rating, "criterion_block": block}))
    assert [roc.dprime.value for roc in result.rocs] == pytest.approx([1.5, 1.5], abs=0.15)
    assert result.dprime.value is None


def test_each_level_has_its_own_dprime_and_each_block_its_own_function(levels_and_blocks):
    result = levels_and_blocks
    assert result.dprime.reason == result.auc.reason == "each signal level has its own"
    assert [roc.dprime.value for roc in result.rocs] == pytest.approx([0.5, 1, 2, 3], abs=0.03)
    assert len(result.points) == 12
    for block, function in result.functions.items():
        assert function.guess.value == pytest.approx(norm.sf(CRITERIA[block]), abs=0.03)
        assert function.thresholds[0].estimate.value == pytest.approx(1, abs=0.1)


def test_noise_trials_that_carry_a_level_belong_to_that_level_alone():
    parts = [yes_no([d], {"a": c}).assign(level=d) for d, c in ((1, 0), (2, 1.5))]
    assert [p.dprime.value for p in fit(pd.concat(parts)).points] == pytest.approx([1, 2], abs=0.02)


def test_blocks_recover_an_unequal_variance_and_the_test_finds_it():
    result = fit(yes_no([1.5], signal_sd=1.5))
    roc = result.rocs[0]
    assert (roc.unequal.mu.value, roc.unequal.sigma.value) == pytest.approx((1.5, 1.5), abs=0.02)
    assert result.az.value == pytest.approx(norm.cdf(1.5 / np.hypot(1, 1.5)), abs=0.002)
    assert roc.equal_variance_p < 0.001 and "variances differ" in result.summary().verdict
    assert fit(yes_no([1.5])).rocs[0].equal_variance_p > 0.5


def test_one_criterion_has_a_trapezoid_of_0_69_but_a_fitted_area_of_0_76():
    result = fit(yes_no([1], {"only": 0.5}))
    assert (result.auc.value, result.az.value) == pytest.approx((0.691, 0.760), abs=0.002)
    assert result.rocs[0].dprime.ci == pytest.approx(result.dprime.ci)


def test_the_area_of_continuous_ratings_is_mann_and_whitney_s():
    rng = np.random.default_rng(0)
    noise, signal = rng.normal([[0], [1]], size=(2, 2000))
    result = fit(pd.DataFrame({"signal": np.repeat([0, 1], 2000), "response": [*noise, *signal]}))
    assert result.auc.value == pytest.approx(stats.mannwhitneyu(signal, noise).statistic / 2000**2)
    assert result.az.value == pytest.approx(result.auc.value, abs=0.005)


def test_empty_categories_and_row_order_change_nothing():
    table = pd.DataFrame({"rating": [1, 3, 4], "n_noise": [30, 12, 0], "n_signal": [6, 15, 21]})
    empty = pd.DataFrame({"rating": [2, 5], "n_noise": 0, "n_signal": 0})
    assert fit(pd.concat([empty, table[::-1]])).to_dict() == fit(table).to_dict()


@pytest.mark.parametrize("response", [0, 1, 4])
def test_an_observer_who_never_varied_has_no_dprime(response):
    result = fit(pd.DataFrame({"signal": [0] * 30 + [1] * 10, "response": response}))
    assert result.dprime.reason == result.criterion.reason == "the response never varied"
    assert result.dprime.value is result.auc.value is None and not result.summary().trusted


def test_ratings_with_no_overlap_give_only_a_lower_bound():
    result = fit(pd.DataFrame({"rating": [1, 2, 3], "n_noise": [20, 5, 0], "n_signal": [0, 0, 25]}))
    assert result.dprime.ci[0] > 2 and result.dprime.ci[1] is None
    assert (result.auc.value, result.auc.ci) == (1, (None, None))
    assert "only a bound" in result.warnings[0]


def test_reversed_keys_are_named():
    table = yes_no([1])
    result = fit(table.assign(response=~table.response))
    assert "swapped" in result.warnings[0] and not result.summary().trusted


def test_adaptive_levels_give_a_function_and_no_dprime_from_single_trials():
    rng = np.random.default_rng(0)
    level = np.append(np.zeros(100), rng.uniform(0.2, 3, 200))
    result = fit(
        pd.DataFrame({"level": level, "signal": level > 0, "response": rng.normal(level) > 1})
    )
    low, high = result.functions[None].thresholds[0].estimate.ci
    assert low < 1 < high and result.points == []
    assert result.summary().headline.strip().startswith("Threshold")


def test_conversions_match_a_simulated_observer_and_invert():
    assert conversions.area_from_dprime(1) == pytest.approx(0.7602, abs=1e-4)
    evidence = np.random.default_rng(0).normal([1.5, 0, 0, 0], size=(200_000, 4))
    simulated = (evidence.argmax(1) == 0).mean()
    assert conversions.proportion_correct_from_dprime(1.5, 4) == pytest.approx(simulated, abs=0.004)
    proportions = conversions.proportion_correct_from_dprime([0, 1, 3], 8)
    assert proportions[0] == pytest.approx(1 / 8)
    assert conversions.dprime_from_proportion_correct(proportions, 8) == pytest.approx(
        [0, 1, 3], abs=1e-4
    )
    with pytest.raises(InputError, match="between 0 and 1"):
        conversions.dprime_from_area(76)


def test_area_equals_proportion_correct_at_shared_levels_and_between_them(levels_and_blocks):
    result = compare_with_forced_choice(
        levels_and_blocks, forced_choice([0.3, 0.7, 1, 1.5, 2.5], 500)
    )
    assert [row.source for row in result.levels] == [
        "fitted function",
        "500 trials",
        "fitted function",
        "",
    ]
    assert [row.difference.value for row in result.levels[:3]] == pytest.approx([0] * 3, abs=0.015)
    assert result.agree and "do not cover" in result.warnings[0]


def test_a_poorer_forced_choice_observer_is_found_to_disagree(levels_and_blocks):
    result = compare_with_forced_choice(levels_and_blocks, forced_choice([1, 2], 500, gain=0.6))
    assert result.agree is False and result.levels[1].difference.ci[0] > 0


def test_results_plot_and_are_plain_json(levels_and_blocks):
    comparison = compare_with_forced_choice(levels_and_blocks, forced_choice([1, 2], 100))
    labels = {"roc": b"z(hit rate)"}
    for result in levels_and_blocks, comparison:
        assert (
            json.loads(json.dumps(result.to_dict(), allow_nan=False))["warnings"] == result.warnings
        )
        keys = [(q.name, q.level, q.performance) for q in result.quantities()]
        assert len(set(keys)) == len(keys)
        for chart in result.charts():
            save(chart, svg := io.BytesIO(), "svg")
            assert labels.get(chart.name, b"Contrast") in svg.getvalue()


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"signal": [0, 2], "response": 1}, "0 or 1"),
        ({"signal": [1, 1], "response": [0, 1]}, "no noise trials"),
        ({"signal": [0, 0], "response": [0, 1]}, "no signal trials"),
        ({"signal": [0, 1], "response": [0, None]}, "missing"),
        (
            {"signal": [0, 1], "response": 1, "criterion_block": ["a", None]},
            "row 1: criterion_block",
        ),
        ({"signal": 1, "response": 1, "criterion_block": range(201)}, "200 allowed"),
        ({"rating": [1, 2], "n_noise": [3, -1], "n_signal": 2}, "whole number"),
    ],
)
def test_bad_input_is_refused_with_its_cause(columns, cause):
    with pytest.raises(InputError, match=cause):
        fit(pd.DataFrame(columns))


def yes_no_counts(hits, n_signal, false_alarms, n_noise):
    counts = {
        "n_noise": [n_noise - false_alarms, false_alarms],
        "n_signal": [n_signal - hits, hits],
    }
    return pd.DataFrame({"rating": [0, 1], **counts})


def test_two_hits_in_360_and_no_false_alarm_in_40_give_a_positive_dprime():
    result = fit(yes_no_counts(2, 360, 0, 40))
    expected = stats.norm.ppf(2.9 / 361.8) - stats.norm.ppf(0.1 / 40.2)
    assert [result.dprime.value, result.rocs[0].dprime.value] == pytest.approx([expected] * 2)


def test_the_correction_for_a_rate_of_0_or_1_never_reverses_the_sign_of_dprime():
    rng = np.random.default_rng(0)
    for n_signal, n_noise in rng.integers(3, 10 ** rng.integers(1, 4, (60, 2))):
        few = int(rng.integers(1, 3))
        hits, false_alarms = [(few, 0), (0, few), (n_signal, n_noise - few)][rng.integers(3)]
        result = fit(yes_no_counts(hits, n_signal, false_alarms, n_noise))
        sign = np.sign(hits / n_signal - false_alarms / n_noise)
        assert np.sign(result.dprime.value) == np.sign(result.rocs[0].dprime.value) == sign


def test_lapses_shrink_the_maximum_likelihood_dprime_of_ratings_but_not_the_default():
    below = stats.norm.cdf(np.linspace(-0.5, 3, 5) - np.array([[0], [2.5]]))
    noise, signal = np.rint(20_000 * (0.95 * np.diff(below, prepend=0, append=1) + 0.05 / 6))
    table = pd.DataFrame({"rating": range(6), "n_noise": noise, "n_signal": signal})
    result = fit(table)
    assert result.dprime.value == pytest.approx(2.5, abs=0.01) and result.summary().trusted
    assert result.rocs[0].lapsing.lapse.value == pytest.approx(0.05, abs=0.003)
    assert fit(table, method="ml").dprime.ci[1] < 2.3


def test_the_responses_that_were_found_are_always_printed():
    table = pd.DataFrame(
        {"rating": [1, 2, 3, 4], "n_noise": [9, 5, 0, 2], "n_signal": [1, 6, 0, 9]}
    )
    result = fit(table)
    assert [each["response"] for each in result.to_dict()["categories"]] == [1, 2, 4]
    assert ["4", "2", "9"] in [line.split() for line in repr(result).splitlines()]
