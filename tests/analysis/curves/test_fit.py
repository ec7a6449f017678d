import io
import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
import rig
from scipy.optimize import brentq
from scipy.stats import norm
from typer.testing import CliRunner

import psybooth.analysis
from psybooth.analysis import analyse
from psybooth.analysis.curves.fit import fit_curve
from psybooth.analysis.curves.shapes import CURVES
from psybooth.analysis.errors import InputError
from psybooth.analysis.plotting import save
from psybooth.analysis.sdt.conversions import proportion_correct_from_dprime
from psybooth.runner.cli.fit import app
from psybooth.runner.record import record_simulated

AT_75 = 2**0.5 * norm.ppf(0.75)
FREQUENCIES = np.array([0.25, 0.5, 2, 4, 8, 16])
# A peak of 150 at 3 c/deg, 2.8 octaves wide at half height, with a plateau at a third of it.
CSF = 1 / np.maximum(150 * 0.5 ** (np.log2(FREQUENCIES / 3) / 1.4) ** 2, 50 * (FREQUENCIES < 3))


def expected(x, level, dprime, n=2000, afc=2):
    p = 0.02 / afc + 0.98 * proportion_correct_from_dprime(dprime, afc)
    x, level, p = (each.ravel() for each in np.broadcast_arrays(np.c_[x], level, p))
    return pd.DataFrame({"x": x, "level": level, "n_correct": (n * p).round(), "n_trials": n})


def detection(x, thresholds, n=2000):
    ratios = np.geomspace(0.5, 2.5, 5)
    return expected(x, np.outer(thresholds, ratios), AT_75 * ratios**2, n)


def values(result):
    return [each.value for each in result.parameters.values()]


def test_the_log_parabola_s_parameters_mean_what_they_say():
    result = fit_curve(detection(FREQUENCIES, CSF), kind="contrast-sensitivity", over="x")
    assert values(result) == pytest.approx([150, 3, 2.8, np.log10(3), 2], rel=0.02)
    assert [t.estimate.value for t in result.thresholds] == pytest.approx(CSF, rel=0.01)
    assert [t.separate.value for t in result.thresholds] == pytest.approx(CSF, rel=0.02)
    assert result.summary().trusted


def test_a_deep_plateau_is_found_although_the_posterior_has_another_mode():
    frequencies = 2.0 ** np.arange(-1, 5)
    sensitivity = np.maximum(150 * 0.5 ** (np.log2(frequencies / 6) / 1.25) ** 2, 1.5)
    table, rng = detection(frequencies, 1 / sensitivity), np.random.default_rng(0)
    for _ in range(6):
        drawn = table.assign(n_correct=rng.binomial(20, table["n_correct"] / 2000), n_trials=20)
        assert fit_curve(drawn, kind="contrast-sensitivity", over="x").check.p > 0.002


def test_responses_that_fall_get_no_curve():
    x, level = np.array([17, 33, 67, 133, 267]), np.array([2, 4, 6, 9, 13, 20, 30])
    table = expected(x, level, AT_75 * (np.sqrt(x)[:, None] / level) ** 2, n=20)
    result = fit_curve(table, kind="power-law", over="x")
    assert {each.grade for each in result.parameters.values()} == {"rough"}
    assert "responses fall" in result.summary().verdict and not result.summary().trusted
    assert not any(q.median for q in result.quantities())


def test_a_file_name_in_place_of_the_table_is_named():
    with pytest.raises(InputError, match="takes a DataFrame"):
        fit_curve("trials.csv", kind="power-law", over="x")


def test_the_dipper_gives_its_transducer_and_its_dip():
    def response(c):
        return 32 * c**2.4 / (c**2 + 0.02**2)

    def increment(pedestal, dprime):
        return brentq(lambda c: response(pedestal + c) - response(pedestal) - dprime, 0, 1)

    pedestals, dprimes = [0, 0.005, 0.015, 0.05, 0.25], np.array([0.5, 1, 2, 3.5])
    levels = [[increment(x, d) for d in dprimes] for x in pedestals]
    result = fit_curve(expected(pedestals, levels, dprimes), kind="dipper", over="x")
    assert values(result) == pytest.approx([0.02, 0.4, 2, 32], rel=0.03)
    true = [increment(x, AT_75) for x in pedestals]
    assert [t.estimate.value for t in result.thresholds] == pytest.approx(true, rel=0.01)
    save(result.charts()[0], svg := io.BytesIO(), "svg")
    assert b">0<" in svg.getvalue()


def test_a_power_law_in_4afc_is_read_halfway_up_and_at_untested_values():
    x, ratios = np.array([20.0, 80, 320]), np.geomspace(0.3, 4, 6)
    halfway = brentq(lambda d: proportion_correct_from_dprime(d, 4) - 0.625, 0, 5)
    table = expected(x, np.outer(0.5 * x**-0.7, ratios), halfway * ratios, afc=4)
    result = fit_curve(table, kind="power-law", over="x", afc=4, at=[40])
    assert values(result) == pytest.approx([-0.7, 0.5, 1], rel=0.02)
    data = json.loads(json.dumps(result.to_dict(), allow_nan=False))["thresholds"][1]
    assert data["curve"]["value"] == pytest.approx(0.5 * 40**-0.7, rel=0.01)
    assert data["separate"]["value"] is None


def test_a_notch_fails_the_check():
    table = detection(FREQUENCIES, CSF * np.where(FREQUENCIES == 4, 2, 1), 60)
    summary = fit_curve(table, kind="contrast-sensitivity", over="x").summary()
    assert "thresholds depart from the model" in summary.verdict and not summary.trusted


