"""Files as their owners saved them. All the data in `cases` are made up."""

import re
from pathlib import Path

import lab
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from scipy.stats import norm
from typer.testing import CliRunner

from psybooth.analysis import InputError, fit_indecision, fit_psychometric, fit_sdt
from psybooth.analysis.tables.ratings import standing_apart
from psybooth.runner.cli.main import app

CASES = Path(__file__).with_name("cases")
COUNTS = {"level": [1, 2, 3, 4, 5], "n_correct": [1, 4, 11, 17, 20], "n_trials": [20] * 5}
PLAIN = {"method": "ml", "bootstrap": 0, "diagnostics": 0}
YES_NO = {"yes_no": True, "fixed": {"lapse": 0, "guess": 0}, **PLAIN}


def detection(rng, n, dprime, criterion):
    signal = np.arange(n) % 2
    yes = rng.normal(dprime * (signal - 0.5)) > criterion
    return pd.DataFrame({"signal": signal, "response": yes.astype(int)})


@pytest.mark.parametrize(("name", "code"), [("timeout_yesno", -1), ("timeout_rating", 99)])
def test_a_code_for_no_answer_is_refused_with_the_option_that_leaves_it_out(read, name, code):
    path = CASES / f"{name}.csv"
    with pytest.raises(InputError, match=rf"line \d+: the response {code} stands apart") as error:
        fit_sdt(path)
    leave_out, keep = re.findall(r"--map (\S+?)\.?(?: |$)", str(error.value))
    assert code not in read(path, "sdt", map=leave_out)["response"]
    assert code in read(path, "sdt", map=keep)["response"]


def test_without_its_timeouts_the_yes_no_table_has_its_true_dprime():
    result = fit_sdt(CASES / "timeout_yesno.csv", map="response:-1=")
    assert result.dprime.value == pytest.approx(1.6092, abs=1e-4)


@pytest.mark.parametrize(
    ("scale", "codes"),
    [
        ([0, 1], [9]),
        ([1, 2, 3, 4], [-10]),
        ([1, 2, 3, 4, 5, 6], [-1, 99]),
        ([1, 2, 3, 4, 5], [98, 99]),
        ([-3, -2, -1, 1, 2, 3], [-99, 99]),
        (list(range(0, 101, 5)), [999]),
        *(
            (scale, [])
            for scale in ([1, 2, 5, 6], [1, 2, 3, 4, 6], [-2, -1, 0, 1, 2], [0, 50, 100])
        ),
    ],
)
def test_only_values_that_are_off_the_scale_stand_apart(scale, codes):
    values = np.sort(np.array(scale + codes, float))
    found = []
    while len(apart := standing_apart(values)):
        found, values = [*found, *apart], np.setdiff1d(values, apart)
    assert sorted(found) == codes


def test_the_sparse_ends_of_a_slider_do_not_stand_apart():
    rng = np.random.default_rng(0)
    scales = [np.unique(rng.normal(50, 12, 200).clip(0, 100).round()) for _ in range(200)]
    assert np.mean([len(standing_apart(scale)) > 0 for scale in scales]) < 0.02


@pytest.mark.parametrize("name", ["participant_id", "Subj_idx", "subject_id", "ID", "VP Nr."])
@pytest.mark.parametrize("by", [None, "block"])
def test_observers_are_fitted_apart_whatever_their_column_is_called(name, by):
    table = pd.read_csv(CASES / "two_observers.csv").rename(columns={"participant_id": name})
    groups = fit_sdt(table.assign(block=1), by=by).to_dict()["groups"]
    assert [group["group"][name] for group in groups] == ["p1", "p2"]
    assert [group["dprime"]["value"] for group in groups] == pytest.approx([1.5004] * 2, abs=1e-4)


def test_observers_pool_when_asked_and_any_column_can_name_them(read):
    pooled = fit_sdt(CASES / "two_observers.csv", pool_observers=True)
    assert pooled.dprime.value == pytest.approx(0.69, abs=0.005) and not pooled.warnings
    assert list(read("x,level,correct\na,1,1\nb,2,0\n", observer="x")) == [("a",), ("b",)]


