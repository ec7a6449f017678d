import json

import numpy as np
import pandas as pd
import pytest

from psybooth.analysis.jobs import Pool
from psybooth.analysis.numerics.dprime import halfway_dprime
from psybooth.analysis.psychometric.fit import fit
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


def test_a_large_bias_is_named_and_does_not_raise_the_threshold():
    result, true = logged(choices(1.5)), halfway_dprime(4)
    assert "favours “b”" in result.summary().verdict and result.favoured.cost > 0.15
    assert result.threshold_without_bias == result.threshold
    assert result.threshold.value == pytest.approx(true, rel=0.1)
    unmodelled = fit(choices(1.5), afc=4, sigmoid="weibull")
    assert unmodelled.threshold.value > 1.2 * true
    assert json.loads(json.dumps(result.to_dict()))["favoured"]["alternative"] == "b"


def test_a_small_bias_is_named_but_is_no_concern():
    summary = logged(choices(0.4)).summary()
    assert summary.trusted and "favours “b”" in summary.verdict


@pytest.mark.parametrize("bias", [0, 1.5])
def test_a_bias_does_not_lower_the_dprime_of_one_level(bias):
    (level,) = logged(choices(bias, levels=[1.5], n=4000)).to_dict()["levels"]
    assert level["dprime"]["value"] == pytest.approx(1.45, abs=0.08)


@pytest.mark.parametrize(
    "tuning",
    [np.eye(4), np.diag([1, 0.5, 1, 0.5]), np.eye(4) + 0.6 * (np.eye(4, k=1) + np.eye(4, k=-1))],
    ids=["alike", "two are harder", "neighbours are confused"],
)
def test_an_observer_with_no_bias_favours_nothing(tuning):
    assert not any(logged(choices(n=96, tuning=tuning, seed=seed)).favoured for seed in range(10))
