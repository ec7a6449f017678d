"""What a method supplies: its probabilities, its priors and its readings."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from ..results import Estimate, Kind, Quantity

Bias = NDArray | None
"""What the observer's biases add to the decision variable, in its SDs, as (row, draw). It favours
the answers with the higher numbers."""


@dataclass(frozen=True, eq=False)
class Reading:
    """One quantity, at each draw of the parameters."""

    quantity: Quantity
    """What it is. Its estimate is yet to be filled in."""
    draws: NDArray | float
    """±∞ where a draw has no such value. A plain number is a value that was held fixed."""
    tested: tuple[float, float] | None = None
    """For a place on the model's axis: the range that the trials cover there."""
    to_level: Callable[[NDArray], NDArray] = np.asarray
    """From such places to the user's units. It may rise or fall."""
    series: int | None = 0
    """The series on whose chart such a place is marked."""

    @classmethod
    def of(
        cls,
        kind: Kind,
        draws: NDArray | float,
        tested: tuple[float, float] | None = None,
        to_level: Callable[[NDArray], NDArray] = np.asarray,
        series: int | None = 0,
        **about: Any,
    ) -> Reading:
        """`about` has further fields of the `Quantity`, such as `main` and `level`."""
        return cls(Quantity(kind, Estimate(None), **about), draws, tested, to_level, series)

    def withheld(self, reason: str) -> Reading:
        """The same reading, where the design cannot give it."""
        return Reading(replace(self.quantity, estimate=Estimate.missing(reason)), np.nan)


class Model(ABC):
    """An attentive, unbiased observer.

    `z` is (parameter, draw), and each parameter's prior is a standard normal. Any prior can be
    written so. `stimuli` is (row, column). The first column is the place on the model's axis, with
    −∞ for a blank that has none. Rows that agree in the other columns are one series.
    """

    alternatives: int | None = None
    """In a forced choice, their number. Answer 1 is then the correct one, and 0 any other."""
    answer_names: tuple[str, ...] = ()
    """For the chart's legend, where there are more than two answers."""
    monotonic: bool = True
    """Whether the higher answers only rise, or only fall, along each series."""
    lapse_prior: tuple[float, float] = (0.75, 20)
    """A Beta distribution. In this one, three in four are under 5%, and one in twenty over 12%."""
    log_prior_odds: float = 0.0
    """Against the other models that are offered with it."""
    least_draws: int = 0
    """Effective ones, for a posterior with a long tail."""
    ordered: bool = True
    """False if it is arbitrary which of two answers is the higher, so that neither can prevail."""
    checks_balance: bool = False
    """Whether to check that errors on easy trials go to the two answers equally, as lapses do."""

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of parameters."""

    @property
    def starts(self) -> int:
        """More than 1 where the posterior may have several peaks."""
        return 1

    @property
    def needs_change(self) -> bool:
        """Whether its readings mean nothing unless the answers change with the level."""
        return self.monotonic

    @property
    def shrinkage(self) -> NDArray | None:
        """Contrasts of `z` that the prior draws towards 0, as in `shrinkage.py`."""
        return None

    def guesses(self) -> NDArray | None:
        """Points (parameter, point) from which to seek the peak, in place of the prior's draws."""
        return None

    @abstractmethod
    def attentive(self, z: NDArray, stimuli: NDArray, bias: Bias) -> NDArray:
        """The probability of each answer, (row, answer, draw).

        For a setting there is one answer, whose value is a column of `stimuli`, and this is its
        density.
        """

    @abstractmethod
    def readings(self, z: NDArray, lapse: NDArray) -> list[Reading]:
        """`lapse` is each draw's share of random answers."""

    def quick_log_probabilities(
        self, z: NDArray, stimuli: NDArray, bias: Bias, lapse: NDArray
    ) -> NDArray | None:
        """A faster way to ln `attentive` with lapses, to single precision, for a large design."""
        return None

    def swapped(self, z: NDArray) -> NDArray:
        """For a model that can follow swapped keys: whether each draw does."""
        return np.zeros(z.shape[1], bool)

    def cells(self, stimuli: NDArray) -> NDArray | None:
        """Which rows the checks sum, numbered from 0. By default, neighbours in a series."""
        return None

    def random(self, answers: int) -> NDArray:
        """The probability of each answer on a lapse, or the density of a random setting."""
        if self.alternatives:
            return np.array([1 - 1 / self.alternatives, 1 / self.alternatives])
        return np.full(answers, 1 / answers)

    def lapsing(self, z: NDArray, answers: int) -> NDArray:
        """The same as (answer, draw), for a model in which it has a parameter."""
        return self.random(answers)[:, None]

    def series(self, stimuli: NDArray) -> NDArray:
        """A number for each row, from 0."""
        return numbered(stimuli[:, 1:])[1]

    def level(self, stimuli: NDArray) -> NDArray:
        """Each row's place on the axis, in the user's units."""
        return stimuli[:, 0]

    def drawn_range(self, first: float, last: float) -> tuple[float, float]:
        """The places over which a chart draws a series that was tested from `first` to `last`."""
        return first - (last - first) / 20, last + (last - first) / 20


def long_tailed(z: NDArray) -> NDArray:
    """z itself within ±2, and ever more beyond. With this prior, clear data win however far they
    lie from what was expected, as when a few very easy trials stretch the range of the levels."""
    z = z.clip(-5, 5)
    return z + 2 * np.sign(z) * (np.abs(z) - 2).clip(0) ** 2


def two_answers(evidence: NDArray, bias: Bias) -> NDArray:
    """The probabilities of answers 0 and 1, from the decision variable's mean in its SDs."""
    return either(ndtr(evidence if bias is None else evidence + bias))


def either(p: NDArray) -> NDArray:
    """The same, from the probability of answer 1."""
    both = np.empty((len(p), 2, p.shape[-1]))
    both[:, 1] = p
    np.subtract(1, p, out=both[:, 0])
    return both


def numbered(rows: NDArray) -> tuple[NDArray, NDArray]:
    """Where each distinct row stands, in sorted order, and each row's number among them."""
    if not rows.shape[1]:
        return np.zeros(1, int), np.zeros(len(rows), int)
    order = np.lexsort(rows.T[::-1])
    new = np.ones(len(rows), bool)
    new[1:] = (rows[order[1:]] != rows[order[:-1]]).any(1)
    number = np.empty(len(rows), int)
    number[order] = new.cumsum() - 1
    return order[new], number
