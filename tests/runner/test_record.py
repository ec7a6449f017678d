"""Sessions on disk, and things going wrong."""

import errno
import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import lab
import pytest
import rig

from psybooth.analysis import read_session
from psybooth.analysis.errors import InputError
from psybooth.experiments.design.sequence import Sequence
from psybooth.runner.record import Request, record
from psybooth.runner.storage import durable

CONFIG = rig.experiment(rig.triads(repeats=2), rig.yes_no(), sitting_limit_min=0.015)


def sit(data, config=CONFIG, subject="01", **options):
    """One sitting, which the time limit ends after about ten trials."""
    return record(Request(config, subject, "simulated", data=data, window=False, **options))


def finish(data, **options):
    while not (outcome := sit(data, **options)).finished:
        pass
    return rig.rows(outcome.folder, without=rig.MEASURED)


def log_of(outcome):
    return next(outcome.folder.rglob("*slantmlds_events.tsv"))


def test_a_finished_session_is_never_overwritten_and_the_next_has_a_fresh_seed(tmp_path):
    first = finish(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.glob("sub-01/ses-01/beh/*")}
    assert finish(tmp_path) != first
    assert [path.name for path in sorted(tmp_path.glob("sub-01/*"))] == ["ses-01", "ses-02"]
    assert before == {path: path.read_bytes() for path in before}


def test_a_changed_config_or_seed_shows_the_difference_and_asks_for_a_new_session(tmp_path):
    begun = sit(tmp_path, seed=1)
    changed = rig.experiment(rig.triads(repeats=3), rig.yes_no(), sitting_limit_min=0.015)
    with pytest.raises(
        InputError, match=r"(?s)blocks\[0\].repeats: was 2, is now 3.*--new-session"
    ):
        sit(tmp_path, changed)
    with pytest.raises(InputError, match="seed: was 1, is now 2"):
        sit(tmp_path, seed=2)
    assert len(rig.rows(tmp_path)) == begun.done
    assert sit(tmp_path, changed, new_session=True).folder.name == "ses-02"
    assert sit(tmp_path).folder == begun.folder


def test_a_simulated_session_is_never_carried_on_by_a_person(tmp_path):
    sit(tmp_path, seed=1)
    with pytest.raises(InputError, match="unfinished simulated session"):
        rig.record_on(rig.FakeDisplay(), CONFIG, tmp_path)


def test_pilots_and_simulations_go_to_data_sets_of_their_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert sit(None).folder == Path("data/simulated/sub-01/ses-01")
    assert rig.record_on(rig.FakeDisplay(), CONFIG, None).folder == Path(
        "data/recorded/sub-01/ses-01"
    )
    assert rig.record_on(rig.FakeDisplay(), CONFIG, None, mode="pilot").folder.parts[1] == "pilot"


def test_two_runners_cannot_write_one_session(tmp_path):
    refusals = []

    def meanwhile(scene, frame):
        if scene.pictures and not refusals:
            words = [
                "run",
                "demo",
                "--subject",
                "01",
                "--simulate",
                "--no-window",
                "--data",
                tmp_path,
            ]
            refusals.append(rig.psybooth(*words, check=False))
        return 0

    rig.record_on(rig.FakeDisplay(drops=meanwhile), CONFIG, tmp_path)
    assert refusals[0].returncode == 1 and "already running subject 01" in refusals[0].stderr


@pytest.mark.parametrize("subject", ["../x", "/tmp/x", "a b", "", "é", "a_b", "x" * 65, "a\n"])
def test_a_subject_label_cannot_leave_the_data_folder(tmp_path, subject):
    with pytest.raises(InputError, match="letters"):
        sit(tmp_path / "data", subject=subject)
    assert not list(tmp_path.iterdir())


def test_observers_without_a_number_take_the_next_row_of_the_latin_square_and_keep_it(tmp_path):
    def row(subject):
        outcome = sit(tmp_path, subject=subject, new_session=True)
        return json.loads(log_of(outcome).with_suffix(".json").read_text())["psybooth"][
            "counterbalance"
        ]

    assert [row(subject) for subject in ("AB", "CD", "AB", "p07")] == [0, 1, 0, 6]


@pytest.mark.parametrize("lost_bytes", [1, 9, 40])
def test_a_torn_last_line_is_set_aside_and_its_trial_asked_again(tmp_path, lost_bytes):
    log = log_of(sit(tmp_path / "torn", seed=3))
    # A power cut leaves the sidecar as it was when the sitting began.
    sidecar = json.loads(log.with_suffix(".json").read_text())
    sidecar["psybooth"]["rows"] = 0
    log.with_suffix(".json").write_text(json.dumps(sidecar))
    log.write_bytes(log.read_bytes()[:-lost_bytes])
    assert finish(tmp_path / "torn") == finish(tmp_path / "whole", seed=3)
    assert len(list(tmp_path.rglob("*_torn.txt"))) == (lost_bytes > 1)


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda lines: [line.replace("\n", "\r\n") for line in lines], "saved by another program"),
        (lambda lines: lines[:3] + lines[4:], "rows"),
        (
            lambda lines: [line.replace("\t20\t", "\t25\t") for line in lines],
            "differ from those that the runner wrote",
        ),
    ],
)
def test_an_edited_log_is_not_carried_on_and_not_touched(tmp_path, edit, expected):
    log = log_of(sit(tmp_path))
    log.write_bytes(edited := "".join(edit(log.read_text().splitlines(True))).encode())
    with pytest.raises(InputError, match=expected):
        sit(tmp_path)
    assert log.read_bytes() == edited


