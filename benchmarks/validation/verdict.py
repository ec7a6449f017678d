"""How often a report raises a concern, for attentive observers and for faulty ones.

python -m benchmarks.validation.verdict STUDY [--runs N] [--seed N] [--presets ...]
"""

from __future__ import annotations

import argparse
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from psybooth.analysis import analyse
from psybooth.analysis.jobs import Fit, untracked
from psybooth.analysis.logs.pooling import with_variants
from psybooth.analysis.report.answers import RANDOM, answer_checks, faults
from psybooth.analysis.report.consistency import consistency_checks
from psybooth.analysis.report.fits import observer_fits
from psybooth.analysis.report.quality import allowing_for_chance, lapse_checks
from psybooth.analysis.sdt.method import AREAS
from psybooth.experiments.config import Experiment, load_experiment, presets
from psybooth.runner.record import record_simulated

from .designs import KINDS, generated
from .sessions import Habit, lapsing, most_slanted, one_key, session, swapped

SLANT = "slant-mlds", "slant-mlds-adaptive", "slant-2ifc"
CONTRAST = tuple(
    f"contrast-{name}"
    for name in ("2ifc", "ternary", "discrimination", "same-different", "yesno", "rating")
)
LAPSES = 0, 0.02, 0.05
DESIGNS_OF_A_KIND = 8
Names = Sequence[str]


def _fitted(sessions: Sequence[pd.DataFrame]) -> tuple[pd.DataFrame, list[Fit]]:
    trials = with_variants(pd.concat(sessions, ignore_index=True))
    presentations = {name: {} for name in trials["presentation_id"].unique()}
    written = list(dict.fromkeys(trials["condition"]))
    return trials, observer_fits(trials, presentations, written, untracked, "brief")


def concerns(sessions: Sequence[pd.DataFrame]) -> list[str]:
    """The flags of every check that looks at the answers. The others do not depend on them."""
    trials, fits = _fitted(sessions)
    main = [fit for fit in fits if not fit.job.supporting]
    judged = [fit for fit in main if not fit.job.kind.comparison]
    summaries = allowing_for_chance([fit.result.summary() for fit in judged if fit.result])
    verdicts = [each.verdict for each in summaries if not each.trusted]
    doubted = [RANDOM if re.search("(be|are) random", text) else text[:40] for text in verdicts]
    doubted += [str(fit.error) for fit in main if fit.error]
    checks = [*consistency_checks(main), *lapse_checks(main), *answer_checks(trials)]
    return doubted + [check.flag for check in checks if check.passed is False]


def _row(names: Sequence[str], found: Sequence[list[str]]) -> list[str]:
    causes = Counter(cause for each in found for cause in set(each))
    listed = ", ".join(f"{cause} {count}" for cause, count in causes.most_common())
    return [*names, f"{sum(map(bool, found))} of {len(found)}", listed]


def _sessions(names: Names, runs: int, rng: np.random.Generator) -> Iterator[list[pd.DataFrame]]:
    """A session of each preset, with 0, 2 and 5% lapses in turn."""
    configs = dict(enumerate(map(load_experiment, names), 1))
    for run in range(runs):
        habit = lapsing(LAPSES[run % 3])
        yield [session(config, habit, rng, f"{number:02}") for number, config in configs.items()]


def attentive(runs: int, rng: np.random.Generator, names: Names = ()) -> Iterator[list[str]]:
    """Each preset's own model observer is recorded, and the whole report is made."""

    def flags(name: str) -> list[str]:
        with TemporaryDirectory() as data:
            seed = int(rng.integers(2**31))
            folder = record_simulated(name, subject="01", data=Path(data), seed=seed)
            (report,) = analyse(folder, jobs=1).reports
        return [check.flag for check in report.checks if check.passed is False]

    every = []
    for name in names or [name for name in presets() if name != "monitor"]:
        every += (found := [flags(name) for _ in range(runs)])
        yield _row([name], found)
    yield _row(["all"], every)


