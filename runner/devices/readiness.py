"""What recording needs of a booth. `run` refuses a fault, and `timing` lists every finding."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ...analysis.errors import InputError
from ...experiments.monitor import IDENTITY, WORST_ERROR, WORST_XY_ERROR, GammaRamp, Monitor
from ...experiments.scene import Scene
from .booth import Booth, Refresh
from .desktop import WAYLAND, Desktop
from .display import Display, Speaker
from .gamma_ramp import RAMP_CURE, uneven_steps
from .key_layout import check_same_keys

REFRESH_TOLERANCE = 0.02
JITTER_TOLERANCE = 0.15
"""The interquartile range of frame intervals, as a share of a frame."""
RAMP_EVERY_S = 2
"""A night light comes on by the clock, so the ramp is read again between trials."""
OR_PILOT = "To try the experiment without recording, add --pilot."
_VERIFY = "`psybooth calibrate MONITOR --only verify`"
_OWN_X_SCREEN = (
    "Turn the other monitors off (`xrandr --output NAME --off`), or give the booth's monitor an X "
    'screen of its own: in xorg.conf, one Device section with Option "ZaphodHeads" and one Screen '
    "section for each monitor (docs/timing.md has an example)."
)
_NO_COMPOSITOR = "Turn off the desktop's compositor, and any scaling or rotation of the screen."


@dataclass(frozen=True)
class Finding:
    """It holds no name that a user chose, and no path, so that it can be sent to others."""

    topic: str
    verdict: Literal["good", "note", "fault"]
    found: str
    cure: str = ""

    def require(self, then: str = OR_PILOT, problem: str = "This booth cannot record yet") -> None:
        if self.verdict == "fault":
            raise InputError(f"{problem}: {self.found}. {self.cure} {then}".strip())


def calibration(monitor: Monitor) -> Finding:
    topic, made = "Calibration", monitor.calibration
    if made is None:
        return Finding(
            topic, "fault", "the profile has no calibration", "Run `psybooth calibrate`."
        )
    check, failed = made.verification, "the last calibration failed its verification"
    if check and check.steps and check.steps.verdict == "uneven":
        first, *_, last = check.steps.grey_levels
        found, cure = uneven_steps(first, last, made.gamma_ramp)
        return Finding(topic, "fault", f"{failed}: {found}", cure)
    if check and check.worst_error > WORST_ERROR:
        found = f"{failed} ({check.worst_error:.1%} of the range off)"
        return Finding(topic, "fault", found, "Calibrate again.")
    if check and (check.worst_xy_error or 0) > WORST_XY_ERROR:
        found = f"{failed} (a chromaticity is {check.worst_xy_error:.3f} off)"
        return Finding(topic, "fault", found, "Measure this screen's primaries again.")
    if check and check.steps and check.steps.verdict == "unclear":
        found = f"{failed}: the readings are too noisy to tell whether neighbouring greys differ"
        cure = (
            "Let the monitor warm up, turn off its dynamic contrast, fix the photometer in place, "
            f"and give every digit of its readings. Then run {_VERIFY}."
        )
        return Finding(topic, "fault", found, cure)
    found = f"made on {made.date[:10]}"
    if check:
        found += f", and verified to {check.worst_error:.1%} of the range"
    if check and check.steps:
        return Finding(topic, "good", f"{found}, with even steps between greys")
    cure = (
        f"{_VERIFY} would find merged greys, which make low contrasts wrong, and would store the "
        "gamma ramp, so that `run` notices a night light."
    )
    return Finding(topic, "note", f"{found}; the steps between greys were not measured", cure)


def calibration_note(monitor: Monitor | None) -> str | None:
    """What verifying would add to a calibration that can record without it."""
    if monitor and (finding := calibration(monitor)).verdict == "note":
        return f"The calibration was {finding.found}. {finding.cure}"
    return None


def session_type(desktop: Desktop) -> Finding:
    if desktop.session_type != WAYLAND:
        return Finding("Desktop", "good", desktop.session_type)
    cure = (
        "Log out. On the login screen, click your name, then the gear or the session menu, and "
        'choose "Xorg" or "X11". Current GNOME offers neither: install an X11 desktop, such as '
        "Xfce, and choose that."
    )
    found = "this is a Wayland session, in which the times of frames cannot be known"
    return Finding("Desktop", "fault", found, cure)


def resolution(display: Display, monitor: Monitor) -> Finding:
    found = "screen {} has {} × {} pixels".format(monitor.screen, *display.size_px)
    if display.size_px == (monitor.width_px, monitor.height_px):
        return Finding("Screen", "good", found)
    cure = (
        "Set the display to its native resolution (on a Mac, with no scaling), and check `screen` "
        "in the profile."
    )
    found += f", but the profile says {monitor.width_px} × {monitor.height_px}"
    return Finding("Screen", "fault", found, cure)


def gamma_ramp(now: GammaRamp | None, monitor: Monitor) -> Finding:
    topic, then = "Gamma ramp", monitor.calibration and monitor.calibration.gamma_ramp
    if then and then != now:
        found = (
            f"the gamma ramp has changed since the calibration. It was {then}, and is now "
            f"{now or 'unreadable'}"
        )
        cure = RAMP_CURE if then.checksum == IDENTITY else "Restore the earlier colour settings."
        return Finding(topic, "fault", found, f"{cure} Or else calibrate again.")
    if now is None:
        cure = "A night light would go unnoticed, so make sure that it is off."
        return Finding(topic, "note", "the system does not tell", cure)
    found = f"{now}, as at the calibration" if then else str(now)
    if now.checksum == IDENTITY:
        return Finding(topic, "good", found)
    return Finding(topic, "note", found, f"{RAMP_CURE} Then calibrate again.")


def page_flips(booth: Booth, monitor: Monitor, scene: Scene) -> tuple[bool | None, Finding]:
    """Whether frames are flipped and not copied, where that can be known."""
    topic, flips = "Frames", booth.desktop and booth.desktop.page_flips
    if not flips:
        cure = "A photodiode shows whether the compositor adds a frame of delay."
        return None, Finding(topic, "note", "they pass through the system's compositor", cure)
    (loaded,) = booth.display.load([scene])
    used = flips.used(lambda: booth.display.flip(loaded))
    if used:
        return used, Finding(topic, "good", "each is flipped onto the screen whole")
    if used is None:
        found = "the window covers its X screen; the driver does not say if it flips or copies"
        if flips.has_compositor:
            return used, Finding(topic, "note", f"{found}, and a compositor runs", _NO_COMPOSITOR)
        return used, Finding(topic, "good", found)
    found, cure = "X copies each frame to the screen, so it may tear and its time is inexact", ""
    if flips.covers_x_screen:
        cure = _NO_COMPOSITOR
    else:
        found += ". The window is only part of an X screen of {} × {} pixels".format(
            *flips.x_screen_px
        )
        cure = _OWN_X_SCREEN
    if monitor.allow_copied_frames:
        return used, Finding(topic, "note", found, cure)
    cure += " Where tearing does not matter, put `allow_copied_frames: true` in the profile."
    return used, Finding(topic, "fault", found, cure)


def refresh_rate(refresh: Refresh, monitor: Monitor) -> Finding:
    topic, found = "Refresh", None
    if abs(refresh.hz / monitor.refresh_hz - 1) > REFRESH_TOLERANCE:
        found = f"the screen showed {refresh.hz:.1f} frames a second"
    elif refresh.jitter > JITTER_TOLERANCE:
        found = f"the durations of frames vary by {refresh.jitter:.0%}"
    if found:
        found += f", but the profile says a steady {monitor.refresh_hz:g} Hz"
        cure = (
            f"In the display settings, choose {monitor.refresh_hz:g} Hz, turn vertical sync on, "
            "and turn variable refresh off."
        )
        return Finding(topic, "fault", found, cure)
    found = (
        f"{refresh.hz:.2f} Hz (profile: {monitor.refresh_hz:g}); the middle half of frame times "
        f"spans {1000 * refresh.jitter / refresh.hz:.2f} ms"
    )
    return Finding(topic, "good", found)


def frame_times(refresh: Refresh, display: Display, flipped: bool | None) -> tuple[str, Finding]:
    """The kind of time that the log will hold."""
    kind = "copy" if flipped is False else "clock" if display.refresh_count is None else "driver"
    topic = "Frame times"
    if not refresh.flips_wait:
        found = (
            "the graphics driver reports each frame before the monitor shows it, so the logged "
            "times would be early"
        )
        cure = "Turn off triple buffering and the compositor, or update the driver."
        return kind, Finding(topic, "fault", found, cure)
    if kind == "copy":
        found = "those of the copies; part of a picture may appear a refresh later"
        return kind, Finding(topic, "note", found, "See Frames.")
    timer = {"driver": "the driver's, of each refresh", "clock": "the clock's, after each flip"}
    return kind, Finding(topic, "good", timer[kind])


def start_recording(booth: Booth, monitor: Monitor) -> dict[str, Any]:
    """Refuse a desktop or screen that cannot record, and give the facts of one that can."""
    if desktop := booth.desktop:
        session_type(desktop).require()
    resolution(booth.display, monitor).require()
    booth.display.set_curve(monitor.gun_curves_cd_m2)
    if desktop is None:
        return {}
    ramp = desktop.gamma_ramp()
    gamma_ramp(ramp, monitor).require()
    _hold_ramp(desktop, booth.display, ramp)
    return {
        "session_type": desktop.session_type,
        "driver": desktop.driver,
        "priority": "raised" if desktop.raise_priority() else "normal",
        "gamma_ramp": ramp and ramp.checksum,
    }


def require_timing(
    booth: Booth, monitor: Monitor, scene: Scene, refresh: Refresh
) -> dict[str, Any]:
    """Refuse frames that cannot be timed, and give the facts of those that can."""
    flipped, frames = page_flips(booth, monitor, scene)
    kind, times = frame_times(refresh, booth.display, flipped)
    for finding in (refresh_rate(refresh, monitor), times, frames):
        finding.require(f"Then test it with `psybooth timing`. No trial was run. {OR_PILOT}")
    return {"flip_times": kind, "page_flips": flipped}


def check_same_booth(earlier: Sequence[Mapping[str, Any]], sitting: Mapping[str, Any]) -> None:
    """Refuse to resume with other keys, or with another ramp where the profile stores none."""
    check_same_keys(earlier, sitting)
    if not earlier:
        return
    was, now = (each.get("display", {}).get("gamma_ramp") for each in (earlier[-1], sitting))
    if was and now and was != now and earlier[-1]["monitor"] == sitting["monitor"]:
        raise InputError(
            f"this session was begun with another set-up. The gamma ramp has changed. {RAMP_CURE} "
            "To resume as things are now, add --new-setup."
        )


def sound_facts(speaker: Speaker) -> dict[str, Any]:
    return {
        "sound_device": speaker.name,
        "sound_system": speaker.system,
        "sound_delay_ms": speaker.delay_ms,
    }


def _hold_ramp(desktop: Desktop, display: Display, ramp: GammaRamp | None) -> None:
    due = 0.0

    def check() -> None:
        nonlocal due
        if ramp and display.now() >= due:
            due = display.now() + RAMP_EVERY_S
            if desktop.gamma_ramp() != ramp:
                raise InputError(
                    "the gamma ramp has just changed, so the run has stopped, with every answer "
                    "saved. Turn off the night light, and run the same command again to resume"
                )

    desktop.between_trials = check
