"""Against R: qnorm, pROC and ordinal."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from psybooth.analysis.sdt.fit import fit

SIMULATED = json.loads(Path(__file__).with_name("simulated_ratings.json").read_text())


@pytest.mark.parametrize("case", SIMULATED)
def test_simulated_ratings_give_the_results_of_proc_1_18_and_ordinal_2022_11(case):
    counts = pd.DataFrame({name: case[name] for name in ("n_noise", "n_signal")})
    (roc,) = fit(counts.assign(rating=counts.index + 1)).rocs
    equal, unequal = roc.equal, roc.unequal
    assert [roc.auc.value, roc.auc_se, *roc.auc.ci] == pytest.approx(case["pROC"], abs=1e-8)
    dprime, se, *rest = case["equal"]
    assert [equal.mu.value, equal.loglik, *equal.criteria] == pytest.approx(
        [dprime, *rest], abs=1e-5
    )
    # ordinal's standard error is from the observed information, and ours from the expected.
    assert equal.mu.ci[1] - equal.mu.value == pytest.approx(1.96 * se, rel=0.02)
    ours = unequal.mu.value, unequal.sigma.value, unequal.loglik
    assert ours == pytest.approx(case["unequal"], abs=1e-5)


@pytest.fixture(scope="module")
def expected(reference):
    return json.loads((reference / "sdt" / "expected.json").read_text())


@pytest.fixture(scope="module")
def rocs(reference, expected):
    def read(name):
        return pd.read_csv(reference / "sdt" / f"{name}.csv")

    tables = {name: read(name) for name in ("hanley_mcneil_1982", "macmillan_creelman_odor")}
    tables["confrates_pooled"] = read("confrates").rename(
        columns={"Rating": "response", "Stim": "signal"}
    )
    tables |= {
        f"dube_2012_observer_{i}": t for i, t in read("dube_2012_ratings").groupby("observer")
    }
    assert tables.keys() == expected["roc"].keys()
    return {
        name: (fit(table, method="ml"), expected["roc"][name]) for name, table in tables.items()
    }


def test_hanley_and_mcneil_s_area_is_0_893(rocs):
    assert round(rocs["hanley_mcneil_1982"][0].to_dict()["auc"]["value"], 3) == 0.893


def test_areas_and_delong_intervals_equal_proc(rocs):
    for name, (result, r) in rocs.items():
        ours = result.auc.value, result.rocs[0].auc_se, *result.auc.ci
        assert ours == pytest.approx([r["auc"], r["delong_se"], *r["delong_ci95"]], abs=1e-8), name


def test_gaussian_fits_equal_ordinal_and_a_degenerate_slope_is_withheld(rocs):
    for name, (result, r) in rocs.items():
        equal, unequal = result.rocs[0].equal, result.rocs[0].unequal
        theirs = [r["equal"]["dprime"], r["equal"]["loglik"], *r["equal"]["criteria"]]
        ours = [result.dprime.value, equal.loglik, *equal.criteria]
        assert ours == pytest.approx(theirs, abs=1e-4), name
        if "do_not_test" in r["unequal"]:
            assert unequal is None and "slope cannot be estimated" in result.warnings[0]
            continue
        theirs = [r["unequal"][key] for key in ("a", "b", "d_a", "Az", "loglik")]
        ours = [unequal.a, unequal.b, result.d_a.value, result.az.value, unequal.loglik]
        assert ours == pytest.approx(theirs, abs=1e-4), name


def test_yes_no_measures_equal_r_and_only_rates_of_0_or_1_are_corrected(reference, expected):
    faces = pd.read_csv(reference / "sdt" / "faces_yesno.csv")
    faces = faces.assign(signal=faces.Stim == "P", response=faces.Resp)
    for observer, table in [("pooled", faces), *faces.groupby("Obs")]:
        result, r = fit(table), expected["yesno"][f"faces_yesno_{observer}"]
        point, infinite = result.points[0], r["dprime"] == "Inf"
        assert (point.hits, point.false_alarms, point.corrected) == (
            r["hits"],
            r["false_alarms"],
            infinite,
        )
        if infinite:
            r = r["loglinear"]
            assert result.dprime.ci[1] is None and "two imaginary trials" in result.warnings[0]
        else:
            assert point.dprime_se == pytest.approx(r["dprime_se"])
        assert (result.dprime.value, result.criterion.value) == pytest.approx(
            (r["dprime"], r["c"]), abs=1e-8
        )
        assert result.beta.value == pytest.approx(np.exp(r["dprime"] * r["c"]))