def test_an_id_that_numbers_rows_or_stimuli_is_no_observer(read):
    level = np.tile([1, 2, 3], 4)
    for numbers in (level, np.arange(12)):
        assert "level" in read(pd.DataFrame({"ID": numbers, "level": level, "correct": 1}))


def test_a_row_with_no_observer_is_refused(read):
    with pytest.raises(InputError, match="line 4: subject is empty"):
        read("subject,level,correct\na,1,1\na,2,1\n,1,0\n,2,0\nb,1,1\nb,2,1\n")


def test_an_unused_column_is_warned_of_only_where_its_groups_differ(read):
    rng, warned = np.random.default_rng(1), []
    for _ in range(10):
        table = pd.concat(
            [detection(rng, 200, 1.5, c).assign(room=room) for room, c in [("a", -0.6), ("b", 0.6)]]
        )
        table = table.assign(
            hand=rng.integers(2, size=400),
            block=rng.integers(20, size=400),
            day=np.arange(400) // 2 % 2,
            key=table["response"].map({0: "n", 1: "y"}),
            right=table["response"] == table["signal"],
        )
        read(table, "sdt", by="day")
        warned.append([note.split()[-1] for note in read.notes])
    assert warned == [["room."]] * 10


def psychopy_session(folder, loops):
    """Run PsychoPy's own handlers, and save as Builder does."""
    from psychopy import data

    session = data.ExperimentHandler(
        extraInfo={"participant": "p7"}, savePickle=False, saveWideText=False
    )
    rng, answers = np.random.default_rng(2), {}
    for name, repeats in loops.items():
        conditions = [{"contrast": contrast} for contrast in (0.1, 0.2, 0.4, 0.8)]
        loop = data.TrialHandler(conditions, repeats, name=name, extraInfo=session.extraInfo)
        session.addLoop(loop)
        for trial in loop:
            correct = int(rng.random() < 0.7)
            answers.setdefault(name, []).append((trial["contrast"], correct))
            loop.addData("resp.corr", correct)
            loop.addData("resp.keys", "left" if correct else "right")
            session.nextEntry()
    session.saveAsWideText(str(folder / "long.csv"))
    saved = {"stimOut": ["contrast"], "dataOut": ["n", "all_mean", "all_std", "all_raw"]}
    loop.saveAsExcel(str(folder / "summary.xlsx"), sheetName=name, **saved)
    loop.saveAsText(str(folder / "summary.csv"), delim=",", **saved)
    return {name: sorted(trials) for name, trials in answers.items()}


def trials(table):
    return sorted(zip(table["level"], table["correct"], strict=True))


def test_psychopys_practice_loop_is_left_out_and_its_summary_gives_every_trial(read, tmp_path):
    answers = psychopy_session(tmp_path, {"practice": 2, "trials": 20})
    table = read(tmp_path / "long.csv", column=["level=contrast", "correct=resp.corr"])
    assert trials(table) == answers["trials"] and "8 rows that loop calls practice" in read.notes[0]
    for name in ("summary.xlsx", "summary.csv"):
        for options in (
            {"column": "correct=resp.corr_raw"},
            {"derive": "correct=resp.keys_raw=='left'"},
        ):
            options["column"] = ["level=contrast", *filter(None, [options.get("column")])]
            assert trials(read(tmp_path / name, **options)) == answers["trials"]
        means = read(tmp_path / name, column=["level=contrast", "proportion=resp.corr_mean"])
        assert sum(means["n_correct"]) == sum(correct for _, correct in answers["trials"])


def test_two_loops_of_other_names_are_not_pooled_unasked(read, tmp_path):
    answers = psychopy_session(tmp_path, {"trials": 2, "trials_2": 5})
    columns = ["level=contrast", "correct=resp.corr"]
    with pytest.raises(InputError, match=r"several loops hold data \(trials, trials_2\)"):
        read(tmp_path / "long.csv", column=columns)
    table = read(tmp_path / "long.csv", column=columns, where="loop=trials_2")
    assert trials(table) == answers["trials_2"]


