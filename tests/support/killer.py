"""Kill recordings at random moments, and hold each log to an uninterrupted run's.

A program of its own, because it forks. It prints a summary, or fails an assertion.
"""

import json
import os
import random
import signal
import sys
import time
import traceback
from pathlib import Path

import rig

import psybooth.analysis.logs.reading  # noqa: F401 - imported once, not in every child
from psybooth.runner import opening
from psybooth.runner.presenter import Presenter

CONFIG = rig.experiment(*rig.every_task(), spoiled_in_a_row=100)
show = Presenter.trial


def run(data, announce=lambda: None):
    display = rig.FakeDisplay()

    def trial(self, trial):
        announce()
        spoil = (trial.fields["trial_id"] * 7 + trial.fields["attempt"]) % 11 == 0
        display.drops = lambda scene, frame: spoil and bool(scene.pictures)
        return show(self, trial)

    Presenter.trial = trial
    rig.record_on(display, CONFIG, data)


def live_briefly(data, rng, startup_s):
    """Gives how many trials were begun, and whether the run was killed before its end."""
    reading, writing = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            run(data, lambda: os.write(writing, b"."))
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    os.close(writing)
    with os.fdopen(reading, "rb", buffering=0) as pipe:
        if rng.random() < 0.3:
            begun = b""
            time.sleep(rng.uniform(0, startup_s))
        else:
            begun = pipe.read(1) + pipe.read(1) + pipe.read(1)
            time.sleep(rng.uniform(0, 0.008))
        os.kill(pid, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return len(begun + pipe.read()), status != 0


def finished(data):
    sidecars = list(data.glob("sub-01/ses-01/beh/*.json"))
    return sidecars and all(json.loads(s.read_text())["psybooth"]["finished"] for s in sidecars)


def main(root):
    rng = random.Random(0)
    run(root / "whole")
    whole = rig.rows(root / "whole", without=rig.MEASURED)
    opening.check_displayable = lambda *args: None  # It has just passed, and writes nothing.
    kills, blocks = 0, set()

    def enough():
        return kills >= 100 and len(blocks) == len(CONFIG.blocks)

    for session in range(50):
        data, logged = root / str(session), []
        while not (finished(data) or enough()):
            begun, killed = live_briefly(data, rng, startup_s=0.15)
            before, logged = logged, rig.rows(data, without=rig.MEASURED)
            assert logged == whole[: len(logged)]
            # Once the next trial has begun, the one before it was answered and must be on disk.
            assert len(before) + begun - 1 <= len(logged) <= len(before) + begun
            kills += killed
            blocks.add(whole[min(len(logged), len(whole) - 1)]["config_block"])
        if not finished(data):
            run(data)
        assert rig.rows(data, without=rig.MEASURED) == whole
        assert not list(data.glob("sub-01/ses-02"))
        if enough():
            break
    spoiled = sum(row["excluded_reason"] != "n/a" for row in whole)
    print(json.dumps({"kills": kills, "blocks_killed_in": len(blocks), "spoiled": spoiled}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
