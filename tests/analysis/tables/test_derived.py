"""--derive does arithmetic and comparisons, and nothing else."""

import numpy as np
import pandas as pd
import pytest

from psybooth.analysis import InputError

TABLE = "a,b,key,side,correct\n1,4,1,left,1\n2,9,2,Right,0\n1,16,2,left,1\n"


@pytest.mark.parametrize(
    ("expression", "values"),
    [
        ("-(a == 1)", [-1, 0, -1]),
        ("(a == 1) + (b > 5)", [1, 1, 2]),
        ("(a == 1) - (b > 5)", [1, -1, 0]),
        ("a == 1 & b > 5", [0, 0, 1]),
        ("~(a == 1) | b > 10", [0, 1, 1]),
        ("4 < b <= 9", [0, 1, 0]),
        ("(key == '1') == (side == 'left')", [1, 1, 0]),
        ("side in ['right', 'up']", [0, 1, 0]),
        ("where(side == 'left', -1, 1) * sqrt(b)", [-2, 3, -4]),
        ("max(a, b // 5) ** 2 % 5", [1, 4, 4]),
        ("`b` / 1000 + 1.125", [1.129, 1.134, 1.141]),
    ],
)
@pytest.mark.parametrize("decimal", [None, ","])
def test_an_expression_has_its_value_on_paper(read, expression, values, decimal):
    assert read(TABLE, derive={"level": expression}, decimal=decimal)["level"] == pytest.approx(
        values
    )


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("(key == 'f') == (side == 'left')", "key == 'f' is false in every row; key holds 1, 2"),
        ("b * (side != 'up')", "side == 'up' is false in every row"),
        ("b * (1 - (a > 5))", "a > 5 is false in every row"),
        ("a.to_csv('written.csv')", "not allowed"),
        ("(a).to_csv('written.csv')", "not allowed"),
        ("open('written.csv', 'w')", "not allowed"),
        ("a[0]", "not allowed"),
        ("(lambda: 1)()", "not allowed"),
        ("side * 1000000000", "words, where numbers belong"),
        ("a & b", "not true or false"),
        ("sqrt(a, b)", "sqrt takes 1"),
        ("9 ** 9 ** 9 ** 9", "not a finite number"),
        ("+".join("a" * 900), "too deeply nested"),
    ],
)
def test_anything_else_is_refused(read, tmp_path, monkeypatch, expression, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=cause):
        read(TABLE, derive={"level": expression})
    assert not (tmp_path / "written.csv").exists()


def test_a_word_that_looks_like_a_missing_value_is_a_word(read):
    syllables = "level,heard\n1,ma\n2,na\n3,NA\n4,\n"
    assert read(syllables, derive="correct=heard=='ma'") == {"level": [1, 2], "correct": [1, 0]}
    assert read(syllables, derive="correct=heard=='na'")["correct"] == [0, 1, 1]
    assert read("x,correct\n1,1\nna,0\n", derive="level=2*x")["level"] == [2]


def test_a_comparison_need_hold_in_only_one_of_the_tables(read):
    tables = [pd.DataFrame({"level": [1, 2], "key": keys}) for keys in (["f", "j"], ["j", "j"])]
    assert read(tables, derive="correct=key=='f'")["correct"] == [1, 0, 0, 0]


def test_a_derived_number_is_never_rounded_or_read_again(read):
    x = np.random.default_rng(0).lognormal(0, 30, 200).round(3)
    table = read(pd.DataFrame({"x": x, "correct": 1}), derive="level=x/3", decimal=",")
    assert table["level"] == (x / 3).tolist()
