"""Against a fine quadrature, psignifit for Python and MATLAB, and R's glm."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import betaln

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
        case["result"] = fit(case["table"], **case["design"], fixed=fixed, method="psignifit")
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


def test_python_psignifit_is_within_a_grid_step_once_its_intervals_are_moved_up_half(cases):
    beyond = []
    for label, case in having(cases, "psignifit", 35):
        peer = case["psignifit"]
        for name, step in peer["grid_step"].items():
            theirs = [peer["map"][name], peer["mean"][name], *peer["ci95"][name]]
            steps = (on_axis(case, name) - theirs) / step - [0, 0, 0.5, 0.5]
            beyond += [(label, name, int(at)) for at in np.flatnonzero(np.abs(steps) > 1)]
    # The next test holds this one interval end to a finer reference.
    assert set(beyond) <= {("ecc2_DET_12.4", "width", 3)}


def test_where_python_psignifit_differs_a_brute_force_quadrature_agrees_with_us(cases):
    case = cases["ecc2_DET_12.4"]
    x, k, n = np.log(case["table"].level), case["table"].n_correct, case["table"].n_trials
    low, span, gap = x.min(), np.ptp(x), np.diff(np.sort(x)).min()

    def cells(start, end, count):
        return start + (end - start) * (np.arange(count) + 0.5) / count

    widths = cells(gap, 3 * span, 250)
    # Lapse and overdispersion are squares of even steps, to be fine near 0.
    m, w, a, b = np.ix_(
        cells(low - span / 2, low + 1.5 * span, 80),
        widths,
        cells(0, 0.5**0.5, 14),
        cells(0, 1, 12),
    )
    lapse, eta = a**2, b**2
    outside = np.maximum(low - m, m - low - span).clip(0)
    density = np.cos(np.pi * outside / span) ** 2 * a * (1 - lapse) ** 9 * b * (1 - eta) ** 9
    density = density * np.sin(np.pi * ((w - gap) / gap).clip(0, 1) / 2) ** 2
    density *= np.cos(np.pi * (w - span).clip(0) / (4 * span)) ** 2
    q05, q50, q95 = np.log(-np.log([0.95, 0.5, 0.05]))
    nu = 1 / eta**2 - 1
    for level, right, total in zip(x, k, n, strict=True):
        unscaled = -np.expm1(-np.exp(q50 + (q95 - q05) * (level - m) / w))
        p = 0.25 + (0.75 - lapse) * unscaled
        yes, no = p * nu, (1 - p) * nu
        density *= np.exp(betaln(right + yes, total - right + no) - betaln(yes, no) + total / 2)
    mass = density.sum(axis=(0, 2, 3)).cumsum()
    ends = np.interp([0.025, 0.975], mass / mass[-1], widths + np.diff(widths)[0] / 2)
    assert case["result"].width.ci == pytest.approx(ends, abs=0.02 * np.ptp(ends))


def test_maximum_likelihood_equals_r_glm_and_refuses_separated_data(cases):
    for label, case in having(cases, "ml", 35):
        fixed = {"lapse": 0} | ({"guess": 0} if "yes_no" in case["design"] else {})
        options = {"method": "ml", "fixed": fixed, "bootstrap": 0, "diagnostics": 0}
        result, r = fit(case["table"], **case["design"], **options), case["ml"]
        if "do_not_test" in r:
            assert r["deviance"] == pytest.approx(result.deviance.value, abs=1e-3), label
            continue
        position = result.fitted.model.sigmoid.to_axis(result.threshold.value)
        assert position == pytest.approx(r["threshold"], abs=1e-4 * r["width"]), label
        assert result.width.value == pytest.approx(r["width"], rel=1e-3), label
        assert result.loglik == pytest.approx(r["loglik"], abs=1e-5), label
        assert result.deviance.value == pytest.approx(r["deviance"], abs=1e-4), label


def test_a_staircase_s_trials_fit_as_its_counts(cases, reference):
    trials = pd.read_csv(reference / "psychometric" / "staircase.csv")
    trials = trials.rename(columns={"Contrast": "level", "Response": "correct"})
    assert (
        fit(trials, afc=2, sigmoid="weibull", method="psignifit").threshold
        == cases["staircase"]["result"].threshold
    )


SIMULATED = json.loads((Path(__file__).with_name("cases") / "psignifit.json").read_text())["cases"]


@pytest.mark.parametrize("case", SIMULATED, ids=lambda case: case["experiment"])
def test_simulated_counts_are_within_a_grid_step_of_psignifit(case):
    table = pd.DataFrame({name: case[name] for name in ("level", "n_correct", "n_trials")})
    design = (
        {"afc": int(case["experiment"][0])} if "AFC" in case["experiment"] else {"yes_no": True}
    )
    result = fit(table, **design, sigmoid=case["sigmoid"], method="psignifit")
    for name in "threshold", "width":
        peer, ours = case[name], getattr(result, name)
        # Its intervals lie half a step low.
        theirs = [peer["mode"], peer["mean"], *np.add(peer["ci"], peer["step"] / 2)]
        found = [ours.value, result.posterior_mean[name], *ours.ci]
        assert found == pytest.approx(theirs, abs=peer["step"])
