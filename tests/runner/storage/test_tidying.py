"""`discard`, `move` and `export`."""

import itertools
import json
import os
import re
import shutil
import socket
import zipfile
from pathlib import Path

import lab
import pytest
import rig
from lab import TRIALS, counted, files, finish, psybooth, sit
from PIL import Image

from psybooth.analysis import InputError, analyse, read_session
from psybooth.experiments.config import load_experiment
from psybooth.runner.storage.data_set import locked
from psybooth.runner.storage.tidying import move


def test_discarding_changes_no_table_is_counted_in_the_report_and_can_be_undone(tmp_path):
    finish(tmp_path)
    bad = sit(tmp_path).folder
    before = files(bad)
    with pytest.raises(InputError, match="say why"):
        psybooth("discard", bad)
    with pytest.raises(InputError, match="several sessions"):
        psybooth("discard", bad.parent, "--reason", "asleep")
    psybooth("discard", bad, "--reason", "fell asleep")
    assert all(files(bad)[path] == before[path] for path in before if path.suffix == ".tsv")
    assert "fell asleep" in psybooth("sessions", tmp_path)
    results = analyse(tmp_path / "sub-01").to_dict()
    assert [each["status"] for each in results["sessions"]] == ["finished", "discarded"]
    assert sit(tmp_path).folder.name == "ses-03"
    psybooth("discard", bad, "--undo")
    assert files(bad) == before


def test_a_session_with_a_damaged_sidecar_can_be_discarded_too(tmp_path):
    folder = sit(tmp_path).folder
    min(folder.rglob("*.json")).write_text("{")
    before = files(folder)
    with pytest.raises(InputError, match="not valid JSON") as refusal:
        sit(tmp_path)
    psybooth(*lab.advised(refusal.value)[0])
    assert not folder.exists()
    psybooth("discard", folder, "--undo")
    assert files(folder) == before


def test_a_running_session_is_neither_moved_nor_discarded(tmp_path):
    folder = sit(tmp_path).folder
    with locked(tmp_path, "01", "simulated"):
        for words in (["move", folder, "--subject", "02"], ["discard", folder, "--reason", "x"]):
            with pytest.raises(InputError, match="already running"):
                psybooth(*words)


def test_a_moved_session_takes_the_next_number_with_its_other_files_and_resumes(tmp_path):
    finish(tmp_path, "02")
    folder = sit(tmp_path).folder
    (folder / "sub-01_ses-01_notes.txt").write_text("squints")
    psybooth("move", folder, "--subject", "sub-02")
    assert not folder.parent.exists()
    assert finish(tmp_path, "02").name == "ses-02"
    assert (tmp_path / "sub-02/ses-02/sub-02_ses-02_notes.txt").read_text() == "squints"
    assert counted(tmp_path) == ({"02": 2 * TRIALS}, "")


def test_bringing_a_session_in_again_adds_only_its_new_rows(tmp_path):
    booth, office = tmp_path / "booth", tmp_path / "office"
    finish(office)
    for _ in range(2):
        done = sit(booth).done
        before = files(booth)
        psybooth("move", booth / "sub-01", "--subject", "07", "--data", office)
        assert counted(office) == ({"01": TRIALS, "07": done}, "") and files(booth) == before
    with pytest.raises(InputError, match="is a copy of"):
        psybooth("move", booth / "sub-01", "--subject", "08", "--data", office)
    sit(booth)
    rig.record_on(rig.FakeDisplay(), lab.CONFIG, office, subject="07", mode="simulated", seed=None)
    with pytest.raises(InputError, match="each has rows that the other lacks"):
        psybooth("move", booth / "sub-01", "--subject", "07", "--data", office)


def test_files_that_a_filed_session_only_links_to_are_never_removed(tmp_path):
    folder = finish(tmp_path)
    shutil.copytree(folder.rename(tmp_path / "old"), folder, copy_function=os.symlink)
    psybooth("move", tmp_path / "old", "--subject", "01")
    assert counted(tmp_path)[0] == {"01": TRIALS}


class PowerCut(BaseException):
    pass


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_move_that_is_cut_off_at_any_step_loses_nothing_and_can_be_repeated(tmp_path, by_hand):
    whole, steps = tmp_path / "whole", itertools.count()
    finish(whole)
    if by_hand:
        lab.rename_by_hand(whole, "01", "03")
    source = "sub-03" if by_hand else "sub-01"
    target = "03" if by_hand else "02"

    def cut_off(real, at):
        def call(*args, **options):
            if next(steps) >= at:
                raise PowerCut
            return real(*args, **options)

        return call

    for at in itertools.count():
        data, steps = shutil.copytree(whole, tmp_path / str(at)), itertools.count()
        with pytest.MonkeyPatch.context() as patch:
            for name in ("fsync", "replace", "rmdir"):
                patch.setattr(os, name, cut_off(getattr(os, name), at))
            patch.setattr(Path, "unlink", cut_off(Path.unlink, at))
            try:
                list(move(data / source, target, None))
                break
            except PowerCut:
                pass
        assert sum(counted(data)[0].values()) == TRIALS
        if list(data.glob(f"{source}/*/beh/sub*")):
            list(move(data / source, target, None))
        assert counted(data) == ({target: TRIALS}, "")
    assert at > 8


