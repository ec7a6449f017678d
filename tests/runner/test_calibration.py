from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import rig
from PIL import Image
from typer.testing import CliRunner

from psybooth.analysis.errors import InputError
from psybooth.runner.calibration import bench
from psybooth.runner.calibration.curve import fit_curve
from psybooth.runner.calibration.frames import rehearse
from psybooth.runner.cli.main import app
from psybooth.runner.devices import photometer
from psybooth.runner.profiles import load_monitor

SIZE = ["--width-px", 640, "--height-px", 400, "--width-mm", 400, "--height-mm", 250]
GEOMETRY = [*SIZE, "--distance-mm", 600, "--refresh-hz", 60]
X = np.arange(256) / 255
# No power law: raised black, an S-shaped bend and a ripple.
HIDDEN = 0.35 + 120 * (
    0.55 * X**2.6 + 0.45 * (3 * X**2 - 2 * X**3) + 0.012 * X * np.sin(3 * np.pi * X)
)


def calibrate(*words):
    return CliRunner().invoke(app, ["calibrate", *map(str, words)], catch_exceptions=False).output


def table(path, curve=HIDDEN, step=15):
    path.write_text(
        "grey,luminance\n" + "".join(f"{g},{curve[g]:.3f}\n" for g in range(0, 256, step))
    )
    return path


@pytest.fixture
def instrument(own_display, monkeypatch):
    """A photometer that reads the middle of the screen, with 0.2% noise."""
    person, rng = rig.Outsider(own_display), np.random.default_rng(0)

    class Simulated(photometer.Photometer):
        name, readings, unplugged_after, darkest = "simulated photometer", 0, None, 0
        screen = HIDDEN

        def _open(self, port):
            pass

        def _measure(self):
            Simulated.readings += 1
            if self.unplugged_after and self.readings > self.unplugged_after:
                raise OSError("it did not reply")
            light = self.screen[person.look()[150:250, 270:370].astype(int)].mean()
            reading = light * rng.normal(1, 0.002) + rng.normal(0, 0.02)
            return reading if reading > self.darkest else None

    monkeypatch.setitem(photometer.PHOTOMETERS, "simulated", Simulated)
    monkeypatch.setattr(bench, "SETTLE_S", 0.02)
    monkeypatch.setattr(bench.Bench, "aim", lambda *_: None)
    return Simulated


BY_PHOTOMETER = ["--photometer", "simulated", "--only", "measure", "--only", "verify"]


def test_after_calibration_by_photometer_every_level_is_within_half_a_percent(
    tmp_path, instrument, own_display
):
    from psybooth.experiments.scene import Scene
    from psybooth.runner.devices.booth import open_booth
    from psybooth.stimuli.geometry import Box, Patch

    assert "Verification" in calibrate(tmp_path / "booth.yaml", *GEOMETRY, *BY_PHOTOMETER)
    profile = load_monitor(tmp_path / "booth.yaml")
    asked = np.linspace(*profile.curve_cd_m2[[0, -1]], 640)
    with open_booth(0) as booth:
        booth.display.set_curve(profile.curve_cd_m2)
        ramp = Patch(Box(0, 0, 640, 400), np.tile(asked, (400, 1)))
        booth.display.flip(*booth.display.load([Scene(10, [ramp])]))
        shown = HIDDEN[rig.Outsider(own_display).look().astype(int)].mean(axis=0)
    assert np.abs(shown - asked).max() < 0.005 * np.ptp(HIDDEN)
    assert profile.curve_cd_m2[0] == pytest.approx(0.35, abs=0.06)
    assert len(profile.calibration.verification.measured_cd_m2) == 33
    assert Image.open(next(tmp_path.glob("booth_*.png"))).width > 600


def test_an_unplugged_photometer_keeps_the_old_calibration_and_the_readings_so_far(
    tmp_path, instrument
):
    profile = tmp_path / "booth.yaml"
    calibrate(profile, *GEOMETRY, "--csv", table(tmp_path / "old.csv"))
    before, instrument.unplugged_after = profile.read_text(), 7
    with pytest.raises(InputError, match=r"(?s)did not reply.*The 7 readings are in"):
        calibrate(profile, *BY_PHOTOMETER)
    assert profile.read_text() == before
    assert len(next(tmp_path.glob("booth_readings_*.csv")).read_text().splitlines()) == 8


def test_greys_too_dark_for_the_photometer_are_extrapolated_and_never_logged_as_0(
    tmp_path, instrument
):
    instrument.darkest = 3.4
    said = calibrate(tmp_path / "booth.yaml", *GEOMETRY, *BY_PHOTOMETER, "--greys", 18)
    calibration = load_monitor(tmp_path / "booth.yaml").calibration
    assert "Greys below 45 have no reading" in said
    assert min(calibration.readings_cd_m2 + calibration.verification.measured_cd_m2) > 3.4
    assert np.abs(calibration.curve_cd_m2 - HIDDEN).max() < 0.01 * np.ptp(HIDDEN)


