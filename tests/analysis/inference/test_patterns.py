"""Answers that no plain function describes. The tables in cases/ are made up."""

from pathlib import Path

import pandas as pd
import pytest

from psybooth.analysis import fit_psychometric

CASES = Path(__file__).parents[1] / "psychometric" / "cases"


def test_a_quest_run_that_only_descends_still_gets_a_rough_threshold():
    found = fit_psychometric(CASES / "quest_descending.csv", afc=2, sigmoid="gumbel").threshold
    assert found.grade == "rough" and found.ci[0] < -0.2 < found.ci[1]


def test_a_ceiling_under_100_percent_may_be_the_task_s_own():
    result = fit_psychometric(CASES / "hard_task_ceiling.csv", afc=16, sigmoid="weibull")
    assert result.threshold.value == pytest.approx(5.22, abs=0.1) and result.summary().trusted
    assert "levels off at 82% correct. That may be the task's own" in result.summary().verdict


def test_a_reversal_at_weak_levels_is_named_and_stays_in_the_group():
    group = fit_psychometric(CASES / "reversed_motion.csv", afc=2, sigmoid="weibull")
    assert 27 < group["C"].threshold.value < 44 and "swapped" not in repr(group)
    assert "below chance at 16, 27" in group["C"].summary().verdict
    assert "3 observers" in group.headline()


@pytest.mark.parametrize(
    ("name", "design", "cause"),
    [
        ("v_shaped", {"afc": 2}, "fall and then rise"),
        ("bell_shaped", {"yes_no": True}, "rise and then fall"),
    ],
)
def test_answers_that_turn_get_no_threshold(name, design, cause):
    result = fit_psychometric(pd.read_csv(CASES / f"{name}.csv"), **design)
    assert result.threshold.value is None and cause in result.threshold.reason


def test_answers_that_change_in_another_way_than_the_model_s_are_not_called_flat():
    rates = [0.7, 0.3, 0.7, 0.3, 0.7, 0.3, 0.7, 0.3, 0.7]
    table = pd.DataFrame({"level": range(9), "proportion": rates, "n_trials": 20})
    result = fit_psychometric(table, equal_asymptotes=True)
    assert "change with the level, in a way that the model" in result.problem
