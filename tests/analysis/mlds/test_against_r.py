"""Public and simulated data sets, against the values of R's MLDS package."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from psybooth.analysis import fit_mlds
from psybooth.analysis.mlds.fit import fit

OBSERVERS = [f"transparency_o{i}" for i in range(1, 7)]
ALL_LINKS = ["kk1", "kk2", "kk3", "kk123", "kktriad", "transparency", *OBSERVERS]
PROBIT_ONLY = ["simulated_slant", "numerosity_a", "numerosity_b", "rotation_img1", "rotation_img2"]
USABLE = [name for name in ALL_LINKS + PROBIT_ONLY if name != "numerosity_b"]
QUICK = {"method": "ml", "bootstrap": 0, "diagnostics": 0, "standards": []}


@pytest.fixture(scope="module")
def case(reference):
    folder = reference / "mlds"
    cases = json.loads((folder / "expected.json").read_text("utf-8"))["cases"]

    def load(name):
        files, separator = cases[name]["file"].split(" + "), " " if "slant" in name else ","
        table = pd.concat([pd.read_csv(folder / file, sep=separator) for file in files])
        table = table.rename(columns=str.lower).rename(columns={"resp": "response"})
        if name in OBSERVERS:
            table = table[table.obs == name[-2:].upper()]
        if name.startswith("numerosity"):
            table = table.dropna(subset="s1")
            table = table.assign(response=(table["resp.keys"] == "left") * 1)
        if name.startswith("rotation"):
            table = table[table.image_id_01 == int(name[-1])]
            shown = table.filter(like="distortion").set_axis(["s1", "s2", "s3", "s4"], axis=1)
            table = shown.assign(response=table.answer - 1)
        return table, cases[name]

    return load


@pytest.mark.parametrize(
    ("name", "link"),
    [(name, link) for name in ALL_LINKS for link in ("probit", "logit", "cauchit")]
    + [(name, "probit") for name in PROBIT_ONLY],
)
def test_scale_errors_and_likelihood_equal_those_of_r(case, name, link):
    table, expected = case(name)
    result, r = fit(table, link=link, **QUICK), expected[link]
    tolerance = 1e-3 if link == "cauchit" else 1e-5
    assert result.n_trials == expected["n_trials"] and not result.separated
    assert result.scale == pytest.approx(r["scale"], abs=tolerance)
    assert result.loglik == pytest.approx(r["loglik"], abs=1e-5)
    assert result.scale_se == pytest.approx(r["se"], abs=1e-3)
    assert result.to_dict()["aic"] == pytest.approx(r["aic"], abs=1e-5)
    assert result.deviance_explained == pytest.approx(r["daf"], abs=1e-7)
    assert result.misclassified == pytest.approx(r["pmc"], abs=1e-7)
    if name in USABLE:
        assert result.sigma == pytest.approx(r["sigma"], abs=tolerance)
        assert result.scale_normalised == pytest.approx(r["standard_scale"], abs=tolerance)


@pytest.mark.parametrize("name", USABLE)
def test_sign_changes_and_six_point_likelihood_equal_those_of_r(case, name):
    table, expected = case(name)
    found = fit(table, **QUICK | {"diagnostics": 20}).diagnostics
    assert found.checks["runs"].statistic == expected["sign_changes"]
    assert ("six_point" in found.checks) == ("six_point" in expected)
    if r := expected.get("six_point"):
        assert found.six_point_conditions == r["n_conditions"]
        assert found.checks["six_point"].statistic == pytest.approx(r["loglik"], abs=1e-3)


@pytest.mark.parametrize(
    ("name", "key"),
    [("kk1", "runs_test"), ("kktriad", "runs_test"), *((f"kk{i}", "six_point") for i in (1, 2, 3))],
)
def test_simulated_p_values_equal_those_of_r_within_their_error(case, name, key):
    table, expected = case(name)
    found, r = fit(table, **QUICK | {"diagnostics": 1000}).diagnostics, expected[key]
    error = np.sqrt(r["p"] * (1 - r["p"]) * (1 / r["nsim"] + 1 / 1000))
    assert found.checks[key.removesuffix("_test")].p == pytest.approx(r["p"], abs=3.5 * error)
    if key == "runs_test":
        assert found.simulated_runs.mean() == pytest.approx(r["sim_mean"], abs=0.16 * r["sim_sd"])
        assert found.simulated_runs.std() == pytest.approx(r["sim_sd"], rel=0.12)


@pytest.mark.parametrize("name", ["kk1", "kk123", "transparency_o3", "simulated_slant"])
def test_percentile_intervals_equal_those_of_r_within_their_error(case, name):
    table, expected = case(name)
    result = fit(table, **QUICK | {"bootstrap": 4000}, scale_interval="percentile")
    for ours, kind in ((result.scale_ci, "scale"), (result.normalised_ci, "standard")):
        r = np.column_stack([expected["bootstrap"][f"{kind}_q{q}"] for q in ("025", "975")])
        # A 2.5% point of R's 1,000 draws has an error of 2 to 3% of the interval's width.
        assert (np.abs(ours - r) <= 0.1 * np.diff(r) + 1e-9).all()


@pytest.mark.parametrize("name", ["kk1", "kktriad"])
def test_power_scale_equals_that_of_r(case, name):
    table, expected = case(name)
    power, r = fit(table, levels=expected["stimulus"], **QUICK).power, expected["formula_power"]
    assert power.exponent.value == pytest.approx(r["exponent"], rel=1e-3)
    assert power.sigma.value == pytest.approx(r["sigma"], rel=1e-3)
    assert r["loglik"] - 1e-7 <= power.loglik <= r["loglik"] + 1e-4


@pytest.mark.parametrize("name", [*OBSERVERS, "kk1", "kk2", "kk3", "rotation_img1"])
def test_the_default_fit_measures_the_scales_of_real_observers(case, name):
    assert fit(case(name)[0], standards=[], diagnostics=0).sigma_estimate.grade == "measured"


def test_a_real_observer_with_swapped_keys_is_told_so(case):
    result = fit(case("numerosity_b")[0], bootstrap=200)
    assert "swapped" in result.warnings[0] and not result.summary().trusted


def test_separated_reference_data_get_a_finite_labelled_scale(reference):
    result = fit(
        pd.read_csv(reference / "mlds" / "simulated_separated.csv"), method="ml", bootstrap=200
    )
    assert result.to_dict()["estimator"] == "firth" and 0 < result.scale[-1] < 30


@pytest.mark.parametrize("name", ["triads", "quadruples"])
@pytest.mark.parametrize("link", ["probit", "logit", "cauchit"])
def test_simulated_trials_give_the_scale_errors_and_likelihood_of_r(name, link):
    folder = Path(__file__).with_name("simulated")
    r = json.loads((folder / "r_mlds.json").read_text("utf-8"))[name][link]
    result = fit_mlds(folder / f"{name}.csv", link=link, **QUICK)
    assert result.scale == pytest.approx(r["scale"], abs=1e-5)
    assert result.scale_se == pytest.approx(r["se"], abs=1e-4)
    assert result.loglik == pytest.approx(r["loglik"], abs=1e-6)
