"""Nothing on the screen but the stimulus depends on the level or on the right answer."""

from dataclasses import replace

import numpy as np
import pytest
import rig

from psybooth.experiments.design.sequence import Sequence
from psybooth.experiments.scene import Composer
from psybooth.stimuli.frames import flatten
from psybooth.stimuli.geometry import Box

MONITOR = rig.monitor(320, 200)
SCREEN = Box(0, 0, 320, 200)
DISC = {"kind": "shape", "shape": "disc", "contrast": 0.8}
PLANE = {"kind": "plane", "slant_deg": 20, "texture": "plaid", "plaid_cpd": 0.5, "samples": 4}
VARIED = {
    "size": (DISC | {"position_deg": [0, 1]}, "size_deg", [0.5, 1, 2, 3]),
    "place": (DISC, "position_deg.y", [-3, 0.2, 2, 3]),
    "aperture": (PLANE, "aperture_deg", [2, 3, 4, 5]),
}
PROBE = {"stimulus": DISC | {"position_deg": [8, 0]}, "during": "answer"}
SIDES = {"west": {"position_deg.x": -6}, "middle": {"position_deg.x": 0}}


def tasks(path, levels):
    pairs = {"task": "two-presentation", "standards": [{"standard": levels[1], "levels": levels}]}
    one = {"levels": levels[1:], "blank_level": levels[0]}
    conjoint = {"task": "mlcm", "dimensions": {path: levels[::3], "position_deg.x": [0, 0.5]}}
    return {
        "two intervals": pairs,
        "side by side": pairs | {"layout": "side-by-side"},
        "yes-no": one | {"task": "yes-no"},
        "rating": one | {"task": "rating"},
        "classify": {"task": "classify", "levels": levels},
        "choice": {"task": "choice", "levels": levels, "alternatives": SIDES}
        | {"keys": {"west": "w", "middle": "m"}},
        "adjust": {"task": "adjust", "levels": levels, "with": {"probe": PROBE}}
        | {"adjust": {"path": "probe.size_deg", "range": [0.5, 3], "step": 0.5}},
        "triads": {"task": "mlds", "levels": levels},
        "conjoint": conjoint | {"vary": None},
        "conjoint in intervals": conjoint | {"vary": None, "layout": "sequential"},
    }


def without_stimuli(block):
    """For each trial, the pixels of each of its phases, with the stimuli taken out."""
    config, composer = rig.experiment(block), Composer(MONITOR)
    sequence = Sequence(config, 0)
    while not sequence.finished:
        trial = sequence.next_trial()
        bare = (
            replace(scene, pictures=(), beneath=() if scene.pictures else scene.beneath)
            for scene in [composer.gap(trial), *composer.scenes(trial)]
        )
        yield np.array([flatten(scene, SCREEN, scene.aids_from)[..., 0] for scene in bare])
        given = 1 if trial.question.dial else trial.question.ending_keys[0]
        sequence.update(sequence.row(trial, given))


@pytest.mark.parametrize("keep_fixation", [False, True])
@pytest.mark.parametrize("varied", VARIED)
@pytest.mark.parametrize("task", tasks("x", [0] * 4))
def test_without_its_stimuli_every_trial_has_the_same_pixels(task, varied, keep_fixation):
    stimulus, path, levels = VARIED[varied]
    timing = {"fixation_ms": 50, "stimulus_ms": 50, "keep_fixation": keep_fixation}
    block = {"stimulus": stimulus, "vary": path, "repeats": 2, "timing": timing}
    first, *others = without_stimuli(block | tasks(path, levels)[task])
    assert len(others) > 3 and first.std() > 0
    assert all(np.array_equal(first, each) for each in others)


@pytest.mark.parametrize("layout", ["sequential", "side-by-side"])
def test_brackets_lie_outside_a_targets_inducers(layout):
    inducers = {
        name: {"stimulus": DISC | {"position_deg": at}, "follow_target": True}
        for name, at in {"a": [-3, 0], "b": [3, 0], "c": [0, 3], "d": [0, -3]}.items()
    }
    block = rig.two_intervals(stimulus=DISC, levels=None, vary="size_deg", layout=layout)
    block |= {"standards": [{"standard": 1, "levels": [0.5, 2]}], "with": inducers}
    trial = Sequence(rig.experiment(block), 0).next_trial()
    scene = next(each for each in Composer(MONITOR).scenes(trial) if each.pictures)
    marks = np.argwhere(flatten(replace(scene, pictures=()), SCREEN)[..., 0] != 50)
    discs = np.argwhere(flatten(replace(scene, above=()), SCREEN)[..., 0] != 50)
    inside = (marks >= discs.min(0)) & (marks <= discs.max(0))
    assert len(marks) and not inside.all(axis=1).any()


@pytest.mark.parametrize("section", ["before", "after"])
def test_a_companion_of_no_duration_leaves_no_blank(section):
    item = {"stimulus": DISC, "duration_ms": 50, "blank_ms": 100}

    def timed_ms(**companions):
        trial = Sequence(rig.experiment(rig.yes_no(**{section: companions})), 0).next_trial()
        return [phase.duration_ms for phase in trial.timeline()]

    assert timed_ms(a=item, b=item | {"duration_ms": 0}) == timed_ms(a=item)
    assert timed_ms(a=item, b=item) != timed_ms(a=item)
