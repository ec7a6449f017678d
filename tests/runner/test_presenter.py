"""The path of a real recording, on a display whose clock drops frames on demand."""

import gc
import itertools
import json
import os

import pytest
import rig

from psybooth.analysis.errors import InputError
from psybooth.experiments.scene import Composer
from psybooth.runner.devices.display import Press
from psybooth.runner.model_responder import ModelResponder

PAPER = {"gap_ms": 300, "fixation_ms": 1000, "stimulus_ms": 200, "ramp_ms": 50, "between_ms": 500}


def dropping(*which):
    """Miss a refresh before these stimulus frames, counted from 0 through the session."""
    frames = itertools.count()
    return lambda scene, frame: bool(scene.pictures) and next(frames) in which


def run(tmp_path, *blocks, drops=lambda scene, frame: 0, responder=None, **settings):
    display = rig.FakeDisplay(drops=drops)
    outcome = rig.record_on(display, rig.experiment(*blocks, **settings), tmp_path, responder)
    return rig.rows(outcome.folder), display, outcome


def test_durations_are_counted_in_frames_and_logged_as_measured(tmp_path):
    rows, _, _ = run(tmp_path, rig.two_intervals(timing=PAPER))
    for row in rows:
        assert (row["stimulus_duration"], row["second_duration"]) == ("0.2", "0.2")
        assert float(row["second_onset"]) - float(row["onset"]) == pytest.approx(0.7, abs=2e-4)
        assert float(row["duration"]) - float(row["response_time"]) == pytest.approx(0.7, abs=2e-4)
        assert (row["dropped_frames"], row["excluded_reason"], row["late_start"]) == (
            "0",
            "n/a",
            "0",
        )
    # Two intervals, the blank between, one frame to answer, the gap and fixation.
    period = float(rows[1]["onset"]) - float(rows[0]["onset"])
    assert period == pytest.approx(0.9 + 1 / 60 + 0.3 + 1.0, abs=2e-4)


def test_a_dropped_stimulus_frame_spoils_the_trial_and_it_comes_again_later(tmp_path):
    rows, _, outcome = run(tmp_path, rig.two_intervals(timing=PAPER), drops=dropping(24 + 17))
    spoiled, again = rows[1], rows[-1]
    assert (spoiled["excluded_reason"], spoiled["dropped_frames"]) == ("dropped frame", "1")
    assert (spoiled["stimulus_duration"], spoiled["second_duration"]) == ("0.2", "0.2167")
    assert (again["trial_id"], again["attempt"], again["excluded_reason"]) == ("2", "2", "n/a")
    assert all(again[name] == spoiled[name] for name in ("level", "test_position"))
    assert len(rows) == 7 and outcome.finished


def test_a_late_offset_spoils_a_trial_but_a_longer_fixation_does_not(tmp_path):
    # The first drop delays a stimulus's first frame; the second, the blank after the next one.
    seen = []

    def drops(scene, frame):
        seen.append(bool(scene.pictures))
        return (seen[-2:], sum(seen)) in (([False, True], 1), ([True, False], 24))

    rows, _, _ = run(tmp_path, rig.yes_no(timing=PAPER), drops=drops)
    flags = [(row["dropped_frames"], row["excluded_reason"]) for row in rows[:3]]
    assert flags == [("1", "n/a"), ("1", "dropped frame"), ("0", "n/a")]


def test_a_trial_is_tried_only_a_bounded_number_of_times(tmp_path):
    def drops(scene, frame):
        return bool(scene.pictures) and scene.pictures[0].at(0).max() > 8

    rows, _, outcome = run(tmp_path, rig.two_intervals(), drops=drops, spoiled_in_a_row=50)
    assert sorted(row["attempt"] for row in rows if row["level"] == "0.2") == list("112233")
    assert outcome.finished


def test_several_spoiled_trials_in_a_row_stop_the_run_with_advice(tmp_path):
    with pytest.raises(InputError, match=r"5 trials in a row dropped frames.*psybooth timing"):
        run(tmp_path, rig.two_intervals(), drops=lambda scene, frame: bool(scene.pictures))
    assert len(rig.rows(tmp_path)) == 5
    assert run(tmp_path, rig.two_intervals())[2].finished


def test_a_pilot_counts_late_frames_but_repeats_and_excludes_nothing(tmp_path):
    class Paced(rig.FakeDisplay):
        def now(self):
            return self.time + 1 / 60

    display = Paced(drops=dropping(1))
    outcome = rig.record_on(display, rig.experiment(rig.yes_no(repeats=1)), tmp_path, mode="pilot")
    flags = [(row["dropped_frames"], row["excluded_reason"]) for row in rig.rows(outcome.folder)]
    assert flags == [("1", "n/a"), ("0", "n/a")]


def test_nothing_is_computed_uploaded_written_or_collected_between_timed_frames(
    tmp_path, monkeypatch
):
    display = rig.FakeDisplay()
    display.drops = lambda scene, frame: display.events.append(("gc", None, gc.isenabled())) or 0
    for owner, name in ((os, "fsync"), (Composer, "scenes")):

        def spy(*args, real=getattr(owner, name), name=name):
            display.events.append((name, None, None))
            return real(*args)

        monkeypatch.setattr(owner, name, spy)
    rig.record_on(display, rig.experiment(rig.two_intervals(timing=PAPER)), tmp_path)
    events = display.events
    shown = [i for i, (kind, scene, _) in enumerate(events) if kind == "flip" and scene.pictures]
    assert len(shown) == 6 * 24 and {"fsync", "scenes", "load"} <= {kind for kind, *_ in events}
    for first, last in zip(shown[::24], shown[23::24], strict=True):
        timed = events[first - 2 * 60 - 1 : last + 3]
        assert {kind for kind, *_ in timed} == {"flip", "gc"}
        assert not any(enabled for kind, _, enabled in timed if kind == "gc")


