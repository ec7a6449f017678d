"""Further questions, speeded answers, and what the observer sees besides the stimuli."""

import itertools

import numpy as np
import pytest
import rig
from scipy import ndimage

from psybooth.analysis import read_session
from psybooth.experiments.design.sequence import Sequence
from psybooth.experiments.scene import Composer
from psybooth.runner.devices.display import Press
from psybooth.runner.model_responder import ModelResponder
from psybooth.runner.record import record_simulated
from psybooth.stimuli.frames import flatten
from psybooth.stimuli.geometry import Box

SCREEN = Box(0, 0, 640, 400)
PX_PER_DEG = 16.75
DIGIT = {"kind": "shape", "shape": "letter", "letter": {"one_of": [2, 5]}, "contrast": 0.5}
BAR = {"kind": "shape", "shape": "bar", "contrast": 0.5, "size_deg": 3}
THEN = [
    {"name": "confidence", "prompt": "How sure?", "scale": 4, "ends": ["guess", "sure"]},
    {"name": "second", "prompt": "Which?", "keys": {"2": "2", "5": "5"}, "correct": "t2.letter"},
    {
        "name": "tilt",
        "adjust": {"path": "probe.orientation_deg", "range": [0, 180], "step": 1},
        "correct": "orientation_deg",
    },
]
ASKING = rig.classify(
    then=THEN,
    after={"t2": {"stimulus": DIGIT, "duration_ms": 50}},
    **{"with": {"probe": {"stimulus": BAR, "during": "answer"}}},
)
SPEEDED = {"gap_ms": 100, "fixation_ms": 200, "stimulus_ms": 500, "answer_ends_stimulus": True}


def run(tmp_path, block, person=ModelResponder, **settings):
    config, display = rig.experiment(block, **settings), rig.FakeDisplay()
    outcome = rig.record_on(display, config, tmp_path, person(config))
    return rig.rows(outcome.folder), display, outcome


def test_further_answers_are_logged_and_scored_alike_with_a_window_and_without(tmp_path):
    rows, _, _ = run(tmp_path / "shown", ASKING)
    unseen = record_simulated(rig.experiment(ASKING), subject="01", data=tmp_path / "d", seed=1)
    differing = rig.MEASURED | {"dropped_frames"}
    assert rig.rows(tmp_path / "shown", differing) == rig.rows(unseen, differing)
    for row in rows:
        assert row["confidence"] in "1234" and 0 < float(row["confidence_time"]) < 0.2
        assert row["second_correct"] == str(int(row["second"] == row["t2.letter"]))
        error = (float(row["tilt"]) - float(row["level"]) + 90) % 180 - 90
        assert float(row["tilt_error"]) == error and abs(error) < 12
    assert len({row["tilt_start"] for row in rows}) > 5


@pytest.mark.parametrize("asking", [1, 2, 3])
@pytest.mark.parametrize("how", ["escape", "kill"])
def test_a_trial_that_is_left_between_two_answers_never_counts(tmp_path, how, asking):
    class Leaves(ModelResponder):
        def press(self, keys, since, now, trial=None):
            if trial and (trial.fields["trial_id"], trial.asking) == (3, asking):
                if how == "kill":
                    raise SystemExit
                return Press("escape", now)
            return Press("y", now) if "y" in keys else super().press(keys, since, now, trial)

    if how == "kill":
        with pytest.raises(SystemExit):
            run(tmp_path, ASKING, Leaves)
    else:
        half = run(tmp_path, ASKING, Leaves)[0][-1]
        assert (half["excluded_reason"], half["tilt"]) == ("interrupted", "n/a")
        assert half["response"] in ("less", "more")
    before = rig.rows(tmp_path)
    rows, _, outcome = run(tmp_path, ASKING)
    counted = [row for row in rows if row["excluded_reason"] == "n/a"]
    assert outcome.finished and rows[: len(before)] == before and len(before) >= 2
    assert sorted(int(row["trial_id"]) for row in counted) == list(range(1, 9))
    assert all(row[each["name"]] != "n/a" for row in counted for each in THEN)


@pytest.mark.parametrize(("time_ms", "frames"), [(205, 14), (700, 30)])
def test_an_answer_ends_a_speeded_stimulus_and_skips_its_mask(tmp_path, time_ms, frames):
    class Punctual(ModelResponder):
        def press(self, keys, since, now, trial=None):
            if trial is None:
                return super().press(keys, since, now)
            return Press("left", since + time_ms / 1000) if now >= since + time_ms / 1000 else None

    mask = {"mask": {"stimulus": BAR, "duration_ms": 100}}
    rows, display, _ = run(tmp_path, rig.classify(timing=SPEEDED, after=mask), Punctual)
    lengths = [
        scene.frames for kind, scene, _ in display.events if kind == "flip" and scene.pictures
    ]
    assert (lengths.count(30), lengths.count(6)) == (8 * frames, 8 * 6 * (frames == 30))
    for row in rows:
        assert (float(row["response_time"]), row["excluded_reason"]) == (time_ms / 1000, "n/a")
        assert float(row["stimulus_duration"]) == pytest.approx(frames / 60, abs=1e-4)


