"""Sessions of a config, in memory, answered by its model observer or by a faulty one."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from psybooth.experiments.config import Experiment
from psybooth.experiments.design.sequence import Sequence
from psybooth.experiments.design.trial import Row
from psybooth.experiments.simulation import draw_key
from psybooth.experiments.stopping import as_session

Habit = Callable[[NDArray, Row, float], NDArray]
"""Changes the model observer's probabilities, given the trial and the share of the session done."""


def lapsing(share: float, start: float = 0) -> Habit:
    return lambda p, _, done: p + (done >= start) * share * (1 / len(p) - p)


def one_key(start: float) -> Habit:
    return lambda p, _, done: np.eye(len(p))[0] if done >= start else p


def swapped(p: NDArray, _trial: Row, _done: float) -> NDArray:
    return 0.98 * p[::-1] + 0.02 / len(p)


def most_slanted(_p: NDArray, trial: Row, _done: float) -> NDArray:
    return np.array([0.98, 0.02] if trial["s1"] > trial["s3"] else [0.02, 0.98])


def session(
    experiment: Experiment,
    habit: Habit,
    rng: np.random.Generator,
    label: str = "01",
    blocks: float = np.inf,
    **traits: object,
) -> pd.DataFrame:
    """The trials of a config, as analysis reads them. `traits` set the observer."""
    rows, known = [], {}
    sequence = Sequence(experiment, int(rng.integers(2**32)))
    while not sequence.finished and (trial := sequence.next_trial()).fields["block"] <= blocks:
        shown = tuple(v for k, v in trial.fields.items() if k not in ("trial_id", "block"))
        if shown not in known:
            observer = experiment.model_observer(trial.task, trial.setups[0][0])
            observer = observer.model_copy(update={"lapse": 0.0, **traits})
            known[shown] = np.array(trial.task.probabilities(observer, trial.fields))
        p = habit(known[shown], trial.fields, len(rows) / sequence.trial_count)
        rows.append(sequence.row(trial, draw_key(trial.task, p.tolist(), rng)))
        sequence.update(rows[-1])
    tables = (
        as_session(block.kind, experiment.conditions(block.label), own)
        for number, block in enumerate(experiment.blocks, 1)
        if (own := [row for row in rows if row["config_block"] == number])
    )
    return pd.concat(tables, ignore_index=True).assign(session=label)