def test_a_missed_deadline_is_logged_without_a_response_and_tried_again(tmp_path):
    class Dozes(ModelResponder):
        def press(self, keys, since, now, trial=None):
            if trial and (trial.fields["trial_id"], trial.fields["attempt"]) == (2, 1):
                return Press("left", since + 0.305) if now > since + 0.3 else None
            return super().press(keys, since, now, trial)

    block = rig.yes_no(timing=rig.QUICK | {"deadline_ms": 300})
    rows, _, _ = run(tmp_path, block, responder=Dozes(rig.experiment(block)))
    assert [rows[1][name] for name in ("response", "response_time", "duration")] == [
        "n/a",
        "n/a",
        "0.3",
    ]
    assert "deadline" in rows[1]["excluded_reason"]
    assert (rows[-1]["trial_id"], rows[-1]["attempt"]) == ("2", "2")


@pytest.mark.parametrize(("answer", "count"), [("space", 10), ("y", 2)])
def test_escape_asks_first_and_the_interrupted_trial_is_not_lost(tmp_path, answer, count):
    class Hesitates(ModelResponder):
        asked = False

        def press(self, keys, since, now, trial=None):
            if trial and trial.fields["trial_id"] == 3 and not self.asked:
                self.asked = True
                return Press("escape", now)
            return Press(answer, now) if "y" in keys else super().press(keys, since, now, trial)

    rows, _, outcome = run(
        tmp_path, rig.triads(), responder=Hesitates(rig.experiment(rig.triads()))
    )
    assert [int(row["trial_id"]) for row in rows] == list(range(1, count + 1))
    assert outcome.finished == (answer == "space")


def test_the_observer_reads_instructions_examples_feedback_and_progress_in_order(
    tmp_path, monkeypatch
):
    read, real = [], Composer.notice
    monkeypatch.setattr(Composer, "notice", lambda self, n: read.append(n) or real(self, n))
    monkeypatch.setattr("psybooth.runner.opening.check_displayable", lambda *args: None)
    scaling = rig.triads(examples=[[0, 60, 70]], break_every=5, keys={"first": "a"})
    paid = [{"name": "paid", "instructions": "Earn {points}.", "payoffs": {}}]
    detection = rig.yes_no(repeats=1, criteria=paid, adaptation_s=2, feedback=True)
    run(tmp_path, scaling, detection, instructions="Welcome")
    expected = [
        "Welcome",
        "Press A for the left pair",
        "left pair differs more, so you would press A",
    ]
    expected += ["Block 1 of 3 is done (41%)", "Block 2 of 3", "Press → for yes", "Earn {points}."]
    expected += ["Keep looking", "Score", "Score", "last trial"]
    assert len(read) == len(expected)
    assert all(words in notice.text for words, notice in zip(expected, read, strict=True))
    assert read[7].duration_ms == 2000 and read[8].text.split()[0] in ("Correct", "Wrong")


def test_a_sitting_ends_at_its_limit_and_the_next_run_carries_on(tmp_path):
    block = rig.yes_no(repeats=10, timing=rig.QUICK | {"gap_ms": 1000})
    first, _, outcome = run(tmp_path, block, sitting_limit_min=0.25)
    assert not outcome.finished and 12 <= len(first) <= 15
    rows, _, outcome = run(tmp_path, block, sitting_limit_min=0.25)
    assert outcome.finished and rows[: len(first)] == first and rows[-1]["sitting"] == "2"
    onsets = [float(row["onset"]) for row in rows]
    assert onsets == sorted(onsets)
    (sidecar,) = outcome.folder.rglob("*.json")
    sittings = json.loads(sidecar.read_text())["psybooth"]["sittings"]
    assert [each["measured_refresh_hz"] for each in sittings] == [60, 60]
    assert sittings[0]["monitor"]["calibration"]["curve_cd_m2"] == rig.CURVE.tolist()


@pytest.mark.parametrize(
    ("display", "profile", "expected"),
    [
        ({}, {"calibrations": []}, "has no calibration"),
        (
            {"size_px": (1280, 800)},
            {},
            "has 1280 × 800 pixels, but the profile of test says 640 × 400",
        ),
        ({"hz": 144}, {}, "flips at 144.0 Hz"),
        ({"hz": 30}, {}, "flips at 30.0 Hz"),
        ({"drops": lambda *_, n=itertools.count(): (next(n) % 3 - 1) / 3}, {}, "scatter"),
    ],
)
def test_recording_is_refused_unless_the_window_matches_a_calibrated_profile(
    tmp_path, display, profile, expected
):
    config = rig.experiment(rig.yes_no())
    with pytest.raises(InputError, match=expected):
        rig.record_on(rig.FakeDisplay(**display), config, tmp_path, profile=rig.monitor(**profile))
    assert not list(tmp_path.glob("sub-*"))


@pytest.mark.parametrize(("layout", "stays"), [("side-by-side", True), ("sequential", False)])
def test_the_cross_stays_only_where_no_stimulus_covers_it(tmp_path, layout, stays):
    timing = rig.QUICK | {"fixation_ms": 50}
    block = rig.two_intervals(layout=layout, timing=timing, mark_intervals=False)
    _, display, _ = run(tmp_path, block)
    scenes = [scene for kind, scene, _ in display.events if kind == "flip" and scene.pictures]
    assert {bool(scene.above) for scene in scenes} == {stays}