def test_a_calibration_that_fails_its_second_pass_cannot_record(tmp_path, instrument):
    profile = tmp_path / "booth.yaml"
    calibrate(profile, *GEOMETRY, "--csv", table(tmp_path / "wrong.csv", 0.35 + 120 * X**2.6))
    with pytest.raises(InputError, match="failed its verification"):
        calibrate(profile, "--photometer", "simulated", "--only", "verify")
    with pytest.raises(InputError, match="failed its verification"):
        rig.record_on(
            rig.FakeDisplay(), rig.experiment(rig.yes_no()), tmp_path, profile=load_monitor(profile)
        )


def test_a_limited_range_has_a_good_curve_but_fails_by_its_steps(tmp_path, instrument):
    profile = tmp_path / "booth.yaml"
    instrument.screen = HIDDEN[np.round(16 + 219 * X).astype(int)]
    with pytest.raises(InputError, match=r"greys are merged.*limited range.*Broadcast RGB"):
        calibrate(profile, *GEOMETRY, *BY_PHOTOMETER, "--greys", 18, "--checks", 9)
    assert load_monitor(profile).calibration.verification.worst_error < 0.01
    with pytest.raises(InputError, match="limited range"):
        rig.record_on(
            rig.FakeDisplay(), rig.experiment(rig.yes_no()), tmp_path, profile=load_monitor(profile)
        )


@pytest.mark.parametrize("greys", [range(256), sorted({*range(0, 256, 15), *range(150, 166)})])
@pytest.mark.parametrize("sent", [16 + 219 * X, 0.8 * 255 * X], ids=["limited", "ramp"])
def test_a_table_that_shows_merged_greys_is_refused(tmp_path, greys, sent):
    def written(curve, digits):
        rows = "".join(f"{grey},{curve[grey]:.{digits}f}\n" for grey in greys)
        (tmp_path / "t.csv").write_text("grey,luminance\n" + rows)
        return tmp_path / "booth.yaml", *GEOMETRY, "--csv", tmp_path / "t.csv"

    with pytest.raises(InputError, match=r"t\.csv: .*merged.*limited range.*gamma ramp"):
        calibrate(*written(HIDDEN[sent.round().astype(int)], 2))
    # Readings that are equal only by rounding show nothing.
    assert "white 120" in calibrate(*written(np.maximum(HIDDEN, 1), 0))


def test_the_ruler_and_the_readings_can_be_typed_at_the_screen(tmp_path, outsider):
    person = outsider(640, 400)
    person.start("calibrate", tmp_path / "booth.yaml", *GEOMETRY, "--greys", 9)

    def answer(is_next, text):
        person.until(lambda: is_next(person.look()))
        person.keys("type", "--delay", "5", text())
        person.keys("key", "Return")

    # The screen is really 5% larger than the profile says.
    answer(lambda s: (s[200] < 5).sum() == 384, lambda: "252")
    answer(lambda s: (s[:325, 320] < 5).sum() == 240, lambda: "157,5")
    greys = np.linspace(0, 255, 9).round().astype(int)
    for grey in greys:
        answer(
            lambda s, g=grey: (s[110:290, 230:410] == g).all(), lambda g=grey: f"{HIDDEN[g]:.2f}"
        )
    for share in np.linspace(0, 1, 9):

        def light():
            return HIDDEN[person.look()[110:290, 230:410].astype(int)].mean()

        answer(lambda _, s=share: abs(light() - 0.35 - 120 * s) < 5, lambda: f"{light():.2f}")
    centre = np.searchsorted(HIDDEN, 50)
    person.until(lambda: abs(person.look()[200, 320] - (centre - 8)) <= 1)
    first = int(person.look()[200, 320])
    for grey in range(first, first + 16):
        answer(
            lambda s, g=grey: (s[110:290, 230:410] == g).all(), lambda g=grey: f"{HIDDEN[g]:.1f}"
        )
    assert "The ruler makes the screen 420 × 262.5 mm" in person.finish()
    profile = load_monitor(tmp_path / "booth.yaml")
    assert (profile.width_mm, profile.calibration.source) == (420, "typed readings")
    assert profile.calibration.readings_cd_m2 == pytest.approx(HIDDEN[greys], abs=0.006)
    assert profile.calibration.verification.worst_error < 0.005


