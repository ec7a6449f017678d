"""The indecision model of one presentation, which is judged less, undecided or more.

One sensory draw, with the SD σ, is "less" below one boundary and "more" above another. The PSE is
midway between them, and the JND is that of an observer who must decide.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from ..errors import InputError
from ..inference.answers import Answers
from ..inference.fit import infer
from ..inference.model import Bias, Reading
from ..inference.result import ModelResult
from ..logs.keys import PREVIOUS_RESPONSE
from ..psychometric.function import JND, SigmoidModel
from ..psychometric.sigmoids import sigmoid_named
from ..results import LEVEL, PSE, Kind
from .model import judgments

ANSWERS = "less", "undecided", "more"
INTERVAL = Kind("indecision_width", "Width of the interval of indecision", LEVEL, "log")
# Half that width, in σ. From 0.06 to 8 lies within two SDs.
_USUAL_HALF, _LOG_HALF_SD = 0.7, 1.2
# Weber's law is an exponent of 0, and a linear observer has 1. The middle of two boundaries depends
# on it, so it cannot be assumed.
_USUAL_BEND, _BEND_SD = 0.4, 0.5


@dataclass(frozen=True, eq=False)
class ClassificationModel(SigmoidModel):
    answer_names = ANSWERS

    @property
    def size(self) -> int:
        return 3 + self.sigmoid.logarithmic

    def _boundaries(self, z: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """Their middle, σ, and half their distance in σ."""
        middle, width, _ = self.parameters(z)
        return middle, width / self.sigmoid.span, _USUAL_HALF * np.exp(_LOG_HALF_SD * z[2])

    def _bend(self, z: NDArray) -> NDArray:
        """On a logarithmic axis the draw's mean is a power of the level, and this its exponent."""
        bend = _USUAL_BEND + _BEND_SD * z[3] if self.sigmoid.logarithmic else 0 * z[0]
        return np.where(bend == 0, 1e-9, bend)

    def attentive(self, z: NDArray, stimuli: NDArray, bias: Bias) -> NDArray:
        (middle, sd, half), bend = self._boundaries(z), self._bend(z)
        evidence = stimuli[:, :1] - middle
        if self.sigmoid.logarithmic:
            evidence = np.expm1((bend * evidence).clip(max=50)) / bend
        evidence = evidence / sd + (0 if bias is None else bias)
        return np.stack(judgments(-half - evidence, half - evidence), axis=1)

    def readings(self, z: NDArray, lapse: NDArray) -> list[Reading]:
        (middle, sd, half), bend = self._boundaries(z), self._bend(z)
        to_level = self.sigmoid.to_level

        def level_at(sds: NDArray | float) -> NDArray:
            if not self.sigmoid.logarithmic:
                return middle + sds * sd
            distance = np.log1p((bend * sds * sd).clip(1e-12 - 1)) / bend
            return to_level(middle + distance.clip(-50, 50))

        quartile = float(ndtri(0.75))
        return [
            Reading.of(PSE, middle, (self.low, self.high), to_level, main=True),
            Reading.of(JND, (level_at(quartile) - level_at(-quartile)) / 2, main=True),
            Reading.of(INTERVAL, level_at(half) - level_at(-half)),
        ]


def fit_classification(
    table: pd.DataFrame,
    *,
    log10: bool = False,
    axis_label: str = "Level",
    bootstrap: int = 500,
    seed: int = 0,
    **others: Any,
) -> ModelResult:
    if others:
        raise InputError(f"{', '.join(others)} cannot apply to answers about one presentation")
    answer = pd.Index(ANSWERS).get_indexer(table["response"].to_numpy())
    if answer.min() < 0:
        raise InputError("with no test_position, the answers must be less, undecided or more")
    level, sigmoid = (
        table["level"].to_numpy(float),
        sigmoid_named("log-normal" if log10 else "normal"),
    )
    if len(set(level)) < 2 or (log10 and level.min() <= 0):
        raise InputError(f"it needs at least two levels{', all above 0' * log10}")
    place, previous = sigmoid.to_axis(level), None
    if PREVIOUS_RESPONSE in table:
        previous = pd.Index(["less", "more"]).get_indexer(table[PREVIOUS_RESPONSE].to_numpy())
    answers = Answers.of_trials(place, answer, 3, previous=previous)
    model = ClassificationModel(sigmoid, place.min(), place.max())
    return ModelResult(
        inference=infer(model, answers, simulations=bootstrap, seed=seed),
        title="Indecision model of one presentation",
        description=(
            f"A normal sensory draw, whose mean was {'a fitted power of ' * log10}the level, was "
            "taken to be judged less below one boundary, more above another, and undecided between "
            "them. The PSE is their middle, and the JND is half the distance between the levels "
            "that lie 0.674 SDs to either side of it."
        ),
        axis_label=axis_label,
        warnings=[],
    )
