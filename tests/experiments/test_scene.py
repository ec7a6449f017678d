"""Trials as frames: companions, the fixation cross, redrawing, and what `check` refuses."""

import tracemalloc

import numpy as np
import pytest
import rig
from PIL import Image

from psybooth.analysis import read_session
from psybooth.analysis.errors import InputError
from psybooth.experiments.config import Experiment
from psybooth.experiments.design.sequence import Sequence
from psybooth.experiments.scene import Composer
from psybooth.experiments.showing.displayable import check_displayable
from psybooth.stimuli.frames import flatten
from psybooth.stimuli.geometry import Box

MIDDLE = Box(260, 140, 120, 120)
NOISE = {"kind": "noise", "contrast": 0.1, "size_deg": 3, "fresh_every_frames": 1}
DOTS = {"kind": "dots", "coherence": 0.5, "aperture_deg": 3, "dot_deg": 0.2, "contrast": 0.2}
KINDS = {
    "gabor": rig.GABOR | {"contrast": 0.2, "drift_hz": 5, "phase_deg": {"uniform": [0, 360]}},
    "noise": NOISE,
    "dots": DOTS | {"lifetime_ms": 100},
    "shape": {
        "kind": "shape",
        "shape": "letter",
        "letter": {"one_of": ["A", 7]},
        "contrast": 0.2,
    },
    "plane": {"kind": "plane", "slant_deg": 40, "texture": "plaid", "plaid_contrast": 0.3}
    | {"surround_cd_m2": 50},
    "images": {"kind": "images", "images": {1: ["a.png", "b.png"]}, "level": 1, "width_deg": 2},
    "function": {"kind": "function", "file": "f.py", "function": "f", "level": 5, "width_deg": 2},
}


def scenes(block):
    return Composer(rig.monitor()).scenes(Sequence(rig.experiment(block), 0).next_trial())


def beside(extra, **block):
    return rig.yes_no(**block, **{"with": {"extra": {"stimulus": extra}}})


@pytest.mark.parametrize("kind", KINDS)
def test_every_frame_of_any_kind_in_any_role_is_redrawn_from_its_row(tmp_path, kind):
    for name, grey in (("a", 150), ("b", 200)):
        Image.new("L", (8, 8), grey).save(tmp_path / f"{name}.png")
    code = "def f(level, x, y, rng, t_s): return 50 + level * rng.random(x.shape) * (1 + t_s)"
    (tmp_path / "f.py").write_text(code)
    stimulus, lasting = KINDS[kind], {"uniform": [50, 150]}
    block = rig.two_intervals(
        stimulus=stimulus | ({"background_cd_m2": 50} if kind in ("images", "function") else {}),
        vary="position_deg.x",
        levels=[0.5],
        before={"first": {"stimulus": stimulus, "duration_ms": lasting, "first_duration_ms": 150}},
        after={"last": {"stimulus": stimulus, "duration_ms": 50, "follow_target": True}},
        **{"with": {"extra": {"stimulus": stimulus}}},
    )
    context = {"folder": tmp_path, "allow_code": True}
    config = Experiment.model_validate(
        {"blocks": [block], "observer": rig.OBSERVER}, context=context
    )
    display = rig.FakeDisplay()
    outcome = rig.record_on(display, config, tmp_path / "data")
    flips = [(scene, frame) for what, scene, frame in display.events if what == "flip"]
    shown = [flatten(scene, MIDDLE, frame) for scene, frame in flips if scene.pictures]
    again = [
        flatten(scene, MIDDLE, frame)
        for row in read_session(outcome.folder).to_dict("records")
        for scene in Composer(rig.monitor()).scenes(config.logged_trial(row, seed=1))
        for frame in range(scene.frames if scene.pictures else 0)
    ]
    assert len(shown) > 30 and all(image.std() > 0.1 for image in shown)
    np.testing.assert_array_equal(again, shown)


def test_a_companion_adds_in_contrast_on_the_blocks_background():
    dim, across = rig.GABOR | {"background_cd_m2": 30}, {"orientation_deg": 90}
    detected = {"task": "classify", "stimulus": dim, "levels": [0.3, 0.31]}
    (plaid,) = (
        s for s in scenes(beside(rig.GABOR | across | {"contrast": 0.3}, **detected)) if s.pictures
    )
    contrast = flatten(plaid, MIDDLE)[..., 0] / 30 - 1
    assert contrast.max() == pytest.approx(0.6, abs=0.03)
    np.testing.assert_allclose(contrast, contrast.T, atol=0.011)


