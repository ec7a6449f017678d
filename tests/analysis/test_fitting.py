"""The public fits, on other programs' files and on our own logs."""

import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import rig

from psybooth import analysis
from psybooth.analysis import (
    Grouped,
    InputError,
    fit_indecision,
    fit_mlds,
    fit_psychometric,
    fit_sdt,
    read_session,
)
from psybooth.runner.record import record_simulated

QUICK = {"bootstrap": 0, "diagnostics": 0}
KEYS = {"column": {"response": "resp.keys"}, "map": {"response": {"left": 1, "right": 0}}}
ROTATION = {
    "column": {f"s{i}": f"distortion_level_{n}" for i, n in enumerate((11, 12, 21, 22), 1)}
    | {"response": "answer"},
    "map": ["response:1=0", "response:2=1"],
}


def expected(reference, method):
    return json.loads((reference / method / "expected.json").read_text())


def test_importing_the_package_loads_no_pandas_and_every_name_resolves():
    code = "import sys, psybooth.analysis; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
    assert all(callable(getattr(analysis, name)) for name in analysis.__all__)


@pytest.mark.parametrize(
    ("case", "files", "options"),
    [
        ("kk123", ["kk1", "kk2", "kk3"], {}),
        ("kktriad", ["kktriad"], {}),
        ("transparency_o3", ["transparency"], {"where": {"obs": "O3"}}),
        ("simulated_slant", ["simulated_slant_spaces"], {}),
        ("numerosity_a", ["psychopy_numerosity_a"], KEYS),
        ("rotation_img2", ["rotation_unsorted_pairs"], ROTATION | {"where": "image_id_01=2"}),
    ],
)
def test_unedited_mlds_files_give_the_scales_of_r(reference, case, files, options):
    wanted = expected(reference, "mlds")["cases"][case]
    paths = [reference / f"mlds/{name}.csv" for name in files]
    result = fit_mlds(paths, method="ml", **options, **QUICK)
    assert result.n_trials == wanted["n_trials"]
    assert result.scale == pytest.approx(wanted["probit"]["scale"], abs=1e-5)


def test_the_same_key_coding_on_the_second_numerosity_file_names_swapped_keys(reference):
    result = fit_mlds(reference / "mlds/psychopy_numerosity_b.csv", **KEYS, **QUICK)
    assert "left out 4 rows that held no trial" in result.warnings[0]
    assert "swapped" in result.warnings[1] and result.sigma is None


def test_unedited_psychometric_files_give_the_thresholds_of_r(reference):
    cases = expected(reference, "psychometric")["cases"]
    options = {"method": "ml", **QUICK}
    brightness = fit_psychometric(
        reference / "psychometric/psychtoolbox_brightness.csv",
        column={"level": "ComparisonStim", "correct": "BrightnessJudgement"},
        map={"correct": {"brighter": 1, "darker": 0}},
        equal_asymptotes=True,
        fixed={"lapse": 0},
        **options,
    )
    wanted = cases["raw_ptb_brightness"]["ml"]["threshold"]
    assert brightness.threshold.value == pytest.approx(wanted, abs=1e-6)
    options |= {"afc": 4, "sigmoid": "weibull", "fixed": {"lapse": 0}, "by": ["task", "Size"]}
    groups = fit_psychometric(reference / "psychometric/ecc2.csv", column="level=Contr", **options)
    assert len(groups) == 8
    for labels, result in groups:
        wanted = cases[f"ecc2_{labels['task']}_{float(labels['Size'])}"]["ml"]["threshold"]
        assert np.log(result.threshold.value) == pytest.approx(wanted, abs=1e-4)


def test_unedited_detection_files_give_the_values_of_r(reference):
    wanted = expected(reference, "sdt")
    options = {"column": {"signal": "Stim"}, "map": {"signal": {"P": 1, "A": 0}}}
    faces = reference / "sdt/faces_yesno.csv"
    pooled, each = fit_sdt(faces, pool_observers=True, **options), fit_sdt(faces, **options)
    assert pooled.dprime.value == pytest.approx(wanted["yesno"]["faces_yesno_pooled"]["dprime"])
    assert each["S9"].dprime.value == pytest.approx(wanted["yesno"]["faces_yesno_S9"]["dprime"])
    ratings = fit_sdt(reference / "sdt/confrates.csv", column={"signal": "Stim"})
    assert ratings.auc.value == pytest.approx(wanted["roc"]["confrates_pooled"]["auc"])


def test_a_group_that_cannot_be_fitted_does_not_stop_the_others():
    table = pd.DataFrame(
        {"who": list("aaaabb"), "signal": [1, 1, 0, 0, 0, 0], "response": [1, 0] * 3}
    )
    result = fit_sdt(table, by="who")
    assert isinstance(result, Grouped) and not result.summary().trusted
    assert result["a"].dprime.value == 0
    assert "no signal trials" in result.to_dict()["groups"][1]["error"]
    assert result.warnings[0].startswith("who b was not fitted")
    with pytest.raises(InputError, match="no signal trials"):
        result["b"]


