"""Which parameters a fit frees, between what bounds, and where its search starts."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .likelihood import ALPHA, BEND, FAR_BELOW, SHIFT, SLOPE, IndecisionDesign
from .model import ERROR_MODELS, JUDGMENTS, level_with_effect, psychophysical_function

ErrorModel = tuple[int, int] | Literal["common", "common-decided"]

LIMITS = {
    "alpha": (-2.0, 1.0),
    "beta": (1 / 500, 2.0),
    "pse": (-1.0, 2.0),
    "delta1": (-15.0, 15.0),
    "width": (0.0, 30.0),
}
"""How far a search goes, with the tested levels spanning 0 to 1."""
_MOST_BEND = 10.0
"""Enough for Weber's law over four decades."""


@dataclass(frozen=True)
class Space:
    """A family of models. `bounds` and `starts` are the user's, on the rescaled levels."""

    design: IndecisionDesign
    free_pse: bool = False
    never_undecided: bool = False
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    starts: Mapping[str, Sequence[float]] = field(default_factory=dict)

    def positions(self, name: str) -> slice:
        single = {"alpha": ALPHA, "beta": SLOPE, "pse": SHIFT}
        if name in single:
            return slice(single[name], single[name] + 1)
        return getattr(self.design, name)

    def _stored(self, name: str, values: Sequence[float]) -> NDArray:
        if name == "beta":
            return 1 / np.array(values)
        return np.subtract(values, self.design.standards[0] if name == "pse" else 0)

    def box(self, errors: ErrorModel, curved: bool) -> NDArray:
        """Lower and upper bounds of one model, as two rows."""
        design = self.design
        box = np.zeros((2, design.size))
        held = {
            "pse": not self.free_pse,
            "delta1": design.unbiased,
            "width": self.never_undecided,
        }
        for name, limits in (LIMITS | dict(self.bounds)).items():
            if not held.get(name):
                box[:, self.positions(name)] = np.sort(self._stored(name, limits))[:, None]
        if design.free_bend:
            box[:, BEND] = -_MOST_BEND * curved, _MOST_BEND * curved
        elif not curved:
            box[:, ALPHA] = FAR_BELOW
        box[1, design.common] = design.error_cap * (errors == "common")
        box[1, design.decided] = design.error_cap * (errors == "common-decided")
        for at, entry in design.misreports.items():
            if at in design.guesses:
                box[:, at] = (0, 1) if box[1, design.width].any() else 0.5
            elif isinstance(errors, tuple) and design.error_cap:
                is_share = design.format == "ternary" and (at - design.separate) % 2
                if JUDGMENTS[entry.judgment] in ERROR_MODELS[errors[entry.order]]:
                    box[1, at] = 1 if is_share else design.error_cap
        return box

    def arbitrary(self) -> NDArray:
        """Which bounds merely end the search, rather than belong to the model or the user."""
        marks = np.zeros((2, self.design.size), bool)
        for name in LIMITS.keys() - self.bounds.keys():
            marks[:, self.positions(name)] = True
        marks[0, self.design.width] = False
        if self.design.free_bend:
            marks[:, BEND] = False
        return marks

    def error_models(self) -> list[tuple[int, int]]:
        """All 64, or the 16 that differ in 2AFC, where no U judgment is reported as such."""
        labels = (0, 1, 5, 7) if self.design.format == "2afc" else range(8)
        return list(itertools.product(labels, labels))

    def spread(self, box: NDArray, count: int) -> NDArray:
        """Starting points that put the boundaries all over the tested range, then the user's."""
        design = self.design
        u = _even_points(count, design.size)
        theta = np.zeros_like(u)
        slope = np.clip(3 * 25 ** u[:, :1], *box[:, SLOPE])
        alpha = np.clip(1.1 * u[:, 1:2] - 0.25, *box[:, ALPHA])
        shown = np.isfinite(design.standards)
        reference = np.where(shown, design.standards, -np.inf)
        if self.free_pse:
            reference = np.clip(0.5 + 2.8 * (u[:, 2:3] - 0.5) ** 3 + (u[:, 2:3] - 0.5) / 5, 0, 1)
            theta[:, [SHIFT]] = reference - design.standards
        theta[:, [ALPHA]], theta[:, [SLOPE]] = alpha, slope
        anchor = psychophysical_function(reference, alpha, 1 / slope)
        ends = [psychophysical_function(end, alpha, 1 / slope) - anchor for end in (0, 1)]
        if design.free_bend:
            theta[:, [BEND]] = np.clip(6 * u[:, 1:2] - 3, *box[:, BEND])
            ends = [slope * (end - reference) for end in (0, 1)]
        reach = np.clip(np.maximum(*np.abs(ends)), 2, 15)
        # Most starts have a boundary on each side of 0, as most observers do.
        delta1, delta2 = (0.15 - 1.05 * u[:, 3:4]) * reach, (1.05 * u[:, 4:5] - 0.15) * reach
        theta[:, design.delta1] = np.minimum(delta1, delta2)
        theta[:, design.width] = np.abs(delta2 - delta1) + 0.2
        if self.never_undecided:
            theta[:, design.delta1] = (delta1 + delta2) / 4
        rest = u[:, 5 : 5 + design.size - design.common]
        theta[:, design.common :] = (0.02 + 0.9 * rest**3) * box[1, design.common :]
        theta[:, design.common : design.separate] *= 0.2
        theta[:, design.guesses] = 0.02 + 0.96 * u[:, design.guesses]
        return np.concatenate([theta, self._given(theta[0])])

    def around(self, theta: NDArray, boxes: NDArray, count: int) -> NDArray:
        """Other accounts of the same 2AFC detection curve, by (data set, model, start).

        They rise at about the same level, but step-like, or with one boundary out of reach.
        """
        design = self.design
        u = _even_points(count, design.size)
        effect = np.maximum(np.abs(design.boundaries(theta)).max(0)[..., :1], 1)
        rise = level_with_effect(effect / 2, theta[..., [ALPHA]], 1 / theta[..., [SLOPE]])
        starts = np.repeat(theta[..., None, :], count, axis=-2)
        starts[..., ALPHA] = np.clip(rise, 0, 1) + 0.3 * u[:, 1] - 0.15
        starts[..., SLOPE] = slope = 10 * 12 ** u[:, 0]
        near, far = 3.5 * u[:, 2] - 2.5, 3 + np.minimum(slope / 3, 25) * u[:, 3]
        mirrored = np.arange(count) % 2 == 1
        starts[..., design.delta1.start] = np.where(mirrored, -np.minimum(far, 15), near)
        starts[..., design.width.start] = np.where(mirrored, np.minimum(far, 15), far) - near
        rest = u[:, 4 : 4 + design.size - design.common]
        starts[..., design.separate :] = (0.02 + 0.9 * (rest[:, 2:] > 0.6)) * boxes[
            :, 1:, design.separate :
        ]
        starts[..., design.guesses] = np.where(
            rest[:, :1] < 0.5,
            np.clip(theta[..., None, design.guesses], 0.05, 0.95),
            np.where(mirrored, 0.9, 0.1)[:, None],
        )
        return starts

    def _given(self, typical: NDArray) -> NDArray:
        """Every combination of the user's starting values."""
        design = self.design
        combinations = list(itertools.product(*self.starts.values())) if self.starts else []
        theta = np.tile(typical, (len(combinations), 1))
        for row, values in zip(theta, combinations, strict=True):
            given = dict(zip(self.starts, values, strict=True))
            epsilon, kappa = given.pop("epsilon", 0.02), given.pop("kappa", 0.5)
            for name, value in given.items():
                row[self.positions(name)] = self._stored(name, [value])
            row[design.common :] = epsilon
            if design.format == "ternary":
                row[design.separate :: 2] = first = epsilon * kappa
                row[design.separate + 1 :: 2] = (epsilon - first) / max(
                    design.error_cap - first, 1e-9
                )
            row[design.guesses] = kappa
        return theta


@cache
def _even_points(count: int, dimensions: int) -> NDArray:
    """An additive recurrence that fills the unit cube evenly, starting at its centre."""
    primes = (n for n in itertools.count(2) if all(n % m for m in range(2, n)))
    strides = np.sqrt(list(itertools.islice(primes, dimensions)))
    return (0.5 + np.arange(count)[:, None] * strides) % 1
