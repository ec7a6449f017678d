"""`stop: {precision: X}`."""

import time

import numpy as np
import pytest
import rig

from psybooth.analysis import analyse, fit_psychometric, read_session
from psybooth.experiments.design.sequence import Sequence
from psybooth.experiments.simulation import model_answer
from psybooth.runner.precision_tests import BackgroundTests, PrecisionTests
from psybooth.runner.record import record_simulated

TILT = rig.classify(levels={"from": -10, "to": 10, "step": 0.5}, repeats=None, break_every=25)
TILT |= {"adaptive": {"method": "quest", "trials": 400}, "stop": {"precision": 0.8}}


def reach(estimate, axis=np.asarray):
    value, low, high = axis([estimate.value, *estimate.ci])
    return max(value - low, high - value)


def test_a_block_ends_at_the_first_fit_that_is_precise_and_the_next_block_follows(load, tmp_path):
    folder = record_simulated(load(TILT, rig.yes_no()), subject="01", data=tmp_path / "d", seed=1)
    trials = read_session(folder).sort_values("onset")
    tilt = trials[trials["config_block"] == 1]
    *before, reached = tilt.dropna(subset="precise")["precision_reached"]
    assert tilt["precise"].iloc[-1] == tilt["precise"].sum() == 1 and 32 < len(tilt) < 400
    last = fit_psychometric(tilt, diagnostics=0)
    assert max(reach(last.pse), reach(last.jnd)) == pytest.approx(reached, abs=0.01)
    assert reached <= 0.8 and before and not any(each <= 0.8 for each in before)
    assert trials["trial_id"].tolist() == list(range(1, len(tilt) + 9))
    assert set(trials["block"].diff()[1:]) == {0, 1}
    assert f"{len(trials)} of {len(trials)} trials" in str(analyse(folder).to_dict()["checks"])


def test_the_precision_of_log10_levels_is_in_log10_units(load, logged):
    block = rig.two_intervals(level_scale="log10", levels={"from": -2, "to": -0.3, "step": 0.1})
    block |= {"repeats": None, "adaptive": {"method": "quest", "trials": 600}}
    trials = logged(load(block | {"stop": {"precision": 0.25}}))
    assert 0.15 < reach(fit_psychometric(trials, diagnostics=0).threshold, np.log10) <= 0.25


def test_the_trial_count_is_the_limit(load, logged):
    trials = logged(load(rig.classify(repeats=10, stop={"precision": 0.01})))
    assert len(trials) == 40 and not trials["precise"].any()


def test_the_report_says_where_the_limit_came_before_the_precision(load, tmp_path):
    block = TILT | {"conditions": {"observer.sensory_sd": [1, 40]}, "condition_order": "blocked"}
    block["adaptive"] = {"method": "quest", "trials": 80}
    report = analyse(record_simulated(load(block), subject="01", data=tmp_path, seed=1)).to_dict()
    assert all("reached in 1 of 2 cases" in str(report[part]) for part in ("checks", "methods"))
    assert "deadline" not in report["methods"]


def test_blocked_conditions_stop_one_by_one_and_resuming_changes_nothing(load, tmp_path):
    block = TILT | {
        "conditions": {"observer.sensory_sd": [1, 3]},
        "stop": {"precision": 2},
        "condition_order": "blocked",
    }
    whole, broken = (
        rig.rows(record_simulated(config, subject="01", data=tmp_path / name, seed=2), rig.MEASURED)
        for name, config in {"a": load(block), "b": load(block, sitting_limit_min=0.08)}.items()
    )
    assert whole == broken
    keen, noisy = ([r for r in whole if r["observer.sensory_sd"] == sd] for sd in "13")
    assert len(keen) < len(noisy) and keen[-1]["precise"] == noisy[-1]["precise"] == "1"


def play(config, kind, pause):
    sequence, count = Sequence(config, 1), 0
    tests = kind(sequence)
    try:
        while not sequence.finished:
            trial = sequence.next_trial()
            tests.prepare(trial)
            pause(tests, count)
            row = sequence.row(trial, model_answer(config, trial)[0])
            sequence.update(row | tests.result(trial, row))
            count += 1
    finally:
        tests.close()
    return count


def test_in_the_background_the_same_trial_ends_the_block_and_a_slow_fit_delays_none(load):
    config = load(TILT | {"stop": {"precision": 2.5}})
    at_once = play(config, PrecisionTests, lambda tests, count: None)

    def wait(tests, _count):
        while not all(future.done() for future in tests._by_outcome.values()):
            time.sleep(0.005)

    assert play(config, BackgroundTests, wait) == at_once
    # This observer has answered every trial before the other process has even started.
    assert play(config, BackgroundTests, lambda tests, count: None) > at_once


@pytest.mark.parametrize("block", [rig.rating(), rig.yes_no(), rig.choice(levels=[0.1])])
def test_a_block_with_no_threshold_cannot_stop(refusal, block):
    assert "stop: cannot apply" in refusal(block | {"stop": {"precision": 1}})
