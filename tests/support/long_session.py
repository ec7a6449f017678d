"""Record many trials in a real window, and print memory and CPU time for each tenth of them."""

import json
import sys
import time
from pathlib import Path

import psutil
import rig

from psybooth.runner.devices.window import Window
from psybooth.runner.presenter import Presenter


class Unsynchronised(Window):
    """A steady clock of its own stands in for vertical sync, so that nothing waits."""

    def __init__(self):
        super().__init__()
        self.time, self.now = 0.0, lambda: self.time

    def flip(self, loaded, frame=0):
        super().flip(loaded, frame)
        self.time += 1 / 60
        return self.time


def main(data, trials):
    show, marks = Presenter.trial, []

    def trial(self, trial):
        if trial.fields["trial_id"] % (trials // 10) == 0:
            marks.append((psutil.Process().memory_info().rss / 1e6, time.thread_time()))
        return show(self, trial)

    Presenter.trial = trial
    observer = rig.OBSERVER | {"response_time_ms": 1}
    block = rig.yes_no(
        repeats=trials // 2, timing={"gap_ms": 0}, break_every=100, mark_intervals=False
    )
    block["stimulus"] = {"kind": "gabor", "frequency_cpd": 0.3, "sd_deg": 1}
    outcome = rig.record_on(Unsynchronised(), rig.experiment(block, observer=observer), data)
    print(json.dumps({"rows": len(rig.rows(outcome.folder)), "marks": marks}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
