"""The simulated experiments of Aguilar, Wichmann & Maertens (2017), for any model observer.

The paper does not list its simulated levels and standards, so those here are assumed.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from ...analysis.mlds.comparisons import place_distances
from ...analysis.mlds.design import ScalingDesign
from ...analysis.mlds.reference.bootstrap import threshold_intervals
from ...analysis.mlds.spline import Spline
from ...analysis.mlds.thresholds import Readout
from ...analysis.numerics.binomial import Fits, covariance, fit_finite
from ...analysis.numerics.bootstrap import Bootstrap
from ...analysis.numerics.links import PROBIT
from ..observer import ModelObserver

if TYPE_CHECKING:
    from pandas import DataFrame

LEVELS = np.linspace(0, 1, 8)
STANDARDS = np.arange(1, 9) / 10
DPRIMES = np.array([-2, -1, -0.5, 0.5, 1, 2])
TRIADS = ScalingDesign.complete(len(LEVELS))
READOUT = Readout(Spline(LEVELS), STANDARDS, DPRIMES)
BLOCKS = 15
TRIALS = np.full(len(TRIADS), BLOCKS)
REPEATS_2IFC = 80
BOOTSTRAP_DRAWS = 1000
_PLACED_DPRIMES = np.array([0.5, 1, 2, 3])


@dataclass(frozen=True)
class Experiments:
    """Arrays of thresholds end in (standards, d′s), and bands in value, low and high after that."""

    observer: ModelObserver

    @cached_property
    def p_triads(self) -> NDArray:
        return self.observer.p_second_pair(LEVELS[TRIADS.pairs[:, [0, 1, 3]]])

    @cached_property
    def truth(self) -> NDArray:
        """The levels at which 2-IFC performance is each d′; NaN if beyond the range."""
        return self._levels_at(DPRIMES)

    @cached_property
    def distances(self) -> NDArray:
        """Of the 2-IFC comparisons, (standards, below and above, 4): the true d′ 0.5, 1, 2, 3."""
        placed = np.empty((len(STANDARDS), 2, len(_PLACED_DPRIMES)))
        for column, side in enumerate((-1, 1)):
            exact = np.abs(self._levels_at(side * _PLACED_DPRIMES) - STANDARDS[:, None])
            for row, room in enumerate(np.abs(max(side, 0) - STANDARDS)):
                placed[row, column] = place_distances(_PLACED_DPRIMES, exact[row], room, room)[0]
        return placed

    def counts(self, runs: int, rng: np.random.Generator) -> NDArray:
        """For each run and triad, the choices of the second pair."""
        return rng.binomial(TRIALS, self.p_triads, (runs, len(TRIADS)))

    def scales(self, runs: int, rng: np.random.Generator) -> Fits:
        return fit_finite(TRIADS, self.counts(runs, rng), TRIALS)

    def two_ifc_bands(self, runs: int, rng: np.random.Generator) -> NDArray:
        from ...analysis.psychometric.batch import dprime_thresholds

        correct = rng.binomial(REPEATS_2IFC, self._p_correct, (runs, *self.distances.shape))
        distances = np.broadcast_to(self.distances, correct.shape)
        found = dprime_thresholds(distances.reshape(-1, 4), correct.reshape(-1, 4), REPEATS_2IFC)
        below, above = np.moveaxis(np.stack(found, -1).reshape(runs, -1, 2, 3, 3), 2, 0)
        signed = np.concatenate([-below[:, :, ::-1, [0, 2, 1]], above], axis=2)
        return STANDARDS[:, None, None] + signed

    def triad_table(self, rng: np.random.Generator) -> DataFrame:
        """One session of triads, a row a trial."""
        from pandas import DataFrame

        row = np.concatenate([rng.permutation(len(TRIADS)) for _ in range(BLOCKS)])
        s1, s2, _, s3 = LEVELS[TRIADS.pairs[row]].T
        response = rng.binomial(1, self.p_triads[row])
        return DataFrame({"s1": s1, "s2": s2, "s3": s3, "response": response})

    def two_ifc_table(self, rng: np.random.Generator) -> DataFrame:
        """One 2-IFC experiment, a row a trial."""
        from pandas import DataFrame

        arrays = np.broadcast_arrays(STANDARDS[:, None, None], self.comparisons, self._p_correct)
        standard, level, p = (np.repeat(array, REPEATS_2IFC) for array in arrays)
        return DataFrame({"standard": standard, "level": level, "correct": rng.binomial(1, p)})

    @property
    def comparisons(self) -> NDArray:
        return (STANDARDS[:, None, None] + self.distances * [[-1], [1]]).clip(0, 1)

    @cached_property
    def _p_correct(self) -> NDArray:
        p = self._p_judged_higher(STANDARDS[:, None, None], self.comparisons)
        return np.where([[True], [False]], 1 - p, p)

    def _p_judged_higher(self, standard: NDArray, level: NDArray) -> NDArray:
        return self.observer.p_two_presentations(standard, level, 2, "2afc")[..., 1]

    def _levels_at(self, dprimes: NDArray) -> NDArray:
        attentive = Experiments(self.observer.model_copy(update={"lapse": 0.0}))
        grid = np.linspace(0, 1, 4001) ** 2
        p = attentive._p_judged_higher(STANDARDS[:, None], grid).clip(1e-9, 1 - 1e-9)
        curves = np.sqrt(2) * ndtri(p)
        return np.array([np.interp(dprimes, curve, grid, np.nan, np.nan) for curve in curves])


def inversion_bands(chosen: NDArray, trials: NDArray = TRIALS) -> NDArray:
    """Maximum-likelihood thresholds with intervals by inversion."""
    scales = fit_finite(TRIADS, chosen, trials)
    spread = covariance(TRIADS, scales.values, trials)
    ends = READOUT.wald_intervals(scales.values, spread, scales.escape)
    return np.concatenate([READOUT.thresholds(scales.values)[..., None], ends], axis=-1)


def bca_bands(chosen: NDArray, rng: np.random.Generator) -> NDArray:
    """Thresholds with the paper's intervals."""
    scale = fit_finite(TRIADS, chosen, TRIALS).values
    bootstraps = (Bootstrap.draw(TRIADS, TRIALS, PROBIT, s, BOOTSTRAP_DRAWS, rng) for s in scale)
    ends = np.array([threshold_intervals(each, READOUT, "bca") for each in bootstraps])
    return np.concatenate([READOUT.thresholds(scale)[..., None], ends], axis=-1)


def coverage(bands: NDArray, truth: NDArray, only_obtained: bool = False) -> NDArray:
    """For each standard, the share of intervals that hold a true threshold that exists."""
    counted = np.isfinite(truth) & (np.isfinite(bands[..., 0]) | (not only_obtained))
    held = counted & (bands[..., 1] <= truth) & (truth <= bands[..., 2])
    with np.errstate(invalid="ignore"):
        return held.sum(axis=(0, 2)) / counted.sum(axis=(0, 2))


def widths(bands: NDArray) -> NDArray:
    """Infinite where unbounded, NaN where the threshold was not obtained."""
    with np.errstate(invalid="ignore"):
        return np.where(np.isfinite(bands[..., 0]), bands[..., 2] - bands[..., 1], np.nan)
