"""Other programs' files give the clean file's table, or a message that names the cause."""

import numpy as np
import pandas as pd
import pytest

from psybooth.analysis import InputError
from psybooth.analysis.tables import spreadsheets

CLEAN = "level,n_correct,n_trials\n0.25,11,20\n1.5,15,20\n-2.125,19,20\n"
COUNTS = {"level": [0.25, 1.5, -2.125], "n_correct": [11, 15, 19], "n_trials": [20, 20, 20]}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


SAME_TABLE = {
    "semicolons and decimal commas": GERMAN,
    "tabs": CLEAN.replace(",", "\t"),
    "aligned by spaces": "  " + CLEAN.replace(",", "   "),
    "spaces and decimal commas": GERMAN.replace(";", " "),
    "quoted decimal commas": '"' + GERMAN.strip().replace(";", '","').replace("\n", '"\n"') + '"',
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "headers as words": CLEAN.replace("level,n_correct,n_trials", " LEVEL ,N correct,nTrials"),
    "blank rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "title": 'A 5" patch; level, by "level"\nsep=,\n\n' + CLEAN,
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "true minus and exponents": CLEAN.replace("-2.125", "−2125e-3"),
    "R's row names": '"level" "n_correct" "n_trials"\n1 .25 11 20\n2 1.5 15 20\n3 -2.125 19 20',
    "joined files": CLEAN.replace("1.5", "level,n_correct,n_trials\n1.5"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "Shift JIS in another column": CLEAN.replace("\n", ",山、\n").encode("shift_jis"),
    "Windows-1252 in another column": CLEAN.replace("\n", ",é\n").encode("cp1252"),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_a_table_reads_the_same_however_it_was_saved(read, form):
    assert read(SAME_TABLE[form]) == COUNTS
    assert read.notes == []


def test_a_workbook_is_read_below_its_title_and_its_sheets_never_pool_unasked(read, tmp_path):
    path, frame = tmp_path / "book.XLSX", pd.DataFrame(COUNTS)
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        pd.DataFrame(["About"]).to_excel(book, sheet_name="notes")
        frame.to_excel(book, sheet_name="left", startrow=3, startcol=1, index=False)
        frame[:2].to_excel(book, sheet_name="right", index=False)
    with pytest.raises(InputError, match=r"several sheets hold data \(left, right\)"):
        read(path)
    assert read(path, where={"sheet": "left"}) == COUNTS
    assert list(read(path, by="sheet")) == [("left",), ("right",)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace(".", ","), "line 2: 4 values under 3 column names.*decimal commas"),
        (CLEAN.replace(",", " ").replace(" 15", ""), "line 3: 2 values under 3"),
        (CLEAN.replace("1.5", "#DIV/0!"), "line 3: level is '#DIV/0!', not a number"),
        (CLEAN.replace("1.5", "inf"), "line 3: level is 'inf'"),
        (CLEAN.replace("1.5", '"1.5'), "stray quote"),
        (CLEAN.replace("15", "0.75"), "line 3: n_correct is 0.75, not a count"),
        (GERMAN.replace(";20", ";1,200"), "line 2.*'1,200'.*--decimal"),
        (GERMAN.replace("1,5", "1.500"), "line 3.*'1.500'.*--decimal"),
        (CLEAN.replace("19,20", "1.000,2.000"), "line 4.*'1.000'.*--decimal"),
        (CLEAN.replace("level", "x"), r"(?s)needs level.*x: 0.25, 1.5.*--column level=NAME"),
        (CLEAN.replace("n_trials", "n_trials,Level,LEVEL").replace("level,", "x,"), "two columns"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "is a binary file"),
        ("level,correct\n", "no rows below the header"),
        ("", "is empty"),
    ],
)
def test_what_cannot_be_read_in_one_way_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("text", "decimal", "value"),
    [
        ("1,250", ",", 1.25),
        ("1,250", ".", 1250),
        ("1.250", ",", 1250),
        ("1.250", None, 1.25),
        ("0,250", None, 0.25),
        ("1.250,5", None, 1250.5),
        ("1,250.125", None, 1250.125),
        ("1\xa0250,5", None, 1250.5),
    ],
)
def test_thousands_separators_are_read_where_clear_or_stated(read, text, decimal, value):
    assert read(f"level;correct\n{text};1\n", decimal=decimal)["level"] == [value]


