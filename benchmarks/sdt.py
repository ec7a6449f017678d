"""Signal detection analyses, and the Gaussian ROC beside a general optimiser."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import ndtr

from psybooth.analysis.sdt.fit import fit

from .measure import Row, of_call


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(1)
    for trials in 120, 1200, 12_000:
        signal = rng.integers(0, 2, trials)
        evidence = rng.normal(1.2 * signal, 1 + 0.25 * signal)
        rating = np.digitize(evidence, [-0.5, 0.1, 0.6, 1.1, 1.7])
        counts = np.array([np.bincount(rating[signal == kind], minlength=6) for kind in (0, 1)])
        yield Row(
            "Rating ROC: areas, both Gaussian fits, intervals",
            "Python",
            f"{trials:,} trials",
            of_call(partial(fit, pd.DataFrame({"signal": signal, "response": rating}))),
            "scipy.optimize.minimize, the two fits alone",
            of_call(partial(_scipy_fits, counts)),
        )
        block = rng.integers(0, 3, trials)
        for name, strength in (
            ("4 levels", rng.choice([0.5, 1, 2, 3], trials)),
            ("100 levels", rng.choice(rng.uniform(0.2, 3, 100), trials)),
        ):
            level = signal * strength
            yes = rng.normal(level) > 0.3 + 0.5 * block
            columns = {"signal": signal, "response": yes, "level": level, "criterion_block": block}
            cost = of_call(lambda columns=columns: fit(pd.DataFrame(columns)).to_dict())
            feature = "Yes/no in 3 blocks: d′, ROCs, psychometric functions"
            yield Row(feature, "Python", f"{trials:,} trials, {name}", cost)


def _scipy_fits(counts: NDArray) -> None:
    def cost(theta: NDArray) -> float:
        criteria = np.cumsum([theta[1], *np.exp(theta[2:6])])
        z = [criteria, (criteria - theta[0]) / np.exp(theta[6:].sum())]
        p = np.diff(ndtr(z), prepend=0, append=1)
        return -(counts * np.log(np.maximum(p, 1e-300))).sum()

    for size in 6, 7:
        minimize(cost, np.zeros(size))
