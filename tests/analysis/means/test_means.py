"""Means, medians and slopes of any table."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from psybooth.analysis import InputError, fit_means
from psybooth.analysis.means import statistics
from psybooth.analysis.plotting import drawings


@pytest.fixture(scope="module")
def search():
    rng = np.random.default_rng(1)
    cells = [list("ABCDEF"), ["present", "absent"], [4, 8, 16], range(30)]
    table = pd.MultiIndex.from_product(cells, names=["subject", "target", "count", "n"])
    table = table.to_frame(False).drop(columns="n")
    slope = np.where(table.target == "present", 0.02, 0.04)
    table["rt"] = 0.4 + slope * table["count"] + rng.exponential(0.1, len(table))
    return table.assign(acc=(rng.random(len(table)) < 0.9).astype(int))


def test_a_mean_has_students_interval_and_accuracy_is_of_all_trials(search):
    result = fit_means(search, pool_observers=True, where={"acc": 1}, within=[0.5, 1.2])
    right = search.rt[search.acc == 1]
    kept = right[right.between(0.5, 1.2)]
    assert result.mean.value == pytest.approx(kept.mean())
    assert result.mean.ci == pytest.approx(stats.ttest_1samp(kept, 0).confidence_interval())
    assert result.accuracy.value == pytest.approx(search.acc.mean())
    assert list(result.left_out.values()) == [len(search) - len(right), len(right) - len(kept)]
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["mean"]["grade"] == "measured"
    assert all(drawings(chart, ["svg"]) for chart in result.charts())


def test_slopes_are_compared_between_conditions(search):
    result = fit_means(search, by="target", slope="count")
    one = search.query("subject == 'A' and target == 'absent'")
    slope = np.polyfit(one["count"], one.rt, 1)[0]
    assert result["A", "absent"].slope.value == pytest.approx(slope)
    (effect,) = [row for row in result.to_dict()["contrasts"] if row["quantity"] == "slope"]
    assert effect["ci_low"] < 0.02 < effect["ci_high"] and effect["p"] < 0.001
    assert all(drawings(chart, ["svg"]) for chart in result.charts()[:6])


def test_a_column_of_ones_and_zeros_is_a_proportion(search):
    result = fit_means(search, column={"value": "acc"}, pool_observers=True)
    wilson = stats.binomtest(search.acc.sum(), len(search)).proportion_ci(method="wilson")
    assert result.mean.ci == pytest.approx(wilson) and result.accuracy is None


@pytest.mark.parametrize("n", [8, 25, 100])
def test_the_interval_of_a_median_covers_it_in_skewed_times(n):
    draws = np.random.default_rng(n).lognormal(0, 0.6, (2000, n))
    low, high = np.transpose([statistics.median(row).ci for row in draws])
    assert np.mean((low < 1) & (high > 1)) == pytest.approx(0.95, abs=0.015)


def test_the_interval_of_a_slope_covers_it_where_the_spread_grows():
    rng, x = np.random.default_rng(0), np.repeat([2.0, 4, 8, 32], 25)
    found = [statistics.line(x, 3 * x + x * rng.normal(size=len(x)))[0].ci for _ in range(2000)]
    assert np.mean([low < 3 < high for low, high in found]) == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measure": "target"}, "not a number"),
        ({"measure": "nothing"}, "Its columns are"),
        ({"within": [2, 1]}, "least and the greatest"),
        ({"by": "nothing"}, "no column 'nothing'"),
    ],
)
def test_bad_requests_are_named(search, options, message):
    with pytest.raises(InputError, match=message):
        fit_means(search, **options)


@pytest.mark.parametrize(("name", "code"), [("rt", 0), ("RT", -1), ("Target.RT", 0)])
def test_a_time_that_marks_no_answer_is_no_time(search, name, code):
    times = search.rt.where(search.acc == 1, code)
    table, named = pd.DataFrame({name: times}), {} if name == "rt" else {"measure": name}
    result = fit_means(table, **named)
    assert result.mean.value == pytest.approx(search.rt[search.acc == 1].mean())
    assert list(result.left_out.values()) == [(search.acc == 0).sum()]
    assert fit_means(table, within=[-5, 5], **named).mean.value == pytest.approx(times.mean())
    other = fit_means(table.set_axis(["asynchrony"], axis=1), measure="asynchrony")
    assert other.mean.value == pytest.approx(times.mean())


@pytest.mark.parametrize(("right", "wrong"), [(1, -1), (1, 2), (100, 0)])
def test_accuracy_in_other_codes_is_refused_until_they_are_explained(search, right, wrong):
    table = search[["rt"]].assign(acc=np.where(search.acc, right, wrong))
    with pytest.raises(InputError, match=r"correct must be 1 or 0.*--map correct:OLD=NEW"):
        fit_means(table)
    result = fit_means(table, map=[f"correct:{right}=1", f"correct:{wrong}=0"])
    assert result.accuracy.value == pytest.approx(search.acc.mean())
