"""What `run` says before the first trial and at each break."""

import re
from contextlib import nullcontext

import rig

from psybooth.runner.devices.booth import Booth
from psybooth.runner.model_responder import ModelResponder
from psybooth.runner.record import Request, record

LEVELS = list(range(0, 80, 10))


def test_the_announcement_and_the_line_at_each_break_agree_with_the_log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # The config expects an answer after 2 s, but this observer takes 4.
    expected, real = (rig.SLANT_OBSERVER | {"response_time_ms": ms} for ms in (2000, 4000))
    block = rig.triads(levels=LEVELS, repeats=2, break_every=56, observer=expected)
    config, said = rig.experiment(block | {"timing": {"gap_ms": 1000}}), []
    monkeypatch.setattr(type(config), "model_observer", lambda *args: slow)
    slow = rig.experiment(block | {"observer": real}).blocks[0].observer
    request = Request(config, "07", "simulated", window=False, seed=1, eye="left")
    rows = rig.rows(record(request, say=said.append).folder)
    assert said[0].splitlines() == [
        "Subject  sub-07, a new subject",
        "Session  ses-01 (simulated), new",
        f"Folder   {tmp_path}/data/simulated/sub-07/ses-01",
        "To do    112 trials, about 6 min",
        "Eye      left",
    ]
    sizes = [[abs(float(r[a]) - float(r["s2"])) for a in ("s1", "s3")] for r in rows[:56]]
    easy = [
        (r["response"] == "1") == (second > first)
        for r, (first, second) in zip(rows, sizes, strict=False)
        if max(first, second) >= 5 * min(first, second)
    ]
    minutes = (float(rows[-1]["onset"]) - float(rows[56]["onset"])) / 60
    assert said[1:] == [
        f"Block 1 of 2 done; 56 of 112 trials; about {minutes:.0f} min left; "
        f"{sum(easy)} of {len(easy)} easy trials right."
    ]


def test_a_break_tells_of_dropped_frames_and_swapped_keys(tmp_path):
    timing = rig.QUICK | {"between_ms": 0}
    config = rig.experiment(
        rig.two_intervals(repeats=14, break_every=40, timing=timing, levels=[0.2, 0.4, 0.6])
    )
    swap, said = {"left": "right", "right": "left"}, []

    class Swapped(ModelResponder):
        def press(self, *args, **options):
            press = super().press(*args, **options)
            return press and type(press)(swap.get(press.key, press.key), press.time)

    flips = iter(range(10**6))
    booth = Booth(rig.FakeDisplay(drops=lambda *args: next(flips) % 17 == 0), Swapped(config))
    request = Request(config, "01", "pilot", rig.monitor(), tmp_path, seed=1)
    record(request, booth_at=lambda screen: nullcontext(booth), say=said.append)
    dropped = sum(int(row["dropped_frames"]) for row in rig.rows(tmp_path)[:40])
    assert dropped and re.search(f"dropped frames: {dropped}.\n  CONCERN: .*swapped", said[1])
