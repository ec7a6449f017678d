import numpy as np
import pytest
import rig
from matplotlib.figure import Figure
from PIL import Image, ImageSequence

from psybooth.analysis.errors import InputError
from psybooth.analysis.plotting import render
from psybooth.experiments.showing.preview import picture_sheet, write_animation

MASK = {"stimulus": {"kind": "noise", "contrast": 0.2, "size_deg": 3}, "duration_ms": 100}
CONFIG = rig.experiment(
    rig.yes_no(
        stimulus=rig.GABOR | {"flicker_hz": 10},
        levels=[0.02, 0.8],
        timing={"fixation_ms": 500, "stimulus_ms": 200},
        after={"mask": MASK | {"blank_ms": 50}},
        conditions=[{"name": "early"}, {"name": "late", "set": {"mask.blank_ms": 150}}],
    )
)


def strip_of(config, condition=None):
    (part,) = render(picture_sheet(config, rig.monitor(), condition), Figure).subfigs
    return part, part.axes[0]


def test_the_strip_has_each_phase_at_its_time_and_several_frames_of_motion():
    _, axes = strip_of(CONFIG, "late")
    titles = [each.get_title().replace("\n", " ") for each in axes.child_axes]
    moving = ["target 200 ms", "the same, 33 ms later", "the same, 67 ms later"]
    assert titles[:-1] == ["fixation 500 ms", *moving, "blank 150 ms", "mask 100 ms"]
    starts = [bar.get_paths()[0].vertices[:, 0].min() for bar in axes.collections]
    assert starts == pytest.approx([0, 500, 700, 850, 950])


def test_the_standard_is_named_and_never_stands_in_for_a_test_of_its_level():
    block = rig.two_intervals(
        levels=None,
        standards=[{"standard": 0.3, "levels": [0.2, 0.3, 0.4]}],
        standard_stimulus={"orientation_deg": 90},
    )
    part, axes = strip_of(rig.experiment(block))
    assert {"test\n50 ms", "standard\n50 ms"} <= {each.get_title() for each in axes.child_axes}
    panels = [each.images[0].get_array()[..., 1].astype(float) for each in part.axes[2:]]
    assert len(panels) == 3
    for panel in panels:
        assert np.abs(np.diff(panel, axis=1)).sum() > 2 * np.abs(np.diff(panel, axis=0)).sum()


def test_a_faint_stimulus_is_made_visible_and_the_title_says_so():
    part, axes = strip_of(rig.experiment(rig.yes_no(levels=[0.0105], mark_intervals=False)))
    assert "38 times too high" in part.get_suptitle()
    assert np.ptp(axes.child_axes[0].images[0].get_array()) > 40


def test_the_animation_has_every_refresh(tmp_path):
    speed = write_animation(CONFIG, rig.monitor(), tmp_path / "trial.gif", "early")
    with Image.open(tmp_path / "trial.gif") as gif:
        centres = [
            frame.convert("L").getpixel((320, 240))
            for frame in ImageSequence.Iterator(gif)
            for _ in range(frame.info["duration"] // 20)
        ]
    assert speed == pytest.approx(5 / 6) and len(centres) == 30 + 12 + 3 + 6 + 30
    contrast = (np.array(centres[30:42]) / centres[-1]) ** 2.2 - 1
    assert contrast == pytest.approx(0.8 * np.cos(np.arange(12) * np.pi / 3), abs=0.04)


def test_an_unknown_condition_is_refused_with_the_names():
    with pytest.raises(InputError, match="use one of early, late"):
        picture_sheet(CONFIG, rig.monitor(), "adapted")
