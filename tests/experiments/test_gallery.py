"""A simulated session of each gallery preset gives back the effect that was planted in it."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from psybooth.analysis import analyse, fit_confidence, fit_psychometric, fit_settings, read_session
from psybooth.analysis.results import Estimate
from psybooth.experiments.config import load_experiment, presets
from psybooth.experiments.design.covering import covering_trials
from psybooth.experiments.showing.whole_frames import timing_problems
from psybooth.runner.record import record_simulated

PAGE = (Path(__file__).parents[2] / "docs/gallery.md").read_text("utf-8")
GALLERY = re.findall(r"images/gallery/([\w-]+)\.png", PAGE)
ASKING = ["contrast-adjustment", "slant-gauge", "orientation-memory"]
ASKING += ["confidence", "posner-cueing", "learning"]
ASKING += ["ebbinghaus", "brightness-matching", "visual-search", "attentional-blink"]
"""Their effects are not those of one psychometric function, so each has a test of its own."""
WIDER = 1.75
"""A 95% interval that is widened so much misses about once in 1,500. Some fifty are tested."""


def halfway_dprime(alternatives):
    """The d′ at which the chance of a right answer is halfway from guessing to 1."""

    def right(dprime):
        density = lambda x: np.exp(-((x - dprime) ** 2) / 2) / np.sqrt(2 * np.pi)  # noqa: E731
        return quad(lambda x: density(x) * ndtr(x) ** (alternatives - 1), -9, 12)[0]

    return brentq(lambda dprime: right(dprime) - (1 + 1 / alternatives) / 2, 0, 4)


def thresholds(config, alternatives):
    reach = halfway_dprime(alternatives) ** (1 / config["observer"]["scale"]["exponent"])
    return planted(config, lambda set_: reach * set_["observer.scale.top"])


def planted(config, value):
    return {each["name"]: value(each["set"]) for each in config["blocks"][0]["conditions"]}


def dipper(config):
    def increment(pedestal):
        foot = 1 + 2 * np.exp((np.log10(pedestal or 1e-99) + 2.05) / 0.08)
        top = foot * np.exp(halfway_dprime(2))
        return 10 ** (0.08 * np.log((top - 1) / 2) - 2.05) - pedestal

    pedestals = config["blocks"][0]["conditions"]["pedestal"]
    return {f"contrast pedestal={pedestal}": increment(pedestal) for pedestal in pedestals}


def truth(preset):
    """The quantity's title, and its planted value in each condition, from the YAML alone."""
    config = YAML(typ="safe").load(presets()[preset])
    if preset == "dipper":
        return "Threshold", dipper(config)
    if preset in ("tilt-aftereffect", "temporal-order"):
        return "PSE", planted(config, lambda set_: set_.get("observer.pse", 0))
    if standards := config["blocks"][0].get("standards"):
        level = standards[0]["standard"]
        return "PSE", planted(config, lambda set_: level + set_.get("observer.standard_shift", 0))
    if config["blocks"][0]["task"] == "classify":
        return "JND", planted(config, lambda set_: ndtri(0.75) * set_["observer.sensory_sd"])
    return "Threshold", thresholds(config, len(config["blocks"][0].get("alternatives", "12")))


def test_the_gallery_has_29_presets_of_at_most_60_lines_that_name_no_code():
    texts = [presets()[preset].read_text("utf-8") for preset in set(GALLERY)]
    assert len(texts) == 29
    assert all(len(text.splitlines()) <= 60 and "kind: function" not in text for text in texts)


def test_the_gallerys_times_are_whole_frames_at_120_hz_too():
    for block in (block for preset in GALLERY for block in load_experiment(preset).blocks):
        for trial in (trial for each in block.variants for trial in covering_trials(block, each)):
            timeline = replace(trial, refresh_hz=120).timeline()
            assert not list(timing_problems(timeline, 120, block.varied_paths))


@pytest.mark.parametrize("preset", [each for each in GALLERY if each not in ASKING])
def test_a_simulated_session_recovers_the_planted_effect(preset, tmp_path):
    title, values = truth(preset)
    session = record_simulated(load_experiment(preset), subject="01", data=tmp_path, seed=1)
    found, scale = {}, np.array if title == "PSE" else np.log
    estimates = [
        (group["condition"], quantity.estimate)
        for group, fit in fit_psychometric(session)
        for quantity in fit.quantities()
        if quantity.main and quantity.title == title
    ]
    for condition, estimate in estimates:
        found[condition], ends = scale(estimate.value), scale(estimate.ci)
        low, high = found[condition] + WIDER * (ends - found[condition])
        assert low < scale(values[condition]) < high, condition
    assert found.keys() == values.keys()
    least, most = min(values, key=values.get), max(values, key=values.get)
    effect = scale(values[most]) - scale(values[least])
    assert found[most] - found[least] == pytest.approx(effect, rel=0.6)


