"""An experiment for each model of the inference engine, with an observer written apart from it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from designs_scales import SCALES
from scipy.special import ndtr, ndtri

from psybooth.analysis import fit_curve, fit_discrimination
from psybooth.analysis.confidence.fit import fit as fit_meta_dprime
from psybooth.analysis.cues.fit import CueCondition, fit_cues
from psybooth.analysis.indecision.classification import fit_classification
from psybooth.analysis.indecision.fit import fit as fit_undecided
from psybooth.analysis.indecision.performance import fit_levels
from psybooth.analysis.psychometric.fit import fit as fit_function
from psybooth.analysis.psychometric.performance import fit_performance
from psybooth.analysis.sdt.fit import fit as fit_detection
from psybooth.analysis.settings.fit import fit as fit_scatter

LAPSE = 0.02


@dataclass(frozen=True)
class Design:
    trials: pd.DataFrame
    attentive: Callable
    """From the trials and a gain on the observer's sensitivity, to (trial, answer)."""
    fit: Callable
    truth: float
    """Of the first main quantity, or of the one that is named."""
    name: str | None = None
    column: str = "correct"
    codes: tuple = (0, 1)
    levels: tuple = ("level",)
    """The columns that are in the levels' unit."""
    in_levels: bool = True
    """Whether the true value is in that unit."""
    locates: bool = True
    """Whether it finds a place among the levels. If not, it measures a d′, which may be 0."""
    extrapolates: bool = True
    """Whether that place can lie beyond them. A scale is measured between its ends."""
    directed: bool = True
    """Whether the fit knows which way the answers should run."""
    random: tuple | None = None
    beyond: Callable | None = field(default=None)
    """In place of a low gain: moves the trials far from where the observer's answers change."""

    def answered(self, rng, gain=1.0, p=None, trials=None):
        trials = self.trials if trials is None else trials
        p = self.attentive(trials, gain) if p is None else p
        p = LAPSE * np.array(self.random or 1 / len(self.codes)) + (1 - LAPSE) * p
        answer = (rng.random((len(trials), 1)) > np.cumsum(p, axis=-1)[..., :-1]).sum(1)
        return trials.assign(**{self.column: np.array(self.codes)[answer]})

    def estimate(self, result):
        named = (
            q for q in result.quantities() if q.name == self.name or (q.main and not self.name)
        )
        return next(named).estimate


def crossed(repeats, **columns):
    rows = list(product(*columns.values())) * repeats
    return pd.DataFrame(rows, columns=list(columns))


def two(z):
    return np.column_stack([ndtr(-z), ndtr(z)])


def favouring_the_first(rows, dprime, first):
    return two((dprime + 0.4 * np.where(first, 1, -1)) / np.sqrt(2))


def detecting(rows, gain):
    return favouring_the_first(rows, gain * (rows.level / 0.01) ** 2, rows.test_position == 1)


def among_four(rows, gain):
    p = 0.25 + 0.75 * (1 - np.exp(-np.log(2) * gain * (rows.level / 3) ** 2))
    return np.column_stack([1 - p, p])


def discriminating(rows, gain):
    above = rows.level > rows.standard
    dprime = gain * 8 * abs(np.sqrt(rows.level) - np.sqrt(rows.standard))
    return favouring_the_first(rows, dprime, above == (rows.test_position == 1))


def summing(rows, gain):
    dprime = gain * (rows.level / (0.1 * rows["size"] ** -0.5)) ** 2
    return favouring_the_first(rows, dprime, rows.test_position == 1)


CONFLICTS = np.array([0, 0, -6, 6])
"""Of texture alone, disparity alone, and two conditions with both."""


def combining(rows, gain):
    seen = rows.level - 30 + 0.7 * CONFLICTS[rows.condition]
    return two(gain * seen / np.array([8, 6, 5, 5])[rows.condition])


def fit_combined(table):
    conditions = [
        CueCondition(str(n), min(n, 2), np.array([[-30, 1], [CONFLICTS[n] - 30, 1]]), rows)
        for n, rows in table.reset_index(drop=True).groupby("condition")
    ]
    return fit_cues(conditions, 30, "Slant", simulations=500)


