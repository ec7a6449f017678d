"""`calibrate` and `timing`: commands that measure a booth."""

from __future__ import annotations

import sys
from contextlib import ExitStack, closing
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...analysis.errors import InputError
from .console import console, working
from .options import AllowCode, MonitorName

if TYPE_CHECKING:
    from ...experiments.monitor import Calibration, Monitor
    from ..calibration.primaries import Primaries

_QUESTIONS = {
    "width_px": "Native width, in pixels",
    "height_px": "Native height, in pixels",
    "width_mm": "Width of the lit area, in mm",
    "height_mm": "Height of the lit area, in mm",
    "distance_mm": "Distance from the eye, in mm",
    "refresh_hz": "Refresh rate, in Hz",
}


class CalibrationStep(StrEnum):
    ruler = "ruler"
    measure = "measure"
    verify = "verify"


def calibrate(
    monitor: MonitorName,
    photometer: Annotated[
        str | None,
        typer.Option(
            help="i1display, i1pro, colormunki, spyder, argyll (any other that ArgyllCMS drives), "
            "colorcal, cs100a, ls100, pr650, pr655 or s470."
        ),
    ] = None,
    port: Annotated[
        str | None, typer.Option(help="The photometer's port, such as /dev/ttyUSB0 or COM3.")
    ] = None,
    csv: Annotated[
        Path | None, typer.Option(help="Take readings from a table of grey and luminance.")
    ] = None,
    from_psychopy: Annotated[
        Path | None, typer.Option(help="Import a Monitor Center profile (a .json file).")
    ] = None,
    colour: Annotated[
        bool,
        typer.Option(
            "--colour",
            help="Measure red, green and blue too. --csv then has the columns grey, red, green "
            "and blue.",
        ),
    ] = False,
    spectra: Annotated[
        Path | None,
        typer.Option(help="With --colour: a table of wavelength_nm, red, green and blue."),
    ] = None,
    chromaticities: Annotated[
        tuple[float, float, float, float, float, float] | None,
        typer.Option(
            metavar="X Y X Y X Y", help="With --colour and no spectra: of red, green and blue."
        ),
    ] = None,
    only: Annotated[
        list[CalibrationStep] | None,
        typer.Option(help="Do only this step. Repeat the option for several."),
    ] = None,
    greys: Annotated[
        int | None,
        typer.Option(
            min=8,
            max=256,
            help="How many greys to measure. Default: 52 with --photometer, or else 18.",
        ),
    ] = None,
    checks: Annotated[
        int | None,
        typer.Option(
            min=5,
            max=256,
            help="How many luminances to verify. Default: 33 with --photometer, or else 9.",
        ),
    ] = None,
    width_px: Annotated[int | None, typer.Option(help=_QUESTIONS["width_px"])] = None,
    height_px: Annotated[int | None, typer.Option(help=_QUESTIONS["height_px"])] = None,
    width_mm: Annotated[float | None, typer.Option(help=_QUESTIONS["width_mm"])] = None,
    height_mm: Annotated[float | None, typer.Option(help=_QUESTIONS["height_mm"])] = None,
    distance_mm: Annotated[float | None, typer.Option(help=_QUESTIONS["distance_mm"])] = None,
    refresh_hz: Annotated[float | None, typer.Option(help=_QUESTIONS["refresh_hz"])] = None,
    screen: Annotated[int | None, typer.Option(help="1 for a second monitor.")] = None,
) -> None:
    """Measure a monitor and write its profile. With no source named, you type the readings."""
    from ..calibration.files import from_colour_table, from_monitor_center, from_table
    from ..calibration.procedure import add_calibration
    from ..profiles import profile_path

    if (csv and from_psychopy) or ((csv or from_psychopy) and (photometer or only)):
        raise InputError("--csv and --from-psychopy each go alone; verify later with --only verify")
    path, imported, known = profile_path(monitor), None, {}
    steps = only or list(CalibrationStep)
    if (spectra or chromaticities) and not (colour and CalibrationStep.measure in steps):
        raise InputError("--spectra and --chromaticities go with --colour, and with measuring")
    if colour and from_psychopy:
        raise InputError("--from-psychopy takes only greys; for --colour, measure or use --csv")
    primaries = _primaries(
        spectra, chromaticities, photometer, colour and CalibrationStep.measure in steps
    )
    if csv:
        imported = from_colour_table(csv, primaries) if primaries else from_table(csv)
    elif from_psychopy:
        imported, known = from_monitor_center(from_psychopy)
    sizes = width_px, height_px, width_mm, height_mm, distance_mm, refresh_hz
    given = dict(zip(_QUESTIONS, sizes, strict=True)) | {"screen": screen}
    profile = _profile(path, known, {key: v for key, v in given.items() if v is not None})
    if imported:
        profile = add_calibration(profile, imported, path)
    else:
        counts = greys or (52 if photometer else 18), checks or (33 if photometer else 9)
        profile = _in_window(profile, path, steps, photometer, port, *counts, colour, primaries)
    _report(profile, path)


