"""Random mixes of tasks, stimuli, questions, companions, conditions and adaptive rules."""

import numpy as np
import pytest

from benchmarks.validation.combinations import tried


@pytest.mark.parametrize("seed", range(3))
def test_what_check_accepts_runs_resumes_and_recovers_its_observer(seed, tmp_path):
    """A 95% interval that is twice as wide misses about once in 10,000."""
    found = tried(seed, tmp_path)
    assert not isinstance(found, str) and found, found
    value, low, high, true = np.transpose(found)
    assert np.all((2 * low - value < true) & (true < 2 * high - value))