def designs(runs: int, rng: np.random.Generator, names: Names = ()) -> Iterator[list[str]]:
    """The check of answers alone, on generated designs of each kind. A key is also held in each."""
    every, worst = [], 0
    for kind in names or KINDS:
        found, held = [], []
        for _ in range(DESIGNS_OF_A_KIND):
            config = generated(kind, rng)
            sessions = (session(config, lapsing(LAPSES[run % 3]), rng) for run in range(runs))
            own = [[fault.cause for fault in faults(each)] for each in sessions]
            found, worst = found + own, max(worst, sum(map(bool, own)))
            held += [bool(faults(session(config, one_key(start), rng))) for start in (0, 0.5)]
        every += found
        yield [*_row([kind], found), f"a held key was flagged in {sum(held)} of {len(held)}"]
    yield [*_row(["all"], every), f"the worst design had {worst} of {runs}"]


def pooled(runs: int, rng: np.random.Generator, names: Names = ()) -> Iterator[list[str]]:
    for pool in [names] if names else [SLANT, CONTRAST]:
        yield _row([", ".join(pool)], list(map(concerns, _sessions(pool, runs, rng))))


def agreement(runs: int, rng: np.random.Generator, names: Names = ()) -> Iterator[list[str]]:
    """How often an ROC's area is said to differ from the proportion correct in 2-IFC."""
    names = names or ("contrast-2ifc", "contrast-yesno", "contrast-rating")
    found = [
        [
            f"{fit.job.group['format']} differs"
            for fit in _fitted(sessions)[1]
            if fit.job.kind == AREAS and not fit.to_dict()["agree"]
        ]
        for sessions in _sessions(names, runs, rng)
    ]
    yield _row([", ".join(names)], found)


def faulty(runs: int, rng: np.random.Generator, names: Names = ()) -> Iterator[list[str]]:
    habits: dict[str, Habit] = {
        f"{share:.0%} random": lapsing(share) for share in (0.3, 0.5, 0.7, 1)
    }
    habits |= {"one key in the last third": one_key(2 / 3), "swapped keys": swapped}
    for name in names or (*SLANT, *CONTRAST):
        config = load_experiment(name)
        own = habits | ({"most slanted": most_slanted} if "mlds" in name else {})
        for title, habit in own.items():
            sessions = (session(config, habit, rng) for _ in range(runs))
            # The fits are asked only where the answers' own checks find nothing.
            found = [
                [fault.cause for fault in faults(each)] or concerns([each]) for each in sessions
            ]
            yield _row([name, title], found)
        halved = _half_as_sensitive(config)
        pairs = (
            [
                session(config, lapsing(0.02), rng),
                session(config, lapsing(0.02), rng, "02", **halved),
            ]
            for _ in range(runs)
        )
        yield _row([name, "thresholds doubled in a second session"], list(map(concerns, pairs)))


def _half_as_sensitive(config: Experiment) -> dict[str, object]:
    """In detection it needs twice the level. Otherwise it has twice the noise."""
    block = config.blocks[0]
    observer = config.model_observer(block)
    if block.kind == "mlds" or getattr(block, "standards", None):
        return {"sensory_sd": 2 * observer.sensory_sd}
    return {"scale": lambda level: observer.scale(np.divide(level, 2))}


def watching(runs: int, rng: np.random.Generator, names: Names = ()) -> Iterator[list[str]]:
    def looks(trials: pd.DataFrame) -> list[str]:
        ends = [*range(4, 64, 4), *range(64, len(trials), 28), len(trials)]
        found = (faults(trials.iloc[:end], running=True) for end in ends if end <= len(trials))
        return [fault.cause for fault in next(filter(None, found), [])]

    for name in names or SLANT:
        config = load_experiment(name)
        for title, habit in {
            "guessing": lapsing(1),
            "one key": one_key(0),
            "swapped": swapped,
        }.items():
            found = [looks(session(config, habit, rng, blocks=1)) for _ in range(runs)]
            yield _row([name, f"{title}, within the first block"], found)
        found = [looks(session(config, lapsing(0.05), rng)) for _ in range(runs)]
        yield _row([name, "5% lapses, at any look"], found)


if __name__ == "__main__":
    listed = attentive, designs, pooled, agreement, faulty, watching
    studies = {study.__name__: study for study in listed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--runs", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--presets", nargs="+", default=(), help="all that suit the study, by default"
    )
    asked = parser.parse_args()
    for row in studies[asked.study](asked.runs, np.random.default_rng(asked.seed), asked.presets):
        print("| " + " | ".join(row) + " |", flush=True)
