"""Photometers: serial ones through PsychoPy's plugins, and USB ones through ArgyllCMS.

A plugin opens the connection and carries the messages. The replies are read here, because the
plugins ignore the unit, and turn "too dark" into 0 or into a crash.
"""

from __future__ import annotations

import importlib
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np

from ...analysis.errors import InputError
from .spotread import NoSpectraError, Spotread, failure

CD_M2_PER_FOOT_LAMBERT = 3.426259
LONGEST_READING_S = 60
"""Black can take a spectroradiometer half a minute."""
Spectrum = tuple[list[float], list[float]]
"""Wavelengths in nm, and the power at each, in any unit."""
_SPECTRUM_SILENCE_S = 2
"""A Photo Research instrument has sent its whole spectrum when it is silent for so long."""


class NotReadyError(InputError):
    """The instrument needs a hand before its next reading. The message says what to do."""


class Photometer:
    name: ClassVar[str]
    advice: ClassVar[str] = "Check the cable and --port"
    reads_colour: ClassVar[bool] = False

    def __init__(self, port: str | None) -> None:
        self.xy: tuple[float, float] | None = None
        """The chromaticity of the last reading, if it had one."""
        self.cd_m2_per_unit: float | None = 1.0
        """`None` if the instrument does not tell its unit, so that the user must."""
        self.was_zeroed = False
        """Whether it has calibrated itself since it was opened, trusting that its cap was on."""
        self._where = f"the {self.name} on {port}" if port else f"the {self.name}"
        with self._explained(f"cannot open {self._where}"):
            self._open(port)

    @property
    def request(self) -> str | None:
        """What must be done before `zero`, such as to put the cap on, if a calibration is due."""
        return None

    def zero(self) -> None:
        """Let the instrument calibrate itself, once its `request` is met."""
        with self._explained(f"{self._where} did not calibrate itself"):
            self._zero()
        self.was_zeroed = True

    def read(self) -> float | None:
        """One luminance in cd/m², or `None` if the light is too weak for the instrument."""
        assert self.cd_m2_per_unit
        if self.request:
            raise NotReadyError("The photometer must calibrate itself.")
        self.xy = None
        with self._explained(f"{self._where} gave no reading"):
            value = self._measure()
            if value is not None and not math.isfinite(value):
                raise OSError(f"it read {value}")
        return round(value * self.cd_m2_per_unit, 5) if value and value > 0 else None

    def ask_for_spectra(self) -> None:
        """Before the first reading. A colorimeter goes on without them."""

    def spectrum(self) -> Spectrum | None:
        """Of the last reading, if the instrument is a spectrometer."""
        return None

    def close(self) -> None:
        pass

    def _luminance_of(self, *xyz: float) -> float:
        if sum(xyz) > 0:
            self.xy = xyz[0] / sum(xyz), xyz[1] / sum(xyz)
        return xyz[1]

    @contextmanager
    def _explained(self, what: str) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"{what} ({error}). {self.advice}") from error

    def _zero(self) -> None:
        raise NotImplementedError

    def _open(self, port: str | None) -> None:
        raise NotImplementedError

    def _measure(self) -> float | None:
        raise NotImplementedError


class _Serial(Photometer):
    plugin: ClassVar[str]
    """The module that holds the class called `name`."""
    has_default_port: ClassVar[bool] = False

    def _open(self, port: str | None) -> None:
        from serial.tools.list_ports import comports

        try:
            driver = getattr(importlib.import_module(self.plugin), self.name)
        except ImportError as error:
            package = self.plugin.split(".")[0].replace("_", "-")
            raise InputError(
                f"the {self.name} needs its plugin ({error}); install {package}"
            ) from error
        if port is None and not self.has_default_port:
            found = ", ".join(sorted(each.device for each in comports())) or "none"
            raise InputError(f"the {self.name} needs --port. Serial ports found: {found}")
        self._device: Any = self._repaired(driver)(port)
        if not self._device.OK:
            raise OSError("it did not answer")

    def _repaired(self, driver: Any) -> Any:
        return driver


def _unexpected(reply: str) -> OSError:
    return OSError(f'it replied "{reply.strip()}"' if reply.strip() else "it did not reply")


class _ColorCAL(_Serial):
    name, plugin, has_default_port = "ColorCAL", "psychopy_crs.colorcal", True
    reads_colour = True

    def _repaired(self, driver: Any) -> Any:
        class Prompt(driver):
            # The plugin never sees the end of a reply, and waits 20 s for each reading.
            def sendMessage(self, message: str | bytes, timeout: float = 0) -> str:
                self.com.reset_input_buffer()
                self.com.timeout = 10
                self.com.write((message.encode() if isinstance(message, str) else message) + b"\n")
                reply = self.com.read_until(b">").decode().strip("\r\n>")
                if not reply.startswith("OK00"):
                    raise _unexpected(reply)
                return reply

        return Prompt

    def _measure(self) -> float | None:
        return self._luminance_of(*map(float, self._device.measure()[1:]))


class _Minolta(_Serial):
    plugin = "psychopy_minolta.minolta"
    advice = "Check the cable and --port, and hold its F key while you switch it on"


class _LS100(_Minolta):
    name = "LS100"

    def _measure(self) -> float | None:
        # Four letters give the mode, the unit, the calibration and the hold: "OK00,Cc0M 28.88".
        reply = self._device.sendMessage("MES")
        if not (match := re.fullmatch(r"OK00,.([cf])..\s*([\d.]+)\s*", reply)):
            raise _unexpected(reply)
        return float(match[2]) * (CD_M2_PER_FOOT_LAMBERT if match[1] == "f" else 1)


