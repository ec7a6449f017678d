import numpy as np
import pytest
from scipy import stats
from scipy.special import ndtr

from psybooth.analysis.inference.answers import Answers
from psybooth.analysis.inference.fit import infer
from psybooth.analysis.inference.model import Model, Reading, two_answers
from psybooth.analysis.inference.observer import lapse_rate
from psybooth.analysis.results import Kind

X = np.linspace(-1, 1, 12)
PLAIN = {"lapse": 0, "overdispersion": 0}


class Line(Model):
    size, monotonic = 2, False

    def attentive(self, z, stimuli, bias):
        return two_answers(z[0] + stimuli * z[1], bias)

    def readings(self, z, lapse):
        return [Reading.of(Kind("slope", "Slope"), z[1], main=True)]


def counted(k, n):
    return Answers.of_counts(X, np.column_stack([n - k, k]))


def test_a_standard_normal_maps_to_the_lapse_rate_s_beta_prior():
    shares = np.array([0.01, 0.3, 0.75, 0.95, 0.999])
    found = lapse_rate(stats.norm.ppf(shares))
    assert found == pytest.approx(stats.beta.ppf(shares, 0.75, 20), rel=0.005)


def test_peak_interval_and_evidence_are_those_of_a_grid():
    k, axis = np.array([1, 0, 2, 2, 3, 2, 4, 3, 5, 4, 5, 5]), np.linspace(-4, 4, 401)
    grid = np.reshape(np.meshgrid(axis, axis), (2, -1))
    p = ndtr(grid[0] + X[:, None] * grid[1]).clip(1e-12, 1 - 1e-12)
    density = np.exp(k @ np.log(p) + (5 - k) @ np.log1p(-p)) * stats.norm.pdf(grid).prod(0)
    fit = infer(Line(), counted(k, 5), held=PLAIN)
    assert fit.draws.peak.at[0, :2] == pytest.approx(grid[:, density.argmax()], abs=0.02)
    assert fit.draws.log_evidence == pytest.approx(np.log(density.sum() * 0.02**2), abs=0.01)
    below = density.reshape(401, 401).sum(1).cumsum() / density.sum()
    slope = fit.estimate("slope")
    wanted = np.interp([0.5, 0.025, 0.975], below, axis + 0.01)
    assert [slope.value, *slope.ci] == pytest.approx(wanted.tolist(), abs=0.03 * np.ptp(wanted))


@pytest.mark.parametrize("name", ["stimuli", "time"])
def test_a_check_s_p_is_uniform_when_the_model_is_true(name):
    rng, found, x = np.random.default_rng(0), [], np.tile(X, 20)
    for seed in range(150):
        answer = rng.random(len(x)) < ndtr(rng.normal() + x * rng.normal())
        answers = Answers.of_trials(x, answer, previous=-1)
        found.append(infer(Line(), answers, held=PLAIN, simulations=200, seed=seed).checks[name].p)
    assert stats.kstest(found, "uniform").pvalue > 0.01


def test_an_observer_who_changes_halfway_fails_the_check_of_time():
    x = np.tile(X, 60)
    answer = np.random.default_rng(0).random(len(x)) < ndtr(x + np.repeat([-0.3, 0.3], 360))
    fit = infer(Line(), Answers.of_trials(x, answer, previous=-1), simulations=500)
    assert fit.checks["time"].p < 0.005 and not fit.fits


def test_scattered_blocks_widen_the_interval_and_show_their_overdispersion():
    rng, p = np.random.default_rng(0), ndtr(X)
    steady, scattered = (
        infer(Line(), counted(rng.binomial(200, each), 200))
        for each in (p, rng.beta(24 * p, 24 * (1 - p)))
    )
    assert steady.draws.overdispersion[0] == 0
    assert scattered.draws.overdispersion[1] <= 0.2 <= scattered.draws.overdispersion[2]
    assert np.ptp(scattered.estimate("slope").ci) > 2 * np.ptp(steady.estimate("slope").ci)


@pytest.mark.parametrize("pull", [-0.4, 0.4])
def test_a_bias_towards_the_previous_answer_is_recovered(pull):
    rng, answers = np.random.default_rng(0), [0]
    for level in (x := rng.choice(X, 4000)):
        answers.append(int(rng.normal(1.5 * level + pull * (2 * answers[-1] - 1)) > 0))
    fit = infer(Line(), Answers.of_trials(x, answers[1:], previous=answers[:-1]), held=PLAIN)
    assert fit.estimate("previous_bias").value == pytest.approx(pull, abs=0.07)
    assert fit.estimate("slope").value == pytest.approx(1.5, abs=0.12)
