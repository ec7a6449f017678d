"""`fit`, `analyse`, `sessions` and `reproduce`."""

import csv
import json
import os

import pytest
import rig
from typer.testing import CliRunner

from psybooth.analysis import Estimate, InputError, fit_psychometric
from psybooth.runner.cli.main import app
from psybooth.runner.record import record_simulated

pytestmark = pytest.mark.pictures
TABLE = "who;x;right;n\n" + "".join(
    f"{who};{x};{k};40\n"
    for who in ("[red]é", "\x1b[2Jb")
    for x, k in [("0,5", 21), ("1,5", 27), ("2,5", 36), ("4", 40)]
)
ROLES = ["--column", "level=x", "--column", "n_correct=right", "--column", "n_trials=n"]


def run(*words):
    done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


@pytest.fixture
def table(tmp_path):
    (tmp_path / "counts.csv").write_text(TABLE, "utf-8")
    return tmp_path / "counts.csv"


def test_json_is_the_functions_result_and_the_plot_is_saved(table):
    flags = ["--afc", 2, "--fixed", "lapse=0", "--percent-correct", "70, 80", "--method", "ml"]
    plot = table.with_suffix(".svg")
    printed = run("fit", "psychometric", table, *ROLES, *flags, "--json", "--plot", plot)
    options = {"afc": 2, "fixed": {"lapse": 0}, "percent_correct": [70, 80], "method": "ml"}
    assert json.loads(printed) == fit_psychometric(table, column=ROLES[1::2], **options).to_dict()
    assert "Proportion correct" in plot.read_text("utf-8")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--dprimes", "1;2"], "--dprimes takes numbers"),
        (["--map", "correct=1"], "write --map ROLE:OLD=NEW"),
        (["--column", "speed=x"], "no role 'speed'"),
        (["--plot", "a.jpg"], r"\.png, \.svg or \.pdf"),
        (["--plot", "a.png", "--chart", "roc"], "this result has: psychometric"),
    ],
)
def test_a_wrong_flag_is_named(table, flags, cause):
    with pytest.raises(InputError, match=cause):
        run("fit", "psychometric", table, *ROLES, "--afc", 2, *flags)


def test_labels_stay_text_even_on_an_ascii_terminal(table):
    words = ["fit", "psychometric", table, *ROLES, "--afc", 2, "--by", "who"]
    printed = rig.psybooth(*words, env=os.environ | {"PYTHONIOENCODING": "ascii"}).stdout
    assert "who [red]\\xe9" in printed and "\x1b" not in printed


def test_analyse_prints_the_result_and_sessions_lists_who_has_done_what(tmp_path):
    for subject in ("10", "09"):
        config = rig.experiment(rig.yes_no(repeats=30))
        folder = record_simulated(config, subject=subject, data=tmp_path, seed=1)
    printed = run("analyse", folder, "--figures", "svg")
    results = tmp_path / "derivatives/psybooth/sub-09/ses-01"
    dprime = json.loads((results / "results.json").read_text("utf-8"))["results"][0]["dprime"]
    assert (
        str(Estimate(dprime["value"], dprime["ci"])) in printed
        and f"{results / 'report.html'}" in printed
    )
    assert list(results.glob("figures/*roc.svg"))
    next(folder.rglob("*.json")).unlink()
    listed = json.loads(run("sessions", tmp_path, "--json"))
    assert [(row["subject"], row["status"]) for row in listed] == [
        ("09", "damaged"),
        ("10", "finished"),
    ]
    assert "60 of 60" in run("sessions", tmp_path)


def test_reproduce_writes_figures_and_our_values_beside_the_published(tmp_path):
    printed = run("reproduce", "roc", "--runs", 20, "--jobs", 1, "-o", tmp_path)
    with (tmp_path / "findings.csv").open(encoding="utf-8") as file:
        findings = list(csv.DictReader(file))
    assert any("0.76" in row["ours"] and "0.76" in row["published"] for row in findings)
    assert "published" in printed and "was not drawn" not in (tmp_path / "report.html").read_text(
        "utf-8"
    )
    assert len(list(tmp_path.glob("*.png"))) == len(list(tmp_path.glob("*.pdf"))) > 0


def test_help_is_printed_in_an_encoding_that_lacks_its_letters():
    printed = rig.psybooth("fit", "sdt", "--help", env=os.environ | {"PYTHONIOENCODING": "latin-1"})
    assert "d\\u2032" in printed.stdout
