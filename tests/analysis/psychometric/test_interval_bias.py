import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from psybooth.analysis import InputError, fit_psychometric


def expected(levels, dprimes, bias, n=1000):
    """How often the test is chosen by an observer whose first interval gains `bias`."""
    rows = [
        (level, position, round(n * (0.01 + 0.98 * norm.cdf((d + sign * bias) / 2**0.5))), n)
        for level, d in zip(levels, dprimes, strict=True)
        for position, sign in ((1, 1), (2, -1))
    ]
    return pd.DataFrame(rows, columns=["level", "test_position", "n_correct", "n_trials"])


CONTRASTS = np.geomspace(0.004, 0.025, 8)
DETECTION = expected(CONTRASTS, 2**0.5 * norm.ppf(1 - 2 ** -((CONTRASTS / 0.01) ** 2) / 2), 1)


@pytest.mark.parametrize("method", ["bayes", "ml"])
def test_a_bias_is_found_and_does_not_raise_the_detection_threshold(method):
    result = fit_psychometric(DETECTION, afc=2, sigmoid="weibull", method=method, bootstrap=100)
    assert result.threshold.value == pytest.approx(0.01, rel=0.01)
    assert result.interval_bias.value == pytest.approx(1, abs=0.02)
    summary = result.summary()
    assert (
        summary.trusted
        and "favours the first presentation, and would choose it 76%" in summary.verdict
    )


def test_without_the_order_the_same_trials_give_a_higher_threshold_and_no_bias():
    pooled = DETECTION.groupby("level", as_index=False)[["n_correct", "n_trials"]].sum()
    result = fit_psychometric(pooled, afc=2, sigmoid="weibull")
    assert result.threshold.value > 0.0108 and result.to_dict()["interval_bias"] is None


def test_a_bias_widens_no_jnd():
    levels = np.linspace(-5, 7, 9)
    result = fit_psychometric(expected(levels, levels - 1, -1), equal_asymptotes=True)
    assert result.pse.value == pytest.approx(1, abs=0.02)
    assert result.jnd.value == pytest.approx(2**0.5 * norm.ppf(0.75), rel=0.02)
    assert result.interval_bias.value == pytest.approx(-1, abs=0.02)


def test_a_guesser_who_favours_one_interval_gets_no_threshold():
    result = fit_psychometric(expected(CONTRASTS, 0 * CONTRASTS, 1, 25), afc=2, sigmoid="weibull")
    assert "at chance" in result.threshold.reason


def test_a_position_other_than_1_or_2_is_refused():
    with pytest.raises(InputError, match="test_position must be"):
        fit_psychometric(DETECTION.assign(test_position=DETECTION.test_position - 1), afc=2)
