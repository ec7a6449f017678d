"""Our own logs: as written, as damaged, and as a spreadsheet saves them."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from psybooth.analysis import InputError, analyse, fit_psychometric, read_session
from psybooth.analysis.logs.reading import read_log
from psybooth.analysis.logs.sessions import find_sessions, read_place

# Written by the first release. Never regenerate it: every later release must open it.
FORMAT_1 = Path(__file__).with_name("simulated_format_1")


@pytest.fixture
def root(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "data")


@pytest.fixture
def log(root):
    return next(root.rglob("*2ifc_events.tsv"))


def edit_lines(path, change):
    path.write_text("".join(change(path.read_text().splitlines(keepends=True))))


def edit_cell(path, row, name, value):
    table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
    table.loc[row, name] = value
    table.to_csv(path, sep="\t", index=False)


def edit_record(log, **changes):
    sidecar = json.loads(log.with_suffix(".json").read_text("utf-8"))
    sidecar["psybooth"] |= changes
    log.with_suffix(".json").write_text(json.dumps(sidecar))


def test_a_format_1_session_still_opens_and_analyses(root):
    trials = read_session(root)
    assert set(trials["subject"]) == {"01"} == set(trials["session"])
    assert trials["format"].value_counts().to_dict() == {"2afc": 52, "triads": 40, "yes-no": 30}
    results = analyse(root / "sub-01" / "ses-01").to_dict()
    fitted = {each["analysis"]: each.get("n_trials") for each in results["results"]}
    assert fitted.items() >= {"mlds": 40, "psychometric": 50, "sdt": 30}.items()
    assert not any("error" in each for each in results["results"])
    assert results["sessions"][0]["status"] == "finished" and not results["sessions"][0]["problems"]


def test_wherever_the_last_line_is_torn_no_part_of_it_changes_an_answer(log):
    whole, content = read_log(log).trials, log.read_bytes()
    edit_record(log, rows=0)
    for lost in range(2, len(content.splitlines()[-1]) + 1, 3):
        log.write_bytes(content[:-lost])
        torn = read_log(log)
        assert torn.trials.equals(whole[:-1])
        assert torn.changes == [
            f"{log.name}: left out the last line, which was only partly written."
        ]


def test_a_later_format_is_refused_as_such(root):
    for log in root.rglob("*.tsv"):
        edit_record(log, format_version=99, conditions="laid out in another way")
    with pytest.raises(InputError, match="format 99 comes from a later psybooth"):
        analyse(root)


@pytest.mark.parametrize("damage", [{"rows": "many"}, {"mode": "real"}, {"conditions": {"a": {}}}])
def test_a_damaged_sidecar_is_named(log, damage):
    edit_record(log, **damage)
    with pytest.raises(InputError, match=r"events\.json: damaged"):
        read_log(log)


@pytest.mark.parametrize("options", [{"sep": "\t"}, {"sep": ";", "decimal": ","}])
def test_a_log_saved_again_by_a_spreadsheet_reads_the_same(log, options):
    original = read_log(log).trials
    table = pd.read_csv(log, sep="\t").sort_values(["level", "response"])
    text = table.to_csv(index=False, lineterminator="\r\n", na_rep="n/a", **options)
    log.write_bytes(text.strip().encode("utf-8-sig"))
    saved = read_log(log)
    assert saved.trials.equals(original) and not saved.changes


def test_a_log_saved_as_a_workbook_fits_the_same(log):
    pd.read_csv(log, sep="\t").to_excel(log.with_suffix(".xlsx"), index=False)
    assert fit_psychometric(log.with_suffix(".xlsx")).to_dict() == fit_psychometric(log).to_dict()


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("level", "01. Mai", "line 7: level is '01. Mai', not a number"),
        ("onset", "1.234.567", "line 7: onset is '1.234.567'"),
        ("level", "", "line 7: level is '', although every trial has one"),
        ("condition", "Contrast", "line 7: condition is 'Contrast', but the sidecar defines"),
        ("response", "undecided", "not an answer in a 2afc task"),
        ("test_position", "0", "not one of 1, 2"),
        ("trial_id", "45", "which an earlier row has with other values"),
        ("practice", "0.5", "not a whole number"),
    ],
)
def test_a_mangled_value_is_named_with_its_line(log, name, value, cause):
    edit_cell(log, 5, name, value)
    with pytest.raises(InputError, match=cause):
        read_log(log)


def test_lost_copied_and_rounded_rows_are_said(root, log):
    edit_cell(log, 30, "level", "1.23E-05")
    edit_lines(log, lambda lines: lines[:10] + lines[12:] + lines[-1:])
    [session] = map(read_place, find_sessions([root]))
    said = " ".join(session.changes)
    assert "left out 1 row that repeated an earlier one" in said
    assert "wrote 52 rows, but 50 are left" in said
    assert "2 trials missing: number 50, 51" in said
    assert "may have rounded them" in said


def test_a_deleted_table_spoils_only_its_own_task(root, log):
    log.unlink()
    with pytest.warns(UserWarning, match="cannot read .*2ifc_events.tsv"):
        assert set(read_session(root)["format"]) == {"triads", "yes-no"}


def test_a_copied_folder_does_not_double_the_trials(root):
    shutil.copytree(root / "sub-01" / "ses-01", root / "sub-01" / "ses-01 - Copy")
    with pytest.warns(UserWarning, match="Left out .*Copy"):
        assert len(read_session(root)) == 122


def test_a_label_in_a_sidecar_cannot_lead_results_out_of_the_data_set(root, log):
    edit_record(log, subject="../../../../elsewhere")
    analysis = analyse(log)
    assert analysis.path == root / "derivatives/psybooth/sub-01/ses-01/report.html"
    assert "renamed" in repr(analysis)
