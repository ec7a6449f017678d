"""`watch`, beside a run."""

import os
import re
import subprocess
import time
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import lab
import pytest
import rig

from psybooth.analysis.logs.sessions import read_place
from psybooth.analysis.report import live
from psybooth.experiments.config import load_experiment
from psybooth.experiments.simulation import model_answer
from psybooth.runner.cli import watch

STAIRCASE = {"method": "staircase", "trials": 10, "step_up": 0.04}


def test_it_follows_a_session_to_its_end_with_no_port_and_no_write_to_the_data(tmp_path):
    data, page = tmp_path / "data", tmp_path / "page.html"
    config = rig.experiment(
        rig.two_intervals(repeats=None, adaptive=STAIRCASE), sitting_limit_min=0.04
    )
    words = [rig.PSYBOOTH, "watch", data, "-o", page, "--every", "0.1"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as watcher:
        try:
            assert "Waiting: there is no folder" in watcher.stdout.readline()
            assert "Waiting: there is no folder" in page.read_text("utf-8")
            done = lab.sit(data, config=config, seed=1).done
            assert 0 < done < 20
            next(line for line in watcher.stdout if f"{done} of 20 trials" in line)
            assert 'http-equiv="refresh"' in page.read_text("utf-8")
            assert os.sched_getscheduler(watcher.pid) == os.SCHED_IDLE
            opened = Path(f"/proc/{watcher.pid}/fd").glob("*")
            assert not [each for each in opened if each.is_socket() and int(each.name) > 2]
            lab.finish(data, config=config)
            before = lab.files(data)
            last = watcher.stdout.read().rpartition("Finished: 20 of 20 trials.")[2]
            assert watcher.wait(60) == 0
        finally:
            watcher.kill()
    assert "Threshold" in last and "detection first" in last and page.as_uri() in last
    assert "refresh" not in page.read_text("utf-8").partition("</head>")[0]
    assert lab.files(data) == before and not (data / "derivatives").exists()


def test_after_a_finished_session_it_waits_for_the_next(tmp_path, monkeypatch):
    config = rig.experiment(rig.yes_no())
    first = lab.finish(tmp_path / "data", "01", config=config)
    watching(monkeypatch, lambda: None, lambda: lab.finish(tmp_path / "data", "02", config=config))
    waiting, _, last = lab.psybooth("watch", tmp_path / "data", "-o", tmp_path).partition("sub-02")
    assert "is finished, and no other has begun" in waiting and "Finished: 8 of 8" in last
    assert "Finished: 8 of 8" in lab.psybooth("watch", first, "-o", tmp_path)


def watching(monkeypatch, *events):
    """Each event happens in one of the pauses between two looks."""
    events = iter(events)
    monkeypatch.setattr(watch, "_give_way", lambda: None)
    monkeypatch.setattr(watch, "time", SimpleNamespace(sleep=lambda _: next(events)()))


def interrupt():
    raise KeyboardInterrupt


def test_the_page_stops_saying_running_when_the_folder_is_lost_or_watch_ends(tmp_path, monkeypatch):
    data, page, seen = tmp_path / "data", tmp_path / "page.html", []
    stopped_after(3, rig.experiment(rig.yes_no()), data, monkeypatch)

    def note_and_move(source, target):
        seen.append(page.read_text("utf-8"))
        source.rename(target)

    moves = (data, tmp_path / "gone"), (tmp_path / "gone", data)
    watching(monkeypatch, *(partial(note_and_move, *each) for each in moves), interrupt)
    with pytest.raises(KeyboardInterrupt):
        watch.watch(data, page)
    running, lost, ended = *seen, page.read_text("utf-8")
    assert "Running: 3 of 8" in running and "Running" not in lost + ended
    assert "there is no folder" in lost and "watch has ended" in ended
    assert all("Last updated 2" in each for each in (running, lost, ended))


def test_one_page_follows_on_to_the_next_observer(tmp_path, monkeypatch, capsys):
    config = rig.experiment(rig.yes_no())
    runs = [partial(lab.finish, tmp_path, who, config=config) for who in ("01", "02", "03")]
    watching(monkeypatch, *runs, interrupt)
    watch.watch(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        watch.watch(tmp_path, all_sessions=True)
    said = capsys.readouterr().out
    assert len(set(re.findall(r"file://\S+", said))) == 1 and said.count("Finished: 8 of 8") == 3


def stopped_after(trials, config, data, monkeypatch, answer=model_answer):
    """A session whose run is, as far as its files show, still going."""

    def answering(experiment, trial):
        if trial.fields["trial_id"] > trials:
            raise KeyboardInterrupt
        return answer(experiment, trial)

    monkeypatch.setattr("psybooth.runner.model_responder.model_answer", answering)
    monkeypatch.setattr("psybooth.runner.storage.trial_log.TrialLog.end", lambda *args: None)
    with pytest.raises(KeyboardInterrupt):
        lab.sit(data, config=config, seed=1)
    return read_place(live.latest(data))


@pytest.mark.parametrize("trials", [0, 1, 3])
def test_the_first_few_trials_raise_no_concern(tmp_path, monkeypatch, trials):
    config = rig.experiment(rig.triads(), rig.yes_no())
    session = stopped_after(trials, config, tmp_path, monkeypatch)
    assert live.progress(session) == f"Running: {trials} of 18 trials."
    assert live.live_page(session)[0].concerns == []


@pytest.mark.parametrize("fault", [None, "one key", "swapped keys"])
def test_a_fault_shows_within_the_first_block(tmp_path, monkeypatch, fault):
    def answer(experiment, trial):
        key, seconds = model_answer(experiment, trial)
        swapped = {"left": "right", "right": "left"}[key]
        return {None: key, "one key": "left", "swapped keys": swapped}[fault], seconds

    session = stopped_after(56, load_experiment("slant-mlds"), tmp_path, monkeypatch, answer)
    assert [check.flag for check in live.live_page(session)[0].concerns] == [fault] * bool(fault)
    minutes = re.fullmatch(
        r"Running: 56 of 840 trials, about (.*) min left.", live.progress(session)
    )
    # A gap of 1 s, and answers that take 2.09 s on average.
    assert int(minutes[1]) == pytest.approx(784 * 3.09 / 60, rel=0.1)
    later = time.time() + 600
    monkeypatch.setattr(time, "time", lambda: later)
    assert live.progress(session).endswith("Nothing has been logged for 10 min.")
