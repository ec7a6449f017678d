"""The quantities that a block's `analyse:` asks of its fit, tried on one simulated session."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...analysis.means.asked import asked_jobs
from ..config import Experiment
from ..design.reporting import fit_quantities
from ..observer import ModelObserver
from ..tasks.block import Block
from .model_sessions import ModelSessions
from .precision import as_pools, changed

MOST_TRIALS = 5000
"""A longer block would keep `check` waiting."""
# Whether a fit has a quantity depends on the design, and not on how well its observer does.
_STAND_IN = ModelObserver(sensory_sd=1)


def missing_results(experiment: Experiment, block: Block) -> Iterator[tuple[str, str]]:
    """The title of each result that the design cannot give, and why."""
    asked = [each for each in block.analyse if each.measure in fit_quantities(block)]
    if not asked or block.measured.uses or block.trial_count() > MOST_TRIALS:
        return
    block = changed(block, {"analyse": asked, "stop": None})
    alone = Experiment.model_construct(blocks=[block], observer=experiment.observer or _STAND_IN)
    observers = [alone.model_observer(block, each) for each in block.variants]
    trials = ModelSessions(alone, observers).draw(np.random.default_rng(0))
    errors: dict[str, list[str | None]] = {}
    for job in asked_jobs(as_pools(trials)):
        errors.setdefault(job.kind.title, []).append(job.attempt().error)
    yield from ((title, str(own[-1])) for title, own in errors.items() if all(own))
