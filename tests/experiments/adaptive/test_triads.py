from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

from psybooth.analysis.mlds.design import ScalingDesign
from psybooth.analysis.mlds.fit import fit
from psybooth.analysis.numerics.binomial import covariance
from psybooth.experiments.adaptive.triads import SPACING, AdaptiveTriads

SCALE = np.linspace(0, 1, 8) ** 2 / 0.14


def observer(ranks, rng):
    a, b, c, d = SCALE[[ranks[0], ranks[1], ranks[-2], ranks[-1]]]
    return int(rng.random() < ndtr((d - c) - (b - a)))


def sit(rule, trials, answer=observer, seed=0):
    rng, log = np.random.default_rng(seed), []
    for _ in range(trials):
        ranks = rule.propose(rng)
        log.append((ranks, answer(ranks, rng)))
        rule.update(*log[-1])
    return log


@pytest.fixture(scope="module")
def log():
    return sit(AdaptiveTriads(8), 420)


@pytest.mark.parametrize("size", [3, 4])
def test_a_session_opens_with_one_full_pass_in_random_order(size):
    everything = list(combinations(range(8), size))
    one, other = (
        [ranks for ranks, _ in sit(AdaptiveTriads(8, size), len(everything), seed=s)]
        for s in (0, 1)
    )
    assert sorted(one) == sorted(other) == everything and one != other


def test_a_resumed_rule_proposes_what_the_uninterrupted_one_does(log):
    running = AdaptiveTriads(8)
    for done, trial in enumerate(log[:150]):
        proposal = running.propose(np.random.default_rng(done))
        if done % 7 == 0:
            resumed = AdaptiveTriads(8)
            for earlier in log[:done]:
                resumed.update(*earlier)
            assert resumed.propose(np.random.default_rng(done)) == proposal
        running.update(*trial)


def test_the_opening_pass_skips_triads_that_were_answered_out_of_turn():
    rule, everything = AdaptiveTriads(5), list(combinations(range(5), 3))
    for ranks in everything[1:] * 2:
        rule.update(ranks, 1)
    assert rule.propose(np.random.default_rng(0)) == everything[0]


def test_the_sequence_is_varied_and_has_no_usual_answer(log):
    shown = [ranks for ranks, _ in log[56:]]
    assert all(ranks not in shown[max(0, i - SPACING) : i] for i, ranks in enumerate(shown))
    assert len(set(shown)) >= 15 and max(Counter(shown).values()) < 0.2 * len(shown)
    assert 0.25 < np.mean([response for _, response in log[56:]]) < 0.75


@pytest.mark.parametrize("levels", [4, 8])
@pytest.mark.parametrize(
    "answer",
    [lambda *_: 1, lambda _, rng: int(rng.integers(2)), lambda r, rng: 1 - observer(r, rng)],
    ids=["one end", "guessing", "swapped keys"],
)
def test_an_observer_who_ignores_the_task_still_gets_varied_trials(levels, answer):
    with np.errstate(all="raise", under="ignore"):
        shown = [ranks for ranks, _ in sit(AdaptiveTriads(levels), 130, answer)]
    assert len(set(shown[-60:])) >= levels - 1


@pytest.mark.parametrize(("size", "blocks"), [(3, 5), (4, 4)])
def test_280_adaptive_trials_are_far_more_precise_than_280_classical_ones(size, blocks):
    design, rows = ScalingDesign.complete(8, size), list(combinations(range(8), size))
    logs = (sit(AdaptiveTriads(8, size), 280, seed=seed) for seed in range(4))
    adaptive = [[Counter(ranks for ranks, _ in log)[row] for row in rows] for log in logs]
    # The precision that each set of trials allows, which a few sessions are enough to show.
    ours, theirs = (
        np.sqrt(covariance(design, SCALE[None], np.array(trials)).diagonal(0, 1, 2).mean())
        for trials in (adaptive, [[blocks] * len(rows)])
    )
    assert ours < 0.8 * theirs


def test_an_adaptive_session_is_fitted_like_any_other(log):
    rows = [(*ranks, response) for ranks, response in log]
    result = fit(pd.DataFrame(rows, columns=["s1", "s2", "s3", "response"]))
    assert (np.abs(result.scale - SCALE) <= 3.5 * result.scale_se).all() and result.verdict.trusted


def test_some_trials_are_easy_so_that_lapses_can_be_told_from_noise(log):
    sizes = [abs(SCALE[list(ranks)] @ [1, -2, 1]) for ranks, _ in log[56:]]
    assert 0.02 < np.mean(np.array(sizes) > 3) < 0.3
