"""Whole processes in real windows, known only by their screens, keys and files."""

import json
import signal
import time

import numpy as np
import pytest
import rig
from scipy import ndimage

from psybooth.experiments.config import load_experiment
from psybooth.runner.profiles import save_monitor
from psybooth.runner.record import record_simulated


def apertures(screen):
    """The bright discs on a screen that has no text, from the left."""
    # A dot's soft edge passes through the surround's grey, which must not cut it off its disc.
    marked = ndimage.maximum_filter(np.abs(screen - screen[0, 0]) > 12, 3)
    regions, _ = ndimage.label(ndimage.maximum_filter(~marked, 3))
    labels, _ = ndimage.label(regions != regions[0, 0])
    boxes = sorted(ndimage.find_objects(labels), key=lambda box: box[1].start)
    return [screen[box] for box in boxes] if all(b[0].stop - b[0].start > 50 for b in boxes) else []


def slant_of(disc):
    """From the dots alone: the typical ratio of their height to their width is its cosine."""
    ink = 1 - np.clip((disc / np.percentile(disc, 90)) ** 2.2, 0, 1)
    labels, _ = ndimage.label(ink > 0.1)
    y, x = np.indices(disc.shape) - (np.array(disc.shape)[:, None, None] - 1) / 2
    ratios = []
    for on in ndimage.value_indices(labels, ignore_value=0).values():
        if len(on[0]) > 12 and np.hypot(x[on], y[on]).max() < 0.46 * len(disc):
            spread = np.cov(x[on], y[on], aweights=ink[on], bias=True) - np.eye(2) / 12
            # Perspective flattens dots up the aperture; a straight line takes that out.
            ratios.append((y[on].mean(), np.sqrt(spread[1, 1] / spread[0, 0])))
    height, ratio = np.transpose(ratios)
    usual = np.abs(ratio / np.median(ratio) - 1) < 0.25
    slope = np.polyfit(height[usual], ratio[usual], 1)[0]
    return np.degrees(np.arccos(min(np.median(ratio - slope * height), 1)))


def test_an_observer_who_sees_only_the_screen_gets_a_scale_that_rises_with_slant(
    tmp_path, outsider
):
    config = tmp_path / "slant.yaml"
    rig.psybooth("new", "slant-mlds", config)
    shorter = (
        config.read_text()
        .replace("repeats: 15", "repeats: 1")
        .replace("gap_ms: 1000", "gap_ms: 50")
    )
    config.write_text(shorter)
    profile = tmp_path / "near.yaml"
    save_monitor(rig.monitor(900, 480, width_mm=300, height_mm=160, calibrations=[]), profile)
    person, rng, seen = outsider(900, 480), np.random.default_rng(0), []
    person.start(
        "run",
        config,
        "--subject",
        "01",
        "--pilot",
        "--monitor",
        profile,
        "--data",
        tmp_path / "data",
    )

    def new_triad():
        screen = person.look()
        discs = apertures(screen)
        if len(discs) == 3:
            again = person.look()  # A screenshot can catch a frame half drawn.
            fresh = not seen or np.abs(screen - new_triad.last).mean() > 1
            if fresh and np.abs(again - screen).max() < 3:
                new_triad.last = screen
                return discs
        elif np.ptp(screen) > 50:
            person.keys("key", "space")
        return None

    for _ in range(56):
        slants = [slant_of(disc) for disc in person.until(new_triad)]
        seen.append(slants)
        a, b, c = (np.array(slants) / 70) ** 2 + rng.normal(0, 0.08, 3)
        person.keys(
            "key", "Right" if np.sign(slants[2] - slants[0]) * (c - 2 * b + a) > 0 else "Left"
        )
    output = person.finish()

    logged = [[float(row[s]) for s in ("s1", "s2", "s3")] for row in rig.rows(tmp_path / "data")]
    # The cosine is flat near 0°, so compare cosines: 0° and 10° differ by 0.015.
    np.testing.assert_allclose(
        np.cos(np.radians(seen)), np.cos(np.radians(logged)), atol=0.007, rtol=0.03
    )
    assert (np.sign(np.diff(seen)) == np.sign(np.diff(logged))).all()
    (log,) = (tmp_path / "data").glob("sub-01/*/beh/*.tsv")
    scale = json.loads(rig.psybooth("fit", "mlds", log, "--json").stdout)["scale"]
    assert scale[-1] > 3 and np.corrcoef(scale, np.arange(8) ** 2)[0, 1] > 0.97
    assert "report.html" in output and list(tmp_path.glob("data/derivatives/**/results.json"))


