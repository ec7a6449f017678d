"""Means over observers and contrasts between conditions."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from psybooth.analysis import fit_psychometric
from psybooth.analysis.effects.contrasts import holm
from psybooth.analysis.effects.families import Estimates
from psybooth.analysis.effects.findings import findings
from psybooth.analysis.jobs import FitKind
from psybooth.analysis.results import DPRIME, LAPSE, THRESHOLD, Estimate, Kind, Quantity

KIND = FitKind("made-up", "Made up", "made-up", print)
POSITIVE = Kind("sigma", "σ", scale="log")


def fit(observer, factors, *quantities, trusted=True, error=None):
    group = {"subject": observer, **factors}
    main = [replace(q, main=True) for q in quantities]
    return Estimates(
        KIND, group, observer, factors, "Level", False, False, main, trusted, error, ""
    )


def group(kind, conditions, **more):
    [found] = findings(
        fit(str(who), {"task": name}, Quantity(kind, Estimate(value), **more))
        for name, values in conditions.items()
        for who, value in (values.items() if isinstance(values, dict) else enumerate(values))
    )
    return found


@pytest.mark.parametrize(("kind", "onto", "back"), [(DPRIME, abs, abs), (POSITIVE, np.log, np.exp)])
def test_a_groups_contrast_is_the_paired_t_test(kind, onto, back):
    a, b = np.random.default_rng(0).uniform([[1], [3]], [[2], [4]], (2, 9))
    [contrast] = group(kind, {"a": a, "b": b}).contrasts
    peer, estimate = stats.ttest_rel(onto(b), onto(a)), contrast.quantity.estimate
    test = contrast.test
    assert (test.t, test.p, test.df) == pytest.approx((peer.statistic, peer.pvalue, 8))
    assert estimate.ci == pytest.approx(back(np.array(peer.confidence_interval())))
    assert test.effect_size == pytest.approx(peer.statistic / 3)


def test_separate_groups_of_observers_get_welchs_test():
    a, b = dict(enumerate([1.0, 2, 4, 3])), dict(enumerate([5.0, 9, 3, 12, 8], 10))
    [contrast] = group(DPRIME, {"a": a, "b": b}).contrasts
    peer = stats.ttest_ind(list(b.values()), list(a.values()), equal_var=False)
    assert contrast.test.test == "Welch" and contrast.test.p == pytest.approx(peer.pvalue)
    assert contrast.quantity.estimate.ci == pytest.approx(peer.confidence_interval())


def test_holms_correction_is_that_of_r():
    # p.adjust(c(0.01, 0.04, 0.03, 0.005, 0.6), "holm")
    corrected = holm(np.array([0.01, 0.04, 0.03, 0.005, 0.6]))
    assert corrected == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.6])


def test_intervals_keep_to_what_is_possible_but_differences_are_not_clipped():
    [sigma] = group(POSITIVE, {"a": [0.01, 0.02, 3]}).means
    lapses = group(LAPSE, {"a": [0.001, 0.002, 0.2], "b": [0.002, 0.001, 0.1]})
    assert sigma.quantity.estimate.ci[0] > 0 and lapses.means[0].quantity.estimate.ci[0] > 0
    assert (
        lapses.contrasts[0].quantity.estimate.ci[0]
        < lapses.contrasts[0].quantity.estimate.value
        < 0
    )


def test_thresholds_about_a_standard_are_averaged_and_compared_as_distances():
    found = group(
        THRESHOLD, {"a": [49, 46, 34], "b": [48, 42, 18.001]}, level=50, dprime=-1, positive=True
    )
    mean = found.means[0].quantity.estimate
    assert mean.value == pytest.approx(46) and 0 < mean.ci[0] < 46 < mean.ci[1] < 50
    assert found.contrasts[0].quantity.estimate.value == pytest.approx(2, rel=1e-4)


def test_a_weak_observer_enters_the_mean_and_a_failed_one_is_owned():
    weak = Quantity(POSITIVE, Estimate.missing("beyond the levels"), median=Estimate(8))
    fits = [fit("1", {}, Quantity(POSITIVE, Estimate(2))), fit("2", {}, weak, trusted=False)]
    [found] = findings(fits)
    assert found.means[0].quantity.estimate.value == pytest.approx(4)
    assert "(1 doubtful, note 1)" in found.headline()[0].rows[0][0]
    assert "1 of 2 observers has no estimate" in found.means[0].quantity.estimate.reason
    third, failed = fit("3", {}, Quantity(POSITIVE, Estimate(4))), fit("4", {}, error="no trials")
    [found] = findings([*fits, third, failed])
    assert "1 of 4 observers has no value" in found.means[0].quantity.estimate.reason


def test_a_mean_and_an_effect_are_withheld_where_most_observers_have_no_estimate():
    def measured(who, task, value, own):
        weak = Quantity(POSITIVE, Estimate.missing("beyond the levels"), median=Estimate(value))
        return fit(who, {"task": task}, Quantity(POSITIVE, Estimate(value)) if own else weak)

    easy = [measured(who, "easy", value, True) for who, value in zip("abc", [1, 2, 4], strict=True)]
    hard = [measured(who, "hard", 9, who == "a") for who in "abc"]
    [found] = findings([*easy, *hard])
    why = "2 of 3 observers have no usable estimate (beyond the levels)"
    assert found.means[1].quantity.estimate == Estimate.missing(why)
    [effect] = found.contrasts
    assert effect.quantity.estimate.value is effect.test is None
    assert why in effect.quantity.estimate.reason


def test_a_level_that_cannot_be_negative_has_a_positive_mean_and_interval():
    at = {"level": 10, "dprime": -1, "positive": True}
    own = [Quantity(THRESHOLD, Estimate(value), **at) for value in (7, 2)]
    weak = Quantity(THRESHOLD, Estimate.missing("beyond"), median=Estimate(-40), **at)
    [below] = findings(fit(str(who), {}, q) for who, q in enumerate([*own, weak]))
    linear = group(THRESHOLD, {"a": [1, 2, 30]}, positive=True)
    above_zero = group(THRESHOLD, {"a": [1, 2, 30]}, level=0, dprime=1)
    for found in below, linear, above_zero:
        mean = found.means[0].quantity.estimate
        assert 0 < mean.ci[0] < mean.value < mean.ci[1]
    assert linear.means[0].quantity.estimate.value == pytest.approx(11)


def test_only_the_fits_that_are_used_count_as_doubtful():
    swapped = Quantity(DPRIME, Estimate.missing("swapped keys"))
    values = {"a": (1, 2), "b": (2, 4), "c": (3, 4)}
    fits = [
        fit(who, {"x": x}, Quantity(DPRIME, Estimate(value)))
        for who, both in values.items()
        for x, value in enumerate(both)
    ]
    [found] = findings([*fits, *(fit("d", {"x": x}, swapped, trusted=False) for x in (0, 1))])
    assert "oubtful" not in "".join(map(str, [*found.headline(), *found.effects()]))


def test_partly_overlapping_groups_get_a_test_of_all_their_observers():
    # The data of Derrick, Toher & White (2017), with their formula for unequal variances.
    a = dict(enumerate([20, 21, 16, 18, 14, 12, 14, 17, 14, 15, 18, 20, 11, 19, 14, 15]))
    b = dict(enumerate([15, 10, 15, 17, 13, 19, 12, 13, 10, 16, 18, 16, 15, 14, 13, 10], 8))
    x, y = np.array(list(a.values())), np.array(list(b.values()))
    welch, r = stats.ttest_ind(x, y, equal_var=False), stats.pearsonr(x[8:], y[:8]).statistic
    error = np.sqrt(stats.sem(x) ** 2 + stats.sem(y) ** 2 - r * stats.sem(x) * stats.sem(y))
    test = group(DPRIME, {"b": b, "a": a}).contrasts[0].test
    assert (test.test, test.observers) == ("partially overlapping", 24)
    assert (test.t, test.df) == pytest.approx((2 / error, 7 + (welch.df - 7) / 2))
    # The authors' p for equal variances, which these nearly are.
    assert test.p == pytest.approx(0.026, abs=0.002)


def test_one_missing_value_leaves_the_paired_test_of_the_others():
    a = dict(enumerate([1.0, 3, 5, 9, 20]))
    b = dict(enumerate([2.1, 3.9, 6.0, 10.2]))
    [effect] = group(DPRIME, {"a": a, "b": b}).contrasts
    paired = stats.ttest_rel(list(b.values()), list(a.values())[:4])
    assert (effect.test.test, effect.test.t) == ("paired", pytest.approx(paired.statistic))
    assert "1 of 5 observers has only one condition" in effect.quantity.estimate.reason


def test_one_shared_observer_does_not_prevent_a_test():
    a, b = dict(enumerate([1.0, 2, 4, 3])), dict(enumerate([5.0, 9, 3, 12, 8], 3))
    test = group(DPRIME, {"a": a, "b": b}).contrasts[0].test
    welch = stats.ttest_ind(list(b.values()), list(a.values()), equal_var=False)
    assert test.observers == 8 and test.t == pytest.approx(welch.statistic) and test.df < welch.df


def test_identical_differences_allow_no_test():
    [contrast] = group(DPRIME, {"a": [0.1, 0.7, 0.3], "b": [1.1, 1.7, 1.3]}).contrasts
    assert contrast.test is None and "identical" in contrast.quantity.estimate.reason


def test_one_observers_contrast_is_exact_for_normal_estimates_and_keeps_an_open_end():
    def contrast(kind, a, b):
        pairs = enumerate([a, b])
        [found] = findings(fit("1", {"x": x}, Quantity(kind, Estimate.of(*e))) for x, e in pairs)
        return found.contrasts[0].quantity.estimate

    difference = contrast(DPRIME, (1, -2, 4), (3, -1, 7))
    assert (difference.value, *difference.ci) == pytest.approx((2, -3, 7), abs=1e-12)
    ratio = contrast(POSITIVE, np.exp([1, -2, 4]), np.exp([3, -1, np.inf]))
    assert ratio.ci == (pytest.approx(np.exp(-3)), None)


def test_conditions_sort_by_number_and_are_compared_one_factor_at_a_time():
    q = Quantity(DPRIME, Estimate(1, (0, 2)))
    sizes = ["10", "0.5", "2", "0", "0.05"]
    [found] = findings(fit("1", {"eye": eye, "size": s}, q) for eye in "RL" for s in sizes)
    ordered = ["0", "0.05", "0.5", "2", "10"]
    assert [c.factors["size"] for c in found.family.conditions] == ordered * 2
    pairs = [(c.reference.factors, c.condition.factors) for c in found.contrasts]
    assert sum(a["size"] == b["size"] for a, b in pairs) == 5
    assert [a["size"] for a, b in pairs if a["size"] != b["size"]] == ["0"] * 8
    assert all(a["size"] == b["size"] or a["eye"] == b["eye"] for a, b in pairs)


def test_a_setting_that_follows_another_is_no_factor_and_a_list_is_compared_in_full():
    q = Quantity(DPRIME, Estimate(1, (0, 2)))
    [found] = findings(fit("1", {"frequency": f, "size": 1 / f}, q) for f in (4, 1, 2))
    assert [c.factors for c in found.family.conditions] == [{"frequency": f} for f in (1, 2, 4)]
    assert found.family.numeric_factor == "frequency" and "size" in found.headline()[0].header
    listed = [(0, 3), (0.4, 1), (0.4, 2), (0.4, 3)]
    [found] = findings(fit("1", {"contrast": c, "distance": d}, q) for c, d in listed)
    assert len(found.contrasts) == 6


def test_fit_by_agrees_with_the_paired_test_of_separate_probit_fits_in_r(reference):
    expected = json.loads((reference / "group/expected.json").read_text())["separate_fits"]
    jnd = pd.DataFrame(expected).pivot(index="subject", columns="vibration", values="jnd")
    result = fit_psychometric(
        reference / "group/vibro_exp3.csv",
        column={"level": "speed", "n_correct": "faster", "n_incorrect": "slower"},
        by=["subject", "vibration"],
        equal_asymptotes=True,
        method="ml",
        fixed={"lapse": 0},
        bootstrap=0,
        diagnostics=0,
    )
    [ours] = (c for c in result.to_dict()["contrasts"] if c["quantity"] == "jnd")
    peer = stats.ttest_rel(np.log(jnd["32"]), np.log(jnd["0"]))
    assert (ours["t"], ours["p"]) == pytest.approx((peer.statistic, peer.pvalue), rel=1e-3)
    assert ours["value"] == pytest.approx(stats.gmean(jnd["32"] / jnd["0"]), rel=1e-4)


def test_a_steady_observers_difference_of_pses_has_the_binomial_standard_error():
    level, n = np.linspace(-3, 3, 7), 40
    shares = {pse: stats.norm.cdf(level - pse) for pse in (-0.5, 0.5)}
    table = pd.concat(
        pd.DataFrame({"level": level, "n_correct": (n * p).round(), "n_trials": n, "shift": pse})
        for pse, p in shares.items()
    )
    result = fit_psychometric(table, equal_asymptotes=True, by="shift").to_dict()
    (found,) = [each for each in result["contrasts"] if each["quantity"] == "pse"]
    p = shares[0.5]
    information = n * (stats.norm.pdf(level - 0.5) ** 2 / (p * (1 - p))).sum()
    assert found["value"] == pytest.approx(1, abs=0.05)
    half = (found["ci_high"] - found["ci_low"]) / 2
    assert half == pytest.approx(1.96 * np.sqrt(2 / information), rel=0.12)
