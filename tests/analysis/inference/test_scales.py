"""What the engine offers to models of a scale: a quick likelihood, and shrinkage."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pytest
from scipy import stats

from psybooth.analysis.inference.answers import Answers
from psybooth.analysis.inference.observer import Observer
from psybooth.analysis.inference.posterior import Draws
from psybooth.analysis.inference.scales import ScaleModel
from psybooth.analysis.numerics.links import LINKS, PROBIT, Link


@dataclass(frozen=True)
class Three(ScaleModel):
    link: Link = PROBIT
    signs, size = (1, -1), 2
    shrinkage = np.array([[4.0, -2]])

    def values(self, z):
        return np.vstack([0 * z[0], 2 * z])

    def readings(self, z, lapse):
        return []


@pytest.mark.parametrize("link", LINKS.values(), ids=LINKS)
@pytest.mark.parametrize("biased", [False, True])
def test_the_quick_likelihood_equals_that_of_attentive(link, biased):
    rng, pairs = np.random.default_rng(0), 10 * list(permutations(range(3), 2))
    answer, target, previous = rng.integers(0, 2, (3, len(pairs)))
    keys = {"target": target, "previous": previous} if biased else {}
    observer = Observer(Three(link), Answers.of_trials(pairs, answer, **keys))
    z = rng.normal(size=(observer.size, 300)) * 1.3
    quick = observer.log_probabilities(z)
    assert quick.dtype == np.float32
    assert quick == pytest.approx(np.log(observer.probabilities(z)), abs=1e-4)


def test_a_shrunk_posterior_and_its_evidence_are_those_of_a_grid():
    answers = Answers.of_counts([[1, 0], [2, 1]], [[4, 16], [9, 11]])
    draws = Draws.of(Observer(Three(), answers, {"lapse": 0, "overdispersion": 0}))
    axis = np.linspace(-1, 2, 301)
    z = np.stack(np.meshgrid(axis, axis), -1)
    spreads = np.exp(stats.norm.ppf((np.arange(40) + 0.5) / 40, 0, 1.5))
    precisions = (np.eye(2) + Three.shrinkage.T @ Three.shrinkage / tau**2 for tau in spreads)
    weight = np.mean(
        [stats.multivariate_normal(cov=np.linalg.inv(p)).pdf(z) for p in precisions], 0
    )
    for eta, (no, yes) in zip((z[..., 0], z[..., 1] - z[..., 0]), answers.counts, strict=True):
        weight = weight * stats.norm.cdf(2 * eta) ** yes * stats.norm.sf(2 * eta) ** no
    assert draws.log_evidence == pytest.approx(np.log(weight.sum() * 0.01**2), abs=0.05)
    mean = np.tensordot(weight, z) / weight.sum()
    assert np.average(draws.z[:2], 1, draws.weight) == pytest.approx(mean, abs=0.01)
