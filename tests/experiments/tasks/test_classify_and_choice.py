from collections import Counter

import numpy as np
import pytest
import rig
from scipy.special import ndtri

from psybooth.analysis import fit_psychometric
from psybooth.analysis.logs.pooling import pools
from psybooth.analysis.methods import METHODS
from psybooth.experiments.design.sequence import Sequence
from psybooth.experiments.observer import ModelObserver
from psybooth.experiments.planning.model_sessions import ModelSessions
from psybooth.experiments.planning.targets import estimates
from psybooth.experiments.planning.truth import truths_of

TILTS = {"from": -10, "to": 10, "step": 0.5}
BIASED = {"pse": 2.5, "sensory_sd": 2, "lapse": 0.02}
QUEST = {"method": "quest", "trials": 300}
STAIRCASE = {"method": "staircase", "trials": 300, "step_up": 1}


@pytest.mark.parametrize("adaptive", [None, QUEST, STAIRCASE], ids=["constant", "quest", "stair"])
def test_classify_recovers_the_planted_pse_and_jnd(load, logged, adaptive):
    block = rig.classify(levels=TILTS, observer=BIASED, repeats=None if adaptive else 20)
    trials = logged(load(block | {"adaptive": adaptive}))
    result = fit_psychometric(trials, diagnostics=0)
    assert result.pse.value == pytest.approx(2.5, abs=0.5)
    assert result.jnd.value == pytest.approx(2 * ndtri(0.75), rel=0.3)
    assert trials["correct"].isna().all()
    if adaptive:
        assert (trials["response"][50:] == "more").mean() == pytest.approx(0.5, abs=0.12)


def test_a_boundary_makes_answers_right_or_wrong_and_gives_each_side_a_staircase(load, logged):
    block = rig.classify(levels=TILTS, boundary=1, repeats=None, adaptive=STAIRCASE)
    trials = logged(load(block | {"observer": {"pse": 1, "sensory_sd": 2}}))
    assert (trials["correct"] == ((trials["response"] == "more") == (trials["level"] > 1))).all()
    assert trials[100:].groupby("track")["correct"].mean().tolist() == pytest.approx(
        [0.83] * 2, abs=0.06
    )


@pytest.mark.parametrize("count", [2, 4, 26])
def test_the_model_observer_chooses_the_greatest_of_its_draws(count):
    draws = np.random.default_rng(count).normal(0, 2, (100_000, count))
    draws[:, 0] += 3
    chance = ModelObserver(sensory_sd=2).p_correct_choice(3, count)
    assert chance == pytest.approx(np.mean(draws.argmax(axis=1) == 0), abs=0.005)


def test_alternatives_share_each_level_equally_and_are_shown_where_the_log_says(load, logged):
    config = load(rig.choice(repeats=30))
    trials = logged(config)
    assert set(Counter(zip(trials["level"], trials["alternative"], strict=True)).values()) == {10}
    assert (trials["correct"] == (trials["response"] == trials["alternative"])).all()
    places = {"west": (-5, 0), "north": (0, 5), "east": (5, 0)}
    for row in trials[:12].to_dict("records"):
        ((shown,),) = config.logged_trial(row, 1).intervals
        assert shown.position_deg == places[row["alternative"]]
        assert shown.position_deg == (row["position_deg.x"], row["position_deg.y"])
        assert row["key"] == config.blocks[0].keys[row["response"]]


@pytest.mark.parametrize("method", [QUEST, STAIRCASE | {"step_up": 0.05}], ids=["quest", "stair"])
def test_a_track_finds_the_threshold_of_a_level_that_makes_the_task_harder(load, logged, method):
    patch = rig.GABOR | {"contrast": 0.3}
    block = rig.choice(stimulus=patch, vary="mask.contrast", repeats=None)
    block |= {
        "after": {"mask": {"stimulus": patch, "duration_ms": 50}},
        "levels": {"from": 0.05, "to": 0.9, "step": 0.05},
        "adaptive": method | {"easier": "lower"},
        "observer": {"scale": {"kind": "table", "points": {0.1: 4, 0.5: 1, 0.7: 0}}},
    }
    trials = logged(load(block))
    assert 0.55 < trials["correct"].mean() < 0.92
    (threshold,) = fit_psychometric(trials, dprimes=[1], diagnostics=0).thresholds[-1:]
    assert threshold.estimate.value == pytest.approx(0.5, abs=0.07)


def test_simulate_gives_each_threshold_of_a_choice_its_own_truth(load):
    config = load(rig.choice(repeats=30))
    (block,) = config.blocks
    observer, method = config.model_observer(block), METHODS["psychometric"]
    trials = ModelSessions(config, [observer]).draw(np.random.default_rng(0))
    found = estimates(pools(trials), method, method.quick, truths_of(config, [observer]))
    chances = [observer.p_correct_choice(target.truth, 3) for target, _ in found]
    # Half way from guessing to perfect, and d′ = 1.
    assert chances == pytest.approx([2 / 3, 0.634], abs=0.001)


def test_places_can_be_clicked_within_half_the_distance_between_the_nearest_two(load):
    config = load(rig.choice(keys="click"))
    sequence = Sequence(config, 1)
    trial = sequence.next_trial()
    assert trial.places["click:north"] == ((0, 5), pytest.approx(50**0.5 / 2))
    assert sequence.row(trial, "click:north")["response"] == "north" and config.uses_mouse


TURNED = [{"name": "a", "set": {"orientation_deg": 0}}, {"name": "b", "set": {"phase_deg": 90}}]


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        (rig.choice(repeats=4), "3 alternatives cannot share 4 trials; use 6"),
        (rig.choice(keys={"west": "a", "north": "b"}), "add a key for east"),
        (rig.choice(keys={"west": "a", "north": "b", "eats": "c"}), 'did you mean "east"?'),
        (rig.choice(keys={"west": "a", "north": "b", "east": "a"}), 'both on the key "a"'),
        (rig.choice(keys={"west": "a", "north": "b", "east": "mouse"}), "keys.east: got"),
        (rig.choice(alternatives=TURNED, repeats=2, keys="click"), "give each alternative's name"),
        (rig.choice(alternatives=[TURNED[0], {"name": "c"}], repeats=2), "show the same thing"),
        (rig.choice(alternatives=TURNED[:1]), "at least 2"),
        (rig.classify(boundary=7), "between the lowest and the highest"),
        (rig.classify(repeats=None, adaptive=STAIRCASE | {"down": 2}), "1-up/1-down"),
    ],
)
def test_mistakes_are_refused_in_one_line(refusal, block, expected):
    (line,) = refusal(block).splitlines()
    assert expected in line
