"""Where a group's conditions differ in their lapses, each learns its own prior for them.

One observer's data say little about lapses, so the usual prior pulls every fit towards a few. Among
observers who lapse a lot, the rest then passes for a higher threshold, in all of them alike.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaln, logsumexp, softmax

from ..numerics.intervals import weighted_quantiles
from .families import Estimates, FitDraws, families

METHODS = (
    "The conditions differed in their lapses, so each one's distribution of lapse rates was learnt"
    " from its observers, and used as their prior in means and effects."
)
_LEAST_OBSERVERS = 4
_LEAST_EVIDENCE = np.log(3)
"""For a prior of each condition's own, against one for all."""
# Beta distributions, by their means and their first parameters. Higher ones are narrower.
_MEAN, _A = (each.ravel() for each in np.meshgrid(np.geomspace(0.004, 0.3, 14), [0.75, 2.5, 8]))
_B = _A * (1 / _MEAN - 1)


def learnt(fits: Sequence[Estimates]) -> list[Estimates]:
    """The same fits, some with other values for their group."""
    changed = {}
    for family in families(fits):
        groups = [
            [(fit, fit.posterior) for fit in each.fits if fit.posterior and not fit.left_out]
            for each in family.conditions
        ]
        if len(groups := [own for own in groups if len(own) >= _LEAST_OBSERVERS]) < 2:
            continue
        fitness = [np.log([_weights(each).sum(1) for _, each in own]) for own in groups]
        totals = np.array([each.sum(0) for each in fitness]) - np.log(len(_A))
        together = logsumexp(totals.sum(0)) + (len(totals) - 1) * np.log(len(_A))
        if np.sum(logsumexp(totals, axis=1)) - together < _LEAST_EVIDENCE:
            continue
        for own, heights, total in zip(groups, fitness, totals, strict=True):
            for (fit, posterior), height in zip(own, heights, strict=True):
                # The other observers say which prior is likely.
                weight = softmax(total - height) @ _weights(posterior)
                medians = weighted_quantiles(posterior.values[None], weight[None], [0.5]).ravel()
                changed[id(fit)] = dict(zip(posterior.keys, medians.tolist(), strict=True))
    return [replace(fit, in_group=changed[id(fit)]) if id(fit) in changed else fit for fit in fits]


def _weights(posterior: FitDraws) -> NDArray:
    """(prior, draw). Each row sums to the evidence for that prior, against the fit's own."""
    (a, b), lapse = posterior.prior, posterior.lapse.astype(float).clip(1e-12, 1 - 1e-6)
    log_ratio = np.outer(_A - a, np.log(lapse)) + np.outer(_B - b, np.log1p(-lapse))
    log_ratio += (betaln(a, b) - betaln(_A, _B))[:, None]
    return posterior.weight * np.exp(log_ratio.clip(-200, 200))