def test_a_format_1_session_keeps_its_identity_when_it_is_moved(tmp_path):
    stored = Path(__file__).with_name("format_1")
    zipfile.ZipFile(stored / "sessions.zip").extractall(tmp_path / "all")
    data = shutil.move(tmp_path / "all/triads", tmp_path / "lab/data")
    shutil.copytree(data, tmp_path / "lab/backup")
    psybooth("move", data / "sub-02", "--subject", "05")
    assert counted(tmp_path / "lab")[0] == {"01": 33, "05": 20}
    psybooth("export", data, "-o", tmp_path / "shared")
    assert counted(tmp_path / "shared") == ({"01": 33, "05": 20}, "")
    assert finish(data, "05", config=load_experiment(stored / "triads.yaml")).name == "ses-01"


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    top = tmp_path_factory.mktemp("private")
    (top / "disc.py").write_text("def disc(level, x, y, rng):\n    return 20 + level + 0 * x\n")
    own = {"kind": "function", "file": str(top / "disc.py"), "function": "disc", "width_deg": 1}
    blocks = [rig.triads(), rig.yes_no(stimulus=own)]
    yaml = rig.write_yaml(top / "a.yaml", {"blocks": blocks, "observer": rig.OBSERVER})
    config, profile = load_experiment(yaml, allow_code=True), rig.monitor(name=socket.gethostname())
    for subject in ("AB", "02", "03"):
        options = {"subject": subject, "notes": "Has a headache", "profile": profile}
        options["seed"] = int(subject, 16)
        rig.record_on(rig.FakeDisplay(), config, top / "data", **options)
    psybooth("move", top / "data/sub-AB", "--subject", "01")
    psybooth("discard", top / "data/sub-03", "--reason", "headache")
    (top / "data/sub-01/ses-01/notes.txt").write_text("headache")
    psybooth("export", top / "data", "-o", top / "shared")
    return top


def test_an_export_has_no_notes_host_names_local_paths_or_times_of_day(exported):
    text = "\n".join(content.decode() for content in files(exported / "shared").values())
    private = ["headache", "sub-AB", "sub-03", exported.name, f'"{socket.gethostname()}"']
    assert [word for word in private if word in text] == []
    assert not re.search(r"\d\d:\d\d", text)
    assert "discarded, and are not included: 1" in text


@pytest.mark.filterwarnings("ignore:sub-03")
def test_an_export_has_the_same_trials_and_is_never_written_over(exported):
    ours, shared = (read_session(exported / name) for name in ("data", "shared"))
    assert counted(exported / "shared") == ({"01": TRIALS, "02": TRIALS}, "")
    assert ours.drop(columns="stimulus_id").equals(shared.drop(columns="stimulus_id"))
    assert analyse(exported / "shared/sub-01").to_dict()["sessions"][0]["status"] == "finished"
    with pytest.raises(InputError, match="not empty"):
        psybooth("export", exported / "data", "-o", exported / "shared")


def test_an_export_is_valid_bids_with_the_recommended_files_and_task_keys(exported):
    issues = lab.bids_issues(exported / "shared")
    assert [issue for issue in issues if issue["severity"] == "error"] == []
    lacking = {issue.get("subCode") or issue["code"] for issue in issues}
    assert not lacking & {"README_FILE_MISSING", "TaskName", "TaskDescription", "Instructions"}
    sidecar = json.loads(min(exported.glob("shared/**/*mlds_events.json")).read_text("utf-8"))
    assert "Press ← for the left pair" in sidecar["Instructions"]
    participants = (exported / "shared/participants.tsv").read_text().splitlines()
    assert participants[1:] == [f"sub-0{n}\t1\t{TRIALS}\trecorded" for n in (1, 2)]


def test_an_export_drops_the_folders_of_files_and_keeps_other_text_whole(tmp_path):
    images = {1: "patients/private/1.png", 2: "patients/other/1.png", 3: "1.png"}
    for level, name in images.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (8, 8), 60 * level).save(tmp_path / name)
    text = "/ or \\ ? Press {less} for \\ and {more} for /. Be quick."
    stimulus = {"kind": "images", "width_deg": 2, "images": images}
    block = {"task": "classify", "stimulus": stimulus, "levels": [1, 2, 3], "repeats": 2}
    config = {"blocks": [block | {"instructions": text}], "instructions": "2027-01-01 10:00 start"}
    config["observer"] = {"pse": 2}
    finish(tmp_path / "data", config=load_experiment(rig.write_yaml(tmp_path / "a.yaml", config)))
    psybooth("export", tmp_path / "data", "-o", tmp_path / "shared")
    assert not any(b"patients" in content for content in files(tmp_path / "shared").values())
    record = lab.stored(tmp_path / "shared")
    (shared,) = record["config"]["blocks"]
    assert shared["instructions"] == text and len(record["file_hashes"]) == 3
    assert record["config"]["instructions"] == config["instructions"]
