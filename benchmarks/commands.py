"""Commands as whole processes, beside a process that only imports what an analysis needs."""

from __future__ import annotations

import shutil
import sys
import tempfile
from collections.abc import Iterator
from itertools import combinations
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas as pd

from psybooth.experiments.config import presets
from psybooth.experiments.observer import ModelObserver, PowerScale
from psybooth.runner.record import record_simulated

from .measure import Row, of_process

PSYBOOTH = Path(sys.executable).with_name("psybooth")
BARE_IMPORT = [sys.executable, "-c", "import pandas, scipy.special, matplotlib.pyplot"]
OBSERVERS = 50
_OBSERVER = ModelObserver(scale=PowerScale(exponent=1.5), sensory_sd=0.12, delta1=-0.8, delta2=1.1)


def _draw(probabilities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rng.multinomial(1, probabilities).argmax(-1)


def _difference_scaling(levels: int, size: int, trials: int) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    every = rng.permutation(list(combinations(np.linspace(0, 1, levels).round(4), size)))
    shown = every[np.arange(trials) % len(every)]
    table = pd.DataFrame(shown, columns=[f"s{i + 1}" for i in range(size)])
    return table.assign(response=rng.binomial(1, _OBSERVER.p_second_pair(shown)))


def _two_presentations(levels: int, trials: int, answers: str, standard: float) -> pd.DataFrame:
    rng = np.random.default_rng(2)
    level = rng.choice(np.linspace(max(standard - 0.4, 0.05), standard + 0.45, levels), trials)
    position = rng.integers(1, 3, trials)
    words = np.array(["first", *["undecided"] * (answers == "ternary"), "second"])
    response = words[_draw(_OBSERVER.p_two_presentations(standard, level, position, answers), rng)]
    correct = ((response == "first") == (position == 1)).astype(int)
    columns = {"level": level, "test_position": position, "response": response, "correct": correct}
    return pd.DataFrame(columns)


def _ratings(trials: int) -> pd.DataFrame:
    rng = np.random.default_rng(3)
    signal = rng.integers(0, 2, trials)
    chances = _OBSERVER.p_one_presentation(0, 0.3 * signal, [-0.5, 0.2, 0.7, 1.2, 1.9])
    return pd.DataFrame({"signal": signal, "response": _draw(chances, rng) + 1})


def _response_times(trials: int, observers: int) -> pd.DataFrame:
    rng = np.random.default_rng(4)
    values = {"cue": ["valid", "invalid"], "soa": [100, 400], "count": [4, 8, 16]}
    table = pd.DataFrame({name: rng.choice(own, trials) for name, own in values.items()})
    times = 400 + 20 * table["count"] + rng.exponential(100, trials)
    subject, correct = np.arange(trials) * observers // trials, rng.binomial(1, 0.93, trials)
    return table.assign(subject=subject, correct=correct, rt=times.round(1))


def _tables() -> Iterator[tuple[str, str, pd.DataFrame, list[str]]]:
    """Each method on a small table, a usual one and one ten times larger."""
    designs = [(6, 3, 80), (8, 3, 840), (8, 3, 8400), (30, 3, 8400), (11, 4, 990)]
    for levels, size, trials in designs:
        kind = "triads" if size == 3 else "quadruples"
        table = _difference_scaling(levels, size, trials)
        yield "mlds", f"{trials:,} {kind}, {levels} levels", table, []
    for levels, trials in [(5, 100), (8, 640), (100, 6400)]:
        size = f"{trials:,} trials, {levels} levels"
        detection = _two_presentations(levels, trials, "2afc", 0)
        yield "psychometric", size, detection, ["--afc", "2", "--sigmoid", "weibull"]
        ternary = _two_presentations(levels, trials, "ternary", 0.5)
        yield "indecision", size, ternary, ["--standard", "0.5"]
    for trials in (60, 400, 4000):
        yield "sdt", f"{trials:,} ratings", _ratings(trials), []
    flags = ["--by", "cue", "--by", "soa", "--slope", "count", "--where", "correct=1"]
    yield "means", "1,000,000 times, 200 observers", _response_times(1_000_000, 200), flags


def beside_import(
    feature: str, size: str, words: list[object], target: float | None = None, repeats: int = 2
) -> Row:
    """The two are timed in turns, so that a change in the machine's load reaches both."""
    pairs = [
        (of_process([PSYBOOTH, *words], 1), of_process(BARE_IMPORT, 1)) for _ in range(repeats)
    ]
    ours, bare = (min(costs, key=attrgetter("seconds")) for costs in zip(*pairs, strict=True))
    return Row(feature, "command", size, ours, "bare import", bare, target)


def _planning(folder: Path) -> Iterator[Row]:
    """The commands that come before an observer does."""
    readings = folder / "readings.csv"
    readings.write_text("grey,luminance\n" + "".join(f"{g},{g**2 / 600}\n" for g in range(256)))
    profile = shutil.copy(presets()["monitor"], folder)
    yield beside_import("calibrate --csv", "256 greys", ["calibrate", profile, "--csv", readings])
    yield beside_import("preview", "slant-mlds", ["preview", "slant-mlds", "-o", folder / "p.png"])
    words = ["follow-up", folder / "slant-mlds", "-o", folder / "next.yaml"]
    yield beside_import("follow-up", "slant-mlds", words, repeats=1)
    for preset in ("demo", "slant-mlds", "slant-mlds-adaptive"):
        words = ["run", preset, "--subject", "01", "--simulate", "--no-window"]
        yield beside_import("run and analyse", preset, [*words, "--data", folder / "run"])


def rows() -> Iterator[Row]:
    yield beside_import("--help", "", ["--help"])
    for preset in ("slant-mlds", "contrast-ternary"):
        yield beside_import("check", preset, ["check", preset])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for method, size, table, flags in sorted(_tables(), key=lambda each: each[0]):
            table.to_csv(folder / "table.csv", index=False)
            yield beside_import(
                f"fit {method}", size, ["fit", method, folder / "table.csv", *flags]
            )
        for preset in presets():
            if preset != "monitor":
                session = record_simulated(preset, subject="01", data=folder / preset, seed=1)
                yield beside_import("analyse", preset, ["analyse", session], 1 / 2)
        yield from _planning(folder)
        for seed in range(10):
            record_simulated("slant-mlds", subject="01", data=folder / "long", seed=seed)
        yield beside_import(
            "analyse", "slant-mlds, 10 sessions", ["analyse", folder / "long/sub-01"]
        )
        group = folder / "group"
        for n in range(1, OBSERVERS + 1):
            record_simulated("slant-mlds", subject=f"{n:02}", data=group, seed=n)
            if n in (OBSERVERS // 10, OBSERVERS):
                size = f"slant-mlds, {n} observers"
                yield beside_import("analyse", size, ["analyse", group], 1 / 7, repeats=1)
        yield beside_import("sessions", f"{OBSERVERS} observers", ["sessions", group])
