import colour_screen as hidden
import numpy as np
import pytest
from PIL import ImageGrab
from typer.testing import CliRunner

from psybooth.analysis.errors import InputError
from psybooth.runner.calibration import bench
from psybooth.runner.cli.main import app
from psybooth.runner.devices import photometer, readiness
from psybooth.runner.profiles import load_monitor

SIZE = ["--width-px", 640, "--height-px", 400, "--width-mm", 400, "--height-mm", 250]
GEOMETRY = [*SIZE, "--distance-mm", 600, "--refresh-hz", 60]
AT_THE_SCREEN = ["--photometer", "simulated", "--greys", 18, "--checks", 5, "--only", "measure"]
FULL = (hidden.ADDED + hidden.BLACK) @ hidden.XYZ
XY = (FULL[:, :2] / FULL.sum(1, keepdims=True)).round(4).ravel()


@pytest.fixture
def calibrate(tmp_path):
    def run(*words):
        words = ["calibrate", tmp_path / "booth.yaml", *GEOMETRY, *words]
        try:
            said = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).output
        except InputError as error:
            said = str(error)
        return " ".join(said.split())

    run.path = tmp_path / "booth.yaml"
    return run


@pytest.fixture
def instrument(own_display, monkeypatch):
    class Simulated(photometer.Photometer):
        name, reads_colour, has_spectra, white_boost = "simulated instrument", True, True, 0

        def _open(self, port):
            pass

        def _measure(self):
            pixels = np.asarray(ImageGrab.grab((270, 150, 370, 250), xdisplay=own_display))
            boost = self.white_boost * hidden.shares(pixels).min(-1).mean()
            self.light = hidden.spectrum(pixels) * (1 + boost)
            return self._luminance_of(*self.light @ hidden.XYZ)

        def spectrum(self):
            return (hidden.NM.tolist(), (4000 * self.light).tolist()) if self.has_spectra else None

    monkeypatch.setitem(photometer.PHOTOMETERS, "simulated", Simulated)
    monkeypatch.setattr(bench, "SETTLE_S", 0)
    monkeypatch.setattr(bench.Bench, "aim", lambda *_: None)
    return Simulated


def worst_cone_error(monitor):
    """Of a contrast of 0.05 in each of four directions, as a share of it."""

    def cones(guns):
        curves = monitor.gun_curves_cd_m2.T
        shares = [np.interp(*each) for each in zip(guns, curves, hidden.SHARES, strict=True)]
        return (hidden.BLACK + shares @ hidden.ADDED) @ hidden.CONES[2]

    ground, wanted = np.full(3, 50), 0.05 * np.array([[1, -1, 0], [0, 0, 1], [1, 1, 1], [0, 1, 0]])
    got = [cones(ground + step) / cones(ground) - 1 for step in monitor.gamut.step(wanted, ground)]
    return np.abs(got - wanted).max() / 0.05


def test_a_spectrometer_calibrates_and_verifies_three_different_guns(calibrate, instrument):
    said = calibrate("--colour", *AT_THE_SCREEN, "--only", "verify")
    assert "computed from the guns' spectra" in said and "The guns add to within 0.0" in said
    monitor = load_monitor(calibrate.path)
    made = monitor.calibration
    assert len(monitor.calibrations) == 1 and readiness.calibration(monitor).verdict == "good"
    assert worst_cone_error(monitor) < 0.01
    assert made.colour.xyz[3] == pytest.approx(hidden.BLACK @ hidden.XYZ, rel=0.05)
    assert len(made.verification.asked_xy) == 11 and made.verification.worst_xy_error < 0.002
    assert made.verification.worst_error < 0.002


def test_a_colorimeter_is_named_as_an_approximation(calibrate, instrument):
    instrument.has_spectra = False
    assert "estimated from the guns' chromaticities" in calibrate("--colour", *AT_THE_SCREEN)
    assert worst_cone_error(load_monitor(calibrate.path)) < 0.02


def test_guns_that_do_not_add_keep_only_the_greys_and_the_readings(calibrate, instrument, tmp_path):
    instrument.white_boost = 0.1
    assert "the guns do not add: grey 255" in calibrate("--colour", *AT_THE_SCREEN)
    assert load_monitor(calibrate.path).calibration.colour is None
    (kept,) = tmp_path.glob("booth_readings_*.csv")
    assert np.loadtxt(kept, delimiter=",", skiprows=1)[-1, 1:] == pytest.approx(FULL[:, 1], 1e-4)


def test_another_screens_primaries_fail_verification(calibrate, instrument, tmp_path):
    guns, _ = hidden.write_tables(tmp_path)
    calibrate("--colour", "--csv", guns, "--chromaticities", 0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
    said = calibrate("--photometer", "simulated", "--only", "verify", "--checks", 5)
    assert "failed its verification (a chromaticity is" in said


@pytest.mark.parametrize("white", [False, True])
def test_tables_give_the_same_and_say_whether_adding_was_checked(calibrate, tmp_path, white):
    guns, spectra = hidden.write_tables(tmp_path, white)
    said = calibrate("--colour", "--csv", guns, "--spectra", spectra)
    assert ("The guns add to within" if white else "Whether the guns add is not checked") in said
    monitor = load_monitor(calibrate.path)
    assert worst_cone_error(monitor) < 0.005
    assert monitor.curve_cd_m2[-1] == pytest.approx(
        hidden.spectrum([255] * 3) @ hidden.XYZ[:, 1], 1e-3
    )
    said = calibrate("--colour", "--csv", guns, "--chromaticities", *XY)
    assert "estimated from" in said and worst_cone_error(load_monitor(calibrate.path)) < 0.02


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda t: t * [1, 1000, 1000, 1000], "in W/(sr·m²·nm)"),
        (lambda t: t[:, [0, 3, 2, 1]], "the spectrum of red gives"),
        (lambda t: t[8:], "must run from 400 nm"),
        (lambda t: t[::4], "steps of at most 10 nm"),
        (lambda t: np.vstack([t, t[5]]), "415 nm follows 415 nm"),
        (lambda t: t[:, :3], "head four columns"),
    ],
)
def test_bad_spectra_are_refused_and_nothing_is_written(calibrate, tmp_path, edit, expected):
    guns, spectra = hidden.write_tables(tmp_path)
    table = edit(np.loadtxt(spectra, delimiter=",", skiprows=1))
    header = ",".join(["wavelength_nm", *hidden.GUNS][: table.shape[1]])
    np.savetxt(spectra, table, delimiter=",", header=header, comments="")
    assert expected in calibrate("--colour", "--csv", guns, "--spectra", spectra)
    assert not calibrate.path.exists()


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["--colour"], "add --spectra or --chromaticities"),
        (["--colour", "--photometer", "ls100"], "add --spectra or --chromaticities"),
        (["--chromaticities", *XY], "go with --colour"),
        (["--colour", "--chromaticities", *XY[::-1]], "not those of red, green and blue"),
    ],
)
def test_missing_or_impossible_primaries_are_refused_before_measuring(calibrate, words, expected):
    assert expected in calibrate(*words) and not calibrate.path.exists()