def rating(rows, gain):
    below = ndtr(np.array([-0.4, 0.3, 0.9, 1.7]) - 1.3 * gain * rows.signal.to_numpy()[:, None])
    return np.diff(below, prepend=0, append=1)


def undecided(effect, boundaries=(-1.2, 1.6), same_different=False):
    def attentive(rows, gain):
        mean = gain * effect(rows.level) * (2 * rows.test_position - 3)
        below = ndtr((np.array(boundaries) - mean.to_numpy()[:, None]) / np.sqrt(2))
        p = np.diff(below, prepend=0, append=1)
        return np.column_stack([p[:, 1], 1 - p[:, 1]]) if same_different else p

    return attentive


TERNARY = {"column": "response", "codes": ("first", "undecided", "second")}


def matching(rows, gain):
    """Settings from 0 to 99, which are 2 too high."""
    weight = np.exp(-((gain * (np.arange(100) - rows.level.to_numpy()[:, None] - 2) / 4) ** 2) / 2)
    return weight / weight.sum(1, keepdims=True)


def reproducing(rows, gain):
    """Orientations from 0 to 179, with wrapped normal errors of 12° round 3°."""
    error = (np.arange(180) - rows.level.to_numpy()[:, None] - 3 + 90) % 180 - 90
    weight = np.exp(-((gain * error / 12) ** 2) / 2)
    return weight / weight.sum(1, keepdims=True)


def being_sure(rows, gain):
    """Answer and confidence come from one sensory draw, so meta-d′ is d′."""
    cuts = np.array([-1.3, -0.8, -0.3, 0.1, 0.6, 1.0, 1.6])
    below = ndtr(cuts - 1.6 * gain * (rows.signal.to_numpy()[:, None] - 0.5))
    return np.diff(below, prepend=0, append=1)


def fit_signed_ratings(table):
    answers = {"response": (table.response > 0) * 1, "confidence": table.response.abs()}
    return fit_meta_dprime(table.assign(**answers))


CONTRASTS = np.geomspace(0.004, 0.025, 6)
HALFWAY = np.sqrt(2) * ndtri(0.75)
_pairs = crossed(12, standard=[4, 9], level=[-1.6, -1, -0.4, 0.4, 1, 1.6], test_position=[1, 2])
_yes_no = crossed(30, level=[0] * 4 + list(CONTRASTS))

