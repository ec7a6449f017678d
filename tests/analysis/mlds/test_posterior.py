"""The default estimate, on simulated observers who share no code with it."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.validation.scaling_observers import STANDARDS, Observer, table_of, uneven
from psybooth.analysis.inference.answers import Answers
from psybooth.analysis.inference.fit import infer
from psybooth.analysis.mlds.fit import fit
from psybooth.analysis.mlds.method import SCALE
from psybooth.analysis.mlds.model import DifferenceModel
from psybooth.analysis.report.quality import lapse_checks

QUICK = {"diagnostics": 0, "standards": []}


def session(trials=840, seed=0, **observer):
    return Observer(**observer).session(trials, np.random.default_rng(seed))


def test_the_posterior_of_three_levels_is_that_of_a_grid():
    counts = [[12, 28], [1, 39], [4, 36]]
    answers = Answers.of_counts([[0, 1, 1, 2], [0, 1, 0, 2], [1, 2, 0, 2]], counts)
    model = DifferenceModel(np.array([0, 0.5, 1]))
    posterior = infer(model, answers, held={"overdispersion": 0}).draws
    size, u, rank = np.meshgrid(
        np.linspace(-1, 5, 60), np.linspace(0, 0.7, 50), (np.arange(500) + 0.5) / 500, sparse=True
    )
    lapse = stats.beta.ppf(rank, 0.75, 20)
    weight = stats.norm.pdf(size, np.log(5)) * stats.norm.pdf(u, 0.5, np.sqrt(0.12 / 4))
    for eta, count in ((1 - 2 * u, 28), (1 - u, 39), (u, 36)):
        p = lapse / 2 + (1 - lapse) * stats.norm.cdf(np.exp(size) * eta)
        weight = weight * p**count * (1 - p) ** (40 - count)
    scale = model.values(posterior.z[:2])
    ours = np.log(scale[2]), scale[1] / scale[2], posterior.observer.lapse(posterior.z)
    for draws, grid in zip(ours, (size, u, lapse), strict=True):
        assert posterior.weight @ draws == pytest.approx(
            (grid * weight).sum() / weight.sum(), rel=0.02
        )


def test_lapses_are_estimated_and_do_not_shrink_the_scale():
    table = session(8400, lapse=0.05)
    result, plain = fit(table), fit(table, method="ml", bootstrap=0, **QUICK)
    assert result.sigma == pytest.approx(0.14, rel=0.08) and plain.sigma > 0.19
    assert result.to_dict()["lapse"]["value"] == pytest.approx(0.05, abs=0.015)
    assert result.verdict.trusted and not result.warnings


@pytest.mark.parametrize(
    "observer",
    [Observer("dipping", 0.05), Observer("logarithmic", 0.02, levels=uneven(11), size=4)],
)
def test_intervals_cover_for_observers_who_lapse(observer):
    rng, truth, held = np.random.default_rng(0), observer.thresholds.ravel(), []
    for _ in range(60):
        result = fit(observer.session(840, rng), standards=STANDARDS, diagnostics=0)
        low, high = np.array([each.estimate.ci for each in result.thresholds], float).T
        inside = (result.scale_ci[:, 0] <= observer.scale) & (
            observer.scale <= result.scale_ci[:, 1]
        )
        held.append(
            [inside[1:].mean(), (~(truth < low) & ~(truth > high))[np.isfinite(truth)].mean()]
        )
    assert (np.mean(held, axis=0) > 0.87).all()


@pytest.mark.parametrize(("turn", "sign"), [(2.8, 1), (3.3, 1), (3.3, -1)])
def test_a_scale_that_turns_back_is_described_and_not_blamed_on_the_keys(turn, sign):
    shown = session(2800)[["s1", "s2", "s3"]].to_numpy()
    scale = 4 * sign * np.sin(turn * shown)
    answers = scale @ [1, -2, 1] > np.random.default_rng(0).normal(size=len(shown))
    result = fit(table_of(shown, answers))
    errors = np.abs(result.scale - 4 * sign * np.sin(turn * result.levels))
    assert (errors <= 3 * result.scale_se).all() and result.scale_se.max() < 0.15 * 4
    assert ("rises and then falls" if sign > 0 else "falls and then rises") in result.verdict.text
    assert result.verdict.trusted and "swapped" not in repr(result)
    assert result.sigma == pytest.approx(1 / np.abs(result.scale).max(), rel=0.05)
    assert {q.estimate.grade for q in result.quantities() if "scale" in q.name} == {"measured"}


def test_five_uneven_levels_of_a_logarithmic_scale_are_about_as_accurate_as_the_plain_fit():
    observer, rng, errors = Observer("logarithmic", levels=uneven(5)), np.random.default_rng(0), []
    for table in (observer.session(840, rng) for _ in range(60)):
        both = fit(table, **QUICK), fit(table, method="ml", bootstrap=0, **QUICK)
        errors.append([each.scale - observer.scale for each in both])
    ours, plain = np.sqrt(np.mean(np.square(errors), axis=(0, 2)))
    # The ratio of 60 runs has a standard error of about 0.1.
    assert ours < 1.4 * plain


@pytest.mark.parametrize("repeating", [-0.5, 0.5])
def test_a_favoured_key_and_a_repeated_one_are_estimated_and_leave_the_scale_whole(repeating):
    rng, answers = np.random.default_rng(0), [0]
    shown = session(5600)[["s1", "s2", "s3"]].to_numpy()
    shown = np.where(rng.random((len(shown), 1)) < 0.5, shown, shown[:, ::-1])
    for evidence in np.abs(np.diff(7 * shown**2)) @ [-1, 1] + rng.normal(size=len(shown)):
        answers.append(int(evidence - 0.4 + repeating * (2 * answers[-1] - 1) > 0))
    found = fit(table_of(shown, np.array(answers[1:])), in_order=True).to_dict()
    assert found["previous_bias"]["value"] == pytest.approx(repeating, abs=0.08)
    assert found["interval_bias"]["value"] == pytest.approx(0.4 * np.sqrt(2), abs=0.1)
    assert found["scale"][-1] == pytest.approx(7, rel=0.07)


def test_the_halves_are_compared_only_if_the_order_of_the_trials_is_known():
    table = pd.concat([session(420), session(420, 1, shape="√s")])
    assert fit(table, in_order=True).verdict.failed == ["time"]
    assert fit(table).to_dict()["goodness_of_fit"]["split_half"] is None


@pytest.mark.parametrize("trials", [20, 56, 840])
def test_estimates_lie_inside_their_intervals_whatever_the_options_for_intervals(trials):
    table = session(trials, lapse=0.02)
    result, other = fit(table), fit(table, threshold_interval="bca", bootstrap=100, seed=3)
    assert result.quantities() == other.quantities() and "--method ml" in other.warnings[-1]
    for quantity in result.quantities():
        low, high = np.array(quantity.estimate.ci, float)
        if quantity.estimate.value is not None:
            assert not (
                low > quantity.estimate.value + 1e-9 or high < quantity.estimate.value - 1e-9
            )


def test_row_order_units_and_origin_change_nothing():
    table = session(lapse=0.02, shape="√s")
    moved = table.assign(**{name: 70 * table[name] - 3 for name in ("s1", "s2", "s3")})[::-1]
    one, other = fit(table, diagnostics=0), fit(moved, diagnostics=0)
    assert one.scale_ci == pytest.approx(other.scale_ci, rel=1e-3)
    assert 70 * one.thresholds[9].estimate.value - 3 == pytest.approx(
        other.thresholds[9].estimate.value, rel=1e-4
    )


def test_error_free_answers_are_said_to_rest_on_the_prior():
    result = fit(session(168, sd=1e-4, shape="s³"), **QUICK)
    assert "depends on the prior" in result.warnings[0] and not result.verdict.trusted
    assert result.scale_normalised == pytest.approx(result.levels**3, abs=0.06)


def test_a_threshold_beyond_the_range_still_has_a_value_for_group_means():
    result = fit(session(), standards=[0.1, 1], dprimes=[2], diagnostics=0)
    below, _, _, above = (q for q in result.quantities() if q.dprime)
    assert below.estimate.value is None and below.median.value == pytest.approx(-0.13, abs=0.04)
    assert above.estimate.grade == "outside" and above.median.value == pytest.approx(1.14, abs=0.03)


@pytest.mark.parametrize("lapse", [0.3, 0.5, 0.7])
def test_random_answers_are_a_remark_of_the_fit_and_a_concern_of_the_report(lapse):
    table = session(lapse=lapse)
    assert "random" in fit(table, **QUICK).verdict.text
    assert lapse_checks([SCALE.job(table, QUICK, {}).attempt()])
    assert not lapse_checks([SCALE.job(session(lapse=0.03), QUICK, {}).attempt()])


@pytest.mark.parametrize("lapse", [0, 0.05, 0.2])
@pytest.mark.parametrize(("end", "sign"), [("highest", 1), ("lowest", -1)])
def test_choosing_the_pair_with_the_most_extreme_level_is_named(lapse, end, sign):
    rng = np.random.default_rng(0)
    shown = session()[["s1", "s2", "s3"]].to_numpy()
    shown = np.where(rng.random((840, 1)) < 0.5, shown, shown[:, ::-1])
    answers = Observer(lapse=lapse).sees_more(shown[:, 2], shown[:, 0], rng) ^ (sign < 0)
    result = fit(table_of(shown, answers), **QUICK)
    assert f"the pair with the {end} level" in result.verdict.text and result.sigma is None


def test_choosing_that_pair_on_a_fifth_of_trials_is_named():
    table = session()
    result = fit(table.assign(response=table.response | (table.index % 5 == 0)), standards=[])
    assert "balance" in result.verdict.failed and "most extreme" in result.verdict.text


def test_a_scale_that_falls_before_it_rises_keeps_its_dip():
    scale = np.array([0, -1.5, -2, -1, 1, 2, 3, 4])
    triads = np.array(list(combinations(range(8), 3)))
    second = np.rint(10 * stats.norm.cdf(scale[triads] @ [1, -2, 1]))
    table = pd.DataFrame(triads.repeat(10, 0), columns=["s1", "s2", "s3"])
    found = fit(table.assign(response=(np.arange(10) < second[:, None]).ravel() * 1), **QUICK)
    assert found.scale_normalised == pytest.approx(scale / 4, abs=0.07)