def test_rows_that_are_left_out_are_counted_with_their_reason_and_lines(read):
    table = read(
        "who,level,correct,practice\n"
        "a,,,\na,1,1,0\na,2,None,0\nb,3,0,0\na,4,0,1\na,5,TRUE,0\na,,,\nTotal,15,2,1\n",
        where="who=a",
    )
    assert table == {"level": [1, 5], "correct": [1, 1]}
    assert [note.split("eft out ")[1] for note in read.notes] == [
        "1 row labelled 'Total' (line 9).",
        "1 row that --where did not select.",
        "1 row marked as practice (line 6).",
        "2 rows that held no trial (lines 2, 8).",
        "1 row with no value for correct (line 4).",
    ]


@pytest.mark.parametrize(
    ("method", "header", "rows"),
    [
        ("mlds", "s1,s2,s3,response", ["1,2,3,1", "1,2,4,2"]),
        ("mlds", "s1,s2,s3,response", ["1,2,3,left", "1,2,4,right"]),
        ("psychometric", "level,correct", ["1,1", "2,2"]),
        ("indecision", "level,test_position,response", ["1,1,1", "2,2,2"]),
        ("indecision", "level,test_position,response", ["1,0,first", "2,1,second"]),
        ("sdt", "signal,response", ["1,1", "0,2"]),
        ("sdt", "signal,response", ["1,y", "0,n"]),
        ("sdt", "signal,response", ["1,1", "2,0"]),
    ],
)
def test_answers_coded_1_and_2_or_as_keys_are_never_guessed_at(read, method, header, rows):
    with pytest.raises(InputError, match="--map"):
        read("\n".join([header, *rows]), method)


def test_maps_apply_together_and_may_not_merge_the_only_two_answers(read):
    content = "level,key\n1,1\n2,2.0\n3,Escape\n"
    options = {"column": "correct=KEY"}
    table = read(content, map=["correct:1=0", "correct:2=1", "correct:escape="], **options)
    assert table == {"level": [1, 2], "correct": [0, 1]}
    with pytest.raises(InputError, match="turns every correct"):
        read(content, map={"correct": {2: 1, "escape": None}}, **options)


def test_labels_stay_text_and_come_in_natural_order(read):
    content = "id,level,correct\nS10,1,1\n01,2,1\nS2,3,1\n1,4,1\n"
    assert list(read(content, by="ID")) == [("01",), ("1",), ("S2",), ("S10",)]
    assert "'01', '1' look alike" in read.notes[0]
    assert read(content, where="id=01")["level"] == [2]
    with pytest.raises(InputError, match="no row has id = 'S3'; it holds S10, 01"):
        read(content, where="id=S3")


def test_columns_with_no_header_are_named_by_number(read):
    body = CLEAN.partition("\n")[2]
    assert read(body, column={"level": 1, "n_correct": 2, "n_trials": 3}) == COUNTS


def test_arrays_are_read_as_psignifit_and_the_indecision_paper_lay_them_out(read):
    assert read(np.transpose(list(COUNTS.values()))) == COUNTS
    seven = np.arange(14).reshape(7, 2)
    expected = {"level": [0, 1, 0, 1], "test_position": [1, 1, 2, 2], "n_first": [2, 3, 8, 9]}
    expected |= {"n_undecided": [4, 5, 10, 11], "n_second": [6, 7, 12, 13]}
    assert read(seven, "indecision") == expected
    assert read("\n".join(f"{a}\t{b}" for a, b in seven), "indecision") == expected


def test_a_dataframe_keeps_every_digit_and_is_not_changed(read):
    level = np.random.default_rng(0).normal(size=50) * 10.0 ** np.arange(-25, 25)
    frame = pd.DataFrame({"Level": level, "correct": level > 0}, index=[7] * 50)
    before = frame.copy()
    assert read(frame) == {"level": level.tolist(), "correct": (level > 0).tolist()}
    assert frame.equals(before)


def test_a_file_given_twice_is_refused(read, tmp_path):
    read(CLEAN)
    with pytest.raises(InputError, match="given twice"):
        read([tmp_path / "table.csv", str(tmp_path / "." / "table.csv")])


def test_input_past_the_limits_is_refused(read, monkeypatch):
    with pytest.raises(InputError, match="limit of 1,000,000 rows"):
        read("level,correct\n" + "1,1\n" * 1_000_200)
    with pytest.raises(InputError, match="30,000,000 cells"):
        read("level,correct" + ",a" * 4000 + "\n" + "1,1\n" * 10_000)
    with pytest.raises(InputError, match="1,001 groups"):
        read(pd.DataFrame({"level": range(1001), "correct": 1}), by="level")
    monkeypatch.setattr(spreadsheets, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="larger than the limit"):
        read(CLEAN)
