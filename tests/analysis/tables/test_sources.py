"""No number is misread, no row dropped and no two sources pooled, without a word."""

import gzip
import json
import re
import struct
import tracemalloc
from pathlib import Path

import lab
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from scipy.stats import norm
from typer.testing import CliRunner

from psybooth.analysis import InputError
from psybooth.runner.cli.main import app

CASES = Path(__file__).with_name("cases")
COUNTS = {"level": [1.125, 1.375, 2.0], "n_correct": [21, 31, 40], "n_trials": [40] * 3}
TABLE = pd.DataFrame(COUNTS)
SAVERS = {
    ".xlsx": lambda path: TABLE.to_excel(path, index=False),
    ".mat": lambda path: savemat(path, COUNTS),
    ".json": lambda path: TABLE.to_json(path, orient="records"),
}


@pytest.mark.parametrize("decimal", [None, ",", "."])
@pytest.mark.parametrize("suffix", [*SAVERS, None])
def test_a_stored_number_stays_that_number(read, tmp_path, suffix, decimal):
    if suffix:
        SAVERS[suffix](tmp_path / f"a{suffix}")
    assert read(tmp_path / f"a{suffix}" if suffix else TABLE, decimal=decimal) == COUNTS


def test_in_a_workbook_the_decimal_mark_applies_to_text_alone(read, tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        TABLE.assign(level=[1.125, "1,375", 2]).to_excel(book, index=False)
        TABLE.rename(columns={"level": "levle"}).to_excel(book, sheet_name="day 2")
    assert read(tmp_path / "a.xlsx", decimal=",") == COUNTS and "(day 2)" in read.notes[0]


@pytest.mark.parametrize("suffix", [".csv", *SAVERS])
def test_files_of_one_name_are_told_apart_and_never_pooled_silently(read, tmp_path, suffix):
    paths = [tmp_path / who / f"results{suffix}" for who in ("AB", "CD")]
    for path in paths:
        path.parent.mkdir()
        SAVERS.get(suffix, TABLE.to_csv)(path)
    assert list(read(paths, observer="file")) == [(f"{w}/results{suffix}",) for w in ("AB", "CD")]
    assert not read.notes
    read(paths)
    assert "--observer file" in read.notes[0]


def test_gorillas_participants_are_fitted_apart_and_a_doubtful_id_is_named(read):
    table = pd.concat([TABLE.assign(who=who) for who in (7001, 7002)])
    assert list(read(table.rename(columns={"who": "Participant Private ID"}))) == [
        ("7001",),
        ("7002",),
    ]
    read(table.rename(columns={"who": "participant_prolific_code"}))
    assert "add --observer participant_prolific_code" in read.notes[0]


def test_only_padding_is_dropped_beyond_a_trial_count(read, tmp_path):
    trials = {"level": [1, 2, 3, 4], "correct": [1, 1, 0, 0]}
    savemat(tmp_path / "a.mat", trials | {"trialCount": 2})
    assert read(tmp_path / "a.mat") == trials and not read.notes
    savemat(tmp_path / "a.mat", {k: [*v, 0] for k, v in trials.items()} | {"trialCount": 4})
    assert read(tmp_path / "a.mat") == trials and "1 row of zeros" in read.notes[0]


@pytest.mark.parametrize("pending", [[], [9]])
def test_a_palamedes_struct_gives_the_levels_that_were_answered(read, tmp_path, pending):
    struct = {"x": [3, 2, 1, *pending], "response": [1, 1, 0], "xCurrent": 9, "pdf": np.eye(5)}
    savemat(tmp_path / "a.mat", {"PM": struct | {"threshold": [2, 1, 2], "stimRange": range(4)}})
    table = read(tmp_path / "a.mat", column=["level=x", "correct=response"])
    assert table == {"level": [3, 2, 1], "correct": [1, 1, 0]} and len(read.notes) == len(pending)


@pytest.mark.parametrize("name", ["formula.rda", "glm.rda"])
def test_an_r_workspace_may_hold_a_formula_or_a_model(read, name):
    assert len(read(CASES / name)["correct"]) == 200 and not read.notes


def test_jspsychs_json_is_read_alone_or_for_several_observers(read, tmp_path):
    trials = [{"trial_type": "survey", "response": {"Q0": "yes"}, "view_history": [{"page": 0}]}]
    trials += [{"level": 0.1 * i, "correct": i > 1, "choices": ["f", "j"]} for i in (1, 2)]
    wanted, path = {"level": [0.1, 0.2], "correct": [0, 1]}, tmp_path / "a.json"
    for content in trials, {"trials": trials}:
        path.write_text(json.dumps(content))
        assert read(path) == wanted and "1 row that held no trial" in read.notes[0]
    for text in f"{json.dumps(trials)}\n" * 2, json.dumps([{"data": trials}] * 2):
        path.write_text(text)
        with pytest.raises(InputError, match="several tables"):
            read(path)
        assert list(read(path, observer="table").values()) == [wanted] * 2


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("*** Header Start ***\r\nSubject: 1\r\n".encode("utf-16"), "E-Prime log.*E-DataAid"),
        ("subject,0.1,0.2,0.4\nAB,11,15,20\n", "wide table.*pivot_longer"),
        ("subject,trial_1,trial_2,trial_3\nAB,1,0,1\n", "wide table"),
    ],
)
def test_a_file_that_is_no_long_table_is_named_for_what_it_is(read, content, advice):
    with pytest.raises(InputError, match=advice):
        read(content)