@pytest.mark.parametrize(
    ("fixation_ms", "after_s"),
    [(200, 0.05), (200, 0.19), (0, 0.02), (0, 0.095)],
    ids=["in fixation", "in its last frame", "in the gap", "in the gap's last frame"],
)
def test_a_press_before_the_target_is_too_early_and_the_trial_comes_again(
    tmp_path, fixation_ms, after_s
):
    class Hasty(ModelResponder):
        pressed = False

        def press(self, keys, since, now, trial=None):
            if trial is None and set(keys) == {"left", "right"} and not self.pressed:
                self.pressed = now >= since + after_s
                return Press("left", since + after_s) if self.pressed else None
            return super().press(keys, since, now, trial)

    block = rig.classify(timing=SPEEDED | {"fixation_ms": fixation_ms})
    assert not run(tmp_path, block, Hasty, attempts=1, sitting_limit_min=0.001)[2].finished
    while not (found := run(tmp_path, block, attempts=1, sitting_limit_min=0.001))[2].finished:
        pass
    (early, *rows), _, outcome = found
    seen = [early[name] for name in ("excluded_reason", "key", "response", "response_time")]
    assert seen == ["too early", "left", "n/a", "n/a"]
    assert (rows[-1]["trial_id"], rows[-1]["attempt"], len(rows)) == ("1", "2", 8)
    assert outcome.finished and len(read_session(outcome.folder)) == 9


def test_catch_trials_are_answered_by_waiting(tmp_path):
    timing = SPEEDED | {"fixation_ms": {"uniform": [100, 400]}, "deadline_ms": 600}
    block = rig.yes_no(keys={"yes": "j", "no": "none"}, levels=[0.4], timing=timing, repeats=8)
    rows, _, _ = run(tmp_path, block | {"signal_probability": 0.8})
    waited = [row for row in rows if row["key"] == "none"]
    assert len(rows) == 10 and {row["excluded_reason"] for row in rows} == {"n/a"}
    assert {(r["response"], r["response_time"], r["duration"]) for r in waited} == {
        ("0", "n/a", "0.6")
    }
    assert len({row["timing.fixation_ms"] for row in rows}) > 4


@pytest.mark.parametrize(
    ("observer", "slowest"),
    [({"response_time_slope_ms": 20}, 6), ({"decision_time_ms": 900, "pse": -2}, -2)],
)
def test_the_model_observers_time_follows_the_level_and_the_condition(tmp_path, observer, slowest):
    conditions = [{"name": "a"}, {"name": "b", "set": {"observer.response_time_ms": 900}}]
    block = rig.classify(repeats=80, conditions=conditions)
    block["observer"] = {"sensory_sd": 1.5, "response_time_ms": 300} | observer
    folder = record_simulated(rig.experiment(block), subject="01", data=tmp_path, seed=1)
    times = read_session(folder).groupby(["condition", "level"])["response_time"].median()
    assert times["a"].idxmax() == slowest
    assert (times["b"] - times["a"]).mean() == pytest.approx(0.6, abs=0.1)


def scenes_of(block):
    trial = Sequence(rig.experiment(block), 0).next_trial()
    return Composer(rig.monitor()).scenes(trial)


@pytest.mark.parametrize(
    "block",
    [rig.rating(), rig.rating(timing={}), rig.choice(keys="click"), ASKING],
    ids=["scale", "scale beside a stimulus", "places", "further questions"],
)
def test_each_answer_screen_shows_what_is_needed_and_masks_nothing(block):
    scenes = scenes_of(block)
    lit = np.zeros((400, 640), bool)
    for layer in (layer for scene in scenes for layer in scene.pictures):
        lit[SCREEN.part_in(layer.box)] = True
    away_deg = ndimage.distance_transform_edt(~lit) / PX_PER_DEG
    waiting = [scene for scene in scenes if scene.frames is None][-len(block.get("then", "1")) :]
    for scene in waiting:
        early, late, bare = (flatten(scene, SCREEN, frame)[..., 0] for frame in (17, 18, -1))
        assert (late != bare).sum() > 100
        assert away_deg[early != bare].min(initial=99) > 1.4
    assert not any(scene.aids for scene in scenes if scene.frames is not None)


def test_feedback_is_at_fixation_and_is_gone_well_before_the_next_stimulus(tmp_path):
    _, display, _ = run(tmp_path, rig.yes_no(feedback=True, mark_intervals=False))
    flips = [scene for kind, scene, _ in display.events if kind == "flip"]
    kinds = ["target" if s.pictures else "words" if s.above else "blank" for s in flips]
    runs = [(kind, len(list(frames))) for kind, frames in itertools.groupby(kinds)]
    after_feedback = [b[1] for a, b in itertools.pairwise(runs[3:]) if a[0] == "words"]
    assert len(after_feedback) >= 7 and min(after_feedback) >= 18
    words = flips[kinds.index("words", kinds.index("target"))]
    centre = np.argwhere(flatten(words, SCREEN)[..., 0] < 40).mean(0)
    assert np.abs(centre - [200, 320]).max() < 0.25 * PX_PER_DEG


def test_breaks_repeat_the_keys_and_the_last_message_waits_with_the_files_complete(
    tmp_path, monkeypatch
):
    read, real = [], Composer.notice
    monkeypatch.setattr(Composer, "notice", lambda self, n: read.append(n.text) or real(self, n))

    class Lingers(ModelResponder):
        waited = 0

        def press(self, keys, since, now, trial=None):
            if "last trial" not in read[-1]:
                return super().press(keys, since, now, trial)
            assert '"finished": true' in next(tmp_path.rglob("*_events.json")).read_text()
            Lingers.waited = now - since
            return Press("q", now) if now > since + 5 and "q" in keys else None

    run(tmp_path, rig.classify(break_every=4), Lingers)
    (pause,) = (text for text in read if "Block 1 of 2" in text)
    assert "Press ← for anticlockwise, and → for clockwise." in pause and Lingers.waited > 5
    assert any(text.startswith("Is the stimulus turned anticlockwise or") for text in read)
