"""Against a fine quadrature, psignifit for Python and MATLAB, and R's glm."""

import json

import numpy as np
import pandas as pd
import pytest

from psybooth.analysis.psychometric.fit import fit


@pytest.fixture(scope="module")
def cases(reference):
    expected = json.loads((reference / "psychometric" / "expected.json").read_text())
    counts = pd.read_csv(reference / "psychometric" / "counts.csv")
    cases = expected["cases"] | expected["matlab"]
    for name, case in cases.items():
        given = case.get("options") or {**case, "experiment_type": case["experiment"]}
        kind = given["experiment_type"]
        design = {"equal_asymptotes" if kind.startswith("equal") else "yes_no": True}
        design = {"afc": int(kind[0])} if "AFC" in kind else design
        fixed = {"overdispersion": 0} if "fixed_parameters" in given else {}
        case |= {
            "table": counts[counts.case == name],
            "design": {"sigmoid": given["sigmoid"], **design},
        }
        case["result"] = fit(case["table"], **case["design"], fixed=fixed)
    return cases


def having(cases, key, how_many):
    found = {name: case for name, case in cases.items() if key in case}
    assert len(found) == how_many
    return found.items()


def on_axis(case, name):
    """Mode, mean, low and high, as the peers give them."""
    result = case["result"]
    estimate = getattr(result, name)
    values = np.array([estimate.value, result.posterior_mean[name], *estimate.ci])
    return np.log(values) if (name, case["axis"]) == ("threshold", "ln") else values


def test_means_and_intervals_are_within_2_percent_of_a_fine_quadrature(cases):
    for label, case in having(cases, "quadrature", 4):
        for name, ends in case["quadrature"]["ci95"].items():
            theirs = [case["quadrature"]["mean"][name], *ends]
            assert on_axis(case, name)[1:] == pytest.approx(theirs, abs=0.02 * np.ptp(ends)), label


def test_every_sigmoid_and_design_is_within_2_percent_of_matlab_psignifit(cases):
    for label, case in having(cases, "ci95", 21):
        for name, ends in case["ci95"].items():
            theirs = [case["map"][name], case["mean"][name], *ends]
            assert on_axis(case, name) == pytest.approx(theirs, abs=0.02 * np.ptp(ends)), label
        assert case["result"].lapse.value == pytest.approx(case["map"]["lambda"], abs=0.003), label
        assert case["result"].deviance.value == pytest.approx(case["deviance"], abs=0.05), label


def test_python_psignifit_is_within_a_grid_step_apart_from_its_intervals_lying_low(cases):
    for label, case in having(cases, "psignifit", 35):
        peer = case["psignifit"]
        for name, step in peer["grid_step"].items():
            theirs = [peer["map"][name], peer["mean"][name], *peer["ci95"][name]]
            steps = (on_axis(case, name) - theirs) / step
            # The ends of its intervals are up to half a step too low.
            steps[2:] -= steps[2:].clip(0, 0.5)
            assert np.abs(steps).max() <= 1, (label, name)


def test_maximum_likelihood_equals_r_glm_and_refuses_separated_data(cases):
    for label, case in having(cases, "ml", 35):
        fixed = {"lapse": 0} | ({"guess": 0} if "yes_no" in case["design"] else {})
        options = {"method": "ml", "fixed": fixed, "bootstrap": 0, "diagnostics": 0}
        result, r = fit(case["table"], **case["design"], **options), case["ml"]
        if "do_not_test" in r:
            assert r["deviance"] == pytest.approx(result.deviance.value, abs=1e-3), label
            continue
        position = result.curves.model.sigmoid.to_axis(result.threshold.value)
        assert position == pytest.approx(r["threshold"], abs=1e-4 * r["width"]), label
        assert result.width.value == pytest.approx(r["width"], rel=1e-3), label
        assert result.loglik == pytest.approx(r["loglik"], abs=1e-5), label
        assert result.deviance.value == pytest.approx(r["deviance"], abs=1e-4), label


def test_a_staircase_s_trials_fit_as_its_counts(cases, reference):
    trials = pd.read_csv(reference / "psychometric" / "staircase.csv")
    trials = trials.rename(columns={"Contrast": "level", "Response": "correct"})
    assert fit(trials, afc=2, sigmoid="weibull").threshold == cases["staircase"]["result"].threshold