def test_a_plateau_that_was_not_tested_is_said_to_be_the_prior_s():
    x = np.array([4, 6, 10, 16])
    table = detection(x, 2 ** (np.log2(x / 3) / 1.4) ** 2 / 150, 100)
    found = fit_curve(table, kind="contrast-sensitivity", over="x").parameters
    assert "prior" in found["truncation"].reason and not found["bandwidth"].reason


def test_guessing_gives_no_curve_but_medians_for_a_group():
    table = detection(FREQUENCIES, 0 * CSF + 0.01, 40).assign(n_correct=20)
    result = fit_curve(table, kind="contrast-sensitivity", over="x")
    assert "at chance" in result.summary().verdict and not result.summary().trusted
    assert all(q.estimate.grade == "rough" for q in result.quantities() if q.main)
    save(result.charts()[0], io.BytesIO(), "svg")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"x": 1}, "needs 4 values"),
        ({"x": lambda t: t.x - 0.25}, "cannot take 0"),
        ({"level": lambda t: np.log10(t.level)}, "in linear units"),
    ],
)
def test_bad_input_is_refused_with_its_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        fit_curve(
            detection(FREQUENCIES, CSF).assign(**change), kind="contrast-sensitivity", over="x"
        )


def test_a_missed_threshold_is_named():
    table = detection(FREQUENCIES, CSF * np.where(FREQUENCIES == 4, 2, 1), 200)
    result = fit_curve(table, kind="contrast-sensitivity", over="x")
    assert 4 in result.misses and "misses the separate thresholds" in result.summary().verdict
    assert result.quantities()[3].estimate.value == pytest.approx(2 * CSF[3], rel=0.05)


def test_a_dip_that_only_the_formula_has_is_not_trusted():
    x = np.array([0, 0.005, 0.01, 0.02, 0.05, 0.2])
    table = detection(x, 0.01 * np.maximum(1, (x / 0.02) ** 0.6), 16)
    result = fit_curve(table, kind="dipper", over="x")
    assert result.dip.ci[0] < 1 < result.dip.ci[1]
    assert "no finding" in result.summary().verdict and not result.summary().trusted


def test_equivalent_noise_is_found_in_thresholds_and_in_jnds():
    x = np.array([0, 2, 4, 8, 16, 32])
    true = 1.5 * np.hypot(1, x / 6)
    result = fit_curve(detection(x, true), kind="equivalent-noise", over="x")
    assert values(result) == pytest.approx([6, 1.5, 2], rel=0.03)
    steps = np.linspace(-4, 4, 7)
    level, k = 20 + np.outer(true, steps + 0.5), (2000 * norm.cdf(steps * norm.ppf(0.75))).round()
    table = pd.DataFrame({"x": x.repeat(7), "level": level.ravel(), "n_correct": np.tile(k, 6)})
    options = {"kind": "equivalent-noise", "over": "x", "equal_asymptotes": True}
    result = fit_curve(table.assign(n_trials=2000), **options)
    assert values(result) == pytest.approx([6, 1.5], rel=0.03) and result.summary().trusted
    save(result.charts()[0], io.BytesIO(), "svg")


def test_the_command_fits_a_file_as_the_function_fits_a_table(tmp_path):
    table = detection(FREQUENCIES, CSF, 100)
    table.rename(columns={"level": "c"}).to_csv(path := tmp_path / "csf.csv", index=False)
    words = ["curve", str(path), "--kind", "contrast-sensitivity", "--over", "x", "--json"]
    printed = json.loads(CliRunner().invoke(app, [*words, "--column", "level=c"]).stdout)
    own = fit_curve(table, kind="contrast-sensitivity", over="x").parameters["bandwidth"]
    assert printed["parameters"]["bandwidth"]["value"] == pytest.approx(own.value)
    assert "needs the option kind" in str(CliRunner().invoke(app, words[:2]).exception)


def test_a_classify_block_gets_its_curve_in_the_report_and_from_the_command(tmp_path):
    sizes = [
        {"name": f"sd {n}", "set": {"sd_deg": n / 4, "observer.sensory_sd": 4 / n}}
        for n in (1, 2, 4)
    ]
    block = {"task": "classify", "stimulus": {"kind": "gabor", "contrast": 0.5}, "repeats": 30}
    block |= {"vary": "orientation_deg", "levels": [-6, -3, -1, 1, 3, 6], "conditions": sizes}
    config = rig.experiment(block | {"curve": "power-law"}, observer={"sensory_sd": 1})
    session = record_simulated(config, subject="01", data=tmp_path, seed=0)
    (curve,) = (r for r in analyse(session).to_dict()["results"] if r["analysis"] == "curve")
    low, high = curve["parameters"]["power"]["ci"]
    assert low < -1 < high < -0.6 and curve["trusted"]
    again = psybooth.analysis.fit_curve(session, kind="power-law", over="sd_deg")
    assert again.parameters["power"].ci == pytest.approx((low, high))


def test_clear_data_overrule_the_prior_of_the_steepness():
    x, shares = np.array([1, 2, 4]), np.array([0.85, 0.93, 1, 1.05, 1.1])
    table = expected(x, np.c_[x**0.5] * shares, AT_75 * shares**12, n=40)
    found = fit_curve(table, kind="power-law", over="x", diagnostics=0)
    assert found.parameters["dprime_exponent"].value == pytest.approx(12, rel=0.15)


@pytest.mark.parametrize("kind", CURVES.values(), ids=CURVES)
def test_the_farthest_draws_of_a_curve_give_finite_dprimes(kind):
    x, level = np.array([1.0, 20, 45, 90]), np.geomspace(1e-5, 1e-3, 4)
    curve = kind(x, level, 1)
    corners = np.array(list(product([-20.0, 20], repeat=len(curve.parameters)))).T
    assert np.isfinite(curve.dprime(corners, x, level)).all()