DESIGNS = {
    "2AFC": Design(
        crossed(25, level=CONTRASTS, test_position=[1, 2]),
        detecting,
        partial(fit_function, afc=2, sigmoid="weibull", direction="rising"),
        0.01 * np.sqrt(HALFWAY),
    ),
    "4AFC": Design(
        crossed(40, level=[1, 2, 3, 4, 6, 8]),
        among_four,
        partial(fit_function, afc=4, sigmoid="weibull"),
        3,
        random=(0.75, 0.25),
        directed=False,
    ),
    "classification": Design(
        crossed(25, level=np.linspace(-6, 6, 7)),
        lambda rows, gain: two(gain * (rows.level - 1) / 2),
        partial(fit_function, equal_asymptotes=True, direction="rising"),
        1,
        beyond=lambda rows: rows.assign(level=rows.level / 4 + 4.5),
    ),
    "ternary classification": Design(
        crossed(25, level=np.linspace(-6, 6, 7)),
        lambda rows, gain: np.diff(
            ndtr([-0.6, 0.6] - gain * (rows[["level"]].to_numpy() - 1) / 2), prepend=0, append=1
        ),
        fit_classification,
        1,
        column="response",
        codes=("less", "undecided", "more"),
        beyond=lambda rows: rows.assign(level=rows.level / 4 + 4.5),
    ),
    "cue combination": Design(
        crossed(8, level=np.linspace(18, 42, 7), condition=range(4), test_position=[1, 2]),
        combining,
        fit_combined,
        0.3,
        levels=(),
        in_levels=False,
        beyond=lambda rows: rows.assign(level=rows.level / 10 + 70),
    ),
    "discrimination": Design(
        _pairs.assign(level=_pairs.standard + _pairs.level),
        discriminating,
        fit_discrimination,
        (2 - 1 / 8) ** 2,
        levels=("level", "standard"),
    ),
    "curve": Design(
        crossed(10, size=[1, 4, 16], level=[0.015, 0.03, 0.05, 0.09, 0.16], test_position=[1, 2]),
        summing,
        partial(fit_curve, kind="power-law", over="size"),
        0.1 * np.sqrt(HALFWAY),
        name="curve_threshold",
    ),
    "curve of JNDs": Design(
        crossed(12, size=[1, 4, 16], level=np.linspace(-6, 6, 7)),
        lambda rows, gain: two(gain * ndtri(0.75) * rows.level / (2 * rows["size"] ** -0.25)),
        partial(fit_curve, kind="power-law", over="size", equal_asymptotes=True),
        2,
        name="curve_threshold",
        beyond=lambda rows: rows.assign(level=rows.level / 4 + 12),
    ),
    "yes/no": Design(
        _yes_no.assign(signal=(_yes_no.level > 0) * 1),
        lambda rows, gain: two(gain * (rows.level / 0.01) ** 2 - 1.1),
        fit_detection,
        0.01,
        name="threshold",
        column="response",
    ),
    "ratings": Design(
        crossed(120, signal=[0, 1]),
        rating,
        fit_detection,
        1.3,
        column="response",
        codes=(1, 2, 3, 4, 5),
        levels=(),
        in_levels=False,
        locates=False,
    ),
    "ternary detection": Design(
        crossed(25, level=np.linspace(-2.4, -1.7, 6), test_position=[1, 2]),
        undecided(lambda x: np.log1p(2 * np.exp((x + 2) / 0.08))),
        partial(fit_undecided, detection=True, format="ternary"),
        -2 + 0.08 * np.log(np.expm1(np.sqrt(2) * ndtri(0.84)) / 2),
        **TERNARY,
    ),
    "same-different": Design(
        crossed(25, standard=[10], level=np.linspace(4, 16, 7), test_position=[1, 2]),
        undecided(lambda x: 0.8 * (x - 10), same_different=True),
        partial(fit_undecided, format="same-different"),
        HALFWAY / 0.8,
        column="response",
        codes=("same", "different"),
        levels=("level", "standard"),
    ),
    "one ternary level": Design(
        crossed(60, level=[0.01], test_position=[1, 2]),
        undecided(lambda x: 150 * x),
        partial(fit_levels, format="ternary", standard=None, axis_label="Contrast"),
        1.5,
        name="dprime",
        in_levels=False,
        locates=False,
        **TERNARY,
    ),
    "settings on a line": Design(
        crossed(12, level=[20, 35, 50, 65, 80]),
        matching,
        fit_scatter,
        2,
        column="response",
        codes=tuple(range(100)),
        levels=("level", "response"),
        locates=False,
        directed=False,
    ),
    "settings on a circle": Design(
        crossed(10, level=range(0, 180, 20)),
        reproducing,
        partial(fit_scatter, period=180),
        3,
        column="response",
        codes=tuple(range(180)),
        levels=(),
        locates=False,
        directed=False,
    ),
    "confidence": Design(
        crossed(150, signal=[0, 1]),
        being_sure,
        fit_signed_ratings,
        1,
        name="m_ratio",
        column="response",
        codes=(-4, -3, -2, -1, 1, 2, 3, 4),
        levels=(),
        in_levels=False,
        locates=False,
    ),
    "one level": Design(
        crossed(60, level=[0.01], test_position=[1, 2]),
        detecting,
        partial(fit_performance, afc=2, axis_label="Contrast"),
        1,
        name="dprime",
        in_levels=False,
        locates=False,
    ),
}
DESIGNS |= {name: Design(**fields) for name, fields in SCALES.items()}