def _primaries(
    spectra: Path | None, xy: tuple[float, ...] | None, instrument: str | None, needed: bool
) -> Primaries | None:
    """`None` if they are not needed, or if the instrument is to read them."""
    from ..calibration.files import read_spectra
    from ..calibration.primaries import Chromaticities
    from ..devices.photometer import PHOTOMETERS

    if spectra and xy:
        raise InputError("give --spectra or --chromaticities, not both; spectra are more exact")
    if spectra:
        return read_spectra(spectra)
    if xy:
        return Chromaticities([xy[:2], xy[2:4], xy[4:]])
    kind = PHOTOMETERS.get((instrument or "").lower())
    if needed and (not instrument or (kind and not kind.reads_colour)):
        raise InputError(
            "--colour needs the colours of the three guns: add --spectra or --chromaticities, or "
            "measure with a --photometer that reads colour"
        )
    return None


def _profile(path: Path, imported: dict[str, Any], given: dict[str, Any]) -> Monitor:
    """The stored profile with the options applied. For a new one, ask for what is missing."""
    from pydantic import ValidationError

    from ...experiments.monitor import Monitor
    from ..profiles import load_monitor

    settings = load_monitor(path).model_dump() if path.is_file() else {"name": path.stem} | imported
    settings |= given
    missing = [key for key in _QUESTIONS if key not in settings]
    if missing and not sys.stdin.isatty():
        options = ", ".join("--" + key.replace("_", "-") for key in missing)
        raise InputError(f"{path} is a new profile; give {options}")
    settings |= {key: typer.prompt(_QUESTIONS[key], type=float) for key in missing}
    try:
        return Monitor.model_validate(settings)
    except ValidationError as error:
        lines = (": ".join([*map(str, each["loc"]), each["msg"]]) for each in error.errors())
        raise InputError("\n".join(lines).replace("Value error, ", "")) from None


def _in_window(
    monitor: Monitor,
    path: Path,
    steps: list[CalibrationStep],
    instrument: str | None,
    port: str | None,
    greys: int,
    checks: int,
    colour: bool,
    primaries: Primaries | None,
) -> Monitor:
    from ...experiments.monitor import IDENTITY
    from ..calibration import procedure
    from ..calibration.bench import Bench
    from ..devices import readiness
    from ..devices.booth import open_booth
    from ..devices.gamma_ramp import RAMP_CURE
    from ..devices.photometer import open_photometer
    from ..profiles import save_monitor

    if CalibrationStep.verify in steps and CalibrationStep.measure not in steps:
        if not monitor.calibration:
            raise InputError(f"{path} has no calibration to verify")
        if colour and not monitor.calibration.colour:
            raise InputError(f"{path} has no calibration of colour to verify")
    with ExitStack() as stack:
        photometer = None
        if instrument:
            photometer = stack.enter_context(closing(open_photometer(instrument, port)))
            if colour and not primaries:
                photometer.ask_for_spectra()
        console.print("Opening the window. Follow the instructions there.")
        booth = stack.enter_context(open_booth(monitor.screen))
        readiness.resolution(booth.display, monitor).require("", "Cannot calibrate")
        save_monitor(monitor, path)
        bench = Bench(booth, monitor, photometer)
        if (ramp := bench.gamma_ramp()) and ramp.checksum != IDENTITY:
            console.print(f"The gamma ramp is {ramp}. It is best reset first. {RAMP_CURE}")
        if CalibrationStep.ruler in steps:
            monitor = procedure.check_size(bench, monitor, path, console.print)
        if photometer and steps != [CalibrationStep.ruler]:
            bench.aim(photometer)
        if CalibrationStep.measure in steps:
            source = photometer.name if photometer else "typed readings"
            curve = procedure.measure_curve(bench, greys, source, path)
            monitor = procedure.add_calibration(monitor, curve, path)
            if colour:
                monitor = procedure.measure_colour(bench, monitor, greys, primaries, path)
        if CalibrationStep.verify in steps:
            monitor = procedure.verify(bench, monitor, checks, path)
    return monitor


