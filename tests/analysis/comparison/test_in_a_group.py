"""A group's page sets the two methods' thresholds side by side."""

import numpy as np
import pandas as pd
import pytest

from psybooth.analysis import analyse
from psybooth.runner.record import record_simulated


def test_both_methods_means_are_at_the_same_standards(tmp_path):
    for who in (1, 2):
        for preset in ("slant-quick", "slant-2ifc"):
            record_simulated(preset, subject=f"0{who}", data=tmp_path, seed=who)
    analysis = analyse(tmp_path)
    assert "Threshold (MLDS, d′ +1)" in repr(analysis)
    means = pd.DataFrame(analysis.to_dict()["means"])
    upper = means.pivot_table("value", "level", "performance").loc[[37, 53]]
    # The presets' observer has ψ = (slant/70)², with an SD of 0.07.
    true = 70 * np.sqrt((upper.index.to_numpy() / 70) ** 2 + 0.07)
    for method in ("MLDS", "2-IFC"):
        assert upper[f"{method}, d′ +1"].to_numpy() == pytest.approx(true, abs=2)
