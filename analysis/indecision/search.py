"""The search for the best fit of each of several models to each of several data sets."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .descent import descend
from .space import ErrorModel, Space

_SAME_OPTIMUM = 0.02
"""Descents this close in −2logL are taken to be on their way to one optimum."""


@dataclass(frozen=True)
class Optima:
    """Local optima by (data set, model, rank), the best first."""

    theta: NDArray
    value: NDArray
    boxes: NDArray
    """The bounds of each model."""


def search(space: Space, counts: NDArray, models: Sequence[tuple[ErrorModel, bool]]) -> Optima:
    """Fit models, each an error model and whether μ is curved, from many starts."""
    boxes = np.array([space.box(*model) for model in models])

    def spread(count: int) -> NDArray:
        return np.array([space.spread(box, count) for box in boxes])

    # The flat foot of μ adds local optima, and guessing biases add many more.
    if not space.design.guesses or space.never_undecided:
        count = 12 if any(curved for _, curved in models) else 6
        return descend_in_rounds(
            space, counts, boxes, spread(count), [(8, max(3, count // 3)), (150, 4)]
        )
    if np.isfinite(space.design.standards).any():
        count = 96 if space.free_pse else 48
        return descend_in_rounds(space, counts, boxes, spread(count), [(15, count // 4), (150, 4)])
    found = descend_in_rounds(space, counts, boxes, spread(36), [(15, 12), (150, 4)]).theta
    starts = np.concatenate([found, space.around(found[:, :, 0], boxes, 60)], axis=2)
    return descend_in_rounds(space, counts, boxes, starts, [(15, 24), (150, 4)])


def descend_in_rounds(
    space: Space, counts: NDArray, boxes: NDArray, starts: NDArray, rounds: list[tuple[int, int]]
) -> Optima:
    """Descend from `starts` (model, start) in rounds of (steps, how many of the best are kept)."""
    theta = np.broadcast_to(starts, (len(counts), len(boxes), *starts.shape[-2:]))
    value = np.empty(0)
    for number, (steps, kept) in enumerate(rounds):
        data_set, model, _ = np.indices(theta.shape[:3]).reshape(3, -1)
        reached = descend(
            space.design,
            counts,
            data_set,
            theta.reshape(-1, space.design.size),
            boxes[model, 0],
            boxes[model, 1],
            steps=steps,
            tolerance=1e-4 if number == len(rounds) - 1 else 1e-3,
            damping=1e-3 if number else 0.1,
        )
        value = reached.value.reshape(theta.shape[:3])
        ranks = _ranks(value)[:, :, :kept]
        value = np.take_along_axis(value, ranks, 2)
        theta = np.take_along_axis(reached.theta.reshape(theta.shape), ranks[..., None], 2)
    return Optima(theta, value, boxes)


def _ranks(value: NDArray) -> NDArray:
    """Best first, but repeats of one optimum last, so that they cannot crowd out other optima."""
    order = np.argsort(value, axis=2, kind="stable")
    repeat = np.diff(np.take_along_axis(value, order, 2), prepend=-np.inf) < _SAME_OPTIMUM
    return np.take_along_axis(order, np.argsort(repeat, axis=2, kind="stable"), 2)
