"""Recorded sessions in a real window, with real keys, checked against a film of the screen."""

import json
import os
import subprocess
import time

import film
import numpy as np
import pytest
import rig
from usb_instrument import SpyderX, plugged_in

GABOR = {"kind": "gabor", "frequency_cpd": 0.4, "sd_deg": 2}
FRAMES = 6
BLOCK = rig.two_intervals(
    stimulus=GABOR,
    levels=[0.2, 0.4, 0.8],
    mark_intervals=False,
    timing={"gap_ms": 100, "stimulus_ms": 100, "between_ms": 100},
)
# A busy machine may spoil any number of trials.
CONFIG = {"blocks": [BLOCK], "attempts": 10, "spoiled_in_a_row": 50}


def contrast(greys):
    """Of each frame's Gabor, by plain trigonometry and the monitor's true curve."""
    rows, columns = np.indices(film.SIZE_PX[::-1]) + 0.5
    x, y = (np.degrees(np.arctan(px * 400 / 256 / 600)) for px in (columns - 128, rows - 80))
    gabor = np.exp(-(x**2 + y**2) / 8) * np.cos(2 * np.pi * 0.4 * x)
    return ((rig.CURVE[greys] / 50 - 1) * gabor).sum(axis=(1, 2)) / (gabor**2).sum()


def patiently(person, *words, meanwhile=lambda: None):
    """Run a command to its end. A machine too busy to hold 60 Hz is refused, so try again."""
    for _ in range(3):
        person.start(*words)
        person.until(lambda: person.process.poll() is not None, meanwhile, seconds=120)
        if "a steady 60 Hz" not in (output := person.finish()):
            return output
    if os.getloadavg()[0] > 2 * os.cpu_count():
        pytest.skip("this machine is too busy to hold 60 Hz, and psybooth rightly refuses it")
    pytest.fail(output)


def record(person, camera, folder, profile, escape_on=None):
    """Answer from the film, as an observer who sees every Gabor. Gives the output and the keys."""
    pressed = []

    def watch():
        so_far = camera.film()
        seen = so_far.stimuli()
        if len(seen) >= 2 * len(pressed) + 2:
            first, second = (contrast(each.greys).mean() for each in seen[-2:])
            key = "Escape" if len(pressed) == escape_on else "Left" if first > second else "Right"
            before = time.monotonic()
            person.keys("key", key)
            pressed.append((key, before, time.monotonic()))
        elif len(so_far.greys) and (so_far.greys[-1, :150] < 140).any():
            person.keys("key", "space")

    config = rig.write_yaml(folder / "study.yaml", CONFIG)
    words = "--subject", "01", "--monitor", profile, "--data", folder / "data"
    return patiently(person, "run", config, *words, meanwhile=watch), pressed


def compare(rows, stimuli, pressed, within_s):
    """The log has every trial that is on film, and the kept ones just as they are there."""
    trials = list(zip(rows, stimuli[::2], stimuli[1::2], pressed, strict=True))
    kept = [trial for trial in trials if trial[0]["excluded_reason"] == "n/a"]
    origin = np.median([first.onset_s - float(row["onset"]) for row, first, *_ in kept])
    given_up = {row["trial_id"] for row in rows if int(row["attempt"]) >= CONFIG["attempts"]}
    assert kept and {row["trial_id"] for row, *_ in kept} | given_up == set("123456")
    for row, first, second, (key, before, after) in kept:
        for position, shown in enumerate((first, second), 1):
            level = float(row["level"]) * (row["test_position"] == str(position))
            assert contrast(shown.greys) == pytest.approx([level] * FRAMES, abs=0.01)
            assert shown.missed == 0
        names = "onset", "second_onset", "stimulus_duration", "second_duration"
        filmed = first.onset_s - origin, second.onset_s - origin, 0.1, 0.1
        assert [float(row[name]) for name in names] == pytest.approx(filmed, abs=within_s)
        assert (row["key"], row["correct"]) == (key.lower(), "1")
        # The X server stamps a key in whole milliseconds.
        answered = second.onset_s + float(row["response_time"])
        assert before - within_s - 0.001 < answered < after + within_s


def checks(folder):
    (results,) = folder.glob("data/derivatives/**/results.json")
    return {check["topic"]: check for check in json.loads(results.read_text())["checks"]}