@pytest.mark.parametrize("seed", range(8))
def test_noisy_and_slightly_falling_readings_give_a_rising_curve_near_the_truth(seed):
    rng, greys = np.random.default_rng(seed), np.arange(0, 256, 3)
    readings = np.abs(
        HIDDEN[greys] * rng.normal(1, 0.003, len(greys)) + rng.normal(0, 0.12, len(greys))
    )
    readings[2] = readings[0] - 0.1
    curve = fit_curve(greys.astype(float), readings)
    assert (np.diff(curve) > 0).all()
    assert np.abs(curve - HIDDEN).max() < 0.005 * np.ptp(HIDDEN)


def test_two_swapped_digits_are_refused_by_the_name_of_their_grey():
    readings = [0.21, 1.38, 5.49, 13.1, 42.4, 39.6, 59.1, 82.7, 110.2]
    with pytest.raises(InputError, match=r"^grey 128 reads 42.4 cd/m², but .* near 24\.\d; check"):
        fit_curve(np.r_[0:255:32, 255.0], np.array(readings))


def true_curves(rng):
    """Power laws, sRGB, an S-shaped bend, and monitors that clip their white or their black."""
    srgb = np.where(X < 0.04045, X / 12.92, ((X + 0.055) / 1.055) ** 2.4)
    gamma = rng.uniform(1.6, 2.9)
    clipped = np.minimum(X / rng.uniform(0.9, 1), 1), np.maximum(1.1 * X - 0.1, 0)
    shapes = X**gamma, srgb, (HIDDEN - 0.35) / 120, *(each**gamma for each in clipped)
    return [rng.uniform(0.05, 1) + rng.uniform(80, 300) * shape for shape in shapes]


@pytest.mark.parametrize("count", [9, 18, 52])
def test_true_readings_pass_and_nine_in_ten_large_typing_errors_are_named(count):
    rng, greys, named = np.random.default_rng(count), np.linspace(0, 255, count).round(), 0
    for curve in (curve for _ in range(6) for curve in true_curves(rng)):
        readings = curve[greys.astype(int)] * rng.normal(1, 0.004, count)
        fit_curve(greys, readings)
        wrong = rng.integers(1, count - 1)
        readings[wrong] += 0.1 * np.ptp(curve)
        try:
            fit_curve(greys, readings)
        except InputError as error:
            named += f"grey {greys[wrong]:g} reads" in str(error)
    assert named >= 27


@pytest.mark.parametrize("count", [9, 18, 52])
def test_a_white_that_is_too_high_and_sweeps_that_disagree_are_refused(count):
    greys = np.linspace(0, 255, count).round()
    readings = HIDDEN[greys.astype(int)]
    with pytest.raises(InputError, match="grey 255 reads"):
        fit_curve(greys, readings * np.where(greys == 255, 1.15, 1))
    with pytest.raises(InputError, match="reads both"):
        fit_curve(np.tile(greys, 2), np.append(readings, 0.8 * readings))


@pytest.mark.parametrize(
    "heading", ["luminance (fL)", "LuminanceFL", "Lum_ftL", "Luminance in foot-lamberts"]
)
def test_a_column_in_foot_lamberts_is_converted(tmp_path, heading):
    path = table(tmp_path / "imperial.csv", HIDDEN * np.pi * 0.3048**2)
    path.write_text(path.read_text().replace("luminance", heading))
    assert "foot-lamberts" in calibrate(tmp_path / "booth.yaml", *GEOMETRY, "--csv", path)
    np.testing.assert_allclose(load_monitor(tmp_path / "booth.yaml").curve_cd_m2, HIDDEN, atol=0.05)


def test_old_calibrations_and_comments_are_kept_and_the_last_is_used(tmp_path):
    profile = tmp_path / "booth.yaml"
    rig.psybooth("new", "monitor", profile)
    calibrate(profile, "--csv", table(tmp_path / "spring.csv"))
    calibrate(profile, "--csv", table(tmp_path / "autumn.csv", 0.9 * HIDDEN))
    monitor = load_monitor(profile)
    assert [each.source for each in monitor.calibrations] == ["spring.csv", "autumn.csv"]
    assert all(each.date.startswith("20") for each in monitor.calibrations)
    np.testing.assert_allclose(monitor.curve_cd_m2, 0.9 * HIDDEN, atol=0.05)
    assert "# the lit area, measured" in profile.read_text()


