import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad

from psybooth.analysis.errors import InputError
from psybooth.analysis.plotting import save
from psybooth.analysis.psychometric.discrimination import fit_discrimination

# The Weibull's scale, by standard and side.
SCALES = {(26, -1): 6.0, (26, 1): 4.0, (53, -1): 2.0, (53, 1): 1.5}


def distance_at(proportion, scale):
    return scale * np.sqrt(-np.log(2 * (1 - proportion)))


@pytest.fixture(scope="module")
def trials():
    rows = [(26, 26, np.nan)] * 5
    for (standard, sign), scale in SCALES.items():
        for p in 0.58, 0.7, 0.85, 0.99:
            level = standard + sign * distance_at(p, scale)
            rows += [(standard, level, float(i < round(400 * p))) for i in range(400)]
    return pd.DataFrame(rows, columns=["standard", "level", "correct"])


@pytest.fixture(scope="module")
def result(trials):
    return fit_discrimination(trials, separate=True, diagnostics=100, axis_label="Slant (deg)")


def test_thresholds_are_stimulus_levels_at_signed_dprimes(result):
    proportions = {0.5: 0.6382, 1: 0.7602, 2: 0.9214}
    assert [t.dprime for t in result.thresholds] == [-2, -1, -0.5, 0.5, 1, 2] * 2
    for t in result.thresholds:
        sign = np.sign(t.dprime)
        true = distance_at(proportions[abs(t.dprime)], SCALES[t.standard, sign])
        assert sign * (t.estimate.value - t.standard) == pytest.approx(true, rel=0.01)
        assert t.estimate.ci[0] < t.estimate.value < t.estimate.ci[1]


def test_area_is_the_integral_between_the_functions_from_60_to_80_percent(result):
    for area, scale in zip(result.areas, (10, 3.5), strict=True):
        true = quad(distance_at, 0.6, 0.8, args=(scale,))[0]
        assert area.area.value == pytest.approx(true, rel=0.01)
        assert area.area.ci[0] < true < area.area.ci[1]
        assert area.normalised.value == pytest.approx(scale / 10, rel=0.01)


def test_a_side_with_too_few_levels_spoils_only_itself(trials):
    result = fit_discrimination(trials[trials.level > 22], separate=True, diagnostics=0)
    assert [t.estimate.value is None for t in result.thresholds] == [True] * 3 + [False] * 9
    assert result.areas[0].area.reason == "it needs a function on both sides"
    assert result.areas[1].normalised.value == 1
    assert "below 26" in result.warnings[0] and not result.summary().trusted


def test_the_result_prints_plots_and_is_plain_json(result):
    assert result.summary().trusted and "4 of 4 functions" in repr(result)
    data = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert set(data["thresholds"][0]) == {"standard", "dprime", "value", "ci", "grade"}
    for chart in result.charts():
        save(chart, svg := io.BytesIO(), "svg")
        assert b"Slant (deg)" in svg.getvalue()


def test_a_missing_answer_away_from_the_standard_is_refused(trials):
    with pytest.raises(InputError, match="correct must be"):
        fit_discrimination(trials.assign(standard=20))
