import json

import numpy as np
import pandas as pd
import pytest

from psybooth.analysis.jobs import Pool
from psybooth.analysis.psychometric.favoured import favoured
from psybooth.analysis.psychometric.forced_choice import halfway_dprime
from psybooth.analysis.psychometric.method import PSYCHOMETRIC

NAMES = np.array(list("abcd"))


def choices(bias=0.0, levels=(0.3, 0.6, 1, 1.5, 2.2, 3.2, 4.5), n=400, tuning=None, seed=0):
    """d′ is the level. `tuning` is each alternative's share of it, for each that is shown."""
    rng, level = np.random.default_rng(seed), np.repeat(levels, n)
    shown = rng.integers(4, size=len(level))
    evidence = rng.normal(level[:, None] * (np.eye(4) if tuning is None else tuning)[shown])
    answer = (evidence + np.array([0, bias, 0, 0])).argmax(1)
    answer = np.where(rng.random(len(level)) < 0.02, rng.integers(4, size=len(level)), answer)
    columns = {"alternative": NAMES[shown], "response": NAMES[answer], "correct": answer == shown}
    return pd.DataFrame({"level": level, "alternatives": 4, **columns})


def logged(rows):
    pool = Pool({"condition": "a"}, rows, "choice", "", "", False, "Level", False, {})
    (job,) = PSYCHOMETRIC.plan_pool(pool, {"diagnostics": 0})
    return job.compute()


def test_a_large_bias_is_named_and_puts_the_threshold_in_doubt():
    result, true = logged(choices(1.5)), halfway_dprime(4)
    assert not result.summary().trusted and "favours “b”" in result.summary().verdict
    assert result.threshold.value > 1.2 * true
    assert result.threshold_without_bias.value == pytest.approx(true, rel=0.1)
    assert json.loads(json.dumps(result.to_dict()))["favoured"]["alternative"] == "b"


def test_a_small_bias_is_named_but_is_no_concern():
    summary = logged(choices(0.4)).summary()
    assert summary.trusted and "favours “b”" in summary.verdict


def test_a_large_bias_puts_the_dprime_of_one_level_in_doubt():
    assert not logged(choices(1.5, levels=[1.5])).summary().trusted
    assert logged(choices(levels=[1.5])).summary().trusted


@pytest.mark.parametrize(
    "tuning",
    [np.eye(4), np.diag([1, 0.5, 1, 0.5]), np.eye(4) + 0.6 * (np.eye(4, k=1) + np.eye(4, k=-1))],
    ids=["alike", "two are harder", "neighbours are confused"],
)
def test_an_observer_with_no_bias_favours_nothing(tuning):
    assert not any(favoured(choices(n=96, tuning=tuning, seed=seed)) for seed in range(10))
