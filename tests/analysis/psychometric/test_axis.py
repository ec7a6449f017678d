"""The axis of a function whose sigmoid the user did not name."""

import numpy as np
import pandas as pd
import pytest
import rig
from scipy.special import ndtr

from psybooth.analysis import InputError, fit_curve, fit_psychometric
from psybooth.runner.record import record_simulated


def counts(level, p):
    return pd.DataFrame({"level": level, "n_correct": np.rint(2000 * p), "n_trials": 2000})


def test_levels_in_equal_ratios_give_an_unbiased_pse():
    level = 10 * 1.5 ** np.arange(-3, 4)
    table = counts(level, ndtr(np.log(level / 10) / 0.6))
    assert fit_psychometric(table, equal_asymptotes=True).pse.value == pytest.approx(10, rel=0.01)
    assert fit_psychometric(table, equal_asymptotes=True, sigmoid="normal").pse.value > 10.3


@pytest.mark.parametrize(
    ("level", "sigmoid"),
    [
        ([0, 1, 2, 5, 10, 20], "log-normal"),
        ([1, 2, 3, 4, 5, 6], "normal"),
        ([-4, -2, -1, 1, 2, 4], "normal"),
        ([20, 22, 24.2, 26.6, 29.3, 32.2], "normal"),
    ],
)
def test_only_a_wide_range_in_ratios_gets_a_logarithmic_axis(level, sigmoid):
    table = counts(level, np.linspace(0.5, 0.98, 6))
    assert fit_psychometric(table, afc=2).sigmoid.name == sigmoid


def test_a_block_that_is_written_in_logarithms_is_fitted_in_them(tmp_path):
    block = rig.classify(levels=[0.4, 0.5, 0.6], level_scale="log10", boundary=0.5, repeats=10)
    session = record_simulated(rig.experiment(block), subject="01", data=tmp_path)
    assert fit_psychometric(session).sigmoid.name == "log-normal"


def test_a_curve_does_not_take_test_levels_for_increments():
    standard = np.repeat([10, 20, 40], 3)
    table = counts(standard + np.tile([1, 2, 4], 3), np.tile([0.6, 0.75, 0.9], 3))
    with pytest.raises(InputError, match="takes increments"):
        fit_curve(table.assign(standard=standard), kind="power-law", over="standard")


def test_all_of_a_tables_fits_share_one_axis():
    rising = np.linspace(0.5, 0.98, 5)
    tables = [counts(level, rising) for level in ([1, 2, 4, 8, 16], [2, 3, 4, 6, 7])]
    fits = fit_psychometric(
        pd.concat(t.assign(subject=i) for i, t in enumerate(tables)), afc=2
    ).fits
    assert {fit.result.sigmoid.name for fit in fits} == {"log-normal"}
