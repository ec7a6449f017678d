"""A run writes only where it read, and never guesses whose session it is."""

import os
import pty
import shutil
import subprocess
from pathlib import Path

import lab
import pytest
import rig
from lab import CONFIG, TRIALS, advised, counted, files, finish, psybooth, sit

from psybooth.analysis import InputError, fit_sdt
from psybooth.analysis.logs.format import label_key
from psybooth.experiments.config import load_experiment
from psybooth.runner.record import Request, record
from psybooth.runner.storage import durable

OTHER = rig.experiment(rig.rating())


def test_a_session_renamed_by_hand_is_not_written_to_its_old_namesake(tmp_path):
    first = sit(tmp_path / "a", seed=1)
    sit(tmp_path / "b", seed=1)
    lab.rename_by_hand(tmp_path / "b", "01", "02").rename(tmp_path / "a/sub-02")
    before = files(first.folder)
    with pytest.raises(InputError, match="recorded as sub-01") as refusal:
        sit(tmp_path / "a", "02")
    psybooth(*advised(refusal.value)[0])
    assert finish(tmp_path / "a", "02") == tmp_path / "a/sub-02/ses-01"
    assert files(first.folder) == before
    assert counted(tmp_path / "a") == ({"01": first.done, "02": TRIALS}, "")


def test_a_misfiled_unfinished_session_is_not_begun_again_nor_its_number_reused(tmp_path):
    (tmp_path / "excluded").mkdir()
    sit(tmp_path).folder.rename(tmp_path / "excluded/ses-01")
    with pytest.raises(InputError, match="cannot be resumed as things are") as refusal:
        sit(tmp_path)
    psybooth(*advised(refusal.value)[-1])
    assert sit(tmp_path).folder.name == "ses-02"


def test_hidden_files_and_a_linked_subject_do_not_stop_a_run(tmp_path):
    folder = sit(tmp_path / "data").folder
    for file in list(folder.glob("beh/*")):
        file.with_name(f"._{file.name}").write_bytes(b"\0\5\26\7")
    folder.parent.symlink_to(folder.parent.rename(tmp_path / "disk"))
    assert finish(tmp_path / "data") == folder
    assert finish(tmp_path / "data").name == "ses-02"


def test_a_sync_conflict_with_later_rows_stops_a_resume(tmp_path):
    folder = sit(tmp_path).folder
    earlier = files(folder)
    sit(tmp_path)
    log = min(folder.rglob("*mlds_events.tsv"))
    log.rename(log.with_name(f"{log.stem} (1).tsv"))
    for path, content in earlier.items():
        (folder / path).write_bytes(content)
    with pytest.raises(InputError, match=r"\(1\).tsv, which has rows that no log"):
        sit(tmp_path)


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        *(("01", label, True) for label in ("1", "O1", "o1", "001", "0l", "OI", "sub01")),
        ("s07", "S7", True),
        *(("01", label, False) for label in ("02", "10", "11", "101", "P01")),
        ("AL", "AI", False),
    ],
)
def test_which_labels_look_alike(one, other, alike):
    assert (label_key(one) == label_key(other)) == alike


def test_a_label_like_anothers_needs_the_flag_or_a_yes_at_the_terminal(tmp_path):
    finish(tmp_path)
    before = set(tmp_path.rglob("*"))
    config = rig.write_yaml(tmp_path.parent / "like.yaml", CONFIG.model_dump(exclude_unset=True))
    words = ["run", config, "--simulate", "--no-window", "--data", tmp_path, "--subject"]
    with pytest.raises(InputError, match=r"use --subject 01.*--new-subject"):
        psybooth(*words, "1", input="y\n")
    assert set(tmp_path.rglob("*")) == before
    assert "sub-1, a new subject" in psybooth(*words, "1", "--new-subject")
    assert "sub-1, known" in psybooth(*words, "1")

    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")
    asked = subprocess.check_output(
        [rig.PSYBOOTH, *rig.seeded([*words, "O1"])], stdin=terminal, text=True
    )
    assert "already has sub-01.\nIs this really another person?" in asked
    assert (tmp_path / "sub-O1/ses-01").exists()


