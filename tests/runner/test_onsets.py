"""Companions with times of their own, in the window's frames and in the log."""

import json
from dataclasses import replace

import numpy as np
import pytest
import rig
from read_back import Filmed

from psybooth.analysis import read_session
from psybooth.analysis.errors import InputError
from psybooth.experiments.design.sequence import Sequence
from psybooth.experiments.showing.displayable import check_displayable
from psybooth.runner.record import record_simulated

FRAME_MS = 1000 / 60
COLUMNS = {"target": 320, "left": 220, "right": 420}
"""Where a square at 0°, −6° and 6° lies on the middle row."""


def square(right_deg=0, **changes):
    shape = {"kind": "shape", "shape": "square", "size_deg": 2, "position_deg": [right_deg, 0]}
    return shape | {"luminance_cd_m2": 100} | changes


def order(**changes):
    block = rig.classify(stimulus=square(), vary="flash.onset_ms", levels=[-100, -16.7, 0, 83.3])
    block |= {"with": {"flash": {"stimulus": square(6), "duration_ms": 33.3}}, "repeats": 1}
    return block | {"timing": {"gap_ms": 50, "fixation_ms": 50, "stimulus_ms": 50}} | changes


def filmed(booth, block, data):
    """The rows, and each place's luminance on every frame."""
    film = Filmed(booth.display)
    rows = rig.rows(rig.record_on(film, rig.experiment(block), data).folder)
    line = np.array([frame[210, :, 1] for frame in film.frames])
    return rows, {name: rig.CURVE[line[:, column]] for name, column in COLUMNS.items()}


def runs(lit):
    """The first frame and the length of each."""
    edges = np.flatnonzero(np.diff(lit, prepend=False, append=False))
    return list(zip(edges[::2], np.diff(edges)[::2], strict=True))


def test_a_companion_comes_whole_frames_before_or_after_its_target_as_logged(booth, tmp_path):
    rows, light = filmed(booth, order(), tmp_path)
    targets, flashes = runs(light["target"] > 95), runs(light["right"] > 95)
    assert len(rows) == 4
    for row, (target, lasted), (flash, flashed) in zip(rows, targets, flashes, strict=True):
        assert (lasted, flashed) == (3, 2)
        assert (flash - target) * FRAME_MS == pytest.approx(float(row["level"]), abs=0.1)
        assert float(row["flash.measured_onset_ms"]) == pytest.approx(float(row["level"]), abs=0.1)


def test_a_stream_shows_its_logged_items_and_gives_way_to_the_target(booth, tmp_path):
    item = square(luminance_cd_m2={"one_of": [5, 10, 15, 20, 25, 30, 35], "distinct": True})
    stream = {"stimulus": item, "onset_ms": -100, "repeat": 6, "every_ms": 50, "duration_ms": 33.3}
    late = {"stimulus": square(luminance_cd_m2=70), "onset_ms": 100}
    block = order(vary="luminance_cd_m2", levels=[90, 100], stimulus=square(luminance_cd_m2=None))
    rows, light = filmed(booth, block | {"with": {"stream": stream, "late": late}}, tmp_path)
    for row, (onset, _) in zip(rows, runs(light["target"] > 85), strict=True):
        items = row["stream.luminance_cd_m2"].split("|")
        assert items[2] == items[4] == "_" and len(set(items)) == 5
        frames = [[float(each)] * 2 + [50] if each != "_" else None for each in items]
        frames[2], frames[4] = [float(row["level"])] * 3, [70] * 3
        assert light["target"][onset - 6 :][:18] == pytest.approx(np.ravel(frames), abs=1)


def test_companions_last_through_the_trial_or_the_block(booth, tmp_path):
    lasting = {"frame": {"stimulus": square(-6), "during": "block"}}
    lasting |= {"holder": {"stimulus": square(6), "during": "trial"}}
    block = order(vary="orientation_deg", levels=[0, 90], boundary=45, feedback=True) | {
        "with": lasting
    }
    block["timing"] |= {"envelope": "linear", "ramp_ms": 16.7, "feedback_ms": 50}
    _, light = filmed(booth, block, tmp_path)
    (frame,), holders = runs(light["left"] > 99), runs(light["right"] > 99)
    targets = runs(light["target"] > 60)
    assert len(holders) == 2 and frame[0] < holders[0][0] and sum(frame) > sum(holders[1])
    for (start, frames), (target, lasted) in zip(holders, targets[-2:], strict=False):
        assert start + frames > target + lasted
    assert all(start + 3 in [target for target, _ in targets] for start, _ in holders)


@pytest.mark.parametrize("onset_ms", [-100, 100])
@pytest.mark.parametrize("open_ended", [False, True])
def test_a_dropped_frame_spoils_a_trial_exactly_where_it_changes_what_was_shown(
    onset_ms, open_ended, tmp_path
):
    """One refresh is missed at each flip of the first trial in turn."""
    flash = {"flash": {"stimulus": square(6), "duration_ms": 33.3, "onset_ms": onset_ms}}
    block = order(vary="orientation_deg", levels=[0, 90]) | {"with": flash}
    block["timing"] |= {"stimulus_ms": None if open_ended else 50}
    block["observer"] = {"sensory_sd": 1, "response_time_ms": 600}
    config, outcomes = rig.experiment(block), []

    def first_trial(missed):
        display, flips = rig.FakeDisplay(), []
        display.refresh_count = 0

        def drops(scene, frame):
            on = {layer.box.left > 360 for layer in scene.pictures if layer.is_on(frame)}
            display.refresh_count += 1 + (late := int(len(flips) == missed))
            flips.append((display.refresh_count, on))
            return late

        display.drops = drops
        row = rig.rows(rig.record_on(display, config, tmp_path / str(missed)).folder)[0]
        times = []
        for is_flash in False, True:
            start, frames = runs(np.array([is_flash in on for _, on in flips]))[0]
            times += [flips[start][0], flips[start + frames][0]][: 2 - (open_ended > is_flash)]
        return row, np.subtract(times, times[0]).tolist(), min(times)

    _, planned, first = first_trial(-1)
    for missed in range(first - 4, first + 14):
        row, times, _ = first_trial(missed)
        outcomes.append(row["excluded_reason"] != "n/a")
        assert outcomes[-1] == (times != planned)
        assert float(row["flash.measured_onset_ms"]) == pytest.approx(times[-2] * FRAME_MS, abs=0.1)
    assert sum(outcomes) == np.ptp(planned)


