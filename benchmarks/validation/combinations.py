"""Whatever `check` accepts must run, resume as if unbroken, be analysed, and recover its observer.

python -m benchmarks.validation.combinations [COUNT] [FIRST SEED]
"""

from __future__ import annotations

import json
import sys
import tempfile
import traceback
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from ruamel.yaml import YAML

from psybooth.analysis import InputError, analyse, read_session
from psybooth.analysis.logs.pooling import pools
from psybooth.analysis.methods import METHODS
from psybooth.analysis.plotting import save
from psybooth.experiments.config import Experiment, load_experiment
from psybooth.experiments.monitor import Monitor
from psybooth.experiments.planning.targets import estimates
from psybooth.experiments.planning.truth import truths_of
from psybooth.experiments.scene import Composer
from psybooth.experiments.showing.displayable import check_displayable
from psybooth.experiments.showing.preview import picture_sheet
from psybooth.runner.devices.booth import Booth
from psybooth.runner.model_responder import ModelResponder
from psybooth.runner.profiles import monitor_for
from psybooth.runner.record import Request, record, record_simulated
from psybooth.stimuli.frames import Scene, flatten

from .random_designs import random_config

_OF_A_SITTING = ["onset", "sitting", "after_pause", "second_onset", "onset_3", "duration"]


class Clock:
    """In place of a window. It keeps the scenes of each trial."""

    refresh_count = None

    def __init__(self, monitor: Monitor) -> None:
        self.size_px, self.time, self.trials = (monitor.width_px, monitor.height_px), 0.0, []

    def load(self, scenes: Sequence[Scene]) -> Sequence[Scene]:
        self.trials += [scenes[1:]] * (len(scenes) > 1)
        return scenes

    def flip(self, loaded: Scene, frame: int = 0) -> float:
        self.time += 1 / 60
        return self.time

    def revise(self, loaded: Scene, scene: Scene) -> Scene:
        return scene

    def now(self) -> float:
        return self.time

    def set_curve(self, *_: Any, **__: Any) -> None:
        """It shows nothing."""

    reset_pointer = sleep = set_curve


def tried(seed: int, folder: Path) -> str | list[tuple[float, float, float, float]]:
    """Why the design was refused, or each main estimate, its interval and the truth."""
    config = random_config(np.random.default_rng(seed), folder)

    def load(**settings: Any) -> Experiment:
        YAML(typ="safe").dump(json.loads(json.dumps(config | settings)), folder / "design.yaml")
        return load_experiment(folder / "design.yaml")

    try:
        experiment = load()
        monitor = monitor_for(experiment, None).changed(width_px=960, height_px=600)
        check_displayable(experiment, monitor)
    except InputError as error:
        return str(error).replace(str(folder), "")
    first = experiment.blocks[0].variants[0].name
    save(picture_sheet(experiment, monitor, first), folder / "preview.png", "png")
    _shows_what_it_logs(load(sitting_limit_min=0.15), monitor, folder / "shown")
    whole = record_simulated(experiment, subject="01", data=folder / "whole", seed=seed)
    broken = load(sitting_limit_min=1)
    resumed = record_simulated(broken, subject="01", data=folder / "broken", seed=seed)
    trials, again = (read_session(each) for each in (whole, resumed))
    same = [name for name in trials if name not in _OF_A_SITTING and ".measured_" not in name]
    pd.testing.assert_frame_equal(trials[same], again[same])
    results = json.loads(json.dumps(analyse(whole, jobs=1).to_dict(), allow_nan=False))["results"]
    assert results and not [each["error"] for each in results if "error" in each], results

    (block,) = experiment.blocks
    method = METHODS[block.main_method]
    truths = truths_of(experiment, [experiment.model_observer(block, v) for v in block.variants])
    found = estimates(pools(trials), method, method.quick, truths)
    return [(*each, target.truth) for target, each in found if target.main and None not in each]


def _shows_what_it_logs(experiment: Experiment, monitor: Monitor, data: Path) -> None:
    clock, composer = Clock(monitor), Composer.of(experiment, monitor)
    booth = Booth(clock, ModelResponder(experiment), open_speaker=lambda _: nullcontext())
    request = Request(experiment, "01", "simulated", monitor, data, seed=1)
    folder = record(request, booth_at=lambda _: nullcontext(booth)).folder
    log = pd.read_csv(next(folder.rglob("*_events.tsv")), sep="\t", na_values="n/a")
    for row, scenes in zip(log.to_dict("records"), clock.trials, strict=True):
        redrawn = composer.scenes(experiment.logged_trial(row, seed=1))
        for shown, again in zip(scenes, redrawn, strict=True):
            assert shown.frames == again.frames
            for layer in shown.pictures if shown.frames else ():
                frame = max(layer.start, 0)
                assert np.array_equal(*(flatten(s, layer.box, frame) for s in (shown, again)))


def main(count: int = 300, first: int = 0) -> None:
    refused, failed, found = Counter(), [], []
    for seed in range(first, first + count):
        with tempfile.TemporaryDirectory() as folder:
            try:
                outcome = tried(seed, Path(folder))
            except Exception:
                failed.append(seed)
                print(f"Seed {seed}:\n{traceback.format_exc(limit=-3)}", flush=True)
                continue
        if isinstance(outcome, str):
            refused[outcome.rpartition(": ")[2][:90]] += 1
        else:
            found += [(seed, *each) for each in outcome]
    seeds, value, low, high, true = np.transpose(found)
    far = np.abs(true - value) > 2 * np.where(true > value, high - value, value - low)
    print(*(f"Refused {times}: {why}" for why, times in refused.most_common()), sep="\n")
    print(f"{count - refused.total()} of {count} were accepted. These failed: {failed or 'none'}.")
    print(f"{np.mean((low <= true) & (true <= high)):.1%} of {len(true)} intervals held the truth.")
    print(f"Off by twice the interval: {sorted(set(map(int, seeds[far]))) or 'none'}.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
