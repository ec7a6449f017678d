"""Interactions, references, and the designs that once gave false or doubtful findings."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from psybooth.analysis import InputError, fit_means, fit_psychometric, fit_sdt, fit_settings
from psybooth.analysis.effects.families import Estimates
from psybooth.analysis.effects.findings import findings
from psybooth.analysis.mlds.model import SIGMA
from psybooth.analysis.results import Estimate

HERE = Path(__file__).parent
MATCHING = {"equal_asymptotes": True, "diagnostics": 0}


def rows(result, table, quantity):
    return [row for row in result.to_dict()[table] if row["quantity"] == quantity]


def test_effects_and_the_interaction_in_public_stroop_data_are_scipys(reference):
    expected = json.loads((reference / "means/expected.json").read_text())
    result = fit_means(
        reference / "means/stroop.csv",
        column={"value": "rt"},
        where={"acc": 1},
        by=["condition", "congruency"],
        reference={"condition": "control"},
    )
    effects = rows(result, "contrasts", "mean")
    found = {e["reference"].split(",")[0]: e for e in effects if "incon" not in e["reference"]}
    for name, peer in expected["incongruent_minus_congruent"].items():
        own = found[name] if name == "deplete" else effects[0]
        assert (own["value"], own["t"]) == pytest.approx((peer["value"], peer["t"]), abs=1e-5)
    [crossed], peer = (
        rows(result, "interactions", "mean"),
        expected["interaction_deplete_minus_control"],
    )
    assert {name: crossed[name] for name in peer} == pytest.approx(peer, abs=1e-5)
    assert crossed["factors"] == ["condition", "congruency"] and crossed["trusted"]


def cells(observers):
    """`observers` names who did a cell, given its two values and a number."""
    table = pd.MultiIndex.from_product(
        [["a", "b"], ["x", "y"], range(7)], names=["f", "g", "n"]
    ).to_frame(False)
    table["subject"] = [observers(*row) for row in table.to_numpy()]
    table["value"] = np.random.default_rng(2).normal(size=len(table)) * np.tile([1, 2], 14)
    (found,) = fit_means(table.drop(columns="n"), by=["f", "g"]).to_dict()["interactions"]
    return found, table["value"].to_numpy().reshape(2, 2, 7)


def test_a_mixed_interaction_is_welchs_test_of_the_observers_differences():
    found, x = cells(lambda f, g, n: f"{f}{n}")
    peer = stats.ttest_ind(x[1, 1] - x[1, 0], x[0, 1] - x[0, 0], equal_var=False)
    assert (found["t"], found["df"], found["p"]) == pytest.approx((peer[0], peer.df, peer[1]))
    assert found["test"] == "mixed"


def test_an_interaction_between_groups_has_the_f_of_a_balanced_anova():
    found, x = cells(lambda f, g, n: f"{f}{g}{n}")
    m = x.mean(2)
    squares = 7 * ((m - m.mean(0) - m.mean(1)[:, None] + m.mean()) ** 2).sum()
    assert found["t"] ** 2 == pytest.approx(squares / x.var(2, ddof=1).mean())


def test_an_incomplete_crossing_is_compared_one_factor_at_a_time():
    result = fit_psychometric(HERE / "almost_crossed.csv", by=["cue", "blur"], **MATCHING)
    found = {(e["condition"], e["reference"]): e["value"] for e in rows(result, "contrasts", "jnd")}
    ratios = [found[f"cue both, blur {n}", f"cue visual, blur {n}"] for n in (1, 2, 3)]
    assert ratios == pytest.approx([0.91, 0.71, 0.44], abs=0.03)


def test_a_named_reference_is_what_the_others_are_compared_with():
    options = {"by": ["cue", "blur"], **MATCHING}
    result = fit_psychometric(HERE / "almost_crossed.csv", reference="blur=2", **options)
    same_cue = [
        e for e in result.to_dict()["contrasts"] if e["condition"][:8] == e["reference"][:8]
    ]
    assert {e["reference"][-6:] for e in same_cue} == {"blur 2"}
    with pytest.raises(InputError, match="no condition has that; they have cue=visual"):
        fit_psychometric(HERE / "almost_crossed.csv", reference="blur=7", **options)


@pytest.fixture(scope="module")
def with_ceiling():
    return fit_psychometric(HERE / "one_at_ceiling.csv", afc=2, sigmoid="log-normal", by="cue")


def test_an_observer_at_ceiling_has_not_failed_a_check(with_ceiling):
    (effect,) = with_ceiling.to_dict()["contrasts"]
    assert effect["trusted"] and effect["value"] == pytest.approx(0.6, abs=0.08)
    assert with_ceiling.summary().trusted and "oubtful" not in with_ceiling.headline()


def test_an_effect_is_doubtful_only_if_it_depends_on_the_fits_that_failed(with_ceiling):
    def trusted(failing):
        fits = [Estimates.of(fit, "observer") for fit in with_ceiling.fits]
        who = sorted({fit.observer for fit in fits})[failing]
        fits = [replace(f, trusted=False, fault="misfit") if f.observer in who else f for f in fits]
        return not findings(fits)[0].contrasts[0].doubt

    assert trusted(slice(1)) and not trusted(slice(1, None))


def test_a_guesser_moves_a_mean_sigma_by_no_more_than_their_share(with_ceiling):
    fit = Estimates.of(with_ceiling.fits[0], "observer")
    sigmas = (
        replace(fit.quantities[0], kind=SIGMA, estimate=Estimate(s)) for s in [0.1] * 7 + [50]
    )
    [found] = findings(replace(fit, observer=str(i), quantities=[q]) for i, q in enumerate(sigmas))
    assert found.means[0].quantity.estimate.value == pytest.approx(0.1 * 8 / 7, rel=0.01)


def days(pses):
    """Counts with no noise, for each (condition, day)."""
    level = np.linspace(-3, 3, 7)
    return pd.concat(
        pd.DataFrame(
            {"level": level, "n_correct": (60 * stats.norm.cdf(level - pse)).round()}
        ).assign(n_trials=60, task=task, day=day)
        for (task, day), pse in pses.items()
    )


def test_sessions_are_the_replicates_unless_the_conditions_share_them():
    a, b = np.array([-0.4, 0, 0.4]), np.array([0, 0.4, 0.8])

    def effect(first_day_of_b, keep=slice(None), **more):
        pses = {("a", i): x for i, x in enumerate(a[keep])}
        pses |= {("b", first_day_of_b + i): x for i, x in enumerate(b[keep])}
        table = days(pses).drop(**more) if more else days(pses)
        return rows(fit_psychometric(table, by="task", **MATCHING), "contrasts", "pse")[0]

    apart, shared, pooled = effect(3), effect(0), effect(0, columns="day")
    assert apart["p"] == pytest.approx(stats.ttest_ind(b, a).pvalue, rel=0.15) and apart["trusted"]
    assert shared == pooled and shared["ci_low"] > 0
    assert not effect(3, slice(1))["trusted"] and effect(0, slice(1))["trusted"]


def test_one_observers_intervals_hold_together():
    found = rows(
        fit_psychometric(days({(t, 1): 0 for t in "abcd"}), by="task", **MATCHING),
        "contrasts",
        "pse",
    )
    two = rows(
        fit_psychometric(days({(t, 1): 0 for t in "ab"}), by="task", **MATCHING), "contrasts", "pse"
    )
    wider = stats.norm.isf((1 - 0.95 ** (1 / 12)) / 2) / stats.norm.isf(0.025)
    assert found[0]["ci_high"] == pytest.approx(wider * two[0]["ci_high"])


@pytest.mark.parametrize(("gain", "found"), [(1, False), (2, True)])
def test_a_change_of_criterion_is_no_change_of_threshold(gain, found):
    """The counts are the expected ones, and the observers' own effects average to none."""
    level, tables = np.repeat([0, 0, 0, 0.25, 0.5, 1, 1.5, 2], 300), []
    noise = stats.norm.ppf(np.resize((np.arange(300) + 0.5) / 300, len(level)))
    order = np.random.default_rng(0).permutation(len(level))
    level, noise = level[order], noise[order]
    for who, own in enumerate(gain * np.exp(np.linspace(-0.07, 0.07, 8))):
        for task, criterion, mean in ("lax", 0.5, level), ("strict", 1.64, own * level):
            yes = mean + (1 + mean / 4) * noise > criterion
            trials = {"level": level, "signal": 1 * (level > 0), "response": 1 * yes}
            tables.append(pd.DataFrame(trials).assign(subject=who, task=task))
    (effect,) = rows(fit_sdt(pd.concat(tables), by="task", diagnostics=0), "contrasts", "threshold")
    assert effect["value"] < 0.9 and (effect["ci_high"] < 1) == effect["trusted"] == found


