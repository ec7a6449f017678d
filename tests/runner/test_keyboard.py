"""Real key events, sent by xdotool."""

import ctypes
import subprocess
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


def test_one_escape_counts_once_and_the_window_hears_it_too(booth, hands):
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
    # Sent straight to the window, a key is not among the system's events.
    hands.keys("key", "--window", str(booth.display._win.winHandle._window), "Escape")
    assert escapes() == 1


def test_the_clock_is_the_monotonic_one(booth):
    assert booth.display.now() == pytest.approx(time.monotonic(), abs=1)


def test_a_keyboard_that_is_plugged_in_late_answers(booth, own_display):
    def xinput(*words):
        return subprocess.check_output(["xinput", *words], env=Outsider(own_display).env, text=True)

    start = booth.display.now()
    xinput("create-master", "late")
    device = int(xinput("list", "--id-only", "late XTEST keyboard"))
    xlib, xi, xtest = (ctypes.CDLL(f"lib{name}.so.6") for name in ("X11", "Xi", "Xtst"))
    xlib.XOpenDisplay.restype = xi.XOpenDevice.restype = ctypes.c_void_p
    display = ctypes.c_void_p(xlib.XOpenDisplay(own_display.encode()))
    keyboard, right_arrow = ctypes.c_void_p(xi.XOpenDevice(display, device)), 114
    for is_down in (True, False):
        xtest.XTestFakeDeviceKeyEvent(display, keyboard, right_arrow, is_down, None, 0, 0)
    xlib.XCloseDisplay(display)
    assert poll(booth, start).key == "right"
    xinput("remove-master", "late keyboard")


def test_the_screen_saver_stays_off_while_frames_are_shown(booth, own_display):
    def saver_is_on():
        info = (ctypes.c_int * 16)()  # An XScreenSaverInfo, whose state follows a window's id.
        xss.XScreenSaverQueryInfo(display, ctypes.c_ulong(xlib.XDefaultRootWindow(display)), info)
        return info[2] == 1

    xlib, xss = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libXss.so.1")
    xlib.XOpenDisplay.restype = ctypes.c_void_p
    display = ctypes.c_void_p(xlib.XOpenDisplay(own_display.encode()))
    (blank,) = booth.display.load([Scene(10)])
    xlib.XSetScreenSaver(display, 2, 0, 1, 1)
    try:
        end = booth.display.flip(blank) + 2.5
        while booth.display.flip(blank) < end:
            assert not saver_is_on()
            time.sleep(0.05)
        time.sleep(2.3)
        assert saver_is_on()
    finally:
        xlib.XSetScreenSaver(display, 0, 0, 1, 1)
        xlib.XResetScreenSaver(display)
        xlib.XCloseDisplay(display)
