"""Whatever lies in a data set is counted once, or named with the command that puts it right."""

import itertools
import os
import random
import shutil
from collections import Counter
from pathlib import Path

import lab
import pytest
import rig
from lab import TRIALS, advised, counted, finish, psybooth, sit

from psybooth.analysis import InputError, analyse, fit_sdt
from psybooth.analysis.logs.catalogue import catalogue
from psybooth.analysis.logs.reading import read_log
from psybooth.analysis.logs.sessions import find_sessions, read_place


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    data = tmp_path_factory.mktemp("lab") / "data"
    for subject in ("01", "01", "02"):
        finish(data, subject)
    return data


@pytest.fixture
def data(recorded, tmp_path):
    return shutil.copytree(recorded, tmp_path / "data")


WHOLE = {"01": 2 * TRIALS, "02": TRIALS}
makes_links = pytest.mark.skipif(os.name == "nt", reason="Windows needs special rights for links")


@pytest.mark.parametrize(
    "place", ["sub-10/ses-02", "sub-01/ses-02_BAD", "excluded/sub-01/ses-02", "sub-01/old/ses-02"]
)
def test_a_misfiled_session_is_left_out_until_it_is_moved_or_discarded(data, place):
    (data / place).parent.mkdir(parents=True, exist_ok=True)
    (data / "sub-01/ses-02").rename(data / place)
    rows, said = counted(data)
    assert rows == {"01": TRIALS, "02": TRIALS} and f"Left out {data / place}" in said
    *_, move, discard = advised(said)
    psybooth(*discard)
    assert counted(data) == (rows, "sub-01 ses-02 was discarded (TEXT).".replace("01", _by(place)))
    psybooth("discard", data / place, "--undo")
    psybooth(*move)
    assert counted(data) == (WHOLE, "")


def _by(place):
    return "10" if place.startswith("sub-10") else "01"


def test_a_misfiled_session_opens_if_it_is_named_alone_but_not_as_another_subjects(data):
    bad = (data / "sub-01/ses-02").rename(data / "sub-01/ses-02_BAD")
    assert counted(bad)[0] == {"01": TRIALS}
    assert fit_sdt(sorted(data.glob("sub-01/ses-*"))).to_dict()["n_trials"] == 8
    with pytest.raises(InputError, match="psybooth move"):
        counted(bad.rename(data / "sub-02/ses-02"))


def test_a_copy_of_the_data_set_doubles_nothing_and_brings_back_nothing_discarded(data, tmp_path):
    shutil.copytree(data, tmp_path / "data copy")
    rows, said = counted(tmp_path)
    assert rows == WHOLE and said.count("data copy") == 3
    psybooth("discard", data / "sub-01/ses-01", "--reason", "asleep")
    assert counted(tmp_path)[0] == {"01": TRIALS, "02": TRIALS}


def test_the_group_report_counts_what_was_discarded_and_says_how_to_mend_the_rest(data):
    psybooth("discard", data / "sub-02", "--reason", "asleep")
    (data / "sub-01/ses-02").rename(data / "sub-01/ses-02_BAD")
    analysis = analyse(data)
    assert "1 session: sub-02 ses-01 (asleep)" in analysis.path.read_text("utf-8")
    assert ["move", str(data / "sub-01/ses-02_BAD"), "--subject", "01"] in advised(analysis)


def test_discarding_a_stray_copy_keeps_the_session(data):
    shutil.copytree(data / "sub-01/ses-01", data / "sub-01/ses-01 - Copy")
    psybooth(*advised(counted(data)[1])[0])
    assert counted(data) == (WHOLE, "")


def test_a_copy_that_was_renamed_by_hand_is_not_another_observer(data, tmp_path):
    shutil.copytree(data / "sub-02", tmp_path / "sub-02")
    lab.rename_by_hand(tmp_path, "02", "03").rename(data / "sub-03")
    assert counted(data)[0] == WHOLE


