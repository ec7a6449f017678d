"""A picture sheet: for each condition, a whole screen and the stimulus at its levels."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..analysis.results import Chart
from ..stimuli.frames import Scene, flatten
from ..stimuli.geometry import Box
from .config import Experiment
from .covering import covering_trials
from .monitor import Monitor
from .scene import Composer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_LEVELS = 8
MOST_ROWS = 24


def picture_sheet(experiment: Experiment, monitor: Monitor) -> Chart:
    composer = Composer.of(experiment, monitor)
    rows = [(block, variant) for block in experiment.blocks for variant in block.variants]
    more = f" (the first {MOST_ROWS} of {len(rows)} conditions)" * (len(rows) > MOST_ROWS)
    rows = rows[:MOST_ROWS]

    def seen(scene: Scene, box: Box) -> NDArray:
        """Encoded for an ordinary screen, whose white stands for the monitor's."""
        return np.clip(flatten(scene, box) / monitor.curve_cd_m2[-1], 0, 1) ** (1 / 2.2)

    def draw(figure: Figure) -> None:
        grid = figure.add_gridspec(len(rows), MOST_LEVELS + 1, width_ratios=[2] + [1] * MOST_LEVELS)
        figure.suptitle(
            f"As on {monitor.name}{more}. Faint contrasts may not show in this picture."
        )
        for row, (block, variant) in enumerate(rows):
            trials = list(covering_trials(block, variant, seed=0))
            scene = next(scene for scene in composer.scenes(trials[-1]) if scene.pictures)
            whole = Box(0, 0, monitor.width_px, monitor.height_px)
            panels = [(f"{block.label}: {variant.name}", seen(scene, whole)[::2, ::2])]
            shown = {s.level: (t, s) for t in trials for interval in t.intervals for s in interval}
            levels, axis = sorted(shown), block.axis(variant)
            for index in np.unique(
                np.linspace(0, len(levels) - 1, MOST_LEVELS).round().astype(int)
            ):
                picture = composer.picture(*shown[levels[index]])
                alone = Scene(scene.background_cd_m2, [picture])
                panels.append((f"{levels[index]:.4g} {axis['unit']}", seen(alone, picture.box)))
            for column, (title, image) in enumerate(panels):
                axes = figure.add_subplot(grid[row, column])
                axes.imshow(image)
                axes.set_title(title)
                axes.set_axis_off()

    return Chart("preview", "The stimuli", draw, size_in=(15, 0.4 + 2.1 * len(rows)))