def test_correct_is_derived_from_the_key_and_the_side():
    result = fit_psychometric(
        CASES / "key_and_side.csv",
        column="level=contrast",
        derive="correct=key == side",
        **{"afc": 2, "sigmoid": "weibull", "fixed": {"lapse": 0}, **PLAIN},
    )
    assert result.threshold.value == pytest.approx(0.01353, abs=1e-5)


def test_a_trial_with_no_key_is_left_out_and_not_counted_wrong(read):
    content = "level,resp.keys,the side\n1,Left,left\n2,None,left\n3,left,right\n,,\n"
    table = read(content, derive="correct=resp.keys == `the side`")
    assert table == {"level": [1, 3], "correct": [1, 0]}
    assert "1 row with no value for correct (line 3)" in read.notes[0]


def test_products_and_constants_are_derived(read):
    content = "coherence;direction;response;sure\n0,5;-1;1;3\n0;-1;-1;2\n0,25;1;1;1\n0,25;1;-1;1\n"
    table = read(content, derive=["level=coherence*direction", "correct=response>0"])
    assert table == {"level": [-0.5, 0, 0.25, 0.25], "correct": [1, 0, 1, 0]}
    table = read(content, "sdt", derive={"signal": "direction>0", "response": "response*sure"})
    assert table["response"] == [3, -2, 1, -1]
    options = {"standard": 0, "derive": "test_position=1", "errors": "none"}
    assert fit_indecision(CASES / "no_position.csv", **options).quantities()


@pytest.mark.parametrize(
    ("derive", "cause"),
    [
        ("correct=key==side", "false in every row; key holds f, j; side holds left, right"),
        ("correct=kye==side", "no column 'kye'"),
        ("correct=key*level", "cannot work out.*key holds f, j"),
        ("correct=key ==", "cannot work out"),
        ("correct=1/(level-2)", "line 3.*not a finite number"),
        ("key==side", "NAME=EXPRESSION"),
    ],
)
def test_a_derived_column_that_cannot_be_right_is_refused(read, derive, cause):
    with pytest.raises(InputError, match=cause):
        read("level,key,side\n1,f,left\n2,j,right\n", derive=derive)


def test_hits_and_misses_are_read_as_words_or_as_counts():
    dprime = norm.ppf(40 / 50) - norm.ppf(15 / 50)
    assert fit_sdt(CASES / "outcomes.csv").dprime.value == pytest.approx(dprime)
    counts = pd.DataFrame({"Hits": [40], "Misses": [10], "FA": [15], "CR": [35]})
    assert fit_sdt(counts).dprime.value == pytest.approx(dprime)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("percent.csv", {"where": "obs=a"}),
        ("counts.mat", {}),
        ("counts.rda", {"where": "table=bare"}),
    ],
)
def test_percentages_and_saved_matrices_give_the_fit_of_the_counts(name, options):
    result = fit_psychometric(CASES / name, **options, **YES_NO)
    assert result.threshold.value == pytest.approx(2.8369, abs=1e-4)


def test_rounded_shares_give_back_their_counts(read):
    rng = np.random.default_rng(3)
    n = rng.integers(1, 90, 200)
    k = rng.binomial(n, 0.7)
    for name, shares in [
        ("percent", np.round(100 * k / n)),
        ("percent", [f"{share:.1%}" for share in k / n]),
        ("proportion", [f"{share:.0%}" for share in k / n]),
        ("proportion", k / n),
    ]:
        assert read(pd.DataFrame({"level": 1, name: shares, "n": n}))["n_correct"] == k.tolist()


@pytest.mark.parametrize(
    "rows", ["percent,n\n1,0.55,1000", "proportion,n\n1,55,20", "percent,n\n1,53,20"]
)
def test_a_share_that_fits_no_count_is_refused(read, rows):
    with pytest.raises(InputError, match=r"line 2: .* does not look like a"):
        read(f"level,{rows}\n")


