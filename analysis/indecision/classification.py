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


@dataclass(frozen=True, eq=False)
class ClassificationModel(SigmoidModel):
    @property
    def size(self) -> int:
        return 3

    def _boundaries(self, z: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """Their middle, σ, and half their distance in σ."""
        middle, width, _ = self.parameters(z)
        return middle, width / self.sigmoid.span, _USUAL_HALF * np.exp(_LOG_HALF_SD * z[2])

    def attentive(self, z: NDArray, stimuli: NDArray, bias: Bias) -> NDArray:
        middle, sd, half = self._boundaries(z)
        evidence = (stimuli[:, :1] - middle) / sd + (0 if bias is None else bias)
        return np.stack(judgments(-half - evidence, half - evidence), axis=1)

    def readings(self, z: NDArray, lapse: NDArray) -> list[Reading]:
        (middle, sd, half), to_level = self._boundaries(z), self.sigmoid.to_level

        def across(sds: NDArray | float) -> NDArray:
            low, high = (to_level(middle + side * sds * sd).clip(max=1e300) for side in (-1, 1))
            return high - low

        return [
            Reading.of(PSE, middle, (self.low, self.high), to_level, main=True),
            Reading.of(JND, across(float(ndtri(0.75))) / 2, main=True),
            Reading.of(INTERVAL, across(half)),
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
    answer = pd.Index(ANSWERS).get_indexer(table["response"])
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
        previous = pd.Index(["less", "more"]).get_indexer(table[PREVIOUS_RESPONSE])
    answers = Answers.of_trials(place, answer, 3, previous=previous)
    model = ClassificationModel(sigmoid, place.min(), place.max())
    return ModelResult(
        inference=infer(model, answers, simulations=bootstrap, seed=seed),
        title="Indecision model of one presentation",
        description=(
            f"A normal sensory draw on the {'logarithmic ' * log10}axis was taken to be judged "
            "less below one boundary, more above another, and undecided between them. The PSE is "
            "their middle, and the JND is 0.674 times the draw's SD."
        ),
        axis_label=axis_label,
        warnings=[],
    )
