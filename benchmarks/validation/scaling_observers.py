"""Simulated observers for difference scaling and conjoint measurement. They use none of psybooth.

Each trial draws a noisy impression of each stimulus, and compares the two differences.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

SHAPES: dict[str, Callable[[NDArray], NDArray]] = {
    "s²": lambda s: s**2,
    "s³": lambda s: s**3,
    "√s": np.sqrt,
    "S-shaped": lambda s: (expit(8 * s - 4) - expit(-4)) / (expit(4) - expit(-4)),
    "logarithmic": lambda s: np.log1p(20 * s) / np.log(21),
    "kinked": lambda s: np.interp(s, [0, 0.47, 1], [0, 0.15, 1]),
    "dipping": lambda s: s**1.5 - 0.7 * s * np.exp(-((s / 0.33) ** 2)),
}
EVEN = np.linspace(0, 1, 8)
STANDARDS = np.arange(1, 9) / 10
DPRIMES = np.array([-2, -1, -0.5, 0.5, 1, 2])


def uneven(count: int) -> NDArray:
    """Levels from 0 to 1 whose gaps differ up to threefold."""
    gaps = 2 + np.sin(2.4 * np.arange(count - 1) + 1)
    return np.append(0, gaps.cumsum() / gaps.cumsum()[-1])


@dataclass(frozen=True)
class Observer:
    shape: str = "s²"
    lapse: float = 0.0
    sd: float = 0.07
    levels: NDArray = field(default_factory=lambda: EVEN)
    size: int = 3

    @property
    def scale(self) -> NDArray:
        """In units of the decision noise, which is that of four impressions."""
        return SHAPES[self.shape](self.levels) / (2 * self.sd)

    @property
    def thresholds(self) -> NDArray:
        """The nearest level at each d′ from each standard; NaN if there is none."""
        found = np.full((len(STANDARDS), len(DPRIMES)), np.nan)
        for i, j in np.ndindex(found.shape):
            way = np.linspace(STANDARDS[i], DPRIMES[j] > 0, 20_001)
            rise = (SHAPES[self.shape](way) - SHAPES[self.shape](way[:1])) / self.sd
            if (reached := rise / DPRIMES[j] >= 1).any():
                found[i, j] = way[reached.argmax()]
        return found

    def answers(self, shown: NDArray, rng: np.random.Generator) -> NDArray:
        """To ascending triads or quadruples: whether the second pair differs more."""
        seen = rng.normal(SHAPES[self.shape](shown[:, [0, 1, -2, -1]]), self.sd)
        return self._lapsing(seen[:, 3] - seen[:, 2] > seen[:, 1] - seen[:, 0], rng)

    def sees_more(self, one: NDArray, other: NDArray, rng: np.random.Generator) -> NDArray:
        """Whether `one` is judged greater than `other`."""
        first, second = rng.normal(SHAPES[self.shape](np.array([one, other])), self.sd)
        return self._lapsing(first > second, rng)

    def session(self, trials: int, rng: np.random.Generator) -> pd.DataFrame:
        """Shuffled passes through every triad or quadruple."""
        every = np.array(list(combinations(self.levels, self.size)))
        shown = np.vstack([rng.permutation(every) for _ in range(-(-trials // len(every)))])[
            :trials
        ]
        return table_of(shown, self.answers(shown, rng))

    def _lapsing(self, answers: NDArray, rng: np.random.Generator) -> NDArray:
        lapsed, key = rng.random((2, *answers.shape))
        return np.where(lapsed < self.lapse, key < 0.5, answers)


def table_of(shown: NDArray, answers: NDArray) -> pd.DataFrame:
    columns = {f"s{place}": levels for place, levels in enumerate(shown.T, 1)}
    return pd.DataFrame(columns | {"response": answers.astype(int)})


def conjoint_session(
    effects: NDArray, repeats: int, lapse: float, rng: np.random.Generator
) -> pd.DataFrame:
    """Every pair of stimuli, with columns A1, A2, B1 and so on. `effects` has an axis a dimension.

    It is in units of the noise on the difference of two impressions.
    """
    pairs = np.array(repeats * list(combinations(np.ndindex(effects.shape), 2)))
    pairs = rng.permutation(pairs)
    pairs = np.where(rng.random((len(pairs), 1, 1)) < 0.5, pairs, pairs[:, ::-1])
    first, second = rng.normal(effects[tuple(pairs.T)], np.sqrt(0.5))
    lapsed, key = rng.random((2, len(pairs)))
    columns = {f"{'ABC'[d]}{s + 1}": pairs[:, s, d] + 1 for d, s in np.ndindex(effects.ndim, 2)}
    answers = np.where(lapsed < lapse, key < 0.5, first > second)
    return pd.DataFrame(columns | {"response": answers.astype(int)})
