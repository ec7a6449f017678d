import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.stats import norm

from psybooth.analysis.jobs import Pool
from psybooth.analysis.plotting import render
from psybooth.analysis.psychometric.method import PSYCHOMETRIC
from psybooth.analysis.sdt.fit import fit
from psybooth.analysis.sdt.method import SDT

LEVELS = np.array([0.5, 0.8, 1.1, 1.5, 2, 2.5])
FREQUENCIES, FALLING = [2, 4, 6, 8, 10, 12], [3.7, 3, 2.2, 1.5, 1, 0.5]


def expected(levels, dprimes, criterion=1.0, lapse=0.02, blank=0.0, n=400, block="main"):
    """The trials that such an observer is expected to give, with as many of noise as of signals."""
    level = np.repeat([blank] * len(levels) + list(levels), n)
    p = lapse / 2 + (1 - lapse) * norm.sf(criterion, [0] * len(levels) + list(dprimes))
    yes = (np.arange(n) < np.rint(n * p)[:, None]).ravel()
    columns = {"level": level, "signal": 1 * (level != blank), "response": 1 * yes}
    return pd.DataFrame(columns).assign(criterion_block=block)


def logged(rows, method=SDT):
    pool = Pool({"condition": "a"}, rows, "yes-no", "", "", False, "Level", False, {}, varies=True)
    (job,) = method.plan_pool(pool, {})
    return job.compute()


def main(result):
    return [q for q in result.quantities() if q.main]


@pytest.mark.parametrize("criterion", [-0.5, 1, 2.8])
def test_the_threshold_depends_neither_on_the_criterion_nor_on_lapses(criterion):
    result = fit(expected(LEVELS, LEVELS**2, criterion, lapse=0.04, n=2000))
    (threshold,) = main(result)
    assert threshold.estimate.value == pytest.approx(1, abs=0.06)
    assert threshold.estimate.ci[0] < 1 < threshold.estimate.ci[1] and result.summary().trusted
    assert result.functions[None].thresholds[0].estimate == threshold.estimate


def test_lapses_at_an_easy_level_are_no_fault_of_the_fit():
    blocks = [expected(LEVELS, LEVELS**2, c, 0.05, block=str(c)) for c in (0, 1, 2.8)]
    summary = fit(pd.concat(blocks)).summary()
    assert summary.trusted and "variances differ" not in summary.verdict


@pytest.mark.parametrize("side", [1, -1])
def test_the_threshold_is_measured_from_the_level_of_the_noise(side):
    rows = expected(45 + 2 * side * LEVELS, LEVELS, blank=45)
    for result in logged(rows), fit(rows) if side > 0 else fit(rows, blank_level=45):
        assert main(result)[0].estimate.value == pytest.approx(45 + 2 * side, abs=0.1)
        assert result.summary().trusted
    (axes,) = render(result.chart("psychometric"), Figure).axes
    (noise,) = (line for line in axes.lines if line.get_marker() == "<")
    assert noise.get_xdata() == [45]


def test_a_code_for_noise_is_not_taken_for_its_level():
    result = fit(expected(LEVELS, LEVELS, blank=999))
    assert main(result)[0].estimate.value == pytest.approx(1, abs=0.05)


def test_levels_that_are_logarithms_give_a_threshold():
    result = fit(expected(20 * np.log10(LEVELS), LEVELS**2, blank=-99))
    assert main(result)[0].estimate.value == pytest.approx(0, abs=0.3)


def test_sensitivity_may_fall_with_the_level():
    rows = expected(FREQUENCIES, FALLING, n=100)
    (threshold,) = main(logged(rows))
    assert threshold.falling and threshold.estimate.ci[0] < 10 < threshold.estimate.ci[1]
    function = logged(rows, PSYCHOMETRIC)
    assert function.problem is None and function.falling


def test_each_side_of_the_blank_has_its_own_threshold():
    levels = np.array([-6, -3, -1, 1, 3, 6])
    result = logged(expected(levels, np.maximum(levels / 2, -levels / 3)))
    assert [q.estimate.value for q in main(result)] == pytest.approx([2, -3], abs=0.2)
    assert len(json.loads(json.dumps(result.to_dict(), allow_nan=False))["thresholds"]) == 2


def test_without_a_threshold_the_dprimes_are_the_main_estimates():
    result = fit(expected([1, 2, 3], [2.5, 3, 3.5]))
    found = [q.name for q in main(result) if q.estimate.value is not None]
    assert found.count("dprime") == 3 and "threshold" not in found


@pytest.mark.parametrize(
    ("dprimes", "cause"),
    [
        (0 * LEVELS, "no clear change"),
        (-LEVELS, "swapped"),
        ([0.2, 1, 3, 3, 1, 0.2], "rise and then fall"),
    ],
)
def test_data_that_show_no_threshold_get_none(dprimes, cause):
    (found,) = fit(expected(LEVELS, dprimes)).thresholds
    assert found.threshold.value is None and cause in found.threshold.reason
