"""Means and effects of settings on a circle, and of settings in equal ratios."""

import numpy as np
import pandas as pd
import pytest

from psybooth.analysis import fit_means, fit_settings


def study(mean, observers, factors, rng):
    """`mean` takes an observer's number and the factors' values."""
    index = pd.MultiIndex.from_product(
        [range(observers), *factors.values(), range(20)], names=["subject", *factors, "repeat"]
    )
    table = index.to_frame(index=False).drop(columns="repeat")
    return table.assign(response=rng.normal(mean(*table.to_numpy().T), 3) % 180)


@pytest.mark.parametrize(("observers", "apart"), [(1, 0), (5, 0), (5, 36)])
def test_effects_go_the_shorter_way_wherever_conditions_and_observers_lie(observers, apart):
    factors, rng = {"shift": [0, 30], "base": [0, 45, 100, 165]}, np.random.default_rng(0)
    table = study(lambda who, shift, base: who * apart + shift + base, observers, factors, rng)
    found = fit_settings(table, period=180, by=list(factors)).to_dict()
    effects = [e for e in found["contrasts"] if e["quantity"] == "mean"]
    shifts = [e["value"] for e in effects if "30" in e["condition"] and "shift 0" in e["reference"]]
    assert shifts == pytest.approx([30] * 4, abs=4) and max(abs(e["value"]) for e in effects) < 90
    crossed = [e["value"] for e in found["interactions"] if e["quantity"] == "mean"]
    assert crossed == pytest.approx([0] * 3, abs=5)


def test_a_line_and_its_group_intercept_cross_the_end_of_the_circle():
    rng = np.random.default_rng(1)
    table = study(lambda who, x: 177 + who + 40 * x, 6, {"x": range(6)}, rng)
    found = fit_means(table, measure="response", slope="x", period=180).to_dict()
    means = {each["quantity"]: each["value"] for each in found["means"]}
    assert means["slope"] == pytest.approx(40, abs=0.5)
    assert (means["intercept"] + 90) % 180 == pytest.approx(89.5, abs=1)


def test_matches_in_equal_ratios_are_compared_as_ratios():
    factors, rng = {"gain": [1, 2], "level": [1, 4]}, np.random.default_rng(2)
    table = study(lambda *values: 0, 5, factors, rng)
    setting = 3.0 ** table["subject"] * table["gain"] * table["level"]
    table["response"] = setting * rng.lognormal(0, 0.05, len(table))
    found = fit_settings(table, scale="log10", level_kind="other", by=["gain"]).to_dict()
    ratios = [e["value"] for e in found["contrasts"] if e["quantity"] == "mean"]
    assert ratios == pytest.approx([2, 2], abs=0.1)


def slope_over(x, value):
    table = pd.DataFrame({"x": x, "value": value % 180})
    return fit_means(table, slope="x", period=180).quantities()[0].estimate


def test_a_slope_on_a_circle_holds_over_skewed_levels_and_is_doubted_across_a_wide_gap():
    rng = np.random.default_rng(3)
    x = rng.lognormal(2, 0.8, 600)
    assert slope_over(x, rng.normal(x + 100, 2)).value == pytest.approx(1, abs=0.03)
    x = np.repeat([10, 20, 30, 130, 140, 150], 20)
    assert "which way round" in slope_over(x, rng.normal(x, 2)).reason


def test_noise_at_uneven_levels_adds_no_turn_to_a_slope():
    rng, x = np.random.default_rng(5), np.repeat([0.5, 1, 6], 40)
    assert max(abs(slope_over(x, rng.normal(0 * x, 30)).value) for _ in range(60)) < 6


def test_observers_all_round_the_circle_have_no_mean():
    table = study(lambda who, c: 30 * who + 5 * c, 6, {"c": [0, 1]}, np.random.default_rng(4))
    means = fit_settings(table, period=180, by=["c"]).to_dict()["means"]
    assert [each["value"] for each in means if each["quantity"] == "mean"] == [None, None]
