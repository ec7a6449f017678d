"""The rules that every fit shares, on observers who share no code with the fits.

python -m benchmarks.validation.inference [RUNS] [STUDY ...]
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from psybooth.analysis import fit_curve, fit_discrimination
from psybooth.analysis.psychometric.fit import fit
from psybooth.analysis.results import Estimate, Result, Table
from psybooth.analysis.sdt.fit import fit as fit_sdt
from psybooth.experiments.adaptive.quest import QuestPlus
from psybooth.experiments.adaptive.staircase import Staircase

from .observers import Viewer

LEVELS = np.linspace(-2.8, -1.0, 37)
HALFWAY = np.sqrt(2) * ndtri(0.75)
GUESSER, FLAT = Viewer(lambda c: 0 * c), Viewer(lambda c: HALFWAY * (c > 0))
Rng = np.random.Generator


class ClassicQuest:
    """Watson and Pelli's rule: test at the posterior mean of the 82% point of a known Weibull."""

    def __init__(self) -> None:
        self.grid = np.linspace(-3, -1, 201)
        self.density = np.exp(-(((self.grid + 1.8) / 0.3) ** 2) / 2)

    @property
    def level(self) -> float:
        return round(float(self.density @ self.grid / self.density.sum()), 3)

    def update(self, level: float, outcome: str) -> None:
        p = 0.995 - 0.495 * np.exp(-(10 ** (3.5 * (level - self.grid))))
        self.density *= p if outcome == "correct" else 1 - p


RULES: dict[str, Callable] = {
    "3-down staircase": lambda: Staircase(start=-1.5, step_up=0.15, low=-2.8, high=-1, down=3),
    "2-down staircase": lambda: Staircase(start=-1.6, step_up=0.12, low=-2.8, high=-1, down=2),
    "QUEST+": lambda: QuestPlus(levels=LEVELS.tolist(), guess=0.5),
    "QUEST of another program": ClassicQuest,
}


def detecting(
    rng: Rng, exponent: float | None = None, log_range: tuple[float, float] = (-2.15, -1.85)
) -> tuple[Viewer, float]:
    """An observer with a threshold, exponent, lapse rate and interval bias of their own."""
    true, power = 10 ** rng.uniform(*log_range), exponent or rng.uniform(1.5, 3)
    habits = (0.02, 0.0) if exponent else (rng.choice([0, 0.02, 0.05]), rng.normal(0, 0.3))
    return Viewer(lambda c: HALFWAY * (c / true) ** power, *habits), true


def track(rule: str, trials: int, viewer: Viewer, rng: Rng) -> pd.DataFrame:
    running, rows = RULES[rule](), []
    for position in rng.permutation(np.resize([1, 2], trials)):
        level = running.level
        correct = viewer.chooses_test(np.zeros(1), 10.0 ** np.array([level]), position, rng)[0]
        running.update(level, "correct" if correct else "wrong")
        rows.append((10**level, int(correct), position))
    return pd.DataFrame(rows, columns=["level", "correct", "test_position"])


def of_track(table: pd.DataFrame) -> Result:
    return fit(table, afc=2, sigmoid="weibull", direction="rising", in_order=True)


def _shares(*columns: Iterable) -> list[str]:
    return [f"{np.mean(list(column)):.1%}" for column in columns]


def _accuracy(found: list[tuple[Estimate, float]]) -> list[str]:
    """The coverage, and the error of the geometric mean."""
    value, low, high, true = np.array([(e.value, *e.ci, true) for e, true in found], float).T
    error = np.exp(np.nanmean(np.log(value / true))) - 1
    return [*_shares((low < true) & (true < high)), f"{error:+.1%}"]


def short_tracks(runs: int, rng: Rng) -> Table:
    rows = []
    for rule in RULES:
        observers = [detecting(rng) for _ in range(runs)]
        results = [of_track(track(rule, 40, viewer, rng)) for viewer, _ in observers]
        main = [result.quantities()[0] for result in results]
        grades = np.array([q.estimate.grade for q in main])
        found = [(q.median or q.estimate, o[1]) for q, o in zip(main, observers, strict=True)]
        shares = _shares(*(grades == grade for grade in ("measured", "rough", "outside")))
        rows.append([rule, *shares, *_accuracy(found)])
    header = ["rule", "measured", "rough", "outside", "covered", "error"]
    return Table("Tracks of 40 trials", header, rows)


