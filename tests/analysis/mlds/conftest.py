import numpy as np
import pytest

from psybooth.experiments.observer import ModelObserver, PowerScale
from psybooth.experiments.papers.slant_observer import Experiments


@pytest.fixture(scope="session")
def session():
    """Makes 840 simulated triads on eight levels from 0 to 1, in 15 blocks."""

    def simulate(seed=0, exponent=2, sensory_sd=0.07, **others):
        scale = PowerScale(exponent=exponent)
        observer = ModelObserver(scale=scale, sensory_sd=sensory_sd, **others)
        return Experiments(observer).triad_table(np.random.default_rng(seed))

    return simulate