def test_a_table_from_a_european_spreadsheet_gives_the_clean_files_curve(tmp_path):
    clean = table(tmp_path / "clean.csv")
    text = (
        clean.read_text()
        .replace(",", ";")
        .replace(".", ",")
        .replace("luminance", "Luminance (cd/m²)")
    )
    (tmp_path / "excel.csv").write_bytes(
        ("Booth 2\n\n" + text).replace("\n", "\r\n").encode("utf-8-sig")
    )
    for name in ("clean", "excel"):
        calibrate(tmp_path / f"{name}.yaml", *GEOMETRY, "--csv", tmp_path / f"{name}.csv")
    curves = [load_monitor(tmp_path / f"{name}.yaml").curve_cd_m2 for name in ("clean", "excel")]
    assert (curves[0] == curves[1]).all()


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda lines: lines[:-1], "must run from 0 to 255"),
        (lambda lines: lines[:4] + lines[9:], "no reading between grey 30 and 120"),
        (lambda lines: [*lines[:12], "165,5.9", *lines[13:]], "grey 165 reads 5.9.*typing error"),
        (
            lambda lines: [*lines[:12], "165,", *lines[13:]],
            "line 13: a grey level or a reading is missing",
        ),
        (lambda lines: ["a,b", *lines[1:]], "head two columns"),
        (lambda lines: ["grey,luminance (lux)", *lines[1:]], "not a luminance"),
        (lambda lines: [lines[0], *lines[7:]], "run from grey 90 to 255"),
        (lambda lines: [lines[0], "0,3.5", *lines[2:]], "grey 0 reads 3.5.*typing error"),
    ],
)
def test_a_bad_table_names_the_cause_and_writes_nothing(tmp_path, edit, expected):
    path = table(tmp_path / "bad.csv")
    path.write_text("\n".join(edit(path.read_text().splitlines())))
    with pytest.raises(InputError, match=expected):
        calibrate(tmp_path / "booth.yaml", *GEOMETRY, "--csv", path)
    assert not (tmp_path / "booth.yaml").exists()


@pytest.mark.parametrize("method", [None, 1, 2])
def test_a_profile_saved_by_psychopy_is_imported(tmp_path, monkeypatch, method):
    from psychopy.monitors import calibTools

    monkeypatch.setattr(calibTools, "monitorFolder", str(tmp_path))
    theirs = calibTools.Monitor("lab", width=40, distance=57)
    theirs.setSizePix([640, 400])
    if method:
        theirs.setGammaGrid(np.tile([0.5, 110, 2.3, np.nan, np.nan, np.nan], (4, 1)))
        theirs.setLineariseMethod(method)
        expected = calibTools.gammaFun(X, 0.5, 110, 2.3, eq=method)
    else:
        greys = calibTools.DACrange(26)
        assert greys[-1] == 254
        theirs.setLevelsPre(greys)
        theirs.setLumsPre(np.outer([1, 0.2, 0.7, 0.1], HIDDEN[greys]))
        expected = HIDDEN
    theirs.save()
    calibrate(tmp_path / "ours.yaml", "--from-psychopy", tmp_path / "lab.json", "--refresh-hz", 60)
    ours = load_monitor(tmp_path / "ours.yaml")
    assert (ours.name, ours.width_mm, ours.height_mm, ours.distance_mm) == ("lab", 400, 250, 570)
    np.testing.assert_allclose(ours.curve_cd_m2, expected, atol=0.06)


def test_a_format_1_profile_opens_whole_and_records_and_a_later_format_is_refused(tmp_path):
    stored = Path(__file__).with_name("monitor_format_1.yaml")
    monitor = load_monitor(stored)
    assert (monitor.width_px, monitor.distance_mm, len(monitor.calibration.readings_cd_m2)) == (
        640,
        600,
        18,
    )
    np.testing.assert_allclose(monitor.curve_cd_m2, HIDDEN, atol=0.05)
    config = rig.experiment(rig.yes_no())
    assert rig.record_on(rig.FakeDisplay(), config, tmp_path, profile=monitor).finished
    (tmp_path / "later.yaml").write_text(stored.read_text().replace("version: 1", "version: 2"))
    with pytest.raises(InputError, match="a later psybooth"):
        load_monitor(tmp_path / "later.yaml")


def test_the_timing_check_counts_the_trials_that_dropped_frames_would_spoil():
    frames = iter(range(1000))
    display = rig.FakeDisplay(drops=lambda scene, gain: bool(scene.pictures) and next(frames) == 7)
    idle = SimpleNamespace(press=lambda *args: None)
    shown = rehearse(
        rig.Booth(display, idle), rig.monitor(), rig.experiment(rig.two_intervals()), 4
    )
    assert [each.spoiled for each in shown] == [False, True, False, False]


def test_centimetres_typed_as_millimetres_are_refused(tmp_path):
    words = [*SIZE, "--distance-mm", 60, "--refresh-hz", 60, "--csv", table(tmp_path / "r.csv")]
    with pytest.raises(InputError, match=r"distance_mm: .* is this in cm\?"):
        calibrate(tmp_path / "booth.yaml", *words)


@pytest.mark.parametrize("count", [9, 18])
def test_a_screen_that_grows_in_equal_ratios_has_no_mistyped_white(count):
    greys = np.linspace(0, 255, count).round()
    assert fit_curve(greys, 400 * 50 ** (greys / 255 - 1))[-1] == pytest.approx(400, rel=0.01)
