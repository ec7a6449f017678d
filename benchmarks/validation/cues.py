"""`python -m benchmarks.validation.cues`: recovery of the weights, in the preset's design."""

from __future__ import annotations

import numpy as np
import pandas as pd

from psybooth.analysis.cues.fit import CueCondition, fit_cues
from psybooth.analysis.cues.model import (
    BOTH,
    DISPARITY,
    EXCESS_WEIGHT,
    PREDICTED_WEIGHT,
    TEXTURE,
    WEIGHT,
)
from psybooth.analysis.cues.result import CueResult
from psybooth.analysis.results import Table

RUNS = 300
STANDARD, LEVELS = 30, [15, 20, 24, 28, 32, 36, 40, 45]
CONDITIONS = [(TEXTURE, 0), (DISPARITY, 0), (BOTH, -6), (BOTH, 6)]


def session(
    rng: np.random.Generator,
    sds: tuple[float, float],
    weight: float | None,
    *,
    repeats: int = 30,
    lapse: float = 0.02,
    favour: float = 0.0,
    falls: float = 0.0,
    switches: bool = False,
) -> CueResult:
    """Each cue of each plane gets its own noise. With no `weight`, it is the best for each plane.

    The texture's SD `falls` by this share with each degree of slant. An observer who `switches`
    goes by texture alone on that share of the trials, and by disparity on the others.
    """
    conditions = []
    for cues, conflict in CONDITIONS:
        level = np.repeat(LEVELS, repeats)
        slant = np.column_stack([level, np.full(len(level), STANDARD)])
        texture_sd = sds[0] * np.exp(-falls * (slant - STANDARD))
        own = sds[1] ** 2 / (texture_sd**2 + sds[1] ** 2) if weight is None else weight
        own = rng.random((len(level), 1)) < own if switches else own
        own = {TEXTURE: 1, DISPARITY: 0}.get(cues, own)
        seen = own * rng.normal(slant, texture_sd)
        seen += (1 - own) * rng.normal(slant + np.array([conflict, 0]), sds[1])
        first = np.arange(len(level)) % 2 == 0
        chosen = seen[:, 0] - seen[:, 1] + np.where(first, favour, -favour) > 0
        chosen = np.where(rng.random(len(level)) < lapse, rng.random(len(level)) < 0.5, chosen)
        table = pd.DataFrame({"level": level, "test_position": 2 - first, "correct": chosen * 1})
        differences = np.array([[-STANDARD, 1], [conflict - STANDARD, 1]], float)
        conditions.append(CueCondition(str(conflict), cues, differences, table))
    return fit_cues(conditions, STANDARD, "Slant (deg)", simulations=0)


def recovery(rng: np.random.Generator) -> Table:
    """Each run has its own two SDs, from 2.5° to 9°, and its own bias towards an interval."""
    observers = {
        "optimal": {},
        "optimal, 10 trials a level": {"repeats": 10},
        "optimal, 10% lapses": {"lapse": 0.1},
        "optimal, texture 2% better with each degree": {"falls": 0.02},
        "any weight from 0 to 1": {"weight": "any"},
        "weight 0.3 from the optimal": {"weight": "off"},
        "one cue on each trial": {"weight": "any", "switches": True},
    }
    rows = []
    for name, settings in observers.items():
        errors, covered, differs = [], [], []
        for _ in range(RUNS):
            sds = np.exp(rng.uniform(np.log(2.5), np.log(9), 2))
            best = sds[1] ** 2 / (sds**2).sum()
            weights = {"any": rng.random(), "off": best + (0.3 if best < 0.5 else -0.3)}
            weight = weights.get(settings.get("weight"))
            fit = session(
                rng, tuple(sds), **settings | {"weight": weight}, favour=rng.normal(0, 1.5)
            )
            found = [fit.of(kind) for kind in (WEIGHT, PREDICTED_WEIGHT, EXCESS_WEIGHT)]
            value, low, high = np.array([(each.value, *each.ci) for each in found], float).T
            true = np.array([best if weight is None else weight, best, 0])
            errors.append((value - true)[:2])
            covered.append(((low <= true) & (true <= high))[:2])
            differs.append(low[2] > 0 or high[2] < 0)
        rms, share = np.sqrt(np.nanmean(np.square(errors), 0)), np.mean(covered, 0)
        figures = (text for i in (0, 1) for text in (f"{rms[i]:.3f}", f"{share[i]:.1%}"))
        rows.append([name, *figures, f"{np.mean(differs):.1%}"])
    header = [
        "observer",
        "weight's RMS error",
        "covered",
        "prediction's",
        "covered",
        "said to differ",
    ]
    return Table("Cue combination", header, rows)


if __name__ == "__main__":
    print(recovery(np.random.default_rng(0)))