def test_groups_that_differ_in_lapses_have_equal_jnds():
    rng, level = np.random.default_rng(0), np.linspace(-3, 3, 7)
    table = pd.concat(
        pd.DataFrame(
            {"level": level, "n_trials": 30, "subject": f"{group}{who}", "group": group}
        ).assign(n_correct=rng.binomial(30, lapse / 2 + (1 - lapse) * stats.norm.cdf(level)))
        for group, lapse in {"control": 0.01, "patient": 0.12}.items()
        for who in range(40)
    )
    result = fit_psychometric(table, by="group", **MATCHING)
    own = np.log([each.jnd.value for _, each in result])
    (effect,) = rows(result, "contrasts", "jnd")
    assert abs(np.log(effect["value"])) < 0.1 < own[40:].mean() - own[:40].mean()


@pytest.mark.parametrize(
    ("estimate", "text"),
    [
        (Estimate(0.25, (-0.004, 0.5)), "0.250 [-0.004, 0.500]"),
        (Estimate(25, (-2e-5, 50)), "25.00 [-2e-05, 50.00]"),
        (Estimate(1.25, (0.997, 1.5), null=1), "1.250 [0.997, 1.500]"),
    ],
)
def test_an_end_is_never_rounded_to_no_effect(estimate, text):
    assert estimate.figures == text