def test_the_first_stimulus_follows_fixation_at_once_whichever_it_is(tmp_path):
    display = rig.FakeDisplay()
    rig.record_on(display, rig.experiment(order()), tmp_path)
    flips = [(scene, frame) for kind, scene, frame in display.events if kind == "flip"]
    ends = [i for i, (scene, frame) in enumerate(flips) if (scene.frames, frame) == (3, 2)]
    after_fixation = [flips[i + 1] for i in ends if not flips[i][0].pictures and flips[i][0].above]
    assert len(after_fixation) == 4
    assert all(any(each.is_on(0) for each in scene.pictures) for scene, _ in after_fixation)


def test_streams_of_any_section_resume_and_are_described(tmp_path):
    item = square(luminance_cd_m2={"uniform": [10, 90]})
    stream = {"stimulus": item, "repeat": 3, "every_ms": 50, "duration_ms": 50}
    block = rig.two_intervals(before={"lead": stream}, after={"mask": stream})
    config = rig.experiment(block)
    check_displayable(config, rig.monitor())
    session = record_simulated(config, subject="01", data=tmp_path, seed=1)
    rows = read_session(session)
    assert (rows["second_onset"] - rows["onset"]).to_numpy() == pytest.approx(0.25, abs=1e-3)
    assert rows["lead.measured_onset_ms"].eq(-150).all()
    assert rows["mask.measured_onset_ms_2"].eq(50).all()
    row = rows.iloc[3].to_dict()
    assert (
        config.logged_trial(row, 1).settings()["mask.luminance_cd_m2_2"]
        == (row["mask.luminance_cd_m2_2"])
    )
    sidecar = json.loads(next(session.rglob("*_events.json")).read_text("utf-8"))
    assert sidecar["lead.measured_onset_ms"]["Units"] == "ms"


def companion(**settings):
    return order(vary="orientation_deg", levels=[0, 90]) | {
        "with": {"c": {"stimulus": square(6)} | settings}
    }


FEW = square(6, luminance_cd_m2={"one_of": [5, 9], "distinct": True})
TONE = {"kind": "tone"}


@pytest.mark.parametrize(
    ("block", "message"),
    [
        (companion(repeat=3), "time from one item to the next"),
        (companion(repeat=3, every_ms=33.3), "at least as long"),
        (companion(repeat=3, every_ms=50, stimulus=FEW), "can need 3 different values"),
        (companion(repeat=10**6, every_ms=50), "5000"),
        (companion(onset_ms=50, during="trial"), "goes with the target"),
        (companion(stimulus=FEW, during="block"), "only a condition can change it"),
        (companion(stimulus=square(6, flicker_hz=2), during="block"), "must stand still"),
        (companion(duration_ms=7), "would last 0.0 ms"),
        (companion(onset_ms=-110), "use a multiple of 16.7"),
        (companion(onset_ms=50) | {"timing": {}}, "the target has no duration"),
        (companion(stimulus=TONE) | {"tones": {"intervals": True}}, "two tones"),
        (companion() | {"stimulus": TONE}, "tone"),
    ],
)
def test_a_timing_that_cannot_be_shown_is_refused(block, message):
    with pytest.raises((ValueError, InputError), match=message):
        check_displayable(rig.experiment(block), rig.monitor())


def test_only_what_is_on_together_must_fit_the_monitors_range():
    bright = {"kind": "shape", "shape": "disc", "size_deg": 2, "contrast": 0.9, "polarity": "light"}
    block = order(stimulus=bright) | {"with": {"flash": {"stimulus": bright}}}
    check_displayable(rig.experiment(block | {"levels": [-50, 50]}), rig.monitor())
    with pytest.raises(InputError, match="but the monitor gives"):
        check_displayable(rig.experiment(block | {"levels": [-50, 33.3]}), rig.monitor())


@pytest.mark.parametrize("hz", [60, 144])
@pytest.mark.parametrize("written", [3, 30, {"one_of": [7]}])
def test_a_tone_lasts_as_long_as_written_at_any_refresh_rate(written, hz):
    config = rig.experiment(companion(stimulus=TONE, duration_ms=written))
    check_displayable(config, rig.monitor())
    trial = replace(Sequence(config, 1, 0).next_trial(), refresh_hz=hz)
    lengths = [event.tone.duration_ms for phase in trial.timeline() for event in phase.events]
    assert lengths == [written if type(written) is int else 7]


def test_a_row_gives_the_same_items_of_a_stream_without_the_refresh_rate():
    block = companion(stimulus=square(), onset_ms=-100, repeat=12, every_ms=16.7, duration_ms=16.7)
    trial = Sequence(rig.experiment(block), 1, 0).next_trial()

    def numbers(trial):
        return {each.number: each.item for phase in trial.timeline() for each in phase.shown}

    assert numbers(trial) == numbers(replace(trial, refresh_hz=60)) and len(numbers(trial)) == 10