MATLAB = {
    "vectors in a struct": {"results": {**COUNTS, "note": "pilot", "rgb": [1, 1, 1]}},
    "loose vectors": COUNTS,
    "a struct in a struct": {"exp": {"screen": {"rect": np.eye(3)}, "data": COUNTS}},
    "a struct for each row": {"row": pd.DataFrame(COUNTS).to_records(index=False)},
    "cells under a header": {
        "c": np.array([list(COUNTS), *zip(*COUNTS.values(), strict=True)], object)
    },
    "padded by QUEST": {"q": {k: [*v, 0, 0] for k, v in COUNTS.items()} | {"trialCount": 5}},
}


@pytest.mark.parametrize("form", MATLAB)
def test_matlab_variables_are_read_however_they_were_laid_out(read, tmp_path, form):
    savemat(tmp_path / "a.mat", MATLAB[form], do_compression=True)
    assert read(tmp_path / "a.mat") == COUNTS


def test_of_several_matrices_none_is_taken_unasked(read, tmp_path):
    savemat(
        tmp_path / "a.mat",
        {"colours": np.eye(3), "data": np.transpose([*COUNTS.values(), [7] * 5])},
    )
    with pytest.raises(InputError, match=r"(?s)--where table=NAME.*colours: 3 rows.*data: 5 rows"):
        read(tmp_path / "a.mat")
    columns = {"level": 1, "n_correct": 2, "n_trials": 3}
    with pytest.raises(InputError, match="several tables"):
        read(tmp_path / "a.mat", column=columns)
    assert read(tmp_path / "a.mat", where="table=data", column=columns) == COUNTS


def test_r_tables_are_read_and_an_mlds_table_brings_its_levels(read):
    with pytest.raises(InputError, match=r"several tables hold data \(counts, named\)"):
        read(CASES / "counts.rda")
    assert read(CASES / "counts.rda", where="table=counts") == COUNTS
    assert read(CASES / "counts.rda", where="table=named")["n_correct"] == [1, 4, 11, 17]
    ranks, saved = (read(CASES / f"triads.{suffix}", "mlds") for suffix in ("csv", "rds"))
    assert saved["response"] == ranks["response"]
    assert saved["s3"] == [[0, 10, 20, 40, 60, 80][int(rank) - 1] for rank in ranks["s3"]]


@pytest.mark.parametrize("suffix", [".mat", ".rda", ".rds", ".xlsx", ".xls", ".psydat"])
def test_a_file_that_cannot_be_read_is_named_and_its_bytes_are_not_printed(read, tmp_path, suffix):
    (path := tmp_path / f"a{suffix}").write_bytes(np.random.default_rng(4).bytes(3000))
    with pytest.raises(InputError, match=rf"a\{suffix}") as error:
        read(path)
    assert str(error.value).isascii() and str(error.value).isprintable()


@pytest.mark.parametrize("name", ["excel_unicode.txt", "windows_1252.csv"])
def test_excels_encodings_give_the_same_table(read, name):
    assert read(CASES / name, column="level=Stärke (°)")["n_correct"] == [21, 25, 35, 40]


def test_an_error_in_a_fit_names_the_files_own_line(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "x,level,n_correct,n_trials\na,1,1,9\n\nb,1,2,9\nb,2,10,9\n"
    )
    with pytest.raises(InputError, match=r"a\.csv, line 5: n_correct must be at most"):
        fit_psychometric(path, where="x=b", yes_no=True)


def test_the_command_in_the_message_about_missing_roles_works_once_completed(tmp_path):
    (path := tmp_path / "my data.csv").write_text("shown,response\n" + "1,1\n1,0\n0,0\n0,1\n1,1\n")
    with pytest.raises(InputError, match="shown: 1, 0") as error:
        fit_sdt(path)
    command = re.search("psybooth (.*)", str(error.value))[1].replace("NAME", "shown")
    assert CliRunner().invoke(app, lab.words(command)).exit_code == 0


def test_running_out_of_memory_is_said_plainly(monkeypatch):
    def full(*_):
        raise MemoryError

    monkeypatch.setattr("pyarrow.array", full)
    with pytest.raises(InputError, match="not enough memory"):
        fit_sdt(CASES / "outcomes.csv")
