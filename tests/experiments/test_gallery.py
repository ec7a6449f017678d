"""A simulated session of each gallery preset gives back the effect that was planted in it."""

import re
from pathlib import Path

import numpy as np
import pytest
from ruamel.yaml import YAML
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from psybooth.analysis import fit_psychometric
from psybooth.experiments.config import load_experiment, presets
from psybooth.experiments.showing.displayable import check_displayable
from psybooth.runner.profiles import load_monitor
from psybooth.runner.record import record_simulated

PAGE = (Path(__file__).parents[2] / "docs/gallery.md").read_text("utf-8")
GALLERY = re.findall(r"images/gallery/([\w-]+)\.png", PAGE)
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
    if preset == "tilt-aftereffect":
        return "PSE", planted(config, lambda set_: set_.get("observer.pse", 0))
    if preset == "speed-and-contrast":
        return "PSE", planted(config, lambda set_: 4 + set_.get("observer.standard_shift", 0))
    if config["blocks"][0]["task"] == "classify":
        return "JND", planted(config, lambda set_: ndtri(0.75) * set_["observer.sensory_sd"])
    return "Threshold", thresholds(config, len(config["blocks"][0].get("alternatives", "12")))


def test_the_gallery_has_14_presets_of_at_most_60_lines_that_name_no_code():
    texts = [presets()[preset].read_text("utf-8") for preset in set(GALLERY)]
    assert len(texts) == 14
    assert all(len(text.splitlines()) <= 60 and "kind: function" not in text for text in texts)


def test_the_gallery_can_be_shown_at_120_hz_too():
    for preset in GALLERY:
        check_displayable(load_experiment(preset), load_monitor(None).changed(refresh_hz=120))


@pytest.mark.parametrize("preset", GALLERY)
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
