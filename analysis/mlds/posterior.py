"""The posterior of a difference scale, and the spline that joins its values."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..inference.fit import Inference
from ..inference.observer import Observer
from ..inference.posterior import Likelihood
from ..inference.scaling import infer_scale
from ..numerics.ascent import beside, derivatives
from ..numerics.binomial import fit_finite
from ..numerics.links import Link
from .judgments import Judgments
from .model import DifferenceModel
from .smoothness import Corners, straightening_power
from .spline import Spline

# With fewer levels, a steep foot is a single step that is seldom confused. A prior that was
# straightened to suit it would let it grow, so it stays on the axis on which the levels are even.
_LEVELS_TO_STRAIGHTEN = 7


@dataclass(frozen=True, eq=False)
class ScalePosterior:
    inference: Inference
    model: DifferenceModel
    spline: Spline
    corners: Corners
    escape: NDArray
    """A direction in which the likelihood without lapses rises for ever, or zeros."""

    @classmethod
    def of(
        cls, judgments: Judgments, link: Link, simulations: int = 0, seed: int = 0
    ) -> ScalePosterior:
        spline, answers = Spline.suited_to(judgments.levels), judgments.answers
        plain = fit_finite(judgments.design, judgments.chosen[None], judgments.trials, link)
        # The peak is not smoothed, so it shows corners and a steep foot.
        model = DifferenceModel(knots := spline.knots, link).with_rival(plain.values[0])[-1]
        peak = Likelihood(Observer(model, answers)).peak()
        near = model.values(beside(peak.at)[0, : model.size])
        rough, slopes = near[:, 0], derivatives(near)
        corners = Corners.of(
            spline, rough[None], slopes @ np.linalg.inv(peak.information) @ slopes.T
        )
        if model.top == -1:
            spline = replace(spline, power=straightening_power(knots, rough / rough[-1]))
        model = DifferenceModel(
            spline.knots if len(knots) >= _LEVELS_TO_STRAIGHTEN else knots, link
        )
        models, fault = model.with_rival(plain.values[0]), judgments.task_ignored(plain.loglik[0])
        inference = infer_scale(models, answers, fault, bool(plain.separated[0]), simulations, seed)
        kept = next(each for each in models if each is inference.model)
        return cls(inference, kept, spline, corners, plain.escape[0])

    @cached_property
    def scale(self) -> NDArray:
        """Draws of ψ, of shape (draws, levels), with decision noise 1."""
        return self.model.values(self.inference.draws.z[: self.model.size]).T

    @cached_property
    def shape(self) -> NDArray:
        return self.scale / np.abs(self.scale[:, [self.model.top]])

    @property
    def lapse(self) -> NDArray:
        """Each draw's share of random answers."""
        return self.inference.observer.lapse(self.inference.draws.z)

    @cached_property
    def weight(self) -> NDArray:
        """Each draw's weight. They sum to 1."""
        return self.inference.draws.weight / self.inference.draws.weight.sum()

    @cached_property
    def ends(self) -> NDArray:
        """The median, low and high of ψ, on the first axis."""
        return self.inference.draws.quantiles(self.scale.T)

    @property
    def estimate(self) -> NDArray:
        return self.ends[0]
