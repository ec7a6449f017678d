from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_ndtr

from psybooth.analysis.indecision.likelihood import IndecisionDesign, minus2_loglik
from psybooth.analysis.indecision.model import (
    RESPONSES,
    judgment_probabilities,
    level_with_effect,
    psychophysical_function,
)
from psybooth.analysis.indecision.scenarios import SCENARIOS
from psybooth.analysis.indecision.search import descend_in_rounds, search
from psybooth.analysis.indecision.space import Space


def test_mu_is_ln_3_at_alpha_and_0_for_a_blank():
    assert psychophysical_function([-2, -np.inf], -2, 0.1) == pytest.approx(
        [np.log(3), 0], abs=0, rel=1e-12
    )


def test_the_inverse_of_mu_returns_the_level():
    levels = np.linspace(-4, 90, 50)
    effects = psychophysical_function(levels, -2, 0.1)
    assert level_with_effect(effects, -2, 0.1) == pytest.approx(levels)


@pytest.mark.parametrize("mean", [-25, 25])
def test_indecision_keeps_its_precision_far_into_either_tail(mean):
    undecided = judgment_probabilities(mean, -2, 2)[1]
    assert np.log(undecided) == pytest.approx(log_ndtr(-23 / np.sqrt(2)))


@pytest.mark.parametrize("format", RESPONSES)
@pytest.mark.parametrize("unbiased", [False, True])
def test_the_gradient_matches_finite_differences(format, unbiased):
    rng = np.random.default_rng(0)
    rows = np.tile([0, 0, 0, 1, 1, 1], (2, 1))
    design = IndecisionDesign(
        format, rng.random((2, 6)), np.array([np.nan, 0.4]), rows, unbiased=unbiased
    )
    theta = np.r_[0.3, 7, 0.05, -2, -1, 3, 4, rng.uniform(0.02, 0.2, design.size - 7)][None]
    counts = design.simulate(theta, np.full((2, 6), 30), rng)
    free = np.array([at for at in range(design.size) if not (unbiased and at in (3, 4))])
    nudges = 1e-6 * np.eye(design.size)[free]
    up, down = (minus2_loglik(counts, design.probabilities(theta + s * nudges)) for s in (1, -1))
    assert design.derivatives(theta, counts, free)[1][0] == pytest.approx(
        (up - down) / 2e-6, abs=1e-5
    )


@pytest.mark.parametrize("format", RESPONSES)
def test_any_parameters_in_bounds_give_probabilities_and_error_rates_under_the_cap(format):
    design = replace(SCENARIOS[0].space().design, format=format)
    theta = np.random.default_rng(0).uniform(*Space(design).box((1, 1), True), (200, design.size))
    assert design.probabilities(theta).sum(2) == pytest.approx(1)
    assert design.confusion(theta).min() >= 0
    assert design.confusion(theta)[:, :, 2, -1].min() >= 0.5


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.name)
def test_neither_many_more_starts_nor_scipy_improve_on_the_search(scenario):
    rng, space = np.random.default_rng(0), scenario.space()
    counts = scenario.counts(scenario.observers(4, True, rng)[0], rng)
    found = search(space, counts, [((1, 1), scenario.detection)])
    box, best = found.boxes[0], found.value[:, 0, 0]
    larger = descend_in_rounds(space, counts, found.boxes, space.spread(box, 150)[None], [(80, 1)])
    assert (best < larger.value[:, 0, 0] + 0.1).all()
    polished = minimize(
        lambda theta: minus2_loglik(counts[0], space.design.probabilities(theta[None])[0]),
        found.theta[0, 0, 0],
        method="L-BFGS-B",
        bounds=box.T,
    )
    assert best[0] < polished.fun + 0.01
