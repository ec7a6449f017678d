import numpy as np
import pandas as pd
import pytest
from scipy import stats

from psybooth.analysis.errors import InputError
from psybooth.analysis.indecision.fit import fit
from psybooth.analysis.indecision.performance import fit_levels
from psybooth.analysis.results import THRESHOLD

COUNTS = ["n_first", "n_undecided", "n_second"]
TRUE_THRESHOLD = -2 + 0.08 * np.log(np.expm1(stats.norm.ppf(0.84) * np.sqrt(2)) / 2)


def test_the_threshold_s_interval_equals_that_of_a_separate_metropolis_sampler(simulate):
    table = simulate(None, repeats=20, lapse=0.04, delta1=-2.5)
    x, sign = table.level.to_numpy() + 2.5, 2 * table.test_position.to_numpy() - 3
    counts, rng = table[COUNTS].to_numpy().T, np.random.default_rng(0)
    mean, sd = np.array([[0.5, np.log(12), 0, 1.5, 0], [1, 1.5, 2, 1.7, 1]])[..., None]

    def examine(u):
        rise, slope, middle, half = u[0], np.exp(u[1]), u[2], np.log1p(np.exp(u[3]))
        wrong = stats.beta.ppf(stats.norm.cdf(u[4]), 0.75, 20) * 2 / 3
        alpha = rise - half / slope
        d = sign[:, None] * np.log1p(2 * np.exp((x[:, None] - alpha) * slope))
        below = stats.norm.cdf((np.array([middle - half, middle + half])[:, None] - d) / 2**0.5)
        judged = np.diff(below, axis=0, prepend=0, append=1)
        lost = judged * wrong
        p = judged - 1.5 * lost + lost.sum(0) / 2
        height = np.einsum("rl,rlc->c", counts, np.log(p)) - (((u - mean) / sd) ** 2).sum(0) / 2
        return height, alpha + (TRUE_THRESHOLD + 2) / 0.08 / slope - 2.5

    steps = np.array([[0.01], [0.06], [0.12], [0.2], [0.3]])
    u = np.array([[0.72], [2.5], [0.2], [2.7], [0.3]]) + steps * rng.normal(size=(5, 300))
    (height, threshold), kept = examine(u), []
    for _ in range(500):
        tried = u + steps * rng.normal(size=u.shape)
        new_height, new_threshold = examine(tried)
        moves = np.log(rng.random(300)) < new_height - height
        u, height = np.where(moves, tried, u), np.where(moves, new_height, height)
        kept.append(threshold := np.where(moves, new_threshold, threshold))
    expected = np.quantile(kept[200:], [0.5, 0.025, 0.975])
    ours = fit(table, bootstrap=0).threshold
    assert [ours.value, *ours.ci] == pytest.approx(expected, abs=0.1 * np.ptp(expected))


def test_a_cautious_observer_with_lapses_gets_a_bounded_threshold_that_says_so(simulate):
    table = simulate(None, seed=None, repeats=200, lapse=0.05, delta1=-4.5, delta2=4.5)
    result = fit(table, bootstrap=0)
    assert result.threshold.ci[0] < TRUE_THRESHOLD < result.threshold.ci[1]
    assert "prior" in result.warnings[0]
    assert not fit(simulate(None, repeats=200, delta2=2), bootstrap=0).warnings


@pytest.mark.parametrize("method", ["bayes", "ml"])
def test_detection_works_where_lower_levels_are_easier(simulate, method):
    table = simulate(None)
    rising, falling = (fit(table.assign(level=s * table.level), method=method) for s in (1, -1))
    mirrored = [-rising.threshold.value, *-np.flip(rising.threshold.ci)]
    assert [falling.threshold.value, *falling.threshold.ci] == pytest.approx(mirrored)
    assert falling.beta.value == pytest.approx(rising.beta.value) and falling.summary().trusted


def test_the_share_of_random_keys_is_a_result(simulate):
    result = fit(simulate(-1, seed=None, repeats=5000, lapse=0.05), bootstrap=0)
    assert result.lapse.value == pytest.approx(0.05, abs=0.002) and result.summary().trusted


def test_an_observer_who_saw_nothing_still_counts_in_a_group_as_beyond_the_levels(simulate):
    result = fit(simulate(None, steps=np.linspace(-0.9, -0.4, 6)), bootstrap=0)
    (threshold,) = [q for q in result.quantities() if q.kind == THRESHOLD]
    assert threshold.estimate.value is None and threshold.median.value > -2.4


def test_with_log10_levels_are_given_and_reported_as_they_are(simulate):
    table = simulate(-1)
    plain = fit(table, bootstrap=0)
    linear = fit(table.assign(level=10**table.level, standard=0.1), log10=True, bootstrap=0)
    assert linear.dl.value == pytest.approx(plain.dl.value)
    (dl,) = [q for q in linear.quantities() if q.main]
    assert (dl.level, dl.estimate.value) == pytest.approx((0.1, 10 ** (plain.dl.value - 1) - 0.1))
    with pytest.raises(InputError, match="logarithm"):
        fit(table, log10=True)


def test_the_posterior_is_refused_where_it_cannot_be_had(simulate):
    with pytest.raises(InputError, match="need method ml"):
        fit(simulate(-1), method="bayes", errors="none")


@pytest.mark.parametrize(("levels", "grade"), [([12], "rough"), ([10, 12], "measured")])
def test_a_same_different_dprime_needs_pairs_that_are_the_same(levels, grade):
    rows = [
        (level, position, "different" if i < (30 if level > 10 else 10) else "same")
        for level in levels
        for position in (1, 2)
        for i in range(40)
    ]
    table = pd.DataFrame(rows, columns=["level", "test_position", "response"])
    found = fit_levels(table, format="same-different", standard=10, axis_label="Level")
    assert found.to_dict()["levels"][-1]["dprime"]["grade"] == grade