def r_range(length):
    """1:length, as R saves it."""

    def symbol(name):
        return struct.pack(">iii", 1, 0x40009, len(name)) + name

    info = b"".join(struct.pack(">i", 2) + symbol(name) for name in (b"compact_intseq", b"base"))
    info += struct.pack(">5i", 2, 13, 1, 13, 254)
    head = b"X\n" + struct.pack(">4i", 3, 0x40200, 0x30500, 5) + b"UTF-8"
    return head + struct.pack(">i", 238) + info + struct.pack(">iidddi", 14, 3, length, 1, 1, 254)


@pytest.mark.parametrize("name", ["zeros.mat", "zeros.rda", "range.rds"])
def test_a_small_file_that_unpacks_to_a_huge_one_is_refused_first(
    read, tmp_path, monkeypatch, name
):
    for module in ("spreadsheets", "r_files"):
        monkeypatch.setattr(f"psybooth.analysis.tables.{module}.MAX_BYTES", 10**6)
    savemat(tmp_path / "zeros.mat", {"s": {"x": np.zeros(10**7)}}, do_compression=True)
    (tmp_path / "zeros.rda").write_bytes(gzip.compress(bytes(8 * 10**7), 1))
    (tmp_path / "range.rds").write_bytes(r_range(10**8))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="limit"):
            read(tmp_path / name)
        assert tracemalloc.get_traced_memory()[1] < 4 * 10**7
    finally:
        tracemalloc.stop()


def observed(seed, n=600):
    rng = np.random.default_rng(seed)
    level, size = np.tile([0.2, 0.6, 1, 1.5, 2.5], n // 5), rng.uniform(0, 2, n)
    evidence = rng.normal(level * size)
    table = pd.DataFrame({"level": level, "correct": 1 * (evidence > 0)})
    return table, size, evidence, rng


@pytest.mark.parametrize("name", ["confidence", "conf_resp.keys", "Probe.RT", "Sicherheit"])
def test_a_split_by_an_answer_is_never_advised(read, name):
    for seed in range(5):
        table, _, evidence, _ = observed(seed, 2000)
        read(table.assign(**{name: np.digitize(np.abs(evidence), [0.5, 1, 2])}))
        assert not any("--by" in note for note in read.notes)


def test_whether_a_rating_was_right_is_an_answer_under_any_name(read):
    rng, signal = np.random.default_rng(0), np.arange(600) % 2
    rating = np.digitize(rng.normal(signal), [-0.5, 0, 0.5, 1, 1.5])
    read(pd.DataFrame({"signal": signal, "response": rating, "ok": signal == (rating > 2)}), "sdt")
    assert not read.notes


def test_an_unused_number_is_warned_of_only_where_it_predicts_the_answers(read):
    for seed in range(5):
        table, size, evidence, rng = observed(seed, 2000)
        unrelated = {"phase": rng.random(2000), "trial": np.arange(2000)}
        read(table.assign(size=size, rt=norm.sf(evidence), **unrelated))
        assert [note.split()[5] for note in read.notes] == ["size,"]


def test_the_advised_command_keeps_every_option_and_file(tmp_path):
    paths = [tmp_path / name for name in ("a b.csv", "c.csv")]
    for path in paths:
        path.write_text("x,cue,key\n" + "1,a,f\n1,a,j\n2,a,f\n2,a,f\n2,a,j\n3,a,f\n" * 5)
    words = ["fit", "psychometric", *map(str, paths), "--afc", "2", "--fixed", "lapse=0.01"]
    words += ["--dprimes", "1,2", "--map", "correct:f=1", "--map", "correct:j=0", "--by", "cue"]
    words += ["--column", "correct=key", "--pool-observers", "--json"]
    error = CliRunner().invoke(app, words).exception
    advised = lab.words(re.search("psybooth (.*)", str(error))[1].replace("NAME", "x"))
    assert sorted(advised) == sorted([*words, "--column", "level=x"])
    assert json.loads(CliRunner().invoke(app, advised).stdout)["groups"]
