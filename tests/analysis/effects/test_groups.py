"""Group means, effects and charts of real fits."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import rig
from matplotlib.figure import Figure
from scipy.special import ndtr

from benchmarks.validation.scaling_observers import conjoint_session
from psybooth.analysis import InputError, analyse, fit_mlcm, fit_mlds, fit_psychometric, fit_sdt
from psybooth.analysis.curves.fit import fit_curve
from psybooth.analysis.grouped import Grouped
from psybooth.analysis.jobs import FitKind
from psybooth.analysis.plotting import render
from psybooth.runner.record import record_simulated

A, B = np.array([0, 1, 2, 3]), np.array([0, 0.6, 1.2])
SUM = A[:, None] + B
QUICK = {"diagnostics": 0, "dprimes": [1]}
CONJOINT = {
    "task": "mlcm",
    "stimulus": {"kind": "gabor"},
    "dimensions": {"contrast": [0.2, 0.25, 0.3, 0.35], "frequency_cpd": [1, 2]},
    "repeats": 5,
}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def triads(rng, top=70, sd=9, **labels):
    """A linear scale in steps of 10, with noise `sd` in the units of the levels."""
    shown = np.resize(list(combinations(range(0, top + 1, 10), 3)), (560, 3))
    response = (rng.normal(shown @ [1, -2, 1], sd) > 0).astype(int)
    return pd.DataFrame(shown, columns=["s1", "s2", "s3"]).assign(response=response, **labels)


def conjoint(rng, effects, **options):
    tables = (
        conjoint_session(each, 5, 0.01, rng).assign(observer=who) for who, each in effects.items()
    )
    return fit_mlcm(pd.concat(tables), additive_only=True, **options)


def rows(result, table, quantity):
    return [row for row in result.to_dict()[table] if row["quantity"] == quantity]


def axes_of(chart):
    return render(chart, Figure).axes[0]


def test_no_mean_is_given_for_an_mlds_threshold_that_nobody_reaches(rng):
    table = pd.concat(triads(rng, observer=who) for who in "ABC")
    below, above = rows(fit_mlds(table, standards=[1], **QUICK), "means", "threshold")
    assert below["value"] is None and "not reached by the lowest level" in below["note"]
    assert above["value"] == pytest.approx(5.5, abs=1)


def test_what_depends_on_the_range_is_not_averaged_over_different_ranges(rng):
    table = pd.concat(
        triads(rng, top, observer=w) for w, top in {"A": 70, "B": 70, "C": 40}.items()
    )
    result = fit_mlds(table, standards=[20], **QUICK)
    for mean in rows(result, "means", "sigma") + rows(result, "means", "scale_normalised"):
        assert mean["value"] is None and "(0 to 70, 0 to 40)" in mean["note"]
    assert all(mean["observers"] == 3 for mean in rows(result, "means", "threshold"))
    assert result.chart().name == "mlds-scale_dprime-together"


@pytest.mark.parametrize("observers", ["A", "ABC"])
def test_what_depends_on_the_range_is_not_compared_over_different_ranges(rng, observers):
    table = pd.concat(
        conjoint_session(effects, 5, 0.01, rng).assign(observer=who, set=name)
        for who in observers
        for name, effects in {"narrow": SUM[:, :2], "wide": SUM}.items()
    )
    same, other = fit_mlcm(table, by="set", additive_only=True).to_dict()["contrasts"]
    assert same["value"] is not None
    assert other["value"] is other["p"] is None and "(1 to 3, 1 to 2)" in other["note"]


def test_an_observer_whose_scales_run_opposite_is_named_and_left_out(rng):
    result = conjoint(rng, {"A": SUM, "B": SUM, "C": SUM, "D": -SUM})
    [mean] = rows(result, "means", "contribution (A)")
    assert mean["value"] == pytest.approx(np.mean([result[who].scales["A"][-1] for who in "ABC"]))
    assert result.summary().verdict == "Look closely at: observer D."
    assert "Left out: D (the scales run opposite" in result.headline()


def test_an_evenly_divided_group_has_no_mean(rng):
    result = conjoint(rng, {"A": SUM, "B": -SUM})
    [mean] = rows(result, "means", "contribution (A)")
    assert mean["value"] is None and "opposite" in mean["note"]


@pytest.mark.parametrize("effects", [[-SUM] * 3, [SUM, SUM, A[:, None] - B]])
def test_scales_may_all_fall_or_differ_in_the_sign_of_a_minor_dimension(rng, effects):
    result = conjoint(rng, dict(zip("ABC", effects, strict=True)))
    assert all(mean["observers"] == 3 for mean in result.to_dict()["means"])


def test_a_group_report_flags_swapped_keys_and_the_log_alone_names_them(tmp_path):
    config = rig.experiment(CONJOINT, observer={"sensory_sd": 0.04})
    for seed in range(3):
        session = record_simulated(config, subject=f"0{seed}", data=tmp_path, seed=seed)
    assert fit_mlcm(session).summary().trusted
    [log] = session.rglob("*_events.tsv")
    trials = pd.read_csv(log, sep="\t", dtype=str, keep_default_na=False)
    trials["response"] = trials["response"].map({"0": "1", "1": "0"})
    trials.to_csv(log, sep="\t", index=False)
    assert "contrast was judged, but the scale falls" in fit_mlcm(session).summary().verdict
    results = json.loads(
        analyse(session.parents[1]).path.with_name("results.json").read_text("utf-8")
    )
    assert "Poor fit: sub-02." in results["warnings"]
    assert {mean["observers"] for mean in results["means"] if mean["quantity"] != "lapse"} == {2}


def test_where_the_judged_dimension_is_known_it_decides_who_is_left_out(rng):
    result = conjoint(rng, {"A": SUM, "B": SUM, "C": -SUM, "D": SUM, "E": -SUM}, judged="A")
    [mean] = rows(result, "means", "contribution (A)")
    assert mean["observers"] == 3 and mean["value"] == pytest.approx(3, abs=0.6)


def test_other_levels_do_not_move_the_vote_to_a_minor_dimension(rng):
    effects = {"P": SUM, "Q": SUM, "R": A[:, None] - B, "S": SUM}
    table = pd.concat(
        conjoint_session(e, 5, 0.01, rng).assign(observer=w) for w, e in effects.items()
    )
    table.loc[table["observer"] == "S", ["A1", "A2"]] += 10
    [mean] = rows(fit_mlcm(table, additive_only=True), "means", "contribution (B)")
    assert mean["observers"] == 4


def test_a_paired_effect_needs_one_range_only_within_each_observer(rng):
    table = pd.concat(
        triads(rng, top, sd, observer=who, noise=sd)
        for who, top in {"A": 70, "B": 70, "C": 60, "D": 50}.items()
        for sd in (9, 18)
    )
    [effect] = rows(fit_mlds(table, by="noise", **QUICK), "contrasts", "sigma")
    assert effect["value"] == pytest.approx(2, rel=0.2)


def test_the_judged_dimension_must_be_one_of_the_dimensions(rng):
    with pytest.raises(InputError, match="must be one of A, B"):
        conjoint(rng, {"A": SUM}, judged="gloss")


def test_a_guessing_observer_enters_an_mlcm_mean_and_is_drawn_as_an_open_symbol(rng):
    result = conjoint(rng, {"A": SUM, "B": SUM, "C": 0 * SUM})
    assert result["C"].unusable
    [mean] = rows(result, "means", "contribution (A)")
    assert mean["observers"] == 3 and mean["value"] == pytest.approx(2, abs=0.5)
    [weak] = (each for each in axes_of(result.chart()).lines if each.get_mfc() == "white")
    assert weak.get_xdata() == pytest.approx([0, 0], abs=0.5)


@pytest.mark.parametrize("options", [{}, {"method": "ml", "bootstrap": 0}])
def test_a_guessing_observer_enters_an_mlds_mean_but_not_that_of_its_shape(rng, options):
    table = pd.concat(
        triads(rng, sd=sd, observer=w) for w, sd in {"A": 9, "B": 9, "C": 1e3}.items()
    )
    result = fit_mlds(table, standards=[30], **QUICK, **options)
    assert result["C"].sigma is None
    [sigma], [exponent] = (rows(result, "means", name) for name in ("sigma", "power_exponent"))
    assert sigma["observers"] == 3 and "1 of 3" in sigma["note"]
    assert sigma["value"] == pytest.approx(1.5 * 9 / 70, rel=0.1) and sigma["mean"] == "harmonic"
    assert all(mean["observers"] == 3 for mean in rows(result, "means", "threshold"))
    assert exponent["observers"] == 2 and "1 of 3 observers has no value" in exponent["note"]


def test_the_value_that_a_table_lists_first_is_the_reference(rng):
    masks, signal = ["none", "noise", "grating", "plaid", "dots"], np.tile([0, 1], 30)
    table = pd.concat(
        pd.DataFrame({"signal": signal, "response": rng.binomial(1, 0.2 + 0.6 * signal)}).assign(
            observer=who, mask=mask
        )
        for mask in masks
        for who in "ABC"
        if (who, mask) != ("A", "none")
    )
    effects = rows(fit_sdt(table, by="mask"), "contrasts", "dprime")
    assert [each["condition"] for each in effects] == [f"mask {mask}" for mask in masks[1:]]
    assert {each["reference"] for each in effects} == {"mask none"}


def test_the_condition_that_a_config_lists_first_is_the_reference(tmp_path):
    named = [{"name": "small", "set": {"sd_deg": 0.1}}, {"name": "large", "set": {"sd_deg": 0.1}}]
    config = rig.experiment(rig.yes_no(repeats=20) | {"conditions": named})
    session = record_simulated(config, subject="01", data=tmp_path, seed=0)
    assert {each["reference"] for each in fit_sdt(session).to_dict()["contrasts"]} == {"small"}


def test_a_group_of_contrast_sensitivity_functions_leads_with_the_function(rng):
    kind, fits = FitKind("curve", "Curve", "curves", fit_curve), []
    frequency, sensitivity = np.repeat([[1, 2, 4, 8], [80, 150, 130, 50]], 120, axis=1)
    for who in "AB":
        share = np.tile(np.geomspace(0.4, 2.5, 6), 80)
        correct = rng.binomial(1, ndtr(share**2 / np.sqrt(2)))
        table = pd.DataFrame({"f": frequency, "level": share / sensitivity, "correct": correct})
        options = {"kind": "contrast-sensitivity", "over": "f", "diagnostics": 0}
        fits.append(kind.job(table, options, {"observer": who}).attempt())
    axes = axes_of(Grouped(fits, [], "observer").chart())
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("f", "Sensitivity (1 / threshold)")
    mean = next(line for line in axes.lines if len(line.get_xdata()) == 4)
    assert mean.get_ydata() == pytest.approx([80, 150, 130, 50], rel=0.3)


def test_a_group_of_discrimination_fits_leads_with_its_thresholds(rng):
    standard, step = np.repeat([100, 200], 160), np.tile([-40, -20, -10, -5, 5, 10, 20, 40], 40)
    trials = pd.DataFrame({"standard": standard, "level": standard + step})
    table = pd.concat(
        trials.assign(correct=rng.binomial(1, ndtr(abs(step) / 15)), observer=who) for who in "AB"
    )
    charts = fit_psychometric(table, discrimination="joint", diagnostics=0).charts()
    assert charts[0].name.endswith("-threshold-together")
    assert charts[1].name.endswith("-area-together")


def two_afc(rng, thresholds, falling=False):
    level = np.geomspace(10, 160, 5)
    tables = []
    for who, threshold in enumerate(thresholds):
        dprime = (threshold / level if falling else level / threshold) ** 2
        k = rng.binomial(60, 0.01 + 0.98 * ndtr(dprime / np.sqrt(2)))
        tables.append(
            pd.DataFrame({"observer": who, "level": level, "n_correct": k, "n_trials": 60})
        )
    return pd.concat(tables)


def mean_threshold(grouped):
    return next(m for m in grouped.to_dict()["means"] if m["quantity"] == "threshold")


def test_where_lower_levels_are_easier_a_weak_observer_lowers_the_mean(rng):
    table = two_afc(rng, [40, 50, 60, 2], falling=True)
    mean = mean_threshold(fit_psychometric(table, afc=2, sigmoid="weibull"))
    assert mean["observers"] == 4 and 15 < mean["value"] < 40


def test_a_mean_threshold_on_a_linear_axis_has_a_positive_interval(rng):
    mean = mean_threshold(fit_psychometric(two_afc(rng, [20, 25, 110]), afc=2, sigmoid="normal"))
    assert 0 < mean["ci_low"] < mean["value"] < mean["ci_high"]


def test_the_first_value_that_a_config_lists_is_the_reference(tmp_path):
    stimulus = {"kind": "shape", "shape": "disc", "size_deg": 1}
    block = rig.two_intervals(stimulus=stimulus, repeats=20, conditions={"shape": ["ring", "bar"]})
    folder = record_simulated(rig.experiment(block), subject="01", data=tmp_path, seed=1)
    for result in analyse(folder), fit_psychometric(folder):
        assert [each["reference"] for each in result.to_dict()["contrasts"]] == ["shape ring"]
