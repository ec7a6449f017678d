"""Real key events, sent by xdotool."""

import time

import pytest
from rig import Outsider

from psybooth.stimuli.frames import Scene

KEYS = ("left", "right")


@pytest.fixture
def hands(own_display):
    person = Outsider(own_display)
    yield person
    person.keys("keyup", "Left", "keyup", "Right")


def poll(booth, since, keys=KEYS):
    time.sleep(0.2)
    return booth.keyboard.press(keys, since, booth.display.now())


def test_a_key_released_before_the_poll_counts_and_is_timed_at_the_press(booth, hands):
    before = booth.display.now()
    hands.keys("key", "Right")
    after = booth.display.now()
    time.sleep(0.3)
    press = poll(booth, before)
    assert press.key == "right" and before < press.time < after + 0.1
    assert poll(booth, before) is None


def test_an_early_key_never_answers(booth, hands):
    hands.keys("key", "Left")
    time.sleep(0.2)
    assert poll(booth, booth.display.now()) is None


def test_a_held_key_and_its_auto_repeat_never_answer_and_the_next_press_has_its_own_time(
    booth, hands
):
    start = booth.display.now()
    hands.keys("keydown", "Left")
    assert poll(booth, start).key == "left"
    onset = booth.display.now()
    time.sleep(1.0)
    assert poll(booth, onset) is None
    hands.keys("keyup", "Left")
    assert poll(booth, onset) is None
    before = booth.display.now()
    hands.keys("key", "Left")
    assert poll(booth, onset).time > before


def test_other_keys_are_ignored_the_keypad_counts_and_an_early_escape_is_kept(booth, hands):
    start = booth.display.now()
    hands.keys("key", "a", "KP_Next", "Escape")
    assert poll(booth, start, ["3"]).key == "3"
    assert poll(booth, booth.display.now()).key == "escape"


def test_flips_and_keys_are_on_one_clock(booth):
    (blank,) = booth.display.load([Scene(10)])
    before = booth.display.now()
    assert before < booth.display.flip(blank) < booth.display.now()


def test_one_escape_counts_once_and_a_keyboard_unknown_to_the_queue_can_send_it(booth, hands):
    def escapes():
        found = 0
        for _ in range(3):
            time.sleep(0.1)
            booth.display.flip(blank)
            found += bool(booth.keyboard.press((), 0, booth.display.now()))
        return found

    (blank,) = booth.display.load([Scene(10)])
    hands.keys("key", "Escape")
    assert escapes() == 1
    # Sent straight to the window, a key passes no keyboard that was there at the start.
    hands.keys("key", "--window", str(booth.display._win.winHandle._window), "Escape")
    assert escapes() == 1


def test_the_clock_is_the_monotonic_one(booth):
    assert booth.display.now() == pytest.approx(time.monotonic(), abs=1)