def test_every_task_runs_in_one_session_with_real_keys(tmp_path, outsider):
    plane = {"kind": "plane", "aperture_deg": 5}
    slants = {
        "stimulus": plane,
        "levels": None,
        "standards": [{"standard": 37, "levels": [20, 50]}],
    }
    blocks_and_answers = [
        (rig.triads(design="quadruples", stimulus=plane), {"Left": "0", "Right": "1"}),
        (rig.triads(stimulus=rig.GABOR, levels=[0.1, 0.2, 0.4, 0.8]), {"Left": "0", "Right": "1"}),
        (rig.two_intervals(**slants), {"Left": "first", "Right": "second"}),
        (
            rig.two_intervals(answers="ternary", layout="side-by-side"),
            {"Left": "first", "Down": "undecided", "Right": "second"},
        ),
        (
            rig.two_intervals(answers="same-different", **slants),
            {"Left": "same", "Right": "different"},
        ),
        (rig.yes_no(repeats=2, keys={"yes": "j", "no": "f"}), {"f": "0", "j": "1"}),
        (rig.rating(stimulus=plane, levels=[30], repeats=2), {"1": "1", "6": "6", "KP_Next": "3"}),
    ]
    for block, _ in blocks_and_answers:
        # So that a key pressed again as a trial ends is too early for the next.
        block["timing"] = block["timing"] | {"gap_ms": 200}
    config = rig.write_yaml(
        tmp_path / "all.yaml", {"blocks": [block for block, _ in blocks_and_answers]}
    )
    person, expected = outsider(480, 300), []
    person.start("run", config, "--subject", "01", "--pilot", "--data", tmp_path)
    for block, (_, answers) in zip(load_experiment(config).blocks, blocks_and_answers, strict=True):
        for number in range(block.trial_count()):
            key = list(answers)[number % len(answers)]
            expected.append(answers[key])

            def press(key=key):
                person.keys("key", "space", key)
                time.sleep(0.3)

            person.until(lambda: len(rig.rows(tmp_path)) >= len(expected), press)
    person.finish()
    rows = rig.rows(tmp_path)
    assert [row["response"] for row in rows] == expected
    # The keys come at any moment, and one within 0.05 ms of the onset is logged as 0.
    assert all(float(row["response_time"]) >= 0 for row in rows)
    assert len(list(tmp_path.glob("sub-01/ses-01/beh/*.tsv"))) == 7


def test_escape_signals_a_kill_and_a_lost_display_all_resume_to_the_same_trials(tmp_path, outsider):
    settings = {"blocks": [rig.triads(repeats=4, timing={"gap_ms": 100})]}
    config = rig.write_yaml(tmp_path / "slant.yaml", settings)
    words = [
        "run",
        config,
        "--subject",
        "01",
        "--simulate",
        "--seed",
        7,
        "--data",
        tmp_path / "data",
    ]

    def escape(person):
        person.keys("key", "Escape")
        person.until(lambda: not apertures(screen := person.look()) and np.ptp(screen) > 50)
        count = len(rig.rows(tmp_path))
        time.sleep(0.5)
        assert len(rig.rows(tmp_path)) == count and person.process.poll() is None
        person.keys("key", "y")

    stops = {
        "Stopped with Escape": escape,
        "Stopped by SIGINT": lambda person: person.process.send_signal(signal.SIGINT),
        "Stopped by SIGTERM": lambda person: person.process.terminate(),
        "": lambda person: person.process.kill(),
        "The display was lost": lambda person: person.server.terminate(),
    }
    for message, stop in stops.items():
        person, before = outsider(640, 400), rig.rows(tmp_path)
        person.start(*words)
        person.until(lambda n=len(before): len(rig.rows(tmp_path)) >= n + 2)
        stop(person)
        assert message in person.finish()
        assert rig.rows(tmp_path)[: len(before)] == before
    rig.psybooth(*words, "--no-window")
    whole = record_simulated(config, subject="01", data=tmp_path / "whole", seed=7)
    # A trial that was interrupted on the screen comes again later, with another sample.
    triads = [
        sorted((int(row["trial_id"]), row["s1"], row["s2"], row["s3"]) for row in answered)
        for folder in (tmp_path / "data", whole)
        for answered in [[row for row in rig.rows(folder) if row["excluded_reason"] == "n/a"]]
    ]
    assert triads[0] == triads[1] and len(triads[0]) == 40
    assert rig.rows(tmp_path / "data")[-1]["sitting"] == "6"


@pytest.mark.parametrize(
    ("profile", "expected"),
    [
        (
            {"width_px": 320, "height_px": 200},
            "a second, but the profile says a steady 20 Hz",
        ),
        ({"width_px": 320, "height_px": 200, "screen": 1}, "screen 1 has 400 × 250 pixels"),
        ({"width_px": 320, "height_px": 200, "screen": 2}, "asks for screen 2"),
    ],
    ids=["no vertical sync", "second monitor", "absent monitor"],
)
def test_a_real_window_that_differs_from_its_profile_records_nothing(
    tmp_path, outsider, profile, expected
):
    save_monitor(rig.monitor(**profile, refresh_hz=20), tmp_path / "booth.yaml")
    config = rig.write_yaml(tmp_path / "one.yaml", {"blocks": [rig.yes_no()]})
    person = outsider(320, 200, "-screen", "1", "400x250x24")
    person.start(
        "run", config, "--subject", "01", "--monitor", tmp_path / "booth.yaml", "--data", tmp_path
    )
    assert expected in person.finish() and person.process.returncode == 1
    assert not list(tmp_path.glob("sub-*"))


def test_the_timing_command_tells_a_booth_without_vertical_sync(tmp_path, outsider):
    save_monitor(rig.monitor(640, 400, refresh_hz=20), tmp_path / "booth.yaml")
    person = outsider(640, 400)
    person.start("timing", tmp_path / "booth.yaml", "--config", "slant-mlds")
    assert "turn vertical sync on" in person.finish() and person.process.returncode == 1
