"""PsychoPy's real plugins, each talking to a stand-in for its instrument on a pseudo-terminal."""

import os
import threading
import time
import tty

import pytest
import serial

from psybooth.analysis.errors import InputError
from psybooth.runner.devices.photometer import open_photometer

FOOT_LAMBERT = 3.4262591
SPECTRUM = "".join(f"{nm:04}.,{nm / 1e5:.3E}\r\n" for nm in range(380, 781, 4))


class Instrument:
    """Subclasses give the reply to each command."""

    light, metric, unplugged = 57.3, True, False

    @property
    def shown(self):
        return self.light / (1 if self.metric else FOOT_LAMBERT)

    def serve(self, line):
        with os.fdopen(line, "rb", buffering=0) as commands:
            try:
                for command in commands:
                    if not self.unplugged:
                        os.write(line, self.reply(command.decode().strip()).encode())
            except OSError:  # The port was closed.
                pass


class LS100(Instrument):
    unit = None

    def reply(self, command):
        unit = self.unit or ("c" if self.metric else "f")
        return f"OK00,C{unit}0M{self.shown:6.2f}\r\n" if command == "MES" else "OK00\r\n"


class CS100A(Instrument):
    def reply(self, command):
        status = "OK13" if self.light < 0.01 else "OK00"
        return f"{status},{self.shown:6.2f}, .3127, .3290\r\n" if command == "MES" else "OK00\r\n"


class PR650(Instrument):
    def reply(self, command):
        if command.startswith("s"):
            self.metric = command.endswith(",1")
            return "00\r\n"
        quality = 18 if self.light < 3.4 else 0
        data = f"{quality:02},0,{0.95 * self.shown:.3E},{self.shown:.3E},{1.09 * self.shown:.3E}"
        if command == "d5":
            return "00,0\r\n2.1E-01\r\n" + SPECTRUM
        return (data if command == "d2" else "000") + "\r\n"


class PR655(Instrument):
    sets_unit = "00000"

    def reply(self, command):
        if command == "SU1":
            self.metric = self.metric or self.sets_unit == "00000"
            return self.sets_unit + "\r\n"
        if command in ("M0", "D3") and self.light < 0.7:
            return "-0008\r\n"
        data = f"00000,0,{self.shown:.3e},0.1978,0.4683"
        replies = {"PHOTO": " REMOTE MODE", "D111": "00000,PR-655", "M0": "00000", "D3": data}
        replies["D5"] = "00000,0,5.480e+002,1.827e-01,5.147e+01\r\n" + SPECTRUM.strip()
        return replies[command] + "\r\n"


class ColorCAL(Instrument):
    def reply(self, command):
        # Its matrix is in ten-thousandths, with 50000 added to mark a negative one.
        replies = {
            "IDR": "OK00,1,100.10,0,1234,877",
            "r01": "OK00,10000,0,0",
            "r02": "OK00,51000,12000,0",
            "r03": "OK00,0,0,10000",
            "MES": f"OK00,{2 * self.light:.3f},{self.light:.3f},{self.light:.3f}",
        }
        return replies[command] + "\n\r>"


class S470(Instrument):
    def reply(self, command):
        return "\r\n" + f"{self.shown:.4E}\r\n" * int(command.split()[1])


@pytest.fixture
def connect(monkeypatch):
    # A pseudo-terminal refuses the Minoltas' seven bits with parity.
    for setting, value in (("bytesize", 8), ("parity", "N"), ("stopbits", 1)):
        fixed = property(
            lambda _, v=value: v, lambda port, _, s=setting, v=value: setattr(port, f"_{s}", v)
        )
        monkeypatch.setattr(serial.Serial, setting, fixed)
    ports = []

    def connect(kind, **state):
        instrument, (line, port) = kind(), os.openpty()
        vars(instrument).update(state)
        tty.setraw(port)
        ports.append(port)
        threading.Thread(target=instrument.serve, args=[line], daemon=True).start()
        return instrument, open_photometer(kind.__name__, os.ttyname(port))

    yield connect
    for port in ports:
        os.close(port)


@pytest.mark.parametrize("kind", [LS100, PR650, PR655, ColorCAL])
def test_an_instrument_left_in_foot_lamberts_still_gives_cd_m2(connect, kind):
    _, photometer = connect(kind, metric=False)
    assert photometer.read() == pytest.approx(57.3, abs=0.02)


@pytest.mark.parametrize(
    ("kind", "state"), [(CS100A, {}), (S470, {}), (PR655, {"sets_unit": "-1000"})]
)
def test_an_instrument_that_does_not_tell_its_unit_leaves_it_to_the_user(connect, kind, state):
    _, photometer = connect(kind, metric=False, **state)
    assert photometer.cd_m2_per_unit is None
    photometer.cd_m2_per_unit = FOOT_LAMBERT
    assert photometer.read() == pytest.approx(57.3, abs=0.02)


@pytest.mark.parametrize(("kind", "light"), [(PR650, 2), (PR655, 0.3), (CS100A, 0.006), (LS100, 0)])
def test_weak_light_is_no_reading_and_the_next_one_works(connect, kind, light):
    instrument, photometer = connect(kind, light=light)
    photometer.cd_m2_per_unit = 1
    assert photometer.read() is None
    instrument.light = 80
    assert photometer.read() == 80


def test_a_minolta_that_shows_a_percentage_is_refused(connect):
    with pytest.raises(InputError, match=r'replied "OK00,C%0M 57.30"'):
        connect(LS100, unit="%")[1].read()


def test_the_colorcal_is_not_waited_for_once_it_has_replied(connect):
    start = time.monotonic()
    connect(ColorCAL)[1].read()
    assert time.monotonic() - start < 10, "one wait for a timeout is 10 s"


def test_a_minolta_that_is_not_in_remote_mode_gets_the_advice_to_hold_f(connect, monkeypatch):
    monkeypatch.setattr(serial.Serial, "readline", lambda _: b"")
    with pytest.raises(InputError, match=r"did not answer.*hold its F key"):
        connect(LS100, unplugged=True)


def test_with_no_port_the_message_asks_for_one():
    with pytest.raises(InputError, match="the PR655 needs --port"):
        open_photometer("pr655", None)


@pytest.mark.parametrize("kind", [CS100A, PR650, PR655, ColorCAL])
def test_colorimeters_give_a_chromaticity_and_spectrometers_a_spectrum(connect, kind, monkeypatch):
    monkeypatch.setattr("psybooth.runner.devices.photometer._SPECTRUM_SILENCE_S", 0.2)
    _, photometer = connect(kind)
    photometer.cd_m2_per_unit = 1
    assert photometer.reads_colour and photometer.read()
    xy = (0.5, 0.25) if kind is ColorCAL else (0.3127, 0.329)
    assert photometer.xy == pytest.approx(xy, abs=3e-4)
    if kind in (PR650, PR655):
        nm, power = photometer.spectrum()
        assert nm == list(range(380, 781, 4)) and power == pytest.approx([x / 1e5 for x in nm])
    else:
        assert photometer.spectrum() is None