def test_a_full_disk_stops_the_run_with_the_last_answer_saved(tmp_path, monkeypatch):
    real, written = durable.append, []

    def append(path, content):
        written.append(path.suffix)
        if written.count(".tsv") > 6 and list(tmp_path.rglob("reserve")):
            raise OSError(errno.ENOSPC, "No space left on device")
        real(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(durable, "append", append)
        with pytest.raises(InputError, match=r"disk is full\. Every answer is saved"):
            sit(tmp_path / "full", seed=3)
    assert len(rig.rows(tmp_path / "full")) == 5
    assert finish(tmp_path / "full") == finish(tmp_path / "roomy", seed=3)


def test_a_random_draw_that_cannot_be_shown_is_logged_and_does_not_block_the_session(
    tmp_path, monkeypatch
):
    # A mask and a test add up, so that some draws are brighter than the monitor can be.
    mask = {"stimulus": rig.GABOR | {"contrast": {"uniform": [0.5, 1]}}}
    config = rig.experiment(rig.yes_no(levels=[0.4], repeats=8) | {"with": {"mask": mask}})
    monkeypatch.setattr("psybooth.runner.opening.check_displayable", lambda *_: None)
    stops = []
    for _ in range(40):
        try:
            outcome = rig.record_on(rig.FakeDisplay(), config, tmp_path)
            break
        except InputError as error:
            stops.append(str(error))
    assert stops and all("cannot be shown: " in each and "cd/m²" in each for each in stops)
    assert (outcome.finished, outcome.done) == (True, 16)
    trials = read_session(outcome.folder)
    unshown, kept = (trials[trials["excluded_reason"].notna() == left] for left in (True, False))
    assert list(unshown["excluded_reason"]) == ["could not be shown"] * len(stops)
    assert sorted(kept["trial_id"]) == list(range(1, 17))
    signal = kept[kept["signal"] == 1]
    assert unshown["mask.contrast"].min() > signal["mask.contrast"].max()
    rig.psybooth("analyse", outcome.folder)


def test_a_write_that_fails_half_way_leaves_no_partial_row(tmp_path):
    path, before = tmp_path / "log", resource.getrlimit(resource.RLIMIT_FSIZE)
    path.write_bytes(b"x" * 90)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, before[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            durable.append(path, b"y" * 20)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert path.read_bytes() == b"x" * 90


def test_a_read_only_folder_is_found_before_the_window_opens(tmp_path):
    display, root = rig.FakeDisplay(), os.geteuid() == 0
    tmp_path.chmod(0o555)
    if root:
        os.seteuid(65534)
    try:
        with pytest.raises(InputError, match=r"cannot write to .*Permission denied.*--data"):
            rig.record_on(display, CONFIG, tmp_path)
    finally:
        if root:
            os.seteuid(0)
        tmp_path.chmod(0o755)
    assert not display.events


def test_a_log_that_turns_read_only_is_found_before_the_first_trial(tmp_path):
    log = log_of(sit(tmp_path, seed=1))
    real = Path.open

    def guarded(path, mode="r", *args, **options):
        if path == log and "a" in mode:
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return real(path, mode, *args, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "open", guarded)
        patch.setattr(Sequence, "next_trial", lambda self: pytest.fail("a trial was shown"))
        with pytest.raises(PermissionError):
            sit(tmp_path)


def test_a_picture_can_be_redrawn_from_its_row(tmp_path):
    from psybooth.experiments.design.trial import Trial
    from psybooth.experiments.scene import Composer

    display = rig.FakeDisplay()
    row = rig.rows(rig.record_on(display, CONFIG, tmp_path).folder)[-1]
    last = [scene for kind, scene, _ in display.events if kind == "flip" and scene.pictures][-1]
    fields = {name: int(row[name]) for name in ("trial_id", "attempt", "s1", "s2", "s3")}
    block = CONFIG.blocks[0]
    redrawn = Composer(rig.monitor()).scenes(Trial(block, block.variants[0], 1, fields))[-1]
    for again, shown in zip(redrawn.pictures, last.pictures, strict=True):
        assert (again.at(0) == shown.at(0)).all()


def test_100_kills_lose_and_double_no_trial_and_change_no_sequence(tmp_path):
    script = Path(rig.__file__).with_name("killer.py")
    done = subprocess.run(
        [sys.executable, script, tmp_path], capture_output=True, text=True, timeout=400
    )
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert result["kills"] >= 100 and result["spoiled"] > 5
    assert result["blocks_killed_in"] == len(rig.every_task())


def test_a_data_set_with_every_task_and_its_reports_passes_the_bids_validator(tmp_path):
    config = rig.experiment(*rig.every_task())
    notes = 'tired\t"=1+1" <b>\nsecond line'
    outcome = rig.record_on(rig.FakeDisplay(), config, tmp_path, eye="left", notes=notes)
    sit(tmp_path, subject="unfinished")
    rig.psybooth("analyse", outcome.folder, check=False)
    assert list(tmp_path.glob("derivatives/psybooth/**/report.html"))
    (sitting,) = json.loads(log_of(outcome).with_suffix(".json").read_text())["psybooth"][
        "sittings"
    ]
    assert (sitting["eye"], sitting["notes"]) == ("left", notes)

    assert [issue for issue in lab.bids_issues(tmp_path) if issue["severity"] == "error"] == []
