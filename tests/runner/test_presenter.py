"""The path of a real recording, on a display whose clock drops frames on demand."""

import gc
import itertools
import json
import os
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
import rig

from psybooth.analysis.errors import InputError
from psybooth.experiments.scene import Composer
from psybooth.runner.calibration.frames import rehearse
from psybooth.runner.devices.display import Press
from psybooth.runner.model_responder import ModelResponder

ONE_INTERVAL = {"gap_ms": 300, "fixation_ms": 1000, "stimulus_ms": 200, "ramp_ms": 50}
PAPER = ONE_INTERVAL | {"between_ms": 500}
DROPPED = "dropped frame"


class Counted(rig.FakeDisplay):
    """Its driver counts the refreshes."""

    @property
    def refresh_count(self):
        return round(self.time * self.hz)


class Queueing(rig.FakeDisplay):
    """A flip returns as soon as no more than `depth` swaps are waiting for their refresh."""

    def __init__(self, depth):
        super().__init__()
        self.depth, self.last_refresh = depth, 0

    def flip(self, loaded, frame=0):
        self.time += 0.002
        self.last_refresh = max(self.last_refresh, int(self.time * 60)) + 1
        self.time = max(self.time, (self.last_refresh - self.depth) / 60)
        return self.time

    def sleep(self, seconds):
        self.time += seconds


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


@pytest.mark.parametrize(("display", "late_onset"), [(Counted, "n/a"), (rig.FakeDisplay, DROPPED)])
def test_a_late_offset_spoils_a_trial_and_a_late_onset_does_unless_the_driver_timed_it(
    tmp_path, display, late_onset
):
    # The drops delay a stimulus's first frame, the blank after the next, and a frame of fixation.
    seen = []

    def drops(scene, frame):
        seen.append(bool(scene.pictures))
        late_edge = (seen[-2:], sum(seen)) in (([False, True], 1), ([True, False], 24))
        return late_edge or (sum(seen), scene.frames, frame) == (24, 60, 30)

    outcome = rig.record_on(
        display(drops=drops), rig.experiment(rig.yes_no(timing=ONE_INTERVAL)), tmp_path
    )
    flags = [(row["dropped_frames"], row["excluded_reason"]) for row in rig.rows(outcome.folder)]
    assert flags[:4] == [("1", late_onset), ("1", DROPPED), ("1", "n/a"), ("0", "n/a")]


@pytest.mark.parametrize("seed", range(3))
def test_however_late_the_time_stamps_a_kept_trial_had_its_frames(tmp_path, seed):
    rng, lit = np.random.default_rng(seed), []

    class HeldUp(rig.FakeDisplay):
        """Hold-ups come in spells, and can fall on either side of a swap."""

        late = 0.0

        def flip(self, loaded, frame=0):
            busy = len(self.events) > 100 and rng.random() < (0.6 if self.late else 0.1)
            drawn = self.late + busy * rng.uniform(0, 0.5)
            self.drops, self.late = lambda *_: int(drawn), busy * (drawn % 1 + rng.uniform(0, 0.3))
            lit.append((bool(loaded.pictures), super().flip(loaded, frame)))
            return self.time + self.late / 60

    config = rig.experiment(rig.yes_no(repeats=60, mark_intervals=False), spoiled_in_a_row=50)
    rows = rig.rows(rig.record_on(HeldUp(), config, tmp_path).folder)
    edges = [time for (was, _), (now, time) in itertools.pairwise(lit) if was != now]
    frames = np.rint(60 * np.subtract(edges[1::2], edges[::2]))
    kept = np.array([row["excluded_reason"] == "n/a" for row in rows])
    assert (frames > 3).sum() > 3 and kept.mean() > 0.6
    assert (frames[kept] == 3).all()
    logged = np.array([float(row["stimulus_duration"]) for row in rows])
    assert np.abs(logged[kept] - 0.05).max() < 0.5 / 60


