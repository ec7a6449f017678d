import numpy as np
import pytest
import questplus
from scipy.stats import norm

from psybooth.experiments.adaptive.quest import QuestPlus

LEVELS = np.linspace(-2, 2, 21)


def test_it_places_the_trials_that_the_questplus_library_does():
    means, sds = np.linspace(-2, 2, 25), np.array([0.3, 0.6, 1.2])
    ours = QuestPlus(levels=LEVELS, guess=0.5, thresholds=means, widths=2 * norm.ppf(0.95) * sds)
    theirs = questplus.QuestPlus(
        stim_domain={"intensity": LEVELS},
        param_domain={"mean": means, "sd": sds, "lower_asymptote": 0.5, "lapse_rate": 0.02},
        outcome_domain={"response": ["correct", "wrong"]},
        func="norm_cdf",
        stim_scale="linear",
    )
    for chance in np.random.default_rng(0).random(40):
        level = ours.level
        assert level == theirs.next_stim["intensity"]
        outcome = "correct" if chance < 0.5 + 0.48 * norm.cdf(level, 0.4, 0.6) else "wrong"
        ours.update(level, outcome)
        theirs.update(stim={"intensity": level}, outcome={"response": outcome})
    assert ours.threshold == pytest.approx(theirs.param_estimate["mean"])


@pytest.mark.parametrize(("guess", "floor"), [(0.5, 0.5), (None, 0.15)])
def test_it_finds_the_threshold_and_replaying_its_answers_restores_it_exactly(guess, floor):
    quest, resumed = (QuestPlus(levels=LEVELS, guess=guess) for _ in range(2))
    for chance in np.random.default_rng(0).random(1000):
        level = quest.level
        outcome = (
            "correct" if chance < floor + (0.98 - floor) * norm.cdf(level, -0.7, 0.4) else "wrong"
        )
        quest.update(level, outcome)
        resumed.update(level, outcome)
    assert quest.threshold == pytest.approx(-0.7, abs=0.12)
    assert (resumed.level, resumed.threshold) == (quest.level, quest.threshold)


def test_two_undecided_answers_weigh_as_one_correct_and_one_wrong_even_at_an_unlisted_level():
    hesitant, decided = (QuestPlus(levels=LEVELS, guess=0.5) for _ in range(2))
    for outcome in "correct", "wrong":
        hesitant.update(0.123, "undecided")
        decided.update(0.123, outcome)
    assert hesitant.threshold == pytest.approx(decided.threshold)
    assert hesitant.threshold > 0.2


@pytest.mark.parametrize("only_threshold", [False, True])
def test_a_long_run_stays_near_the_threshold(only_threshold):
    quest, levels = QuestPlus(levels=LEVELS, guess=0.02, only_threshold=only_threshold), []
    for chance in np.random.default_rng(0).random(8000):
        levels.append(level := quest.level)
        quest.update(level, "correct" if chance < norm.cdf(level, 0, 0.3) else "wrong")
    assert np.abs(levels[200:]).max() < 0.7
