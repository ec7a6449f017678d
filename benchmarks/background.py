"""Do `watch` and `stop` cost frames or delay trials? `python -m benchmarks.background [SECONDS]`.

Sessions are recorded on the tests' filmed 60 Hz screen, and answered at random.
"""

from __future__ import annotations

import itertools
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from psybooth.runner.devices.virtual_screen import start_virtual_screen

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
import film
import rig

TURN_S = 3
GABOR = {"kind": "gabor", "frequency_cpd": 0.4, "sd_deg": 2}
TIMING = {"gap_ms": 100, "stimulus_ms": 200, "between_ms": 100}


class Recording:
    def __init__(self, folder: Path, display: str, settings: dict[str, Any]) -> None:
        self.person, self.data = rig.Outsider(display), folder / "data"
        self.camera = film.Camera(self.person, folder)
        block = rig.two_intervals(stimulus=GABOR, repeats=1000, timing=TIMING, **settings)
        config = rig.write_yaml(folder / "a.yaml", {"blocks": [block], "spoiled_in_a_row": 100})
        monitor = film.profile(folder)
        self.person.start("run", config, "--subject", 1, "--monitor", monitor, "--data", self.data)

    def answer(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self.person.until(lambda: time.monotonic() > end, self._press, seconds + 10)

    def begin(self) -> None:
        self.person.until(lambda: len(rig.rows(self.data)) >= 10, self._press, seconds=120)

    def _press(self) -> None:
        self.person.keys("key", "space", random.choice(["Left", "Right"]))
        time.sleep(0.15)


@contextmanager
def recording(**settings: Any) -> Iterator[Recording]:
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        display, server = start_virtual_screen(*film.SIZE_PX)
        stack.callback(server.terminate)
        session = Recording(Path(name), display, settings)
        stack.callback(session.person.process.wait)
        stack.callback(session.person.process.terminate)
        session.begin()
        yield session


def _frames(stimuli: Sequence[Any]) -> str:
    frames, missed = sum(len(each.greys) for each in stimuli), sum(each.missed for each in stimuli)
    return f"{missed} of {frames} refreshes missed in {len(stimuli)} stimuli"


def with_watch(seconds: float) -> None:
    """`watch` refits without a pause. It is frozen and released in turn, so that whatever else the
    machine does falls on both halves alike."""
    with recording() as session, ExitStack() as stack:
        words = [rig.PSYBOOTH, "watch", session.data, "--every", "0.1", "-o", session.data.parent]
        # As from another terminal, which Linux may give a share of the processor of its own.
        watcher = subprocess.Popen(words, stdout=subprocess.DEVNULL, start_new_session=True)
        stack.callback(watcher.kill)
        turns, signs = [], itertools.cycle([signal.SIGCONT, signal.SIGSTOP])
        for sign in itertools.islice(signs, round(seconds / TURN_S)):
            watcher.send_signal(sign)
            turns.append(time.monotonic())
            session.answer(TURN_S)
        stimuli = [each for each in session.camera.film().stimuli() if each.onset_s > turns[0]]
    frozen = np.searchsorted(turns, [each.onset_s for each in stimuli]) % 2 == 0
    for name, chosen in (("running", ~frozen), ("frozen", frozen)):
        print(f"watch {name}: {_frames(list(itertools.compress(stimuli, chosen)))}")


def with_stop(seconds: float) -> None:
    """The precision is never reached, so the block is fitted again and again."""
    for name, settings in ("with stop", {"stop": {"precision": 1e-6}}), ("without", {}):
        with recording(**settings) as session:
            session.answer(seconds / 2)
            stimuli, rows = session.camera.film().stimuli(), rig.rows(session.data)
        fits = sum(row.get("precise", "n/a") != "n/a" for row in rows)
        late_ms = 1000 * np.quantile([float(row["late_start"]) for row in rows[1:]], [0.5, 1])
        print(
            f"{name}: {_frames(stimuli)}; {fits} fits; {len(rows)} trials began a median of "
            f"{late_ms[0]:.0f} ms late, and at most {late_ms[1]:.0f} ms"
        )


if __name__ == "__main__":
    for study in with_stop, with_watch:
        study(float(sys.argv[1]) if sys.argv[1:] else 180)