@pytest.mark.parametrize(("drift_hz", "reason"), [(0, "n/a"), (2, DROPPED)])
def test_while_waiting_for_the_answer_a_dropped_frame_spoils_only_motion(
    tmp_path, drift_hz, reason
):
    block = rig.yes_no(stimulus=rig.GABOR | {"drift_hz": drift_hz}, timing={"gap_ms": 0})
    rows, _, _ = run(tmp_path, block, drops=dropping(1))
    assert rows[0]["excluded_reason"] == reason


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

    block = rig.yes_no(timing=rig.BRIEF | {"deadline_ms": 300})
    rows, _, _ = run(tmp_path, block, responder=Dozes(rig.experiment(block)))
    assert [rows[1][name] for name in ("response", "response_time", "duration")] == [
        "n/a",
        "n/a",
        "0.3",
    ]
    assert "deadline" in rows[1]["excluded_reason"]
    assert (rows[-1]["trial_id"], rows[-1]["attempt"]) == ("2", "2")


class Hesitates(ModelResponder):
    """Presses Escape once, when `when(trial)`, and gives `answer` to the question."""

    def __init__(self, config, answer, when):
        super().__init__(config)
        self.answer, self.when = answer, when

    def press(self, keys, since, now, trial=None):
        if self.when(trial):
            self.when = lambda trial: False
            return Press("escape", now)
        return Press(self.answer, now) if "y" in keys else super().press(keys, since, now, trial)


@pytest.mark.parametrize("answer", ["space", "y"])
def test_a_trial_that_escape_interrupts_is_logged_and_comes_again_at_the_end(tmp_path, answer):
    block = rig.two_intervals()
    person = Hesitates(rig.experiment(block), answer, lambda t: t and t.fields["trial_id"] == 3)
    rows, _, outcome = run(tmp_path, block, responder=person, attempts=1)
    if answer == "y":
        assert (len(rows), outcome.finished) == (3, False)
        rows, _, outcome = run(tmp_path, block, attempts=1)
    assert [int(row["trial_id"]) for row in rows] == [1, 2, 3, 4, 5, 6, 3] and outcome.finished
    seen = [rows[2][name] for name in ("excluded_reason", "response", "second_duration")]
    assert seen == ["interrupted", "n/a", "0.05"]
    assert (rows[-1]["attempt"], rows[-1]["excluded_reason"]) == ("2", "n/a")


def test_escape_before_any_stimulus_is_heard_at_once_and_costs_no_attempt(tmp_path):
    block, display = rig.yes_no(repeats=1, timing=ONE_INTERVAL), rig.FakeDisplay()
    config = rig.experiment(block)

    def fixation_frames():
        return sum(bool(scene) and scene.frames == 60 for _, scene, _ in display.events)

    person = Hesitates(config, "space", lambda _: fixation_frames() == 31)
    rows = rig.rows(rig.record_on(display, config, tmp_path, person).folder)
    assert [(row["attempt"], row["excluded_reason"]) for row in rows] == [("1", "n/a")] * 2
    assert fixation_frames() == 31 + 2 * 60


def adapted_and_masked(adaptor_ms=1500, first_ms=3000, **timing):
    flickering = rig.GABOR | {"contrast": 0.5, "flicker_hz": 2}
    adaptor = {"stimulus": flickering, "duration_ms": adaptor_ms, "first_duration_ms": first_ms}
    mask = {"stimulus": rig.GABOR | {"contrast": 0.5}, "duration_ms": 300, "blank_ms": 100}
    return rig.yes_no(
        repeats=2,
        before={"adaptor": adaptor | {"blank_ms": 200}},
        after={"mask": mask},
        timing={"gap_ms": 0, "stimulus_ms": 50} | timing,
    )


def adaptor_lengths(display):
    flips = (scene for kind, scene, _ in display.events if kind == "flip")
    runs = [list(run) for _, run in itertools.groupby(flips, key=id)]
    return [len(run) for run in runs if run[0].pictures and run[0].pictures[0].flicker]