def test_a_line_keeps_a_linear_axis_where_its_values_are_in_equal_ratios():
    table = pd.DataFrame({"count": [4, 8, 16] * 20, "side": ["a"] * 30 + ["b"] * 30})
    table["rt"] = 400 + 20 * table["count"] + np.arange(60) % 7
    assert fit_means(table, by="side", slope="count").plot().axes[0].get_xscale() == "linear"
    assert fit_means(table, by=["side", "count"]).plot().axes[0].get_xscale() == "log"


@pytest.mark.parametrize("hue", [0, 170, 330, 338])
@pytest.mark.parametrize("observers", [1, 5])
def test_settings_on_a_circle_are_compared_wherever_they_lie(hue, observers):
    rng = np.random.default_rng(0)
    cells = [[0, -9, 9, -4, 4][:observers], [-6, 6], range(20)]
    table = pd.MultiIndex.from_product(cells, names=["subject", "light", "n"]).to_frame(False)
    flat = table.subject + table.light + rng.normal(0, 3, len(table))
    result = fit_settings(
        table.drop(columns="n").assign(setting=(hue + flat) % 360), period=360, by="light"
    )
    [effect] = rows(result, "contrasts", "mean")
    means = flat.groupby(table.light).mean()
    assert effect["value"] == pytest.approx(means[6] - means[-6], abs=0.5)
    assert effect["ci_low"] > 8
    found = [row["value"] - hue for row in result.to_dict()["means"] if row["quantity"] == "mean"]
    assert (np.array(found) + 180) % 360 - 180 == pytest.approx(means[: len(found)], abs=0.5)
    assert len(found) == 2 or observers == 1