def test_two_booths_subjects_of_one_label_are_apart_until_they_are_joined(data, tmp_path):
    finish(tmp_path / "booth2", "02")
    rows, said = counted(tmp_path)
    assert rows == {"01": 2 * TRIALS, "02 in data": TRIALS, "02 in booth2": TRIALS}
    assert len(fit_sdt([data / "sub-02", tmp_path / "booth2"]).fits) == 2
    psybooth(*advised(said)[0])
    assert counted(tmp_path)[0] == {"01": 2 * TRIALS, "02": 2 * TRIALS}


def test_two_sessions_in_one_folder_are_not_taken_for_one(data, tmp_path):
    other = finish(tmp_path / "booth2", "02", config=rig.experiment(rig.rating()))
    shutil.copytree(other, data / "sub-02/ses-01", dirs_exist_ok=True)
    rows, said = counted(data)
    assert rows == {"01": 2 * TRIALS} and "another session is also called sub-02 ses-01" in said
    psybooth("move", next(data.rglob("*rating_events.tsv")), "--subject", "03")
    assert counted(data) == (WHOLE | {"03": 8}, "")


@makes_links
def test_a_linked_subject_counts_once_and_a_broken_link_is_named(data, tmp_path):
    (data / "sub-02").rename(tmp_path / "elsewhere")
    (data / "sub-02").symlink_to(tmp_path / "elsewhere")
    (data / "sub-01/loop").symlink_to(data)
    assert counted(data) == (WHOLE, "") and counted(data / "sub-02") == ({"02": TRIALS}, "")
    (data / "sub-03").symlink_to(data / "sub-02")
    (data / "sub-04").symlink_to(tmp_path / "unplugged")
    rows, said = counted(data)
    assert rows == WHOLE and "sub-03/ses-01: through a link" in said and "sub-04: the link" in said
    with pytest.raises(InputError, match="only a link"):
        psybooth("discard", data / "sub-03", "--reason", "twice")
    psybooth("move", data / "sub-03", "--subject", "02")
    assert counted(data)[0] == WHOLE


@pytest.mark.parametrize("suffix", [" (1).tsv", ".sync-conflict-20270102-AB.tsv", " copy.json"])
def test_a_sync_conflict_is_named_and_can_be_set_aside(data, suffix):
    log = min(data.rglob(f"*_events.{suffix.rpartition('.')[2]}"))
    stray = shutil.copy(log, log.with_name(log.stem + suffix))
    log.with_name(f"._{log.name}").write_bytes(b"\0\5\26\7")
    rows, said = counted(data)
    assert rows == WHOLE and stray.name in said
    psybooth(*advised(said)[0])
    assert counted(data) == (WHOLE, "")
    psybooth("discard", stray, "--undo")
    assert stray.read_bytes() == log.read_bytes()


def test_labels_that_look_alike_are_named_unless_they_were_confirmed(data):
    finish(data, "1", new_subject=True)
    assert counted(data)[1] == ""
    psybooth("move", data / "sub-02", "--subject", "O1")
    psybooth(*advised(counted(data)[1])[0])
    assert counted(data) == ({"01": 3 * TRIALS, "1": TRIALS}, "")


def test_another_sessions_table_is_left_out_and_an_edited_response_is_said(data):
    own, other = (min(data.glob(f"sub-{s}/ses-01/beh/*mlds*.tsv")) for s in ("01", "02"))
    header, first, *rest = own.read_text().splitlines(keepends=True)
    cells, at = first.split("\t"), header.split("\t").index("response")
    cells[at] = str(1 - int(cells[at]))
    own.write_text("".join([header, "\t".join(cells), *rest]))
    assert "some values differ" in counted(data)[1]
    shutil.copy(other, own)
    rows, said = counted(data)
    assert rows["01"] == 2 * TRIALS - 10 and "belongs to another session" in said


def test_a_log_that_a_spreadsheet_only_saved_again_passes_its_checksum(data):
    log = min(data.rglob("*mlds_events.tsv"))
    header, *rows = log.read_text().replace("\t", ";").replace(".", ",").splitlines()
    log.write_bytes("\r\n".join([header, *reversed(rows)]).encode("utf-8-sig"))
    assert counted(data) == (WHOLE, "")