def flat_tracks(runs: int, rng: Rng) -> Table:
    rows, lengths = [], (40, 100, 300)
    for rule in RULES:
        for name, viewer in ("50%", GUESSER), ("75%", FLAT):
            tables = [track(rule, lengths[-1], viewer, rng) for _ in range(runs)]
            trusted = ([of_track(each[:n]).summary().trusted for each in tables] for n in lengths)
            rows.append([rule, name, *_shares(*trusted)])
    header = ["rule", "correct", *(f"{n} trials" for n in lengths)]
    return Table("Trusted fits of tracks with one rate at all levels", header, rows)


def best_test(runs: int, rng: Rng) -> Table:
    """By the Neyman-Pearson lemma, no test tells these observers from `FLAT` more often.

    It knows their distribution, which has thresholds anywhere in the middle two thirds of `LEVELS`.
    """

    def observers(count: int) -> list[Viewer]:
        return [detecting(rng, log_range=(-2.5, -1.3))[0] for _ in range(count)]

    def likelihood_ratios(rule: str, viewers: list[Viewer]) -> NDArray:
        tracks = [track(rule, 40, each, rng).to_numpy() for each in viewers]
        (level, correct, position), total = np.transpose(tracks, (2, 0, 1)), np.zeros(len(tracks))
        for each in known:
            attentive = ndtr((each.effect(level) + each.bias * (3 - 2 * position)) / np.sqrt(2))
            p = each.lapse / 2 + (1 - each.lapse) * attentive
            total += np.where(correct, p / 0.75, (1 - p) / 0.25).prod(1)
        return total

    rows, known = [], observers(1000)
    for rule in RULES:
        real, flat = (likelihood_ratios(rule, v) for v in (observers(5 * runs), [FLAT] * 5 * runs))
        rows.append([rule, *_shares(real > np.quantile(flat, 0.93), flat > np.quantile(real, 0.2))])
    header = ["rule", "real ones passed, if 7% of flat are", "flat ones passed, if 80% of real are"]
    return Table("The best possible test of a 40-trial track against 75% throughout", header, rows)


def long_tracks(runs: int, rng: Rng) -> Table:
    rows = []
    for exponent in 2.5, 1.3, None:
        found: dict[int, list] = {100: [], 200: [], 600: []}
        for _ in range(runs):
            viewer, true = detecting(rng, exponent)
            table = track("QUEST+", 600, viewer, rng)
            for trials, each in found.items():
                each.append((of_track(table[:trials]).quantities()[0].estimate, true))
        cells = [cell for each in found.values() for cell in _accuracy(each)]
        rows.append([f"{exponent or '1.5 to 3'}", *cells])
    header = [f"{name}, {n}" for n in (100, 200, 600) for name in ("covered", "error")]
    return Table("Thresholds of QUEST+ runs, by trials", ["exponent", *header], rows)


def flat_data(runs: int, rng: Rng) -> Table:
    def function(x: NDArray, correct: NDArray, **options: object) -> Result:
        return fit(pd.DataFrame({"level": x, "correct": correct}), **options)

    def discrimination(x: NDArray, correct: NDArray) -> Result:
        standard, side = np.resize([20, 40], len(x)), np.resize([1, 1, -1, -1], len(x))
        columns = {"standard": standard, "level": standard + side * x, "correct": correct}
        return fit_discrimination(pd.DataFrame(columns))

    def curve(x: NDArray, correct: NDArray) -> Result:
        columns = {"f": np.resize([1, 2, 4, 8], len(x)), "level": x / 100, "correct": correct}
        return fit_curve(pd.DataFrame(columns), kind="contrast-sensitivity", over="f")

    def yes_no(x: NDArray, yes: NDArray) -> Result:
        level, yes = np.append(0 * x, x), np.append(rng.random(len(x)) < 0.2, yes)
        return fit_sdt(pd.DataFrame({"level": level, "signal": level > 0, "response": yes}))

    fits: dict[str, Callable] = {
        "2AFC, normal": lambda x, c: function(x, c, afc=2),
        "2AFC, Weibull": lambda x, c: function(x, c, afc=2, sigmoid="weibull"),
        "comparison": lambda x, c: function(x, c, equal_asymptotes=True),
        "discrimination": discrimination,
        "contrast sensitivity": curve,
        "yes/no": yes_no,
    }
    rates, rows = (0.5, 0.6, 0.7, 0.85, 0.97), []
    for name, fitting in fits.items():
        for levels, trials in (5, 8), (7, 32), (6, 200):
            x = np.geomspace(1, 10, levels).repeat(trials)
            results = (
                [fitting(x, rng.random(len(x)) < p).summary().trusted for _ in range(runs)]
                for p in rates
            )
            rows.append([name, f"{levels} × {trials}", *_shares(*results)])
    header = ["fit", "levels × trials", *(f"{p:.0%}" for p in rates)]
    return Table("Trusted fits of one rate at all levels", header, rows)