@pytest.mark.parametrize("data", [None, Path("study")])
def test_the_same_command_from_another_folder_does_not_begin_again(tmp_path, monkeypatch, data):
    for name in ("configs", "first", "second"):
        (tmp_path / name).mkdir()
    settings = CONFIG.model_dump(exclude_unset=True)
    config = load_experiment(rig.write_yaml(tmp_path / "configs/a.yaml", settings))
    monkeypatch.chdir(tmp_path / "first")
    folder = sit(data, config=config).folder.resolve()
    monkeypatch.chdir(tmp_path / "second")
    with pytest.raises(InputError, match=f"another data folder, {folder.parents[1]}"):
        sit(data, config=config)
    assert not list(Path().iterdir())
    assert sit(data, config=config, new_session=True).folder.exists()
    assert sit(data, config=config).folder.name == "ses-01"


def test_an_edited_config_is_refused_although_a_later_session_is_finished(tmp_path):
    begun = sit(tmp_path)
    sit(tmp_path, config=OTHER, new_session=True)
    edited = CONFIG.model_copy(update={"attempts": 2})
    with pytest.raises(InputError, match=r"(?s)ses-01 is an unfinished.*attempts: was 3, is now 2"):
        sit(tmp_path, config=edited)
    assert sit(tmp_path, config=OTHER).folder.name == "ses-03"
    assert sit(tmp_path).folder == begun.folder


def test_taking_a_text_out_of_the_config_is_a_change(tmp_path):
    sit(tmp_path, config=rig.experiment(rig.triads(), sitting_limit_min=0.01, texts={"wrong": "X"}))
    with pytest.raises(InputError, match=r'texts\.wrong: was "X"'):
        sit(tmp_path, config=rig.experiment(rig.triads(), sitting_limit_min=0.01))


def test_the_advice_after_new_session_resumes_that_session(tmp_path):
    config = rig.write_yaml(tmp_path / "a.yaml", CONFIG.model_dump(exclude_unset=True))
    words = ["run", config, "--simulate", "--no-window", "--data", tmp_path, "--subject", "01"]
    assert "run the same command again." in psybooth(*words)
    assert "again, but without --new-session" in psybooth(*words, "--new-session")
    said = psybooth(*words)
    assert "ses-02 (simulated), resumed" in said and "known from ses-01 (unfinished)" in said