def test_calibrate_time_and_record_on_a_driver_that_queues_swaps(tmp_path, outsider):
    person, profile = outsider(*film.SIZE_PX), tmp_path / "booth.yaml"
    camera = film.Camera(person, tmp_path, "mesa")
    film.profile(tmp_path, calibrations=[])
    steps = "--only", "measure", "--only", "verify", "--greys", 9, "--checks", 5

    def light():
        # The first exposure is the dark calibration, with the cap on.
        return (meter.exposures > 1) * rig.CURVE[camera.film().greys[-1, 50:110, 98:158]].mean()

    meter = SpyderX(light)

    def attend():
        person.keys("key", "space")
        time.sleep(0.3)

    with plugged_in(meter) as person.env["PATH"]:
        words = "calibrate", profile, "--photometer", "spyder", *steps
        said = patiently(person, *words, meanwhile=attend)
    assert "are even" in said
    assert "Verification: the largest error was 0.0" in said

    camera = film.Camera(person, tmp_path, "mesa", holds=[1], swaps="flip")
    config = rig.write_yaml(tmp_path / "study.yaml", CONFIG)
    said = patiently(person, "timing", profile, "--config", config, "--trials", 2)
    seen = camera.film().stimuli()
    spoiled = sum(bool(a.missed or b.missed) for a, b in zip(seen[::2], seen[1::2], strict=True))
    assert "good   60.00 Hz" in said and f"{spoiled} spoiled" in said and spoiled
    (page,) = (path.read_text("utf-8") for path in tmp_path.glob("booth_timing_*.txt"))
    assert said.endswith(page) and "Not ready. Mend: Trials." in page and "flipped" in page
    assert tmp_path.name not in page and "study" not in page and person.process.returncode == 1

    # Held up after the first frame of one trial, and after the last of the next.
    camera = film.Camera(person, tmp_path, "mesa", holds=[0, 4 * FRAMES - 1])
    said, pressed = record(person, camera, tmp_path, profile, escape_on=2)
    rows, seen = rig.rows(tmp_path / "data"), camera.film().stimuli()
    assert "All 6 trials are saved" in said
    compare(rows, seen, pressed, within_s=0.0002)
    reasons = [row["excluded_reason"] for row in rows]
    missed = [bool(a.missed or b.missed) for a, b in zip(seen[::2], seen[1::2], strict=True)]
    expected = ["dropped frame" if each else "n/a" for each in missed]
    assert reasons == [*expected[:2], "interrupted", *expected[3:]] and all(missed[:2])

    (sidecar,) = tmp_path.glob("data/sub-01/*/beh/*.json")
    display = json.loads(sidecar.read_text())["psybooth"]["sittings"][-1]["display"]
    assert (display["session_type"], display["flip_times"]) == ("x11", "driver")
    assert "llvmpipe" in display["driver"]
    report = checks(tmp_path)
    assert report["Display"]["passed"]
    assert "before the last sitting), and verified on" in report["Display"]["text"]
    assert not report["Timing"]["passed"] and "the graphics driver" in report["Timing"]["text"]
    assert f"{reasons.count('dropped frame')} were left out" in report["Timing"]["text"]
    times = [float(row["response_time"]) for row in rows if row["response_time"] != "n/a"]
    assert f"Median time {np.median(times):.2f} s" in report["Responses"]["text"]


def test_without_the_drivers_times_a_hold_up_after_the_first_swap_spoils_the_trial(
    tmp_path, outsider
):
    person = outsider(*film.SIZE_PX)
    camera = film.Camera(person, tmp_path, "blocking", holds=[0])
    _, pressed = record(person, camera, tmp_path, film.profile(tmp_path))
    rows, seen = rig.rows(tmp_path / "data"), camera.film().stimuli()
    assert seen[0].missed and rows[0]["excluded_reason"] == "dropped frame"
    compare(rows, seen, pressed, within_s=film.FRAME_S / 2)
    report = checks(tmp_path)
    assert "not verified" in report["Display"]["text"] and "clock" in report["Timing"]["text"]


@pytest.mark.parametrize(
    ("driver", "swaps", "session", "expected"),
    [
        ("queueing", "", "x11", "reports each frame before the monitor shows it"),
        ("mesa", "", "wayland", 'choose "Xorg" or "X11"'),
        ("mesa", "copy", "x11", "its time is inexact. Turn off the desktop's compositor"),
    ],
)
def test_where_frames_cannot_be_timed_nothing_is_recorded(
    tmp_path, outsider, driver, swaps, session, expected
):
    person = outsider(*film.SIZE_PX)
    person.env["XDG_SESSION_TYPE"] = session
    said, _ = record(
        person, film.Camera(person, tmp_path, driver, swaps=swaps), tmp_path, film.profile(tmp_path)
    )
    assert expected in said and not list(tmp_path.glob("data/sub-*"))


def test_on_a_two_monitor_desktop_frames_are_refused_or_logged_as_copies(tmp_path, outsider):
    width, height = film.SIZE_PX
    person = outsider(2 * width, height)
    for name, x, output in (("left", 0, "screen"), ("right", width, "none")):
        area = f"{width}/400x{height}/250+{x}+0"
        subprocess.run(["xrandr", "--setmonitor", name, area, output], env=person.env, check=True)
    said, _ = record(person, film.Camera(person, tmp_path), tmp_path, film.profile(tmp_path))
    assert "part of an X screen of 512 × 160" in said and "X screen of its own" in said
    assert not list(tmp_path.glob("data/sub-*"))

    profile = film.profile(tmp_path, allow_copied_frames=True)
    said, _ = record(person, film.Camera(person, tmp_path), tmp_path, profile)
    (sidecar,) = tmp_path.glob("data/sub-01/*/beh/*.json")
    display = json.loads(sidecar.read_text())["psybooth"]["sittings"][-1]["display"]
    assert (display["flip_times"], display["page_flips"]) == ("copy", False)
    assert "--only verify` would find merged greys" in said
    assert "may have torn" in checks(tmp_path)["Timing"]["text"]
    (report,) = tmp_path.glob("data/derivatives/**/*.html")
    assert "rames were timed by their copying" in report.read_text("utf-8").partition("Methods")[2]
