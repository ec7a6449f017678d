"""Real clicks, sent by xdotool, and tones heard on a null sound device."""

import math
import time

import pytest
import rig
import sound_card

from psybooth.runner.profiles import save_monitor

SIZE_PX, MM_PER_PX, DISTANCE_MM = (400, 250), 1, 600
SLOW = {"gap_ms": 200, "stimulus_ms": 50}
GABOR = rig.GABOR | {"frequency_cpd": 0.5}


def start(person, folder, *blocks):
    config = rig.write_yaml(folder / "study.yaml", {"blocks": list(blocks)})
    save_monitor(rig.monitor(*SIZE_PX), folder / "booth.yaml")
    words = "--subject", "01", "--pilot", "--monitor", folder / "booth.yaml", "--data", folder
    person.start("run", config, *words, real_time=False)


def answer(person, folder, *words):
    """Until one more trial is logged."""
    before = len(rig.rows(folder))

    def act():
        person.keys("key", "space", *map(str, words))
        time.sleep(0.3)

    person.until(lambda: len(rig.rows(folder)) > before, act)


def test_buttons_and_clicks_on_places_answer_and_tones_mark_intervals_and_give_feedback(
    tmp_path, outsider
):
    def click(right_deg, up_deg, button=1):
        x, y = (DISTANCE_MM * math.tan(math.radians(d)) / MM_PER_PX for d in (right_deg, up_deg))
        return "mousemove", round(200 + x), round(125 - y), "click", button

    places = {"west": [-8, 0], "east": [8, 0], "north": [0, 8]}
    choice = {
        "task": "choice",
        "stimulus": GABOR,
        "alternatives": [{"name": n, "set": {"position_deg": at}} for n, at in places.items()],
        "keys": "click",
        "levels": [0.5],
        "repeats": 3,
        "timing": SLOW,
    }
    buttons = rig.two_intervals(
        stimulus=GABOR,
        levels=[0.5],
        keys={"first": "mouse_left", "second": "mouse_right"},
        timing=SLOW | {"between_ms": 400},
        feedback=True,
        tones={"intervals": True, "feedback": True, "duration_ms": 60, "volume": 0.25},
    )
    person = outsider(*SIZE_PX)
    listener = sound_card.Listener(person, tmp_path)
    start(person, tmp_path, choice, buttons)
    # Each place reaches 5.7°. The first two clicks, far from all and with another button, are not
    # answers.
    answer(person, tmp_path, *click(0, -6), *click(8, 0, button=3), *click(-12, 3))
    answer(person, tmp_path, *click(1, 4))
    answer(person, tmp_path, *click(8, -4))
    answer(person, tmp_path, "click", 2, "click", 3)
    answer(person, tmp_path, "click", 1)
    person.finish()

    rows = rig.rows(tmp_path)
    assert [row["response"] for row in rows] == ["west", "north", "east", "second", "first"]
    assert [row["key"] for row in rows[2:4]] == ["click:east", "mouse_right"]
    pitches = [hz for row in rows[3:] for hz in (440, 440, 880 if row["correct"] == "1" else 220)]
    heard = listener.tones()
    assert [hz for hz, *_ in heard] == pytest.approx(pitches, abs=2)
    for _, duration_ms, amplitude in heard:
        assert (duration_ms, amplitude) == pytest.approx((60, 0.25), rel=0.05)


def test_a_tone_is_a_companion_whose_pitch_is_drawn_and_whose_delay_is_logged(tmp_path, outsider):
    tone = {"kind": "tone", "frequency_hz": {"uniform": [300, 2000]}, "volume": 0.3}
    block = rig.classify(stimulus=GABOR | {"contrast": 0.5}, vary="beep.onset_ms", timing=SLOW)
    block |= {"with": {"beep": {"stimulus": tone, "duration_ms": 100}}, "levels": [-200, 200]}
    person = outsider(*SIZE_PX)
    listener = sound_card.Listener(person, tmp_path)
    start(person, tmp_path, block | {"repeats": 1})
    for _ in range(2):
        answer(person, tmp_path, "key", "Left")
    person.finish()
    for row, (hz, lasted_ms, volume) in zip(rig.rows(tmp_path), listener.tones(), strict=True):
        assert hz == pytest.approx(float(row["beep.frequency_hz"]), abs=1.5)
        assert (lasted_ms, volume) == pytest.approx((100, 0.3), rel=0.03)
        frame_ms = float(row["beep.measured_onset_ms"]) - float(row["beep.delay_ms"])
        assert float(row["beep.delay_ms"]) > 0 and frame_ms / float(row["level"]) > 0.9


def test_with_no_sound_device_an_experiment_with_tones_does_not_start(tmp_path, outsider):
    person = outsider(*SIZE_PX)
    sound_card.unplug(person, tmp_path)
    start(person, tmp_path, rig.yes_no(stimulus=GABOR, tones={"intervals": True}))
    assert "no sound device opens" in person.finish() and person.process.returncode == 1
    assert not list(tmp_path.glob("sub-*"))