@pytest.mark.parametrize(("time_ms", "logged"), [(120, "0.12"), (350, "n/a")])
def test_the_response_time_and_the_deadline_run_from_the_target_through_its_mask(
    tmp_path, time_ms, logged
):
    display = rig.FakeDisplay()
    config = rig.experiment(adapted_and_masked(deadline_ms=300))

    class Punctual(ModelResponder):
        def press(self, keys, since, now, trial=None):
            if trial is None:
                return super().press(keys, since, now)
            # Timed from the screen: the target, the blank and the mask took 27 frames.
            return Press("left", display.time - 27 / 60 + time_ms / 1000)

    rows = rig.rows(rig.record_on(display, config, tmp_path, Punctual(config)).folder)
    assert (rows[0]["response_time"], rows[0]["stimulus_duration"]) == (logged, "0.05")
    # An answer does not cut the mask short.
    assert sum(bool(s) and s.frames == 18 for _, s, _ in display.events) == 18 * len(rows)


@pytest.mark.parametrize(
    ("frames", "reason"),
    [(180, "n/a"), (12, "n/a"), (3, DROPPED), (6, DROPPED), (18, DROPPED)],
    ids=["adaptor", "blank after it", "target", "blank before the mask", "mask"],
)
def test_a_dropped_frame_spoils_a_trial_only_where_it_matters(tmp_path, frames, reason):
    once = iter([1])

    def drops(scene, frame):
        return (scene.frames, frame) == (frames, 2) and next(once, 0)

    rows, _, _ = run(tmp_path, adapted_and_masked(), drops=drops)
    assert (rows[0]["dropped_frames"], rows[0]["excluded_reason"]) == ("1", reason)


def test_after_escape_in_an_adaptor_the_long_adaptation_comes_again(tmp_path):
    config, display = rig.experiment(adapted_and_masked()), rig.FakeDisplay()
    person = Hesitates(config, "space", lambda _: adaptor_lengths(display) == [180, 10])
    rows = rig.rows(rig.record_on(display, config, tmp_path, person).folder)
    assert adaptor_lengths(display) == [180, 10, 180, 90, 90]
    assert [row["after_pause"] for row in rows] == ["1", "1", "0", "0"]


def test_memory_does_not_grow_with_an_adaptors_length():
    class Forgetful(rig.FakeDisplay):
        def flip(self, loaded, frame=0):
            self.time += 1 / 60
            return self.time

    def peak_bytes(first_ms):
        config = rig.experiment(adapted_and_masked(first_ms=first_ms))
        idle = SimpleNamespace(press=lambda *args: None)
        tracemalloc.start()
        rehearse(rig.Booth(Forgetful(), idle), rig.monitor(), config, 1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    peak_bytes(3000)  # Fills the caches.
    # One number for each frame of 100 seconds would be 48 kB.
    assert peak_bytes(100_000) < peak_bytes(3000) + 16_000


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
    # The first is already on the screen while the refresh is timed.
    assert read.pop(0) == read[0]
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
    block = rig.yes_no(repeats=10, timing=rig.BRIEF | {"gap_ms": 1000})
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
            "has 1280 × 800 pixels, but the profile says 640 × 400",
        ),
        ({"hz": 144}, {}, "showed 144.0 frames a second"),
        ({"hz": 30}, {}, "showed 30.0 frames a second"),
        ({"drops": lambda *_, n=itertools.count(): (next(n) % 3 - 1) / 3}, {}, "vary by"),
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
    timing = rig.BRIEF | {"fixation_ms": 50}
    block = rig.two_intervals(layout=layout, timing=timing, mark_intervals=False)
    _, display, _ = run(tmp_path, block)
    scenes = [scene for kind, scene, _ in display.events if kind == "flip" and scene.pictures]
    assert {bool(scene.above) for scene in scenes} == {stays}


@pytest.mark.parametrize("depth", [0, 1, 2, 3])
def test_recording_is_refused_if_flips_return_before_their_refresh(tmp_path, depth):
    config = rig.experiment(rig.yes_no())
    if depth:
        with pytest.raises(InputError, match="reports each frame before the monitor shows it"):
            rig.record_on(Queueing(depth), config, tmp_path)
    else:
        assert rig.record_on(Queueing(depth), config, tmp_path).finished
