"""Two slants are compared by a weighted mean of their cues (Knill & Saunders, 2003).

    P(the test looks more slanted) = Φ((w Δtexture + (1 − w) Δdisparity) / σ)

With one cue, w is 1 or 0. Each cue alone has its own σ, and so have the two together. An optimal
observer has w = σd² / (σt² + σd²) and σ² = σt² σd² / (σt² + σd²), which the fit does not assume.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from ..inference.model import Bias, Model, Reading, long_tailed, two_answers
from ..results import AsCurve, Kind

TEXTURE, DISPARITY, BOTH = range(3)
_BY_STANDARD = AsCurve(leads=False, along="Standard slant (deg)")
WEIGHT = Kind("texture_weight", "Texture's weight", curve=_BY_STANDARD)
PREDICTED_WEIGHT = Kind("predicted_weight", "Predicted weight", curve=_BY_STANDARD)
EXCESS_WEIGHT = Kind("weight_difference", "Weight minus predicted weight")
JNDS = (
    Kind("jnd_texture", "JND with texture alone", "deg", "log"),
    Kind("jnd_disparity", "JND with disparity alone", "deg", "log"),
    Kind("jnd_both", "JND with both cues", "deg", "log"),
)
PREDICTED_JND = Kind("predicted_jnd", "Predicted JND with both cues", "deg", "log")
JND_RATIO = Kind("jnd_ratio", "JND with both cues over its prediction", scale="log")
NO_CONFLICT = "the two cues were never in conflict"
NO_SINGLE_CUES = "it needs trials with texture alone and with disparity alone"

# The weight is not held between 0 and 1, since that would bias one that is near an end.
_WEIGHT_MEAN, _WEIGHT_SD = 0.5, 0.6
# All three σ have one prior, so that neither cue is favoured. Its median is this share of the usual
# range of a condition's levels, as for a psychometric function.
_USUAL_SD, _LOG_SD_SD = 0.27, 1.0


@dataclass(frozen=True, eq=False)
class CueModel(Model):
    """A row of `stimuli` has the level and the condition. The parameters are three ln σ, and w."""

    cues: NDArray
    """For each condition: `TEXTURE`, `DISPARITY` or `BOTH`."""
    differences: NDArray
    """Test minus standard, by condition and cue: at level 0, and for each unit of the level."""
    span: float
    sign: int = 1
    """−1 if "more slanted" is taken to mean more negative."""

    @property
    def size(self) -> int:
        return 4

    @property
    def has_conflict(self) -> bool:
        together = self.differences[self.cues == BOTH].swapaxes(1, 2).reshape(-1, 2)
        return bool(np.linalg.matrix_rank(together, tol=1e-6) == 2)

    def parameters(self, z: NDArray) -> tuple[NDArray, NDArray]:
        sds = _USUAL_SD * self.span * np.exp(_LOG_SD_SD * long_tailed(z[:3]))
        return sds, _WEIGHT_MEAN + _WEIGHT_SD * z[3]

    def attentive(self, z: NDArray, stimuli: NDArray, bias: Bias) -> NDArray:
        (sds, weight), condition = self.parameters(z), self.series(stimuli)
        start, rise = self.differences[condition].T
        texture, disparity = (start + rise * stimuli[:, 0])[..., None]
        weights = np.array([np.ones_like(weight), np.zeros_like(weight), weight])
        cues = self.cues[condition]
        seen = disparity + weights[cues] * (texture - disparity)
        return two_answers(self.sign * seen / sds[cues], bias)

    def series(self, stimuli: NDArray) -> NDArray:
        return stimuli[:, 1].astype(int)

    def readings(self, z: NDArray, lapse: NDArray) -> list[Reading]:
        sds, weight = self.parameters(z)
        jnds = ndtri(0.75) * sds
        predicted = sds[DISPARITY] ** 2 / (sds[TEXTURE] ** 2 + sds[DISPARITY] ** 2)
        best = jnds[TEXTURE] * np.sqrt(predicted)
        no_weight = None if self.has_conflict else NO_CONFLICT
        no_prediction = None if {TEXTURE, DISPARITY} <= set(self.cues) else NO_SINGLE_CUES
        found = [
            (Reading.of(WEIGHT, weight, main=not no_weight), no_weight),
            (Reading.of(PREDICTED_WEIGHT, predicted, main=not no_prediction), no_prediction),
            (Reading.of(EXCESS_WEIGHT, weight - predicted), no_weight or no_prediction),
            *((Reading.of(JNDS[cue], jnds[cue]), None) for cue in np.unique(self.cues)),
            (Reading.of(PREDICTED_JND, best), no_prediction),
            (Reading.of(JND_RATIO, jnds[BOTH] / best, main=bool(no_weight)), no_prediction),
        ]
        return [reading.withheld(why) if why else reading for reading, why in found]
