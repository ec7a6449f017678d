"""A simulated session of each preset for two eyes gives back the effect that was planted in it."""

import numpy as np
import pytest
from PIL import Image
from ruamel.yaml import YAML
from scipy.special import ndtri
from typer.testing import CliRunner

from psybooth.analysis import fit_psychometric
from psybooth.experiments.config import load_experiment, presets
from psybooth.experiments.showing.displayable import check_displayable
from psybooth.runner.cli.main import app
from psybooth.runner.profiles import load_monitor
from psybooth.runner.record import record_simulated

WIDER = 1.75
"""A 95% interval that is widened so much misses about once in 1,500."""


@pytest.mark.parametrize("preset", ["stereoacuity", "dichoptic-masking"])
def test_a_simulated_session_recovers_the_planted_thresholds(preset, tmp_path):
    config = YAML(typ="safe").load(presets()[preset])
    reach = (np.sqrt(2) * ndtri(0.75)) ** (1 / config["observer"]["scale"]["exponent"])
    conditions = config["blocks"][0]["conditions"]
    planted = {each["name"]: reach * each["set"]["observer.scale.top"] for each in conditions}
    session = record_simulated(preset, subject="01", data=tmp_path, seed=1)
    found = {group["condition"]: fit.threshold for group, fit in fit_psychometric(session)}
    assert found.keys() == planted.keys()
    for name, estimate in found.items():
        low, high = estimate.value * (np.array(estimate.ci) / estimate.value) ** WIDER
        assert low < planted[name] < high, name
    assert found[min(planted, key=planted.get)].ci[1] < found[max(planted, key=planted.get)].ci[0]


@pytest.mark.parametrize("preset", ["stereoacuity", "dichoptic-masking"])
def test_they_can_be_shown_as_anaglyphs_at_120_hz(preset):
    monitor = load_monitor(None).changed(refresh_hz=120, stereo={"kind": "anaglyph"})
    check_displayable(load_experiment(preset), monitor)


@pytest.mark.parametrize(("condition", "masked"), [("same eye", False), ("other eye", True)])
def test_a_preview_has_the_left_eye_on_the_left(condition, masked, tmp_path):
    words = [
        "preview",
        "dichoptic-masking",
        "--condition",
        condition,
        "-o",
        str(tmp_path / "a.gif"),
    ]
    assert CliRunner().invoke(app, words).exit_code == 0
    with Image.open(tmp_path / "a.gif") as film:
        frames = [film.seek(n) or np.asarray(film.convert("L"), int) for n in range(film.n_frames)]
    # The test is the lightest thing of all.
    peaks = ([f[200:280, x : x + 80].max() - f[240, 20] for x in (120, 440)] for f in frames)
    left, right = max(peaks, key=lambda pair: pair[1])
    assert right > 20 and (left > 5) == masked