def _report(monitor: Monitor, path: Path) -> None:
    from ...analysis.plotting import save
    from ...experiments.monitor import WORST_ERROR
    from ..calibration.chart import calibration_chart
    from ..devices import readiness

    if not (calibration := monitor.calibration):
        return
    picture = path.with_name(f"{path.stem}_{calibration.date[:10]}.png")
    with working("Drawing the calibration"):
        save(calibration_chart(calibration), picture, "png")
    black, white = monitor.curve_cd_m2[[0, -1]]
    console.print(
        f"{path}: black {black:.3g} cd/m², white {white:.4g} cd/m² "
        f"(from {calibration.source}). See {picture}."
    )
    if darkest := min(calibration.grey_levels, default=0):
        console.print(f"Greys below {darkest:g} have no reading, so black is an extrapolation.")
    if calibration.colour:
        _report_colour(calibration)
    elif any(each.colour for each in monitor.calibrations):
        console.print("This calibration is of greys alone. For colour, add --colour again.")
    if calibration.verification:
        worst = calibration.verification.worst_error
        console.print(
            f"Verification: the largest error was {worst:.2%} of the luminance range. "
            f"The limit is {WORST_ERROR:.0%}."
        )
        if (steps := calibration.verification.steps) and steps.verdict == "even":
            first, *_, last = steps.grey_levels
            console.print(f"The steps from grey {first} to {last} are even.")
    else:
        console.print("It is not verified yet. To check it on the screen, use --only verify.")
    readiness.calibration(monitor).require(then="")


def _report_colour(calibration: Calibration) -> None:
    from ...experiments.monitor import WORST_XY_ERROR
    from ...stimuli.colour import GUNS, chromaticity

    colour = calibration.colour
    assert colour
    for gun, xyz in zip(GUNS, colour.xyz, strict=False):
        console.print(
            "  {}: x {:.4f}, y {:.4f}, {:.4g} cd/m²".format(gun, *chromaticity(xyz), xyz[1])
        )
    if colour.primaries_from == "spectra":
        console.print("Cone contrasts are computed from the guns' spectra.")
    else:
        console.print(
            "Cone contrasts are estimated from the guns' chromaticities. That can add an error of "
            "about 2% of the largest, besides the colorimeter's own. Spectra would remove it."
        )
    if colour.additivity_error is not None:
        console.print(f"The guns add to within {colour.additivity_error:.2%} of the range.")
    elif not calibration.verification:
        console.print("Whether the guns add is not checked yet: the table has no column `white`.")
    if calibration.verification and (worst := calibration.verification.worst_xy_error) is not None:
        console.print(f"Chromaticities were within {worst:.4f}. The limit is {WORST_XY_ERROR}.")


def timing(
    monitor: MonitorName,
    config: Annotated[str, typer.Option(help="The experiment to rehearse.")] = "slant-2ifc",
    trials: Annotated[int, typer.Option(min=1, help="How many of its trials to show.")] = 20,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The page's file. Default: beside the profile."),
    ] = None,
    allow_code: AllowCode = False,
) -> None:
    """Check a booth with real stimuli. It writes one page of verdicts and cures."""
    from ...experiments.config import load_experiment
    from ...experiments.showing.displayable import check_displayable
    from ..calibration.survey import page, survey
    from ..devices.booth import open_booth
    from ..presenter import StopSitting
    from ..profiles import load_monitor, profile_path

    profile, experiment = load_monitor(monitor), load_experiment(config, allow_code=allow_code)
    console.print(f"Opening the window, to time 300 frames and then {trials} trials.")
    check_displayable(experiment, profile)
    with open_booth(profile.screen) as booth:
        try:
            findings, sound_device = survey(booth, profile, experiment, trials)
        except StopSitting as stop:
            raise InputError(str(stop)) from None
    if sound_device and experiment.tones:
        console.print(f"Tones play on {sound_device}.")
    path, text = profile_path(monitor), page(findings)
    output = output or path.with_name(f"{path.stem}_timing_{datetime.now():%Y%m%d_%H%M%S}.txt")
    try:
        output.write_text(text, "utf-8")
        console.print(f"This page is saved as {output}:")
    finally:
        console.print(f"\n{text}", end="")
    # A booth may be timed before it is calibrated.
    if any(each.verdict == "fault" and each.topic != "Calibration" for each in findings):
        raise typer.Exit(1)
