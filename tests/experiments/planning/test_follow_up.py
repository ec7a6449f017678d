"""`follow-up` shows what the MLDS session showed."""

import pytest
import rig
from typer.testing import CliRunner

from psybooth.analysis import InputError
from psybooth.experiments.config import load_experiment
from psybooth.experiments.design.definition import definition
from psybooth.runner.cli.main import app
from psybooth.runner.record import record_simulated

NOISE = {"stimulus": {"kind": "noise", "contrast": 0.05, "size_deg": 2}, "follow_target": True}
FREQUENCY = {
    "stimulus": {"kind": "gabor", "contrast": 0.5, "phase_deg": {"uniform": [0, 360]}},
    "vary": "frequency_cpd",
    "levels": [1, 2, 3, 4, 5, 6],
    "repeats": 10,
    "observer": {"sensory_sd": 0.5},
}
NAMED = [
    {"name": "strong"},
    {"name": "faint", "set": {"contrast": 0.1, "observer.lapse": 0.01, "timing.stimulus_ms": 400}},
]


@pytest.fixture
def follow_up(tmp_path, load):
    """The MLDS block, the config that follows it, and what was said."""

    def follow_up(changes, *words, standards="3"):
        config = load(rig.triads(**FREQUENCY | changes))
        folder = record_simulated(config, subject="01", data=tmp_path / "data", seed=0)
        words = [
            "follow-up",
            folder,
            "--standards",
            standards,
            "-o",
            tmp_path / "next.yaml",
            *words,
        ]
        said = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout
        return config.blocks[0], load_experiment(tmp_path / "next.yaml"), " ".join(said.split())

    return follow_up


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({}, []),
        ({"with": {"noise": NOISE}, "conditions": NAMED}, ["--condition", "faint"]),
        ({"conditions": {"sd_deg": [0.3]}, "adaptation_s": 20}, ["--trials", 40]),
    ],
)
def test_the_stimulus_its_companions_and_its_duration_are_the_sessions(follow_up, changes, words):
    timing = {"stimulus_ms": 500, "envelope": "cosine", "ramp_ms": 100}
    scaled, config, _ = follow_up(changes | {"timing": timing}, *words)
    first, second = (definition(block, block.variants[-1]) for block in (scaled, *config.blocks))
    assert second["stimulus"] == first["stimulus"]
    assert all(
        second["presentation"][k] == first["presentation"][k] for k in [*timing, "adaptation_s"]
    )


def test_where_the_stimuli_stayed_until_the_answer_the_chosen_duration_is_said(follow_up):
    _, config, said = follow_up({})
    assert config.blocks[0].timing.stimulus_ms == 200 and "Each lasts 200 ms" in said


def test_on_a_pedestal_the_model_observer_has_the_sessions_scale(follow_up):
    changes = {"stimulus": {"kind": "gabor", "pedestal": 0.4}, "vary": None}
    changes |= {"levels": [0, 0.1, 0.2, 0.3, 0.4, 0.5], "observer": {"sensory_sd": 0.05}}
    _, config, _ = follow_up(changes, standards="0.2")
    assert config.model_observer(config.blocks[0]).dprime(0.1, 0.3) == pytest.approx(4, rel=0.3)


def test_a_config_that_would_not_load_is_not_written(follow_up, tmp_path):
    counted = {
        "stimulus": {"kind": "noise", "contrast": 0.1, "size_deg": 2},
        "vary": "fresh_every_frames",
    }
    with pytest.raises(InputError, match=r"nothing was written.*fresh_every_frames"):
        follow_up(counted | {"timing": {"stimulus_ms": 500}})
    assert not (tmp_path / "next.yaml").exists()