def test_a_response_edited_after_a_crash_is_not_resumed(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("psybooth.runner.storage.trial_log.TrialLog.end", lambda *args: None)
        log = min(sit(tmp_path, seed=1).folder.rglob("*mlds_events.tsv"))
    header, *rows, last = log.read_text().splitlines(keepends=True)
    cells, at = last.split("\t"), header.split("\t").index("response")
    cells[at] = str(1 - int(cells[at]))
    log.write_text("".join([header, *rows, "\t".join(cells)]))
    with pytest.raises(InputError, match="is not that of its key"):
        sit(tmp_path)


@pytest.mark.parametrize("what", ["log", "subject", "deleted", "swapped"])
def test_a_run_stops_if_its_files_are_taken_away_and_nothing_is_lost(tmp_path, what):
    data, away = tmp_path / "data", tmp_path / "away"
    config = CONFIG.model_copy(update={"sitting_limit_min": None})
    other = sit(tmp_path / "other").folder.parent
    untouched = files(other)

    def meddle(said):
        if said.startswith("Block 1"):
            log = min(data.rglob("*mlds_events.tsv"))
            (log if what in ("log", "deleted") else data / "sub-01").rename(away)
            if what == "swapped":
                shutil.copytree(other, data / "sub-01")

    request = Request(config, "01", "simulated", data=data, window=False)
    with pytest.raises(InputError, match="moved or changed during the run") as stop:
        record(request, say=meddle)
    if what == "swapped":
        assert files(data / "sub-01") == untouched
    else:
        assert not list(data.glob("sub-01/*/beh/*mlds_events.tsv"))
    if what == "log":
        away.rename(data / "sub-01/ses-01/beh/sub-01_ses-01_task-slantmlds_events.tsv")
    elif what == "deleted":
        rescued = str(stop.value).rpartition(" is in ")[2][:-1]
        shutil.copytree(rescued, data / "sub-01/ses-01/beh", dirs_exist_ok=True)
    else:
        shutil.rmtree(data / "sub-01", ignore_errors=True)
        away.rename(data / "sub-01")
    assert len(rig.rows(data)) == 4
    assert record(request).finished and counted(data) == ({"01": TRIALS}, "")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"profile": rig.monitor(distance_mm=570)}, "viewing distance: was 600 mm, is now 570 mm"),
        ({"profile": rig.monitor(width_mm=420)}, "screen size: was 400 × 250 mm"),
        ({"eye": "right"}, "eye: was left, is now right"),
    ],
)
def test_another_set_up_resumes_only_when_told_to_and_fit_warns_of_it(tmp_path, change, named):
    config = rig.experiment(rig.yes_no(), sitting_limit_min=0.005)
    folder = rig.record_on(rig.FakeDisplay(), config, tmp_path, eye="left").folder
    before = files(folder)
    with pytest.raises(InputError, match=f"(?s){named}.*--new-setup"):
        rig.record_on(rig.FakeDisplay(), config, tmp_path, **change)
    assert files(folder) == before
    rig.record_on(rig.FakeDisplay(), config, tmp_path, new_setup=True, **change)
    while not rig.record_on(rig.FakeDisplay(), config, tmp_path, **change).finished:
        pass
    for given in (folder, min(folder.rglob("*.tsv"))):
        assert sum("are pooled" in text for text in fit_sdt(given).warnings) == 1


def test_a_new_calibration_resumes_and_fit_warns_of_it(tmp_path):
    config, profile = rig.experiment(rig.yes_no(), sitting_limit_min=0.005), rig.monitor()
    rig.record_on(rig.FakeDisplay(), config, tmp_path, eye="left")
    later = profile.calibration.model_copy(update={"date": "2027-02-01T09:00:00+00:00"})
    rig.record_on(rig.FakeDisplay(), config, tmp_path, profile=rig.monitor(calibrations=[later]))
    assert "calibrations are pooled: 2027-01-01 09:00 and 2027-02-01" in counted(tmp_path)[1]
    assert [sitting["eye"] for sitting in lab.stored(tmp_path)["sittings"]] == ["left", "left"]


@pytest.mark.parametrize("refusals", [2, 10**6])
def test_on_windows_a_file_that_another_program_has_open_is_still_replaced(
    tmp_path, monkeypatch, refusals
):
    path, replace, tries = tmp_path / "sidecar.json", Path.replace, []

    def in_use(old, new):
        tries.append(new)
        if len(tries) <= refusals:
            raise PermissionError(13, "Access is denied")
        return replace(old, new)

    path.write_bytes(b"the older and longer content")
    with monkeypatch.context() as patch:
        patch.setattr(durable, "PATIENCE_S", 0.2)
        patch.setattr("sys.platform", "win32")
        patch.setattr(Path, "replace", in_use)
        durable.replace(path, b"new")
    assert files(tmp_path) == {Path(path.name): b"new"} and len(tries) > 2


def test_on_macos_each_row_is_flushed_through_the_drives_cache(tmp_path, monkeypatch):
    asked = []
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", "darwin")
        patch.setattr("fcntl.F_FULLFSYNC", 51, raising=False)
        patch.setattr("fcntl.fcntl", lambda descriptor, request: asked.append(request))
        durable.append(tmp_path / "log", b"row\n")
    assert asked == [51]
