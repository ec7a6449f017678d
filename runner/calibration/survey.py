"""The page of `psybooth timing`: all that is known of a booth, each with a verdict and a cure."""

from __future__ import annotations

import platform
import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from datetime import date

from ...analysis.errors import InputError
from ...experiments.config import Experiment
from ...experiments.monitor import Monitor
from ...experiments.scene import Scene
from ...experiments.showing.tones import Tone
from ..devices import readiness
from ..devices.booth import Booth, measure_refresh
from ..devices.desktop import WAYLAND, Desktop
from ..devices.display import Speaker
from ..devices.readiness import Finding
from ..storage.sidecar import software
from .frames import rehearse

TIMED_FRAMES = 240
LONGEST_SOUND_DELAY_MS = 40
"""Beyond about this, a tone no longer seems to come with the frame that it marks."""
_SOFTWARE_DRIVERS = ("llvmpipe", "softpipe", "gdi generic", "basic render", "software renderer")
_UNPLAYED_TONE = Tone(frequency_hz=440, duration_ms=50, volume=0)
_PAGE_WIDTH, _INDENT = 100, 20


def survey(
    booth: Booth, monitor: Monitor, experiment: Experiment, trials: int
) -> tuple[list[Finding], str | None]:
    """A fault stops nothing that can still be measured. Also gives the sound device's name, which
    is often its owner's, and so is not for the page."""
    desktop, display = booth.desktop, booth.display
    assert desktop
    display.set_curve(monitor.gun_curves_cd_m2)
    screen = readiness.resolution(display, monitor)
    found = [_system(), readiness.session_type(desktop), _driver(desktop), _priority(desktop)]
    found += [screen, readiness.calibration(monitor)]
    found.append(readiness.gamma_ramp(desktop.gamma_ramp(), monitor))
    scene = Scene(experiment.blocks[0].stimulus.background)
    refresh = measure_refresh(display, scene, TIMED_FRAMES)
    rate = readiness.refresh_rate(refresh, monitor)
    if desktop.session_type == WAYLAND:
        found += [rate, Finding("Frame times", "note", "they cannot be known", "See Desktop.")]
    else:
        flipped, frames = readiness.page_flips(booth, monitor, scene)
        found += [frames, rate, readiness.frame_times(refresh, display, flipped)[1]]
    with ExitStack() as stack:
        speaker = None
        with suppress(InputError):
            speaker = stack.enter_context(booth.open_speaker(experiment.tones or [_UNPLAYED_TONE]))
        if "fault" in (screen.verdict, rate.verdict):
            found.append(Finding("Trials", "note", "none were shown", "Mend the faults above."))
        else:
            found.append(_trials(booth, monitor, experiment, trials, speaker))
        found += [_keyboard(booth, experiment), _sound(speaker, bool(experiment.tones))]
    return found, speaker.name if speaker else None


def page(findings: Sequence[Finding]) -> str:
    faults = [each.topic for each in findings if each.verdict == "fault"]
    verdict = f"Not ready. Mend: {', '.join(faults)}." if faults else "Ready to record."
    lines = [f"psybooth timing, {date.today()}", "", verdict, ""]
    for each in findings:
        mark = each.verdict.upper() if each.verdict == "fault" else each.verdict
        lines += _wrapped(f"{each.topic:<13}{mark}", each.found[0].upper() + each.found[1:] + ".")
        lines += _wrapped("", f"To do: {each.cure}") if each.cure else []
    closing = "Only a photodiode can show the monitor's own lag. This page names no user or file."
    return "\n".join([*lines, "", closing]) + "\n"


def _wrapped(start: str, text: str) -> Iterator[str]:
    for line in textwrap.wrap(text, _PAGE_WIDTH - _INDENT, break_on_hyphens=False):
        yield start.ljust(_INDENT) + line
        start = ""


def _system() -> Finding:
    name, versions = platform.platform(terse=True), software()
    if sys.platform == "linux":
        with suppress(OSError):
            name = platform.freedesktop_os_release()["PRETTY_NAME"]
    listed = ", ".join(f"{n} {versions[n]}" for n in ("psybooth", "psychopy", "pyglet", "python"))
    return Finding("System", "good", f"{name} on {platform.machine()}; {listed}")


def _driver(desktop: Desktop) -> Finding:
    if any(name in desktop.driver.lower() for name in _SOFTWARE_DRIVERS):
        found = f"drawing in software, by {desktop.driver}"
        return Finding("Driver", "note", found, "Install the graphics card's driver.")
    return Finding("Driver", "good", desktop.driver)


def _priority(desktop: Desktop) -> Finding:
    if desktop.raise_priority():
        return Finding("Priority", "good", "raised while recording")
    cure = "Close other programs."
    if sys.platform == "linux":
        cure = "Add `NAME - rtprio 50` to limits.conf, with your user name, and log in again."
    return Finding("Priority", "note", "normal, so other programs can hold up a frame", cure)


def _trials(
    booth: Booth, monitor: Monitor, experiment: Experiment, trials: int, speaker: Speaker | None
) -> Finding:
    shown = rehearse(booth, monitor, experiment, trials, speaker)
    spoiled = sum(each.spoiled for each in shown)
    found = (
        f"{len(shown)} shown, {spoiled} spoiled. Frames dropped: "
        f"{sum(each.dropped_frames or 0 for each in shown)}. The latest start was "
        f"{1000 * max(each.late_start or 0 for each in shown):.0f} ms late"
    )
    if spoiled:
        cure = "Close other programs, and turn off the compositor and power saving."
        return Finding("Trials", "fault", found, cure)
    return Finding("Trials", "good", found)


def _keyboard(booth: Booth, experiment: Experiment) -> Finding:
    layout = booth.key_layout
    assert layout
    try:
        moved = layout.moved(keys for block in experiment.blocks for keys in block.key_sets)
    except InputError as error:
        found, _, cure = str(error).rpartition(". ")
        return Finding("Keyboard", "fault", found, f"{cure}.")
    if not moved:
        return Finding("Keyboard", "good", layout.name)
    places = ", ".join(f'"{name}" is at the US "{place}"' for name, place in moved.items())
    cure = "Check that the layout matches what is printed on the keys."
    return Finding("Keyboard", "note", f"{layout.name}: {places}", cure)


def _sound(speaker: Speaker | None, needed: bool) -> Finding:
    if speaker is None:
        cure = (
            "For tones, connect a speaker or headphones, and check `audioDevice` in PsychoPy's "
            "preferences."
        )
        return Finding("Sound", "fault" if needed else "note", "no device opens", cure)
    found = f"a delay of {speaker.delay_ms:.0f} ms, as reported by {speaker.system}"
    if speaker.delay_ms <= LONGEST_SOUND_DELAY_MS:
        return Finding("Sound", "good", found)
    cure = "If tones mark intervals, use a wired device, and turn off its sound effects."
    return Finding("Sound", "note", found, cure)
