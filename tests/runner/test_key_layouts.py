"""Real layouts, set by setxkbmap. Keys are pressed by their places, as fingers do."""

import ctypes
import json
import string
import subprocess
import time
from collections import deque
from contextlib import closing, nullcontext

import pytest
import rig

from psybooth.analysis.errors import InputError
from psybooth.runner.calibration.bench import Bench
from psybooth.runner.devices.booth import Booth
from psybooth.runner.devices.display import Press
from psybooth.runner.devices.keyboard import Keyboard
from psybooth.runner.devices.system_layout import system_layout
from psybooth.runner.record import Request, record

ROWS = {10: "1234567890-=", 24: "qwertyuiop[]", 38: "asdfghjkl;'", 52: "zxcvbnm,./"}
X_CODES = {key: first + i for first, row in ROWS.items() for i, key in enumerate(row)} | {"\n": 36}


@pytest.fixture
def set_layout(own_display):
    def choose(*words):
        subprocess.run(["setxkbmap", "-display", own_display, *words], check=True)

    yield choose
    choose("us")


def press_places(display, places):
    rig.Outsider(display).keys("key", "--delay", "2", *(f"{X_CODES[each]:03}" for each in places))
    time.sleep(0.05)


@pytest.mark.parametrize(
    ("layout", "places", "names"),
    [
        ("us", "zyaq1/", "z y a q 1 slash"),
        ("de", "yz/7", "z y minus slash"),
        ("fr", "qwa;m16.", "a z q m comma 1 6 slash"),
        ("us(dvorak)", "/sjw", "z o h comma"),
        ("ru", "zhk1,/", "z h k 1 comma slash"),
        ("il", "zq/", "z q slash"),
        ("gr", "zq;", "z q semicolon"),
    ],
)
def test_a_name_is_the_key_that_types_it(set_layout, own_display, layout, places, names):
    set_layout(*layout.split())
    with closing(Keyboard(deque())) as keyboard:
        press_places(own_display, places)
        assert [keyboard.press(names.split(), 0, 0).key for _ in places] == names.split()


@pytest.mark.parametrize("layout", ["gb", "es", "it", "ch", "be", "cz", "hu", "tr", "br", "ara"])
def test_every_letter_and_digit_has_a_key_of_its_own(set_layout, layout):
    set_layout(layout)
    moved = system_layout().moved([string.ascii_lowercase + string.digits])
    assert len(set(moved.values())) == len(moved) and not set(moved) & set("123456789")


def test_the_active_one_of_several_layouts_counts(set_layout, own_display):
    def switch_to(number):
        xlib = ctypes.CDLL("libX11.so.6")
        xlib.XOpenDisplay.restype = ctypes.c_void_p
        display = ctypes.c_void_p(xlib.XOpenDisplay(own_display.encode()))
        xlib.XkbLockGroup(display, 0x100, number)
        xlib.XCloseDisplay(display)
        return system_layout()

    set_layout("us,de")
    found, first = switch_to(1), switch_to(0)
    assert first.name == "English (US)"
    assert (found.name, found.moved([["z", "left"]])) == ("German", {"z": "y"})


@pytest.mark.parametrize("places", ["12m5\n", "12,5\n"])
def test_a_french_reading_keeps_its_comma_or_point(set_layout, own_display, places):
    set_layout("fr")
    with closing(Keyboard(deque())) as keyboard:
        press_places(own_display, places)
        display = rig.FakeDisplay()
        display.time = 0
        bench = Bench(Booth(display, keyboard), rig.monitor(640, 400), None)
        assert list(bench.read_greys([128])) == [12.5]


def test_two_answers_on_one_key_are_refused(set_layout):
    set_layout("de")
    with pytest.raises(InputError, match='"German", "slash" has no key, or shares one'):
        system_layout().moved([["7", "slash"]])


class Stops:
    def press(self, keys, since, now, trial=None):
        return Press("escape", now)


@pytest.mark.parametrize("names_its_layout", [True, False])
def test_a_session_does_not_resume_with_a_moved_key(set_layout, tmp_path, names_its_layout):
    def sit(layout, **options):
        set_layout(layout)
        booth = Booth(rig.FakeDisplay(), Stops(), key_layout=system_layout())
        if not names_its_layout and layout == "us":
            booth = Booth(rig.FakeDisplay(), Stops())
        request = Request(config, "01", "pilot", data=tmp_path / "data", **options)
        (sidecar,) = record(request, booth_at=lambda _: nullcontext(booth)).folder.rglob("*.json")
        return json.loads(sidecar.read_text())["psybooth"]["sittings"]

    block = rig.two_intervals(keys={"first": "z", "second": "m"})
    config = rig.experiment(block)
    sit("us")
    if names_its_layout:
        assert len(sit("gb")) == 2
    with pytest.raises(InputError, match=r'"z": was at .* "z", is now at that of its "y"'):
        sit("de")
    last = sit("de", new_setup=True)[-1]["display"]
    assert (last["keyboard_layout"], last["moved_keys"]) == ("German", {"z": "y"})
    assert sit("de")[-1]["display"] == last