def test_ranks_take_their_levels_and_standards_never_pool():
    counts = pd.DataFrame({"level": [1, 2, 3, 4], "n_correct": [2, 12, 30, 39], "n_trials": 40})
    options = {"equal_asymptotes": True, "diagnostics": 0}
    ranked = fit_psychometric(counts, levels=[5, 6, 8, 9], **options)
    assert ranked.pse == fit_psychometric(counts.assign(level=[5, 6, 8, 9]), **options).pse
    both = pd.concat(
        [counts.assign(standard=2), counts.assign(standard=12, level=counts.level + 10)]
    )
    groups = fit_psychometric(both, **options)
    assert groups[12].pse.value == pytest.approx(groups[2].pse.value + 10)
    assert len(groups.plot().axes) == 1


def test_a_missing_count_of_undecided_answers_is_not_taken_for_none():
    table = pd.DataFrame({"level": [1, 2], "test_position": 1, "n_first": 3, "n_second": 4, "u": 9})
    with pytest.raises(InputError, match="no column n_undecided"):
        fit_indecision(table, detection=True)


def test_a_misspelt_option_is_named():
    with pytest.raises(InputError, match="no option sigmod; did you mean sigmoid"):
        fit_psychometric([[1, 5, 10], [2, 7, 10], [3, 10, 10]], afc=2, sigmod="weibull")


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    standards = [{"standard": 0.3, "levels": [0.1, 0.2, 0.25, 0.35, 0.4, 0.5]}]
    config = rig.experiment(
        rig.two_intervals(
            levels=[0.02, 0.05, 0.1, 0.2, 0.4],
            repeats=20,
            practice={"trials": 6},
            conditions={"orientation_deg": [0, 90]},
        ),
        rig.two_intervals(
            answers="ternary",
            levels=None,
            standards=standards,
            repeats=20,
            observer=rig.OBSERVER | {"delta1": -1, "delta2": 1},
        ),
        rig.yes_no(repeats=30, criteria=[{"name": "a"}, {"name": "b", "signal_probability": 0.3}]),
    )
    return record_simulated(config, subject="01", data=tmp_path_factory.mktemp("data"), seed=1)


def test_fit_on_a_log_gives_what_analyse_gives_by_path_or_dataframe(session):
    def numbers(result):
        kept = {k: v for k, v in result.items() if k not in ("warnings", "group", "analysis")}
        # Without its sidecar, a criterion block has only the name that the log gives it.
        return re.sub(r"\b([ab])-[0-9a-f]{4}\b", r"\1", repr(kept))

    analysed = analysis.analyse(session).to_dict()["results"]
    trials = read_session(session)
    for fit, name, task in [
        (fit_psychometric, "psychometric", "2ifc"),
        (fit_indecision, "indecision", "ternary"),
        (fit_sdt, "sdt", "yesno"),
    ]:
        [log] = session.rglob(f"*{task}_events.tsv")
        wanted = [e for e in analysed if e["analysis"] == name and "assumption" not in e["group"]]
        own = trials[trials["format"] == wanted[0]["group"]["format"]].sample(
            frac=1, random_state=0
        )
        for data in (log, own, pd.read_csv(log, sep="\t")):
            found = fit(data).to_dict()
            assert list(map(numbers, found.get("groups", [found]))) == list(map(numbers, wanted))
    assert [e["n_trials"] for e in analysed if e["analysis"] == "psychometric"] == [100, 100]


def test_fit_on_a_log_says_what_it_left_out_and_keeps_its_axis(session):
    [log] = session.rglob("*2ifc_events.tsv")
    result = fit_psychometric(log, where={"condition": "contrast orientation_deg=90"}, afc=2)
    assert result.n_trials == 100 and any("practice trial" in text for text in result.warnings)
    bare = pd.read_csv(next(session.rglob("*ternary_events.tsv")), sep="\t")
    assert fit_indecision(bare, bootstrap=0).to_dict()["standard"] == np.log10(0.3)
    linear = fit_indecision(bare.assign(fit_axis="linear"), bootstrap=0)
    assert linear.to_dict()["standard"] == 0.3


def test_a_log_refuses_a_method_or_an_option_that_contradicts_it(session):
    with pytest.raises(InputError, match=r"mlds does not fit these trials.*fit sdt"):
        fit_mlds(session)
    with pytest.raises(InputError, match="given twice"):
        fit_sdt([session, *session.rglob("*.tsv")])
    with pytest.raises(InputError, match="logged as a two-alternative"):
        fit_psychometric(session, afc=4)
    with pytest.raises(InputError, match="no trials have that standard"):
        fit_indecision(session, standard=0.2)


def test_swapped_keys_in_a_log_can_be_mapped_back(session):
    swapped = fit_sdt(session, map=["response:0=1", "response:1=0"])
    assert swapped.dprime.value == pytest.approx(-fit_sdt(session).dprime.value, abs=1e-5)
