"""From `run` to the instructions on the screen, beside a plain PsychoPy script with one text.

Both run on the tests' filmed 60 Hz screen, and the time is read from the film.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from psybooth.runner.devices.virtual_screen import start_virtual_screen
from psybooth.runner.profiles import save_monitor

from .measure import Cost, Row

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
import film
import rig

PLAIN = """
from psychopy import core, visual
window = visual.Window(fullscr=True, color=0.5)
visual.TextStim(window, "Press space", color=-1).draw()
window.flip()
core.wait(60, 0)
"""
ROUNDS = 5
CONFIG = {
    "blocks": [rig.two_intervals(stimulus={"kind": "gabor", "frequency_cpd": 0.4, "sd_deg": 2})]
}


def _first_screen_s(command: list[object], display: str, folder: Path) -> float:
    """Until dark letters stand on a light ground, which PsychoPy's own splash screen lacks."""
    person = rig.Outsider(display)
    camera, start = film.Camera(person, folder), time.monotonic()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), env=person.env, **quiet) as process:
        seen = 0
        while process.poll() is None:
            time.sleep(0.2)
            so_far = camera.film()
            for refresh, greys in zip(so_far.refreshes[seen:], so_far.greys[seen:], strict=True):
                if greys[0, 0] > 150 and greys[20:-20].min() < 120:
                    process.kill()
                    return refresh * film.FRAME_S - start
            seen = len(so_far.refreshes)
    raise RuntimeError(f"{command} showed no text")


def rows() -> Iterator[Row]:
    display, server = start_virtual_screen(*film.SIZE_PX)
    with tempfile.TemporaryDirectory() as name, server:
        folder = Path(name)
        save_monitor(rig.monitor(*film.SIZE_PX), folder / "booth.yaml")
        run = [rig.PSYBOOTH, "run", rig.write_yaml(folder / "study.yaml", CONFIG)]
        run += ["--subject", "01", "--monitor", folder / "booth.yaml", "--new-session", "--data"]
        commands = {
            "plain": [sys.executable, "-c", PLAIN],
            "recorded": [*run, folder / "recorded"],
            "pilot": [*run, folder / "pilot", "--pilot"],
        }
        times: dict[str, list[float]] = {kind: [] for kind in commands}
        for _ in range(ROUNDS):
            for kind, command in commands.items():
                times[kind].append(_first_screen_s(command, display, folder))
        server.terminate()
    plain = Cost(min(times.pop("plain")))
    for kind, seconds in times.items():
        ours = Cost(min(seconds))
        yield Row("`run` to the first screen", "command", kind, ours, "PsychoPy", plain, 1 / 1.25)