@pytest.mark.parametrize(
    ("block", "message"),
    [
        (beside(NOISE | {"contrast": 0.2}, levels=[0.1, 0.7]), "level 0.7 plus extra needs -"),
        (
            beside(rig.GABOR | {"contrast": {"uniform": [0, 0.95]}}, levels=[0.3]),
            "0.3 plus extra needs",
        ),
        (beside(DOTS | {"position_deg": [{"normal": [0, 5]}, 0]}), "extra: .* runs off the"),
        (rig.yes_no(conditions={"flicker_hz": [10, 40]}), "flicker_hz=40: 40 Hz is past"),
        (beside(NOISE | {"size_deg": 20}, timing={"stimulus_ms": 60_000}), "the limit is 1 GB"),
        (
            rig.yes_no(after={"mask": {"stimulus": DOTS | {"contrast": 2}, "duration_ms": 50}}),
            "mask needs 50 to 150 cd/m²",
        ),
    ],
)
def test_check_refuses_what_some_trial_could_not_show(block, message):
    with pytest.raises(InputError, match=message):
        check_displayable(rig.experiment(block), rig.monitor())


def test_check_finds_a_worst_case_between_a_random_settings_extremes():
    # At 0°, 180° and 360° the bars lie side by side. At most other angles they cross.
    bar = {"kind": "shape", "shape": "bar", "size_deg": 4, "stroke_deg": 0.2}
    turning = bar | {"orientation_deg": {"uniform": [0, 360]}, "position_deg": [0.5, 0]}
    block = beside(turning | {"contrast": 0.8}, stimulus=bar, levels=[0.8])
    with pytest.raises(InputError, match="needs -30"):
        check_displayable(rig.experiment(block), rig.monitor())


def test_layers_that_are_strong_in_different_places_pass():
    surround = {"kind": "gabor", "contrast": 0.9, "window": "ring", "size_deg": 8, "hole_deg": 4}
    check_displayable(rig.experiment(beside(surround, levels=[0.9])), rig.monitor())


def test_side_by_side_one_targets_surround_does_not_reach_the_other():
    ring = {"kind": "gabor", "contrast": 0.4, "window": "ring", "size_deg": 9, "hole_deg": 5}
    surround = {"with": {"surround": {"stimulus": ring, "follow_target": True}}}
    block = rig.two_intervals(layout="side-by-side", timing={"stimulus_ms": 50}, **surround)
    (scene,) = (each for each in scenes(block) if each.pictures)
    left, right = sorted((layer.box for layer in scene.pictures[2:]), key=lambda box: box.left)
    assert left.width > 140 and not left.overlaps(right)


@pytest.mark.parametrize("stimulus", [rig.GABOR | {"contrast": 0.5, "drift_hz": 3}, NOISE, DOTS])
def test_memory_does_not_grow_with_an_adaptors_length(stimulus):
    peaks = []
    for duration_ms in (3000, 3000, 600_000):
        tracemalloc.start()
        scenes(rig.yes_no(before={"adaptor": {"stimulus": stimulus, "duration_ms": duration_ms}}))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 20_000


def test_a_kept_cross_stays_through_gap_and_adaptor_but_never_covers_a_target():
    adaptor = {"stimulus": rig.GABOR | {"contrast": 0.5}, "duration_ms": 100, "blank_ms": 50}
    block = rig.yes_no(
        before={"adaptor": adaptor}, timing={"stimulus_ms": 50, "keep_fixation": True}
    )
    trial, composer = Sequence(rig.experiment(block), 0).next_trial(), Composer(rig.monitor())
    every = [composer.gap(trial), *composer.scenes(trial)]
    kinds = ["gap", *(phase.kind for phase in trial.timeline())]
    hidden = [k for k, s in zip(kinds, every, strict=True) if flatten(s, MIDDLE)[60, 60, 0] > 10]
    assert hidden == ["target"]


def test_interval_marks_keep_clear_of_an_edge_and_do_not_tell_the_size():
    disc = {"kind": "shape", "shape": "disc", "contrast": 0.1}
    standards = [{"standard": 1, "levels": [2]}]
    block = rig.two_intervals(
        stimulus=disc, vary="size_deg", levels=None, standards=standards, mark_intervals=True
    )
    first, second = (flatten(s, MIDDLE)[..., 0] < 10 for s in scenes(block) if s.pictures)
    assert (first == second).all()
    assert np.abs(np.argwhere(first) - 59.5).max(axis=1).min() / 16.75 > 1 + 1
