"""A virtual screen with a refresh, on which recorded sessions run for real and are filmed.

    person = outsider(*film.SIZE_PX)
    camera = film.Camera(person, tmp_path)
    person.start("run", config, "--subject", "01", "--monitor", film.profile(tmp_path))
    ...
    camera.film().stimuli()

Any frame can drop on a busy machine, so compare the log with the film, and not with the plan.
"""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rig

from psybooth.runner.profiles import save_monitor

SIZE_PX = (256, 160)
"""Small enough for software to draw at 60 Hz with time to spare."""
FRAME_S = 0.016666667
PHOTODIODE = {"corner": "bottom-right", "size_mm": 5}


def profile(folder, **changes):
    """A calibrated profile of this screen, with a patch that is white during each stimulus."""
    save_monitor(rig.monitor(*SIZE_PX, photodiode=PHOTODIODE, **changes), folder / "booth.yaml")
    return folder / "booth.yaml"


@dataclass
class Film:
    refreshes: np.ndarray
    """The refresh on which each frame appeared, on the monotonic clock."""
    greys: np.ndarray

    def stimuli(self):
        """Each run of frames on which the photodiode patch is white."""
        lit = np.r_[False, self.greys[:, -1, -1] == 255]
        edges = np.flatnonzero(np.diff(lit))
        return [
            Stimulus(self.refreshes[start : end + 1], self.greys[start:end])
            for start, end in zip(edges[::2], edges[1::2], strict=False)
        ]


@dataclass
class Stimulus:
    refreshes: np.ndarray
    """Of each frame, and then of the frame that replaced the last."""
    greys: np.ndarray

    @property
    def onset_s(self):
        return self.refreshes[0] * FRAME_S

    @property
    def duration_s(self):
        return (self.refreshes[-1] - self.refreshes[0]) * FRAME_S

    @property
    def missed(self):
        return int((np.diff(self.refreshes) - 1).sum())


class Camera:
    """Films whatever `person` starts from now on. See filmed_screen.c for the settings."""

    def __init__(self, person, folder, driver="mesa", holds=(), swaps=""):
        self.path = folder / "film"
        self.path.write_bytes(b"")
        person.env |= {
            "LD_LIBRARY_PATH": str(_stand_in(folder / "gl")),
            "LP_NUM_THREADS": "0",
            "FILM": str(self.path),
            "FILM_DRIVER": driver,
            "FILM_SWAPS": swaps,
            "FILM_HOLDS": f",{','.join(map(str, holds))},",
        }

    def film(self):
        """All the whole frames so far."""
        frame = np.dtype([("refresh", np.int64), ("greys", np.uint8, SIZE_PX[::-1])])
        count = self.path.stat().st_size // frame.itemsize
        frames = np.memmap(self.path, frame, "r", shape=count) if count else np.empty(0, frame)
        return Film(frames["refresh"], frames["greys"][:, ::-1])


def _stand_in(folder):
    """It has the real library's name, so it links to the real one under another."""
    if not folder.exists():
        folder.mkdir()
        real = subprocess.check_output(["cc", "-print-file-name=libGL.so.1"], text=True).strip()
        source, renamed = Path(__file__).with_name("filmed_screen.c"), folder / "libreal.so"
        subprocess.run(["cc", "-shared", "-o", renamed, "-x", "c", "/dev/null"], check=True)
        link = ["-Wl,--no-as-needed", f"-L{folder}", "-lreal", "-ldl", "-l:libX11.so.6"]
        subprocess.run(
            ["cc", "-shared", "-fPIC", "-w", "-o", folder / "libGL.so.1", source, *link], check=True
        )
        renamed.unlink()
        renamed.symlink_to(real)
    return folder
