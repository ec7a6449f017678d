"""Public and simulated data sets, against the values of R's MLCM package."""

import json
from pathlib import Path

import numpy as np
import pytest

from psybooth.analysis import fit_mlcm


def test_simulated_trials_give_the_scales_and_likelihoods_of_r():
    folder = Path(__file__).with_name("simulated")
    r = json.loads((folder / "r_mlcm.json").read_text("utf-8"))
    result = fit_mlcm(folder / "pairs.csv", method="ml", bootstrap=0)
    models = {"independent": result.alone["A"], "additive": result.additive, "full": result.full}
    for name, model in models.items():
        assert model.values == pytest.approx(r[name]["scale"], abs=1e-5)
        assert result.to_dict()["models"][name]["loglik"] == pytest.approx(r[name]["loglik"])


@pytest.fixture(params=["BumpyGlossy", "GlossyBumpy"])
def case(request, reference):
    expected = json.loads((reference / "mlcm/expected.json").read_text("utf-8"))[request.param]

    def fit(**options):
        return fit_mlcm(reference / f"mlcm/{request.param}.csv", dimensions="G,B", **options)

    return fit, expected


def test_unedited_files_give_the_models_and_tests_of_r(case):
    fit, r = case
    found = fit(method="ml", bootstrap=0).to_dict()
    models, tests = found["models"], found["tests"]
    assert models["independent"]["dimension"] == r["judged"] and found["n_trials"] == 975
    additive = np.transpose([models["additive"]["scales"][name] for name in "GB"])
    assert additive == pytest.approx(np.array(r["additive"]["pscale"]), abs=1e-5)
    assert models["full"]["scale"] == pytest.approx(np.array(r["full"]["pscale"]), abs=1e-5)
    errors = [se for name in "GB" for se in models["additive"]["scales_se"][name][1:]]
    assert errors == pytest.approx(list(r["additive"]["se"].values()), abs=1e-5)
    pairs = [(models[name], r[name]) for name in ("additive", "full")]
    pairs += [(models["independent"]["each"][name], r["independent"][name]) for name in "GB"]
    for ours, theirs in pairs:
        for key in ("loglik", "aic", "n_parameters"):
            assert ours[key] == pytest.approx(theirs[key], abs=1e-5)
    kept = r["tests"]["independent_vs_additive"][r["judged"]]
    for name, theirs in {**r["tests"], "independent_vs_additive": kept}.items():
        assert list(tests[name].values()) == pytest.approx(list(theirs.values()), rel=1e-5)
    logit = fit(method="ml", bootstrap=0, link="logit", additive_only=True).additive.loglik
    assert logit == pytest.approx(r["additive_logit"]["loglik"], abs=1e-5)


def test_bootstrap_intervals_of_the_weak_dimension_are_as_wide_as_those_of_r(case):
    fit, r = case
    result = fit(method="ml", bootstrap=2000, scale_interval="percentile", additive_only=True)
    weak = "G" if r["judged"] == "B" else "B"
    widths = np.diff(result.by_dimension(result.additive.ci)[weak][1:]).ravel()
    sds = [sd for name, sd in r["additive"]["bootstrap"]["sd"].items() if name[0] == weak]
    assert widths / 3.92 == pytest.approx(sds, rel=0.1)


def test_the_default_fit_measures_and_trusts_the_scales_of_real_observers(case):
    assert case[0]().summary().trusted