def weak_rise(runs: int, rng: Rng) -> Table:
    rows = []
    for levels, trials in (5, 8), (8, 10), (4, 50), (7, 30), (6, 200):
        counts = rng.binomial(trials, np.linspace(0.7, 0.95, levels), (runs, levels))
        tables = ({"level": range(levels), "n_correct": k, "n_trials": trials} for k in counts)
        grades = np.array([fit(pd.DataFrame(each), afc=2).threshold.grade for each in tables])
        rows.append([f"{levels} × {trials}", *_shares(grades == "measured", grades == "rough")])
    return Table("A rise from 70% to 95%", ["levels × trials", "measured", "rough"], rows)


def previous_answer(runs: int, rng: Rng) -> Table:
    """A 1-up/1-down staircase of 200 trials, for an observer whose noise has an SD of about 2."""
    rows = []
    for pull in -0.3, 0, 0.3:
        found: dict[bool, list] = {True: [], False: []}
        for _ in range(runs):
            pse, sd, level, last, trials = rng.normal(0, 1), rng.uniform(1.5, 2.5), 0.0, 0, []
            for noise, lapse, coin in zip(*rng.random((3, 200)), strict=True):
                seen = (level - pse) / sd + pull * last + ndtri(noise) > 0
                trials.append((level, more := int(coin < 0.5 if lapse < 0.02 else seen)))
                last = 2 * more - 1
                level -= last
            table = pd.DataFrame(trials, columns=["level", "correct"])
            for in_order, each in found.items():
                result = fit(table, equal_asymptotes=True, direction="rising", in_order=in_order)
                each.append((result.jnd, sd * ndtri(0.75)))
        rows.append([f"{pull:+g}", *_accuracy(found[True]), *_accuracy(found[False])])
    header = ["bias", "covered", "error", "covered, order unknown", "error, order unknown"]
    return Table("A staircase's JND, with a bias towards the previous answer", header, rows)


def interval_bias(runs: int, rng: Rng) -> Table:
    level, position = np.meshgrid(np.repeat(10 ** np.linspace(-2.4, -1.7, 8), 25), [1, 2])
    trials, rows = pd.DataFrame({"level": level.ravel(), "test_position": position.ravel()}), []
    for lapse, bias in (0, 0), (0.05, 0), (0, 1), (0.05, 1):
        viewer = Viewer(lambda c: HALFWAY * (c / 0.01) ** 2, lapse, bias)
        answers = (viewer.chooses_test(0 * level, level, position, rng) for _ in range(runs))
        results = [fit(trials.assign(correct=a.ravel()), afc=2, sigmoid="weibull") for a in answers]
        doubted = _shares(not result.summary().trusted for result in results)
        found = _accuracy([(result.threshold, 0.01) for result in results])
        rows.append([f"{lapse:.0%}", f"{bias:g}", *found, *doubted])
    header = ["lapses", "interval bias", "covered", "error", "not trusted"]
    return Table("400 trials of 2-IFC detection", header, rows)


if __name__ == "__main__":
    runs, *names = sys.argv[1:] or ["400"]
    tracks = short_tracks, flat_tracks, best_test, long_tracks
    for study in flat_data, weak_rise, *tracks, previous_answer, interval_bias:
        if study.__name__ in names or not names:
            print(study(int(runs), np.random.default_rng(2)), "\n", flush=True)
