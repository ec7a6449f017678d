"""Does `watch` on the booth's own computer cost frames? `python -m benchmarks.watch [SECONDS]`.

A session is recorded on the tests' filmed 60 Hz screen. `watch` refits it without a pause, and is
frozen and released in turn, so that whatever else the machine does falls on both halves alike.
"""

from __future__ import annotations

import importlib
import itertools
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from psybooth.runner.devices.virtual_screen import start_virtual_screen

TURN_S = 3
GABOR = {"kind": "gabor", "frequency_cpd": 0.4, "sd_deg": 2}
TIMING = {"gap_ms": 100, "stimulus_ms": 200, "between_ms": 100}


def main(seconds: float, folder: Path, stack: ExitStack) -> None:
    sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
    film, rig = map(importlib.import_module, ("film", "rig"))
    display, server = start_virtual_screen(*film.SIZE_PX)
    stack.callback(server.terminate)
    person, data = rig.Outsider(display), folder / "data"
    camera = film.Camera(person, folder)
    block = rig.two_intervals(stimulus=GABOR, repeats=1000, timing=TIMING)
    config = rig.write_yaml(folder / "a.yaml", {"blocks": [block], "spoiled_in_a_row": 100})
    data.mkdir()
    words = [rig.PSYBOOTH, "watch", data, "--every", "0.1", "-o", folder]
    # As from another terminal, which Linux may give a share of the processor of its own.
    watcher = subprocess.Popen(words, stdout=subprocess.DEVNULL, start_new_session=True)
    stack.callback(watcher.kill)
    person.start("run", config, "--subject", 1, "--monitor", film.profile(folder), "--data", data)
    stack.callback(person.process.kill)

    def answer() -> None:
        person.keys("key", "space", random.choice(["Left", "Right"]))
        time.sleep(0.15)

    person.until(lambda: len(rig.rows(data)) >= 10, answer, seconds=120)
    turns, cpu_before = [], _cpu_s(watcher.pid)
    for sign in itertools.islice(
        itertools.cycle([signal.SIGCONT, signal.SIGSTOP]), round(seconds / TURN_S)
    ):
        watcher.send_signal(sign)
        turns.append(time.monotonic())
        person.until(lambda: time.monotonic() > turns[-1] + TURN_S, answer)
    cpu_s = _cpu_s(watcher.pid) - cpu_before

    stimuli = [each for each in camera.film().stimuli() if each.onset_s > turns[0]]
    frozen = np.searchsorted(turns, [each.onset_s for each in stimuli]) % 2 == 0
    print("| watch | stimuli on film | their frames | missed refreshes |\n" + "| --- " * 4 + "|")
    for name, chosen in (("running", ~frozen), ("frozen", frozen)):
        own = list(itertools.compress(stimuli, chosen))
        frames, missed = sum(len(each.greys) for each in own), sum(each.missed for each in own)
        print(f"| {name} | {len(own)} | {frames} | {missed} |")
    print(f"\nwatch computed for {cpu_s:.0f} s of the {seconds / 2:.0f} s in which it could.")


def _cpu_s(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as cleaning:
        main(float(sys.argv[1]) if sys.argv[1:] else 240, Path(scratch), cleaning)
