"""Fit conjoint measurement to one observer's paired comparisons."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError
from ..numerics.links import LINKS
from ..options import takes
from .models import (
    Model,
    Test,
    likelihood_ratio_test,
    plain_fit,
    posterior_fit,
    score_test,
    with_bootstrap,
)
from .options import MlcmOptions
from .pairs import read_pairs
from .result import MlcmResult

if TYPE_CHECKING:
    from pandas import DataFrame

_MANY_STIMULI = 36


@takes(MlcmOptions)
def fit(table: DataFrame, options: MlcmOptions) -> MlcmResult:
    """Fit NAME1 and NAME2 for each of `dimensions`, and response (1: the first has more)."""
    if options.levels is not None:
        raise InputError(
            "mlcm takes no --levels: it uses only the order of each dimension's levels"
        )
    names = list(options.dimensions or "AB")
    if options.judged not in (None, *names):
        raise InputError(f"judged is {options.judged}, but must be one of {', '.join(names)}")
    pairs, link, plain = read_pairs(table, names), LINKS[options.link], options.method == "ml"
    estimate, every = plain_fit if plain else posterior_fit, list(range(len(names)))

    def against(smaller: Model, larger: Model) -> Test:
        if plain:
            return likelihood_ratio_test(smaller, larger)
        return score_test(pairs, smaller, larger.counts.design.matrix, larger.counts.row, link)

    additive, alone = estimate(pairs, every, link), [estimate(pairs, [d], link) for d in every]
    # With two dimensions, leaving one out is keeping the other alone.
    without = alone[::-1]
    if len(names) > 2:
        without = [estimate(pairs, [k for k in every if k != d], link) for d in every]
    independent = max(alone, key=lambda model: model.loglik)

    cells, full, interaction = pairs.counts(None), None, None
    # Too few pairs for a plain fit of the full model are enough for its prior, and for a test.
    if not options.additive_only and not (plain and len(cells.design.unfixed(cells.trials))):
        full = estimate(pairs, None, link)
        interaction = against(additive, full)
    # Each half of the trials gets scales of its own.
    own, late = additive.counts, np.arange(len(table)) >= len(table) // 2
    halves = np.kron(np.eye(2), own.design.matrix), own.row + late * len(own.trials)

    count = (10_000 if cells.design.size <= _MANY_STIMULI else 1000) if plain else 0
    if plain and (count := count if options.bootstrap is None else options.bootstrap):
        how, streams = options.scale_interval, np.random.default_rng(options.seed).spawn(2)
        additive = with_bootstrap(additive, link, count, how, streams[0])
        full = full and with_bootstrap(full, link, count, how, streams[1])
    # The plain fit shows guessing and separation, whichever method makes the estimates.
    rough = additive if plain else plain_fit(pairs, every, link)
    result = MlcmResult(
        pairs=pairs,
        options=options,
        alone=dict(zip(names, alone, strict=True)),
        additive=replace(additive, escape=rough.escape),
        full=full,
        guessing=Test.of(2 * (rough.loglik + len(table) * np.log(2)), len(rough.peak) - 1),
        effects={name: against(m, additive) for name, m in zip(names, without, strict=True)},
        others=against(independent, additive),
        interaction=interaction,
        split_half=score_test(pairs, additive, *halves, link),
        bootstrap=count,
    )
    return replace(result, warnings=_warnings(result))


def _warnings(result: MlcmResult) -> list[str]:
    warnings, plain, full = [], result.options.method == "ml", result.full
    if not result.unusable and result.scales[result.main][-1] < 0:
        warnings.append(
            f"The scale of {result.main}, which matters most, falls as its level rises. If it "
            "should rise, the keys were swapped: 1 must mean that the first stimulus has more. "
            "Exchange the answers with --map response:0=1 --map response:1=0."
        )
    for name, model in (("additive", result.additive), ("full", full if plain else None)):
        if model and model.separated:
            outcome = "Their size therefore depends on the prior."
            if plain:
                outcome = (
                    "Firth's penalised estimate is given, with intervals that are unbounded on "
                    "that side."
                )
            warnings.append(
                f"The answers are too consistent to limit some values of the {name} model (the "
                f"data are separated). {outcome} Run more trials, or use closer levels."
            )
        elif model and model.separated_draws > 0.025 * result.bootstrap:
            warnings.append(
                f"{model.separated_draws / result.bootstrap:.0%} of the {name} model's bootstrap "
                "samples are separated, so some of its intervals are unbounded."
            )
    if not (result.options.additive_only or full):
        warnings.append(
            "These pairs cannot determine a value for every stimulus, so there is no full model."
        )
    if not plain and result.options.bootstrap:
        warnings.append("The intervals come from the posterior. For a bootstrap, add --method ml.")
    return warnings