def test_a_table_that_passes_its_checksum_reads_as_one_that_is_checked_in_full(tmp_path):
    config = rig.experiment(*rig.every_task(), sitting_limit_min=0.3)
    for table in sit(tmp_path, config=config).folder.rglob("*.tsv"):
        quick = read_log(table)
        table.write_bytes(table.read_bytes().replace(b"\n", b"\r\n"))
        assert read_log(table).trials.equals(quick.trials) and not read_log(table).changes


class Meddler:
    """Does to folders what people do, at random."""

    def __init__(self, top, seed):
        self.top, self.data, self.rng = top, top / "lab" / "data", random.Random(seed)
        self.numbers = itertools.count(1)

    def act(self):
        rng, data, n = self.rng, self.data, next(self.numbers)
        subject = rng.choice(sorted(p for p in data.glob("sub-0?") if p.is_dir()))
        if not (sessions := sorted(subject.glob("ses-*"))):
            return
        session, other = rng.choice(sessions), data / f"sub-0{rng.randint(1, 4)}"
        target = rng.choice(
            [
                other / session.name,
                other / f"ses-0{rng.randint(1, 4)}",
                subject / f"{session.name}_BAD{n}",
                data / "excluded" / str(n) / subject.name / session.name,
            ]
        )
        act = rng.choice(["copy", "move", "link", "backup", "another disk", "conflict"])
        if act in ("copy", "move", "link") and not (target.exists() or target.is_symlink()):
            target.parent.mkdir(parents=True, exist_ok=True)
            if act == "link":
                target.symlink_to(session.resolve())
            else:
                (shutil.copytree if act == "copy" else shutil.move)(session.resolve(), target)
        elif act == "backup":
            shutil.copytree(data, data.with_name(f"data copy {n}"), ignore=_broken_links)
        elif act == "another disk" and not subject.is_symlink():
            subject.symlink_to(subject.rename(self.top / f"disk{n}"))
        elif act == "conflict" and (log := min(session.glob("beh/*events.tsv"), default=None)):
            shutil.copy(log, log.with_name(f"{log.stem} ({n}).tsv"))


def _broken_links(folder, names):
    return [name for name in names if not Path(folder, name).exists()]


@makes_links
@pytest.mark.parametrize("seed", range(4))
def test_no_trial_is_lost_doubled_or_given_to_another_however_folders_are_handled(tmp_path, seed):
    meddler, truth = Meddler(tmp_path, seed), {}
    data, rng = meddler.data, meddler.rng

    def marks(rows):
        return Counter((int(row["trial_id"]), float(row["response_time"])) for row in rows)

    def run(subject):
        try:
            # Two booths may well use one seed.
            folder = sit(data, subject, seed=1).folder
        except InputError as error:
            assert advised(error) or "link" in str(error)
            return
        own, now = (subject, lab.stored(folder)["id"]), marks(rig.rows(folder))
        assert now >= truth.get(own, Counter()), "rows were lost"
        truth[own] = now

    def check():
        """Gives the sessions that are not counted."""
        sessions = [read_place(place) for place in find_sessions([data.parent])]
        assert Counter(s.place.id for s in sessions) == Counter(id for _, id in truth)
        for session in sessions:
            assert not session.damage
            if session.logs:
                rows = [row for log in session.logs for row in log.trials.to_dict("records")]
                found, written = marks(rows), truth[session.subject, session.place.id]
                # Where an older copy counts, the fuller one is named.
                assert found == written or (found < written and "other rows" in session.why_unused)
            else:
                assert str(session.place.path) in session.why_unused
        return sessions

    for subject in ("01", "02", "03"):
        run(subject)
    for _ in range(8):
        meddler.act()
        run(rng.choice(["01", "02", "03"]))
        check()

    for place in [copy for each in catalogue([data]) for copy in (each, *each.copies)]:
        if place.tables[0].exists():
            psybooth("move", place.path, "--subject", place.subject, "--data", data)
    sessions = [read_place(place) for place in find_sessions([data])]
    assert {
        (s.subject, s.place.id): marks(r for log in s.logs for r in log.trials.to_dict("records"))
        for s in sessions
    } == truth
