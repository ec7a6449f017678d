import math

import numpy as np
import pytest
from scipy.special import ndtr

from psybooth.analysis.errors import InputError
from psybooth.experiments.adaptive.staircase import SpreadStaircases, Staircase


def levels_after(outcomes, **settings):
    staircase, levels = Staircase(**{"start": 0, "step_up": 1, "low": -9, "high": 9} | settings), []
    for outcome in outcomes.split():
        staircase.update(staircase.level, outcome)
        levels.append(staircase.level)
    return levels


def test_three_correct_in_a_row_step_down_and_one_wrong_steps_up():
    outcomes = "correct correct wrong correct correct correct correct"
    assert levels_after(outcomes) == pytest.approx([0, 0, 1, 1, 1, 0.2607, 0.2607])


def test_undecided_answers_count_as_wrong_and_correct_in_turn():
    assert levels_after("undecided undecided undecided", down=1, ratio=0.25) == [1, 0.75, 1.75]


def test_the_level_stays_within_its_limits():
    assert levels_after("wrong correct correct", down=1, ratio=1, low=-1, high=0.5) == [
        0.5,
        -0.5,
        -1,
    ]


@pytest.mark.parametrize(("down", "percent"), [(1, 77.85), (2, 80.35), (3, 83.15), (4, 85.84)])
def test_reversals_average_near_garcia_perez_s_percent_correct(down, percent):
    def p(level):
        return 1 - 0.5 * math.exp(-math.exp(level))

    staircase, levels = Staircase(start=0, step_up=1.5, low=-30, high=30, down=down), [0]
    for chance in np.random.default_rng(0).random(100_000).tolist():
        staircase.update(staircase.level, "correct" if chance < p(staircase.level) else "wrong")
        if staircase.level != levels[-1]:
            levels.append(staircase.level)
    reversals = np.array(levels[1:-1])[np.diff(np.sign(np.diff(levels))) != 0]
    assert 100 * p(reversals.mean()) == pytest.approx(percent, abs=1.5)


@pytest.mark.parametrize(
    ("outcomes", "settings", "cause"),
    [
        ("", {"start": 10}, "must start"),
        ("", {"down": 5}, "1 to 4"),
        ("", {"step_up": 0}, "above 0"),
        ("yes", {}, "an outcome is"),
    ],
)
def test_bad_settings_are_refused(outcomes, settings, cause):
    with pytest.raises(InputError, match=cause):
        levels_after(outcomes, **settings)


def test_spread_staircases_put_a_third_each_at_the_lowest_level_and_at_30_and_90_percent():
    rule, rng, shown = SpreadStaircases(step=0.05, low=0, high=2), np.random.default_rng(0), []
    for _ in range(9000):
        shown.append(rule.level)
        seen = rng.random() < ndtr((rule.level - 1) / 0.2)
        rule.update(rule.level, "correct" if seen else "undecided")
    thirds = np.sort(np.reshape(shown, (-1, 3)))
    assert not thirds[:, 0].any()
    assert ndtr((thirds[100:, 1:] - 1) / 0.2).mean(0) == pytest.approx([0.3, 0.9], abs=0.01)
    assert len({tuple(np.argsort(three)) for three in np.reshape(shown, (-1, 3))}) == 6
