"""The default fit of conjoint measurement, by the inference engine."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..inference import result as engine
from ..inference.fit import Inference
from ..inference.observer import Observer
from ..inference.posterior import Draws, Likelihood
from ..inference.scaling import ONE_KEY, best_loglik, infer_scale, most_lapses
from ..numerics.binomial import maximise
from ..numerics.links import LINKS
from ..results import Estimate, Quantity, Summary, plain
from .model import ConjointModel
from .options import MlcmOptions
from .pairs import ConjointPairs
from .result import MlcmResult
from .scales import SIGNIFICANT, Fitted, ModelComparison


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class PosteriorConjointResult(MlcmResult):
    inference: Inference
    """Of the additive model."""
    checked: Inference
    """The same, or of the full model if the dimensions interact."""

    def doubt(self, name: str) -> str | None:
        return self.inference.quantities[list(self.levels).index(name)].estimate.reason

    def quantities(self) -> list[Quantity]:
        return super().quantities() + self.inference.habits

    def possible_lapses(self) -> list[Estimate]:
        return [] if self.unusable else [most_lapses(self.inference)]

    def to_dict(self) -> dict[str, Any]:
        found, checks = super().to_dict(), self.checked.checks
        found["goodness_of_fit"]["split_half"] = plain(checks.get("time"))
        return found | self.inference.to_dict() | {"checks": plain(checks)}

    def summary(self) -> Summary:
        fit, unmeasured = self.checked, engine.why_unmeasured(self.inference)
        verdict = engine.verdict(self.inference if unmeasured else fit)
        methods = (
            "under weak priors. The full model's interactions were shrunk by an estimated amount, "
            f"and nested models were compared by score tests. {engine.methods(self.inference)}"
        )
        if unmeasured:
            return self.summarised(verdict, False, methods)
        return self.summarised(f"{self.finding} {verdict}", fit.fits, methods, fit.misfit_p)


def fit_posterior(pairs: ConjointPairs, options: MlcmOptions) -> PosteriorConjointResult:
    names, answers, link = list(pairs.levels), pairs.answers, LINKS[options.link]
    every, checks = range(len(names)), (options.diagnostics, options.seed)
    judged = None if options.judged is None else names.index(options.judged)
    model = ConjointModel(pairs.grid, every, link, judged, names)
    counts = pairs.counts(every)
    separated = bool(maximise(counts.design, counts.chosen[None], counts.trials, link).separated[0])
    fit = infer_scale([model], answers, ONE_KEY if pairs.one_key else None, separated, *checks)
    if fit.contradiction and not pairs.one_key:
        fit = replace(fit, contradiction=f"{options.judged} was judged, but {fit.contradiction}")

    def only(kept: list[int]) -> Observer:
        return Observer(replace(model, kept=kept, judged=None), answers)

    alone = {name: _fitted(Draws.of(only([d]))) for d, name in enumerate(names)}
    without = (only([k for k in every if k != d]) for d in every)
    main = names.index(max(alone, key=lambda name: alone[name].loglik))
    checked, full, interaction = fit, None, None
    if not options.additive_only:
        spread = np.sqrt(np.mean(fit.draws.typical(256)[: model.size] ** 2))
        larger = model.full(spread)
        interaction, found = (
            _score_test(fit.observer, larger),
            infer_scale([larger], answers, None, separated, *checks),
        )
        full = _fitted(found.draws)
        if interaction.p < SIGNIFICANT and not found.problem:
            checked = found
    result = PosteriorConjointResult(
        pairs=pairs,
        options=options,
        inference=fit,
        checked=checked,
        alone=alone,
        additive=replace(_fitted(fit.draws), separated=separated),
        full=full,
        effects={name: _score_test(o, model) for name, o in zip(names, without, strict=True)},
        others=_score_test(only([main]), model),
        interaction=interaction,
        unusable=fit.problem,
        contradicted=bool(fit.contradiction),
    )
    ignored = ["The intervals come from the posterior. For a bootstrap, add --method ml."]
    return replace(result, warnings=result.falling() + ignored * bool(options.bootstrap))


def _model_of(observer: Observer) -> ConjointModel:
    assert isinstance(observer.model, ConjointModel)
    return observer.model


def _fitted(draws: Draws) -> Fitted:
    model = _model_of(draws.observer)
    values = (model.basis if model.interaction_sd else np.vstack(model.roots)) @ draws.z[
        : model.size
    ]
    ends, lapse = draws.quantiles(values), draws.quantiles(draws.observer.lapse(draws.z))
    se = np.sqrt(np.cov(values, aweights=draws.weight, ddof=0).diagonal())
    sizes = model.size, draws.observer.size
    return Fitted(ends[0], se, best_loglik(draws), *sizes, ends[1:].T, Estimate.of(*lapse))


def _score_test(smaller: Observer, larger: ConjointModel) -> ModelComparison:
    """Rao's test. It needs no fit of the larger model, which with lapses seldom has a maximum."""
    model, at = _model_of(smaller), Likelihood(smaller).peak(tolerance=1e-6).at[0]
    own, habits = np.split(at, [model.size])
    same = np.linalg.lstsq(larger.basis, model.basis @ own)[0]
    p, trials = smaller.probabilities(at[:, None])[:, 1, 0], smaller.answers.trials
    weight = np.sqrt(trials / (p * (1 - p)))
    # The last rows stand for the priors of the observer's habits.
    residual = np.append(weight * (smaller.answers.counts[:, 1] / trials - p), -habits)

    def directions(model: ConjointModel, z: NDArray) -> NDArray:
        slopes = Likelihood(replace(smaller, model=model)).slopes(np.r_[z, habits])[1][:, 1]
        slopes = np.vstack([weight[:, None] * slopes, np.eye(slopes.shape[1])[model.size :]])
        basis, sizes, _ = np.linalg.svd(slopes, full_matrices=False)
        return basis[:, sizes > 1e-6 * sizes[0]]

    few, many = directions(model, own), directions(larger, same)
    statistic, df = (
        ((residual @ many) ** 2).sum() - ((residual @ few) ** 2).sum(),
        many.shape[1] - few.shape[1],
    )
    # A rare error on an easy pair gives the statistic a longer tail than χ² has.
    leverage = ((many**2).sum(1) - (few**2).sum(1))[: len(p)]
    excess = leverage**2 @ ((1 - 6 * p * (1 - p)) / (trials * p * (1 - p)))
    return ModelComparison.of(statistic, max(df, 0), 1 + max(excess, 0) / (2 * max(df, 1)))
