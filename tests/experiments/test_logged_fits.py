"""What the fits make of each task's own log."""

import numpy as np
import pytest
import rig
from scipy.special import ndtr, ndtri

from psybooth.analysis import analyse, fit_indecision, fit_psychometric
from psybooth.runner.record import record_simulated

OBSERVER = {"sensory_sd": 0.1}
UNDECIDED = OBSERVER | {"delta1": -1, "delta2": 1}
GABOR = {"stimulus": {"kind": "gabor"}, "timing": {"stimulus_ms": 200}, "observer": OBSERVER}
TWO = GABOR | {"task": "two-presentation", "levels": [0.15]}
PEDESTAL = {"levels": None, "standards": [{"standard": 0.3, "levels": [0.45]}]}
FEW_LEVELS = {
    "2-IFC": TWO,
    "2-IFC with a standard": TWO | PEDESTAL,
    "ternary": TWO | {"answers": "ternary", "observer": UNDECIDED},
    "same-different": TWO
    | {"answers": "same-different", "observer": UNDECIDED, "levels": None}
    | {"standards": [{"standard": 0.3, "levels": [0.3, 0.45]}]},
    "yes/no": GABOR | {"task": "yes-no", "levels": [0.15]},
    "choice": GABOR
    | {"task": "choice", "levels": [0.15], "keys": {name: name for name in "abc"}}
    | {"alternatives": {name: {"orientation_deg": 60 * i} for i, name in enumerate("abc")}},
    "classify": GABOR
    | {"task": "classify", "levels": [0.3, 0.45], "boundary": 0.375}
    | {"observer": OBSERVER | {"pse": 0.375}},
}


@pytest.mark.parametrize("block", FEW_LEVELS.values(), ids=FEW_LEVELS)
def test_one_or_two_levels_get_their_proportion_correct_and_dprime(block, load, tmp_path):
    folder = record_simulated(load(block | {"repeats": 300}), subject="01", data=tmp_path, seed=1)
    rows = analyse(folder).tidy()
    dprime = rows[(rows.quantity == "dprime") & (rows.level != 0.3)].iloc[0]
    assert dprime.value == pytest.approx(1.5, abs=0.4) and dprime.ci_high - dprime.ci_low < 1.2
    assert 0.6 < rows[rows.quantity == "proportion_correct"].value.max() < 0.9


def test_ternary_detection_works_where_lower_levels_are_easier(load, logged):
    points = {0: 0, 0.1: 6, 0.2: 4, 0.3: 2, 0.4: 0.8, 0.5: 0.2, 0.6: 0.05}
    block = TWO | {"answers": "ternary", "levels": {"from": 0.1, "to": 0.6, "step": 0.025}}
    block["observer"] = {"scale": {"kind": "table", "points": points}, "delta1": -1, "delta2": 1}
    block["adaptive"] = {"method": "staircase", "trials": 200, "step_up": 0.05, "easier": "lower"}
    result = fit_indecision(logged(load(block)))
    true = np.interp(np.sqrt(2) * ndtri(0.84), [0.8, 2], [0.4, 0.3])
    assert result.threshold.grade == "measured"
    assert 10**result.threshold.value == pytest.approx(true, abs=0.04)


def test_the_previous_answer_is_that_of_any_condition(load, logged):
    block = rig.classify(levels=[-3, -1, 1, 3], repeats=150, conditions={"contrast": [0.2, 0.4]})
    trials, rng, answers = logged(load(block)), np.random.default_rng(0), ["more"]
    for level in trials.level:
        pull = 0.5 if answers[-1] == "more" else -0.5
        answers.append("more" if rng.random() < ndtr(level / 2 + pull) else "less")
    trials = trials.assign(response=answers[1:]).drop(columns="previous_response")
    for _, result in fit_psychometric(trials):
        assert result.previous_bias.ci[0] < 0.5 < result.previous_bias.ci[1] < 0.8
        assert "repeat the previous answer" in result.summary().verdict