class _CS100A(_Minolta):
    name, reads_colour = "CS100A", True

    def _open(self, port: str | None) -> None:
        super()._open(port)
        self.cd_m2_per_unit = None

    def _measure(self) -> float | None:
        reply = self._device.sendMessage("MES")
        if reply.startswith("OK13"):  # The luminance is below its range.
            return None
        if not reply.startswith(("OK00", "OK11")):  # With OK11, only the colour is out of range.
            raise _unexpected(reply)
        status, luminance, *xy = reply.split(",")
        if status == "OK00":
            self.xy = float(xy[0]), float(xy[1])
        return float(luminance)


class _PhotoResearch(_Serial):
    plugin, reads_colour = "psychopy_photoresearch.pr", True
    set_metric: ClassVar[str]
    measure: ClassVar[str]
    report: ClassVar[str]
    report_spectrum: ClassVar[str]
    too_dark: ClassVar[tuple[int, ...]]

    def _open(self, port: str | None) -> None:
        super()._open(port)
        # Its readings do not name their unit, which is whatever was last chosen.
        if not re.fullmatch(r"0+\s*", self._device.sendMessage(self.set_metric)):
            self.cd_m2_per_unit = None

    def _measure(self) -> float | None:
        reply = ""
        for command in (self.measure, self.report):
            reply = self._device.sendMessage(command, LONGEST_READING_S)
            status = re.match(r"\s*-?\d+", reply)
            if status and int(status[0]) in self.too_dark:
                return None
            if not status or int(status[0]):
                raise _unexpected(reply)
        fields = reply.split(",")
        if int(fields[1]):
            raise OSError("its lens or accessory does not measure luminance")
        return self._reported(*map(float, fields[2:5]))

    def _reported(self, *values: float) -> float:
        return self._luminance_of(*values)

    def spectrum(self) -> Spectrum | None:
        with self._explained(f"{self._where} gave no spectrum"):
            # After the status, whose first number is 0, each line has a wavelength and its power.
            lines = self._device.sendMessage(self.report_spectrum, _SPECTRUM_SILENCE_S)
            pairs = [pair for line in lines[1:] if len(pair := line.split(",")) == 2]
            if not pairs:
                raise _unexpected("".join(lines))
            return [float(nm) for nm, _ in pairs], [float(power) for _, power in pairs]


class _PR650(_PhotoResearch):
    name, set_metric, measure, report = "PR650", "s01,,,,,,01,1", "m0", "d2"
    report_spectrum, too_dark = "d5", (10, 18)
    advice = "Check the cable and --port, and switch it on just before you start"


class _PR655(_PhotoResearch):
    name, set_metric, measure, report = "PR655", "SU1", "M0", "D3"
    report_spectrum, too_dark = "D5", (-8,)

    def _reported(self, *values: float) -> float:
        luminance, u, v = values
        self.xy = 9 * u / (6 * u - 16 * v + 12), 4 * v / (6 * u - 16 * v + 12)
        return luminance


class _S470(_Serial):
    name, plugin = "S470", "psychopy_gammasci.gammasci"

    def _open(self, port: str | None) -> None:
        super()._open(port)
        self.cd_m2_per_unit = None

    def _measure(self) -> float | None:
        return float(self._device.getLum())


class _Argyll(Photometer):
    """The i1Display, Spyder, i1Pro and ColorMunki, and whatever else ArgyllCMS can drive."""

    name, reads_colour = "USB photometer (ArgyllCMS)", True
    advice = "Check the cable, close the maker's own software, and try `spotread -e` by itself"

    @property
    def request(self) -> str | None:
        return self._spotread.request

    def close(self) -> None:
        self._spotread.close()

    def _open(self, port: str | None) -> None:
        self._options, self._said = ["-c", port] if port else [], ""
        self._spotread = Spotread(self._options, LONGEST_READING_S)

    def ask_for_spectra(self) -> None:
        self.close()
        with self._explained(f"cannot open {self._where}"):
            try:
                self._spotread = Spotread([*self._options, "-s"], LONGEST_READING_S)
            except NoSpectraError:
                self._spotread = Spotread(self._options, LONGEST_READING_S)

    def spectrum(self) -> Spectrum | None:
        found = re.search(r"Spectrum from (\S+) to (\S+) nm in \d+ steps\n(.+)", self._said)
        if not found:
            return None
        power = [float(each) for each in found[3].split(",")]
        return np.linspace(float(found[1]), float(found[2]), len(power)).tolist(), power

    def _zero(self) -> None:
        self._spotread.go_on()

    def _measure(self) -> float | None:
        said = self._said = self._spotread.go_on()
        if result := re.search(r"Result is XYZ: (\S+) (\S+) ([^\s,]+)", said):
            return self._luminance_of(*map(float, result.groups()))
        if self.request:
            raise NotReadyError("The photometer must calibrate itself.")
        if "wrong position" in said:
            raise NotReadyError("Turn the photometer's dial or cover to measure a screen.")
        raise OSError(failure(said))


PHOTOMETERS: dict[str, type[Photometer]] = {
    "argyll": _Argyll,
    "colorcal": _ColorCAL,
    "colormunki": _Argyll,
    "cs100a": _CS100A,
    "i1display": _Argyll,
    "i1pro": _Argyll,
    "ls100": _LS100,
    "pr650": _PR650,
    "pr655": _PR655,
    "s470": _S470,
    "spyder": _Argyll,
}


def open_photometer(name: str, port: str | None) -> Photometer:
    if name.lower() not in PHOTOMETERS:
        raise InputError(f"{name}: no such photometer; use one of {', '.join(PHOTOMETERS)}")
    return PHOTOMETERS[name.lower()](port)
