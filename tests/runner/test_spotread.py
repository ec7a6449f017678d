"""ArgyllCMS's real spotread, with an imitated colorimeter and an imitated spectrometer."""

import subprocess
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest
import rig
from usb_instrument import EX1, SpyderX, plugged_in

from psybooth.analysis.errors import InputError
from psybooth.runner.calibration import bench
from psybooth.runner.devices.photometer import NotReadyError, open_photometer

both = pytest.mark.parametrize("kind", [SpyderX, EX1])


@pytest.fixture
def connect(monkeypatch):
    with ExitStack() as stack:

        def connect(instrument):
            monkeypatch.setenv("PATH", stack.enter_context(plugged_in(instrument)))
            return stack.enter_context(closing(open_photometer("argyll", None)))

        yield connect


def zero(instrument, photometer):
    instrument.capped = True
    photometer.zero()
    instrument.capped = False


@both
def test_nothing_is_measured_before_the_cap_is_on_and_then_readings_are_true(connect, kind):
    instrument = kind(lambda: 80)
    photometer = connect(instrument)
    assert photometer.request.startswith("Place cap on the instrument")
    with pytest.raises(NotReadyError):
        photometer.read()
    assert instrument.exposures == 0
    zero(instrument, photometer)
    for light in (80, 0.5, 250):
        instrument.light = lambda light=light: light
        assert photometer.read() == pytest.approx(light, rel=0.005)


@both
def test_a_dark_calibration_that_was_spoiled_earlier_is_not_used(connect, kind):
    instrument = kind(lambda: 50)
    connect(instrument).close()
    subprocess.run(["spotread", "-e", "-O"], capture_output=True, check=True, timeout=20)
    assert instrument.exposures
    instrument.light = lambda: 80
    with closing(open_photometer("argyll", None)) as photometer:
        zero(instrument, photometer)
        assert photometer.read() == pytest.approx(80, rel=0.005)


def at_the_bench(connect, kind, uses_cap=True):
    """Someone who does what the screen says. Gives the bench, the instrument and the prompts."""
    display, prompts = rig.FakeDisplay(), []
    instrument = kind(lambda: rig.CURVE[display.grey])
    photometer = connect(instrument)

    def show(_curve, patch, text, _keys, since):
        prompts.append(text)
        instrument.capped = uses_cap and text.startswith("Place cap")
        display.grey = 120  # It lies on the desk, in the room's light.

    def load(scenes):
        display.grey = int(scenes[0].beneath[0].luminance_cd_m2.flat[0])
        return scenes

    idle = SimpleNamespace(press=lambda *_: None)
    made = bench.Bench(rig.Booth(display, idle), rig.monitor(), photometer)
    made._show, display.load = show, load
    made.aim(photometer)
    return made, instrument, prompts


@both
def test_when_the_dark_calibration_expires_the_cap_is_asked_for_again(connect, kind):
    made, instrument, prompts = at_the_bench(connect, kind)
    greys, readings = [64, 128, 192, 255], []
    for reading in made.read_greys(greys):
        readings.append(reading)
        instrument.wait(minutes=61 if len(readings) == 1 else 1)
    assert readings == pytest.approx(rig.CURVE[greys], rel=0.005)
    assert [text[:9] for text in prompts] == ["Place cap", "Take the "] * 2


@both
def test_a_forgotten_cap_is_found(connect, kind):
    made, *_ = at_the_bench(connect, kind, uses_cap=False)
    with pytest.raises(InputError, match=r"no light at grey 30\. Its cap must be on"):
        list(made.read_greys([0, 15, 30, 255]))


@both
def test_an_unplugged_instrument_is_named_as_such(connect, kind):
    instrument = kind(lambda: 80)
    photometer = connect(instrument)
    zero(instrument, photometer)
    instrument.unplugged = True
    with pytest.raises(InputError, match=r"gave no reading .*communication problem.*the cable"):
        photometer.read()


def test_with_no_instrument_spotreads_reason_is_shown(connect):
    with pytest.raises(InputError, match=r"cannot open .*No instrument at port 1"):
        connect(None)


def test_without_argyll_the_message_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="apt install argyll"):
        open_photometer("spyder", None)


@both
def test_asked_for_spectra_a_colorimeter_still_gives_its_chromaticity(connect, kind):
    instrument = kind(lambda: 80)
    photometer = connect(instrument)
    photometer.ask_for_spectra()
    zero(instrument, photometer)
    assert photometer.read() == pytest.approx(80, rel=0.005)
    if kind is SpyderX:
        assert photometer.spectrum() is None
        assert photometer.xy == pytest.approx((0.95 / 3.04, 1 / 3.04), abs=1e-3)
    else:
        nm, power = photometer.spectrum()
        assert (nm[0], nm[1], nm[-1]) == (350, 352, 800)
        assert power == pytest.approx([80_000 / EX1.CD_M2_PER_WATT] * len(nm), rel=0.005)
