"""The plain fit of conjoint measurement, with no lapses and no prior."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...inference.scaling import GUESSING, ONE_KEY
from ...numerics.binomial import covariance, fit_finite, maximise
from ...numerics.bootstrap import Bootstrap
from ...numerics.links import LINKS
from ...results import Summary, plain
from ..model import direction
from ..options import MlcmOptions
from ..pairs import ConjointPairs
from ..result import MlcmResult
from ..scales import SIGNIFICANT, Fitted, ModelComparison

_MANY_STIMULI = 36
# A report has other checks too, and all share a false-alarm rate of 10%.
_CLEAR_P = 0.01


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class PlainConjointResult(MlcmResult):
    split_half: ModelComparison
    """Of the additive model against one for each half of the rows."""

    def to_dict(self) -> dict[str, Any]:
        found = super().to_dict()
        found["goodness_of_fit"]["split_half"] = plain(self.split_half)
        return found

    def summary(self) -> Summary:
        found = {
            "the answers are too few or too consistent to limit them": self.additive.separated,
            "the two halves of the trials give different scales": self.split_half.p < _CLEAR_P,
        }
        concerns = self.unusable or "; ".join(text for text, holds in found.items() if holds)
        methods = "by maximum likelihood, and compared by likelihood-ratio tests."
        if self.bootstrap:
            kind = "BCa" if self.options.scale_interval == "bca" else "percentile"
            samples = f"{self.bootstrap:,} parametric bootstrap samples"
            methods += f" The 95% intervals are {kind} intervals from {samples}."
        verdict = f"The scales are doubtful: {concerns}." if concerns else self.finding
        return self.summarised(verdict, not concerns, methods)


def fit_plain(pairs: ConjointPairs, options: MlcmOptions) -> PlainConjointResult:
    names, link, cells = list(pairs.levels), LINKS[options.link], pairs.counts(None)
    usual = 10_000 if cells.design.size <= _MANY_STIMULI else 1000
    count, every = usual if options.bootstrap is None else options.bootstrap, range(len(names))
    streams = np.random.default_rng(options.seed).spawn(2)

    def fitted(kept: Sequence[int] | None, rng: np.random.Generator | None = None) -> Fitted:
        design, chosen, trials, _ = vars(pairs.counts(kept)).values()
        found, free = fit_finite(design, chosen[None], trials, link), len(design.free)
        values, escape = found.values[0], found.escape[0]
        se = np.sqrt(covariance(design, found.values, trials, link)[0].diagonal())
        model = Fitted(values, se, float(found.loglik[0]), free, free, separated=bool(escape.any()))
        if not (rng and count):
            return model
        draws = Bootstrap.draw(design, trials, link, values, count, rng)
        ci = draws.value_intervals(options.scale_interval, escape)
        return replace(model, ci=ci, separated_draws=int(draws.refits.separated.sum()))

    additive, alone = fitted(every, streams[0]), {n: fitted([d]) for d, n in enumerate(names)}
    without = (fitted([k for k in every if k != d]) for d in every)
    determined = not (options.additive_only or len(cells.design.unfixed(cells.trials)))
    full = fitted(None, streams[1]) if determined else None
    guessing = ModelComparison.of(
        2 * (additive.loglik + len(pairs.response) * np.log(2)), additive.free
    )
    result = PlainConjointResult(
        pairs=pairs,
        options=options,
        alone=alone,
        additive=additive,
        full=full,
        effects={n: _ratio_test(m, additive) for n, m in zip(names, without, strict=True)},
        others=_ratio_test(max(alone.values(), key=lambda model: model.loglik), additive),
        interaction=full and _ratio_test(additive, full),
        split_half=_split_half(pairs, additive, options),
        unusable=ONE_KEY if pairs.one_key else GUESSING if guessing.p > SIGNIFICANT else None,
        contradicted=pairs.one_key,
        bootstrap=count,
    )
    name = options.judged
    if name and result.effects[name].p < _CLEAR_P and direction(result.scales[name]) < 0:
        swapped = f"{name} was judged, but its scale falls, as when keys are swapped"
        result = replace(result, unusable=swapped, contradicted=True)
    return replace(result, warnings=[*result.falling(), *_warnings(result)])


def _ratio_test(smaller: Fitted, larger: Fitted) -> ModelComparison:
    return ModelComparison.of(2 * (larger.loglik - smaller.loglik), larger.free - smaller.free)


def _split_half(pairs: ConjointPairs, additive: Fitted, options: MlcmOptions) -> ModelComparison:
    counts, n = pairs.counts(range(len(pairs.levels))), len(pairs.response)
    cell, size = counts.row + (np.arange(n) >= n // 2) * len(counts.trials), 2 * len(counts.trials)
    chosen, trials = (np.bincount(cell, w, size).reshape(2, -1) for w in (pairs.response, None))
    apart = maximise(counts.design, chosen, trials, LINKS[options.link]).loglik.sum()
    return ModelComparison.of(2 * (apart - additive.loglik), additive.free)


def _warnings(result: PlainConjointResult) -> Iterator[str]:
    for name, model in (("additive", result.additive), ("full", result.full)):
        if model and model.separated:
            yield (
                f"The answers are too consistent to limit some values of the {name} model (the "
                "data are separated). Firth's penalised estimate is given, with intervals that are "
                "unbounded on that side. Run more trials, or use closer levels."
            )
        elif model and model.separated_draws > 0.025 * result.bootstrap:
            yield (
                f"{model.separated_draws / result.bootstrap:.0%} of the {name} model's bootstrap "
                "samples are separated, so some of its intervals are unbounded."
            )
    if not (result.options.additive_only or result.full):
        yield "These pairs cannot determine a value for every stimulus, so there is no full model."
