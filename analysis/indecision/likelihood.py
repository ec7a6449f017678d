"""The parameter vector of one design, and −2logL with its derivatives for a batch of them.

Levels are rescaled so that those tested span 0 to 1, which frees every fit from their units.
One equation serves all tasks: d = μ(x) − μ(standard + shift), with μ(blank) = 0.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .model import (
    DECISION_SD,
    DL_EFFECT,
    RESPONSES,
    THRESHOLD_EFFECT,
    bent_line,
    distance_on_bent_line,
    judgments,
    level_with_effect,
    psychophysical_function,
)

# The slope is 1/β: with it, the likelihood's valleys are straight where β would bend them.
ALPHA, SLOPE, SHIFT = 0, 1, 2
BEND = ALPHA
"""A μ with a free bend has no α. In its place is the logarithm of the factor by which its slope
falls over the levels, and `SLOPE` is the slope at the lowest standard."""
FAR_BELOW = -2000.0
"""An α so low that μ is a straight line through every tested level."""

_SIGN = np.array([[-1.0], [1.0]])
_LEAST_PROBABILITY = 1e-140
_FAITHFUL = {
    "ternary": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
    "2afc": [[1, 0], [0, 1], [0, 1]],
    "same-different": [[0, 1], [1, 0], [0, 1]],
}


@dataclass(frozen=True)
class Misreport:
    """A parameter that moves one judgment, in one order, to another response."""

    order: int
    judgment: int
    response: int


@dataclass(frozen=True, eq=False)
class IndecisionDesign:
    """Where trials were run. Counts for it have the shape (data sets, order, response, row).

    The parameters are α, slope and shift; δ1 for each standard; δ2 − δ1 for each standard; an
    error rate common to all judgments; one common to F and S alone; and one for each `Misreport`.
    """

    format: str
    levels: NDArray
    """(order, row). The order with fewer rows is padded with rows that have no trials."""
    standards: NDArray
    """NaN stands for the blank of a detection task."""
    standard_of_row: NDArray
    error_cap: float = 0.5
    unbiased: bool = False
    """Whether δ1 is tied to −δ2."""
    free_bend: bool = False
    """Whether μ is `bent_line`, in place of the paper's function. No standard may be blank."""

    @cached_property
    def delta1(self) -> slice:
        return slice(3, 3 + len(self.standards))

    @cached_property
    def width(self) -> slice:
        return slice(self.delta1.stop, self.delta1.stop + len(self.standards))

    @cached_property
    def common(self) -> int:
        return self.width.stop

    @cached_property
    def decided(self) -> int:
        return self.common + 1

    @cached_property
    def separate(self) -> int:
        """Position of the first `Misreport`."""
        return self.common + 2

    @cached_property
    def misreports(self) -> dict[int, Misreport]:
        """By position in the parameter vector."""
        found = (
            Misreport(order, judgment, response)
            for order in range(2)
            for judgment, faithful in enumerate(_FAITHFUL[self.format])
            for response in range(len(faithful))
            if not faithful[response]
        )
        return dict(enumerate(found, self.separate))

    @cached_property
    def guesses(self) -> list[int]:
        """Positions of κUF, by order: in 2AFC every U judgment becomes a guess."""
        forced = self.format == "2afc"
        return [at for at, entry in self.misreports.items() if forced and entry.judgment == 1]

    @cached_property
    def size(self) -> int:
        return self.separate + len(self.misreports)

    @cached_property
    def _faithful(self) -> NDArray:
        return np.array([_FAITHFUL[self.format]] * 2, float)

    @cached_property
    def _moves(self) -> NDArray:
        """(error parameter, order, judgment, response): what each adds to the confusion matrix."""
        moves = np.zeros((2 + len(self.misreports), *self._faithful.shape))
        for at, entry in self.misreports.items():
            row = moves[at - self.common, entry.order, entry.judgment]
            row -= self._faithful[entry.order, entry.judgment]
            row[entry.response] = 1
            if at not in self.guesses:
                moves[0] += moves[at - self.common] / (len(RESPONSES[self.format]) - 1)
        moves[1, :, ::2] = moves[0, :, ::2]
        return moves

    def confusion(self, theta: NDArray) -> NDArray:
        """(data sets, order, judgment, response): P(response | judgment), as in Equation 4."""
        rates = theta[:, self.common :].copy()
        if self.format == "ternary":
            # A judgment's second misreport is a share of what its first leaves under the cap.
            # The paper's ε and κ would trap a search at ε = 0, where κ has no gradient.
            rates[:, 3::2] *= self.error_cap - rates[:, 2::2]
        moved = rates @ self._moves.reshape(len(self._moves), -1)
        return self._faithful + moved.reshape(-1, *self._faithful.shape)

    def boundaries(self, theta: NDArray) -> tuple[NDArray, NDArray]:
        """δ1 and δ2, by standard on the last axis."""
        width = theta[..., self.width]
        delta1 = -width / 2 if self.unbiased else theta[..., self.delta1]
        return delta1, delta1 + width

    def _by_row(self, by_standard: NDArray) -> NDArray:
        if len(self.standards) == 1:
            return by_standard[:, :, None]
        return by_standard[:, self.standard_of_row]

    @cached_property
    def _shown(self) -> NDArray:
        return np.isfinite(self.standards)

    @cached_property
    def _references(self) -> NDArray:
        return np.where(self._shown, self.standards, 0.0)

    def curvature(self, bend: NDArray) -> tuple[NDArray, NDArray]:
        """The c of `bent_line`, and its derivative by the bend."""
        first = self.standards[0]
        below, above = max(first, 0), max(self.standards[-1], 1) - first
        # The formulas divide by c, and a bend this small is a line.
        growth = np.expm1(np.where(np.abs(bend) < 1e-7, 1e-7, bend))
        scale = below + above + growth * np.where(growth > 0, below, above)
        return growth / scale, (below + above) * (1 + growth) / scale**2

    def effect(self, theta: NDArray, levels: NDArray) -> NDArray:
        """μ. θ is on the last axis. With a free bend, it is 0 at the lowest standard."""
        slope = theta[..., SLOPE]
        if not self.free_bend:
            return psychophysical_function(levels, theta[..., ALPHA], 1 / slope)
        return slope * bent_line(levels - self.standards[0], self.curvature(theta[..., BEND])[0])[0]

    def _bent_difference(self, theta: NDArray) -> tuple[NDArray, NDArray, NDArray, NDArray]:
        bend, slope = theta[:, BEND, None, None], theta[:, SLOPE, None, None]
        reference = self._by_row(self.standards + theta[:, SHIFT, None])
        c, c_by_bend = self.curvature(bend)
        test, _, test_by_c = bent_line(self.levels - self.standards[0], c)
        anchor, anchor_rise, anchor_by_c = bent_line(reference - self.standards[0], c)
        by_bend = slope * (test_by_c - anchor_by_c) * c_by_bend
        return slope * (test - anchor), by_bend, test - anchor, -slope * anchor_rise

    def _difference(self, theta: NDArray) -> tuple[NDArray, NDArray, NDArray, NDArray]:
        """d, and its derivatives by α (or the bend), slope and shift."""
        if self.free_bend:
            return self._bent_difference(theta)
        alpha, slope = theta[:, ALPHA, None, None], theta[:, SLOPE, None, None]
        reference = self._by_row(self._references + theta[:, SHIFT, None])
        if theta[:, ALPHA].max() == FAR_BELOW:
            distance = self.levels - reference
            return slope * distance, 0 * slope, distance, -slope
        test = psychophysical_function(self.levels, alpha, 1 / slope)
        anchor = psychophysical_function(reference, alpha, 1 / slope)
        anchor *= self._by_row(self._shown[None])
        # μ′ = slope · (1 − exp(−μ))
        rise, anchor_rise = -np.expm1(-test), -np.expm1(-anchor)
        by_slope = rise * (self.levels - alpha) - anchor_rise * (reference - alpha)
        return test - anchor, slope * (anchor_rise - rise), by_slope, -slope * anchor_rise

    def _scores(self, theta: NDArray, difference: NDArray) -> tuple[NDArray, NDArray]:
        mean = _SIGN / DECISION_SD * difference
        delta1, delta2 = self.boundaries(theta)
        return self._by_row(delta1 / DECISION_SD) - mean, self._by_row(delta2 / DECISION_SD) - mean

    def latent(self, theta: NDArray) -> NDArray:
        """(data sets, order, judgment, row): the probabilities of Equation 3."""
        return np.stack(judgments(*self._scores(theta, self._difference(theta)[0])), axis=2)

    def probabilities(self, theta: NDArray) -> NDArray:
        """(data sets, order, response, row)"""
        return _responses(self.confusion(theta), self.latent(theta))

    def simulate(self, theta: NDArray, trials: NDArray, rng: np.random.Generator) -> NDArray:
        """Counts for each parameter vector, given `trials` by (order, row)."""
        p = self.probabilities(theta).swapaxes(2, 3)
        drawn = rng.multinomial(np.asarray(trials, int), p / p.sum(-1, keepdims=True))
        return np.ascontiguousarray(drawn.swapaxes(2, 3), float)

    def derivatives(
        self, theta: NDArray, counts: NDArray, free: NDArray
    ) -> tuple[NDArray, NDArray, NDArray]:
        """−2logL, and its gradient and a positive stand-in for its Hessian over `free`."""
        difference, *by_sensory = self._difference(theta)
        z1, z2 = self._scores(theta, difference)
        latent, confusion = np.stack(judgments(z1, z2), axis=2), self.confusion(theta)
        p = _responses(confusion, latent)
        ratio = counts / p
        trials = counts.sum(2, keepdims=True)
        # The mean of observed and expected information. The expected part is tempered, or empty
        # cells that are almost impossible would freeze the error rates.
        weight = ratio / p + trials / (p + 0.003)
        if self.format != "ternary":
            # Two responses mirror each other, so one carries all the derivatives.
            ratio, weight = ratio[:, :, :1] - ratio[:, :, 1:], weight[:, :, :1] + weight[:, :, 1:]
        kept = ratio.shape[2]

        steps = (confusion[:, :, :2, :kept] - confusion[:, :, 1:, :kept]) / math.sqrt(4 * math.pi)
        by_delta2 = steps[:, :, 1, :, None] * _bell(z2)[:, :, None]
        by_both = steps[:, :, 0, :, None] * _bell(z1)[:, :, None] + by_delta2
        jacobian = np.empty((len(theta), len(free), *ratio.shape[1:]))
        sensory = int(np.searchsorted(free, self.common))
        for column, at in enumerate(free[:sensory].tolist()):
            if at <= SHIFT:
                np.multiply(by_both, (-_SIGN * by_sensory[at])[:, :, None], jacobian[:, column])
                continue
            is_width, standard = divmod(at - self.delta1.start, len(self.standards))
            change = by_delta2 if is_width else by_both
            if self.unbiased:
                change = by_delta2 - by_both / 2
            np.multiply(change, (self.standard_of_row == standard)[:, None], jacobian[:, column])
        if sensory < len(free):
            jacobian[:, sensory:] = self._by_errors(theta, latent, free[sensory:], kept)

        flat = jacobian.reshape(len(theta), len(free), ratio[0].size)
        gradient = -2 * (flat @ ratio.reshape(len(theta), -1, 1))[..., 0]
        hessian = (flat * weight.reshape(len(theta), 1, -1)) @ flat.swapaxes(1, 2)
        return minus2_loglik(counts, p), gradient, hessian

    def _by_errors(self, theta: NDArray, latent: NDArray, free: NDArray, kept: int) -> NDArray:
        moves = self._moves[free - self.common, :, :, :kept].transpose(1, 0, 3, 2)
        by_rate = moves.reshape(2, -1, 3) @ latent
        by_rate = by_rate.reshape(len(theta), 2, len(free), kept, -1).swapaxes(1, 2)
        start = int(np.searchsorted(free, self.separate))
        if self.format == "ternary" and start < len(free):
            first, share = theta[:, free[start::2]], theta[:, free[start + 1 :: 2]]
            by_rate[:, start::2] -= share[..., None, None, None] * by_rate[:, start + 1 :: 2]
            by_rate[:, start + 1 :: 2] *= (self.error_cap - first)[..., None, None, None]
        return by_rate

    @cached_property
    def measure_names(self) -> list[tuple[str, int]]:
        """The name of each column of `measures`, and the standard at which it holds."""
        each = range(len(self.standards))
        overall = [(name, 0) for name in ("alpha", "beta", "threshold")]
        return overall + [(name, at) for name in ("pse", "dl", "delta1", "delta2") for at in each]

    def measures(self, theta: NDArray) -> NDArray:
        """What is reported, on the last axis. β and the DL are logarithms."""
        alpha, beta = theta[..., ALPHA, None], 1 / theta[..., SLOPE, None]
        pse = self._references + theta[..., SHIFT, None]
        if self.free_bend:
            c, start = self.curvature(theta[..., BEND, None])[0], pse - self.standards[0]
            dl = distance_on_bent_line(bent_line(start, c)[0] + DL_EFFECT * beta, c) - start
            alpha = np.full_like(beta, FAR_BELOW)
        else:
            anchor = psychophysical_function(pse, alpha, beta)
            dl = level_with_effect(anchor + DL_EFFECT, alpha, beta) - pse
        threshold = level_with_effect(THRESHOLD_EFFECT, alpha, beta)
        columns = [
            alpha,
            np.log(beta),
            threshold,
            pse,
            np.log(dl.clip(1e-300)),
            *self.boundaries(theta),
        ]
        return np.concatenate(columns, axis=-1)


def minus2_loglik(counts: NDArray, p: NDArray) -> NDArray:
    """Without the multinomial coefficients, as in the paper."""
    return -2 * np.einsum("...orl,...orl->...", counts, np.log(p))


def _responses(confusion: NDArray, latent: NDArray) -> NDArray:
    return np.maximum(confusion.swapaxes(2, 3) @ latent, _LEAST_PROBABILITY)


def _bell(z: NDArray) -> NDArray:
    # The floor keeps later products out of the subnormal range, where arithmetic crawls.
    return np.exp(np.maximum(-0.5 * z * z, -330))
