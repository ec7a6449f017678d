"""`python -m benchmarks.validation.effects`: coverage of group means and of contrasts.

The observers come from the formulas in this file, and share no code with the fits.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from psybooth.analysis.effects.families import Estimates
from psybooth.analysis.effects.findings import findings
from psybooth.analysis.effects.t_test import t_test
from psybooth.analysis.methods import METHODS
from psybooth.analysis.results import Estimate, Table

EFFECT = 1.4
"""In the second condition, the noise is so many times that of the first."""
LAPSES = (0, 0.02, 0.05)
GROUP, GROUPS = 12, 1000
Rng = np.random.Generator


def _answers(p: Any, lapse: float, rng: Rng) -> Any:
    return rng.binomial(1, lapse / 2 + (1 - lapse) * p)


def detection(noise: float, lapse: float, rng: Rng) -> pd.DataFrame:
    """2AFC, with d′ = (level / noise)². The threshold at 75% correct is 0.977 × noise."""
    level = np.repeat(np.geomspace(0.4, 2.5, 6), 40)
    correct = _answers(ndtr((level / noise) ** 2 / np.sqrt(2)), lapse, rng)
    return pd.DataFrame({"level": level, "correct": correct})


def matching(noise: float, lapse: float, rng: Rng) -> pd.DataFrame:
    level = np.repeat(np.linspace(-2, 4, 7), 40)
    return pd.DataFrame({"level": level, "correct": _answers(ndtr(level / noise - 1), lapse, rng)})


def yes_no(noise: float, lapse: float, rng: Rng) -> pd.DataFrame:
    signal = np.repeat([0, 1], 150)
    response = _answers(ndtr(1.5 * signal / noise - 0.9), lapse, rng)
    return pd.DataFrame({"signal": signal, "response": response})


def triads(noise: float, lapse: float, rng: Rng) -> pd.DataFrame:
    shown = np.tile(list(combinations(np.linspace(0, 1, 8), 3)), (8, 1))
    response = _answers(ndtr(shown @ [1, -2, 1] / (0.15 * noise)), lapse, rng)
    return pd.DataFrame(shown, columns=["s1", "s2", "s3"]).assign(response=response)


def ternary(noise: float, lapse: float, rng: Rng) -> pd.DataFrame:
    level, position = np.tile(np.linspace(6, 14, 9), 40), np.repeat([1, 2], 180)
    seen = (level - 10) / noise * np.where(position == 2, 1, -1) + rng.normal(0, 1, 360)
    answer = np.where(
        rng.random(360) < lapse, rng.integers(3, size=360), np.digitize(seen, [-0.4, 0.6])
    )
    words = np.array(["first", "undecided", "second"])[answer]
    return pd.DataFrame({"level": level, "test_position": position, "response": words})


@dataclass(frozen=True)
class Case:
    observe: Callable[[float, float, Rng], pd.DataFrame]
    method: str
    options: dict[str, Any]
    effects: dict[str, float]
    """The true ratio or difference of each quantity, at a noise of 1."""

    def fit(self, who: int, noise: float, second: bool, rng: Rng) -> Estimates:
        table = self.observe(noise * EFFECT**second, LAPSES[who % len(LAPSES)], rng)
        method, labels = METHODS[self.method], {"who": who, "second": second}
        [job] = method.plan_table(table, {**method.quick, **self.options}, labels)
        return Estimates.of(job.attempt(), "who")


CASES = [
    Case(detection, "psychometric", {"afc": 2, "sigmoid": "weibull"}, {"threshold": EFFECT}),
    Case(matching, "psychometric", {"equal_asymptotes": True}, {"pse": EFFECT - 1, "jnd": EFFECT}),
    Case(yes_no, "sdt", {}, {"dprime": 1.5 / EFFECT - 1.5}),
    Case(triads, "mlds", {"standards": [0.5]}, {"sigma": EFFECT, "threshold": EFFECT}),
    Case(ternary, "indecision", {"standard": 10}, {"dl": EFFECT}),
]


def _covers(estimate: Estimate, true: float) -> bool:
    low, high = np.array(estimate.ci, float)
    return estimate.value is not None and not (low > true or high < true)


def _draw_groups(pairs: list[list[Estimates]], rng: Rng) -> Iterator[Any]:
    """Fits are slow, so groups are drawn from one large population of fitted observers."""
    for _ in range(GROUPS):
        chosen = rng.choice(len(pairs), GROUP, replace=False)
        [found] = findings(fit for who in chosen for fit in pairs[who])
        yield found


def _main_only(fit: Estimates) -> Estimates:
    return replace(fit, quantities=[q for q in fit.quantities if q.main])


def contrasts(observers: int, rng: Rng) -> Table:
    rows = []
    for case in CASES:
        pairs = [
            [_main_only(case.fit(who, 1, second, rng)) for second in (False, True)]
            for who in range(observers)
        ]
        alone = [each for pair in pairs for each in findings(pair)[0].contrasts]
        groups = [each for found in _draw_groups(pairs, rng) for each in found.contrasts]
        for name, true in case.effects.items():
            shares = (
                np.mean(
                    [_covers(c.quantity.estimate, true) for c in part if c.quantity.name == name]
                )
                for part in (alone, groups)
            )
            rows.append([case.observe.__name__, name, *(f"{share:.1%}" for share in shares)])
    header = ["task", "quantity", "one observer", f"group of {GROUP}"]
    return Table(f"Coverage of effects, {observers} observers", header, rows)


def unusual_observers(observers: int, rng: Rng) -> Table:
    """2AFC at 8 levels × 40, with one threshold in both conditions."""
    level, rows = np.linspace(-2, 2.5, 8), []

    def fitted(lapse: float, eta: float, second: bool) -> Estimates:
        p = lapse / 2 + (1 - lapse) * (1 + ndtr(level)) / 2
        p = rng.beta(*np.array([p, 1 - p]) * (1 / eta**2 - 1)) if eta else p
        table = pd.DataFrame({"level": level, "n_correct": rng.binomial(40, p), "n_trials": 40})
        method, labels = METHODS["psychometric"], {"who": 0, "second": second}
        [job] = method.plan_table(table, {**method.quick, "afc": 2}, labels)
        return Estimates.of(job.attempt(), "who")

    for first, second, eta in (0.02, 0.12, 0), (0.02, 0.2, 0), (0.04, 0.04, 0.1), (0.04, 0.04, 0.2):
        pairs = ([fitted(first, eta, False), fitted(second, eta, True)] for _ in range(observers))
        effects = (findings(pair)[0].contrasts[0].quantity.estimate for pair in pairs)
        share = np.mean([_covers(each, 0) for each in effects if each.value is not None])
        rows.append([f"{first:.0%} and {second:.0%}", f"{eta:g}", f"{share:.1%}"])
    return Table("One observer's difference of thresholds", ["lapses", "η", "coverage"], rows)


def weak_observers(observers: int, rng: Rng) -> Table:
    """The thresholds are log-normal, and a third lie above the highest level."""
    centre, spread = 2.5 * np.exp(-0.43 * 0.5), 0.5
    noises = centre / 0.977 * np.exp(spread * ndtri((np.arange(observers) + 0.5) / observers))
    pairs = [
        [_main_only(CASES[0].fit(who, noise / EFFECT**first, False, rng)) for first in (1, 0)]
        for who, noise in enumerate(noises)
    ]
    for pair in pairs:
        pair[1] = replace(pair[1], factors={"second": True}, group={"second": True})
    found = list(_draw_groups(pairs, rng))
    means = [each.means[-1].quantity.estimate for each in found]
    effects = [each.contrasts[0].quantity.estimate for each in found]
    withheld = np.mean([second.quantities[0].estimate.value is None for _, second in pairs])
    rows = []
    for name, part, true in (("mean", means, centre), ("paired ratio", effects, EFFECT)):
        given = [each.value for each in part if each.value is not None]
        covering = sum(_covers(each, true) for each in part)
        bias = np.exp(np.mean(np.log(given))) / true - 1
        shares = len(given) / len(part), covering / len(given), covering / len(part)
        rows.append([name, f"{bias:+.1%}", *(f"{share:.1%}" for share in shares)])
    title = f"Groups of {GROUP}, with {withheld:.0%} of the thresholds withheld"
    return Table(title, ["quantity", "bias", "given", "coverage", "given and covering"], rows)


def overlapping_groups(_: int, rng: Rng, runs: int = 4000) -> Table:
    """Normal values with no true effect. Each row is the range over correlations and SD ratios."""
    rows = []
    for both, first, second in (1, 5, 5), (2, 5, 5), (4, 4, 4), (2, 6, 0):
        shares, everyone = [], range(both + first + second)
        in_second = [who for who in everyone if not both <= who < both + first]
        for r, ratio in product((0, 0.5, 0.9), (0.5, 1, 2)):
            x, noise = rng.normal(size=(2, runs, len(everyone)))
            y = ratio * (r * x + np.sqrt(1 - r**2) * noise)
            tests = (
                t_test(dict(enumerate(a[: both + first])), {who: b[who] for who in in_second})
                for a, b in zip(x, y, strict=True)
            )
            shares.append(np.mean([found[2].p > 0.05 for found in tests if found]))
        rows.append([*map(str, (both, first, second)), f"{min(shares):.1%} to {max(shares):.1%}"])
    header = ["both", "first only", "second only", "coverage"]
    return Table("Observers who overlap in part", header, rows)


if __name__ == "__main__":
    for study in weak_observers, overlapping_groups, contrasts, unusual_observers:
        print(
            study(int(sys.argv[1]) if sys.argv[1:] else 450, np.random.default_rng(0)), flush=True
        )
