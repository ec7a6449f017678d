"""The simulation design of García-Pérez & Alcalá-Quintana (2017): observers and their counts."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .likelihood import ALPHA, SHIFT, SLOPE, IndecisionDesign
from .space import Space

LEVELS, TRIALS = 11, 40


@dataclass(frozen=True)
class Scenario:
    """Eleven levels 0.1 apart span one log unit, so rescaling them only moves the origin."""

    name: str
    format: str
    detection: bool = False
    free_pse: bool = False

    def space(self) -> Space:
        levels = np.tile(np.linspace(0, 1, LEVELS), (2, 1))
        standards = np.array([np.nan if self.detection else 0.5])
        design = IndecisionDesign(self.format, levels, standards, np.zeros(levels.shape, int))
        return Space(design, free_pse=self.free_pse)

    def observers(
        self, runs: int, errors: bool, rng: np.random.Generator
    ) -> tuple[NDArray, NDArray]:
        """True parameters, and the lowest tested log contrast of each run.

        The same generator state gives the same observers in every scenario, as in the paper.
        """
        design = self.space().design
        alpha, beta, delta1, delta2, anchor = rng.uniform(
            [-3, 0.05, -4, 2, -1], [-2, 0.10, -2, 4, 1], (runs, 5)
        ).T
        epsilon = rng.uniform(0, 0.02, (runs, 6)) * errors
        kappa = rng.uniform(0, 1, (runs, 6))
        origin = (np.round(alpha, 1) if self.detection else np.full(runs, -1.0)) - 0.5
        theta = np.zeros((runs, design.size))
        theta[:, ALPHA], theta[:, SLOPE] = alpha - origin, 1 / beta
        theta[:, SHIFT] = anchor * beta * self.free_pse
        theta[:, design.delta1], theta[:, design.width] = (
            delta1[:, None],
            (delta2 - delta1)[:, None],
        )
        rates = theta[:, design.separate :]
        if self.format == "ternary":
            rates[:, ::2] = epsilon * kappa
            rates[:, 1::2] = epsilon * (1 - kappa) / (design.error_cap - epsilon * kappa)
        else:
            rates[:] = epsilon
        if design.guesses:
            theta[:, design.guesses] = kappa[:, 1::3]
        return theta, origin

    def counts(self, theta: NDArray, rng: np.random.Generator) -> NDArray:
        return self.space().design.simulate(theta, np.full((2, LEVELS), TRIALS), rng)

    def measure(self, theta: NDArray, name: str) -> NDArray:
        """One of `Design.measures` in log units, with levels counted from the lowest tested."""
        design = self.space().design
        values = design.measures(theta)[..., design.measure_names.index((name, 0))]
        return np.exp(values) if name in ("beta", "dl") else values


SCENARIOS = (
    Scenario("ternary detection", "ternary", detection=True),
    Scenario("2AFC detection", "2afc", detection=True),
    Scenario("ternary, μs = μt", "ternary"),
    Scenario("2AFC, μs = μt", "2afc"),
    Scenario("ternary, μs ≠ μt", "ternary", free_pse=True),
    Scenario("2AFC, μs ≠ μt", "2afc", free_pse=True),
    Scenario("same-different, μs = μt", "same-different"),
)