def simulated(preset, data, seed=1):
    return record_simulated(load_experiment(preset), subject="01", data=data, seed=seed)


def holds(estimate, true):
    low, high = estimate.value + WIDER * (np.array(estimate.ci) - estimate.value)
    return low < true < high


@pytest.mark.parametrize(
    ("preset", "quantity", "setting"),
    [
        ("contrast-adjustment", "mean", "observer.pse"),
        ("slant-gauge", "bias", "observer.pse"),
        ("orientation-memory", "sd", "observer.sensory_sd"),
        ("ebbinghaus", "bias", "observer.pse"),
        ("brightness-matching", "bias", "observer.pse"),
    ],
)
def test_a_session_of_settings_recovers_the_planted_effect(preset, quantity, setting, tmp_path):
    values = planted(YAML(typ="safe").load(presets()[preset]), lambda set_: set_[setting])
    fits = fit_settings(simulated(preset, tmp_path))
    found = {group["condition"]: getattr(fit, quantity) for group, fit in fits}
    assert found.keys() == values.keys() and all(holds(found[c], values[c]) for c in values)
    assert found[min(values, key=values.get)].ci[1] < found[max(values, key=values.get)].ci[0]


def test_confidence_is_rated_near_threshold_and_its_noise_lowers_meta_dprime(tmp_path):
    for seed in range(6):
        simulated("confidence", tmp_path, seed)
    rated = read_session(tmp_path).query("config_block == 2")
    assert rated["level"].nunique() == 6 and 0.7 < rated["correct"].mean() < 0.88
    found = fit_confidence(tmp_path)
    assert found.n_trials == 2400 and found.m_ratio.value > 0.3 and found.m_ratio.ci[1] < 1


def test_a_valid_cue_speeds_the_answer_and_catch_trials_get_none(tmp_path):
    trials = read_session(simulated("posner-cueing", tmp_path)).query("practice == 0")
    times = trials.query("signal == 1").groupby("condition")["response_time"].median()
    assert times.to_dict() == pytest.approx({"valid": 0.3, "invalid": 0.36}, rel=0.13)
    contrasts = analyse(tmp_path / "sub-01").to_dict()["contrasts"]
    effect = contrasts[0]
    assert 0 < effect["ci_low"] < 63 < effect["ci_high"], effect
    assert trials.query("signal == 0")["response_time"].isna().mean() > 0.8


def test_thresholds_fall_over_days_and_each_day_starts_from_the_last(tmp_path):
    days = [simulated("learning", tmp_path, seed) for seed in range(4)]
    found = [fit_psychometric(day).threshold for day in days]
    for day, estimate in enumerate(found):
        sd = 0.4 + 0.6 * np.exp(-day / 1.5)
        assert holds(estimate, 0.2 * (sd * halfway_dprime(2)) ** (1 / 1.5))
    starts = [read_session(day)["level"].iloc[0] for day in days]
    assert starts == pytest.approx([0.8, *(2 * each.value for each in found[:-1])], rel=1e-4)
    assert found[-1].ci[1] < found[0].value
    assert "Threshold by session" in analyse(tmp_path / "sub-01").path.read_text("utf-8")


def measures(preset, data, quantity, by):
    table = pd.read_csv(analyse(simulated(preset, data)).path.with_name("measures.csv"))
    rows = table.query("quantity == @quantity").itertuples()
    return {getattr(r, by): Estimate.of(r.value, r.ci_low, r.ci_high) for r in rows}


def test_each_item_slows_a_search_and_more_so_with_no_target(tmp_path):
    """Response times are log-normal, so their mean is a little over the planted median."""
    slopes, excess = measures("visual-search", tmp_path, "slope", "alternative"), np.exp(0.3**2 / 2)
    assert holds(slopes["present"], 25 * excess) and holds(slopes["absent"], 55 * excess)
    assert slopes["present"].ci[1] < slopes["absent"].ci[0]


def test_the_second_digit_is_missed_at_short_lags(tmp_path):
    config = YAML(typ="safe").load(presets()["attentional-blink"])
    seen = measures("attentional-blink", tmp_path, "mean", "condition")
    for lag, share in planted(config, lambda set_: set_["observer.further_accuracy"]).items():
        assert holds(seen[lag], share)
    assert seen["lag 2"].ci[1] < seen["lag 8"].ci[0]
