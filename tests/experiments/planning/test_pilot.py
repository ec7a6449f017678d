"""Model observers that are fitted to a pilot."""

import numpy as np
import pytest
import rig

from psybooth.analysis import InputError
from psybooth.analysis.logs.sessions import read_together
from psybooth.analysis.results import THRESHOLD, Estimate, Quantity
from psybooth.experiments.config import load_experiment
from psybooth.experiments.planning.pilot import Pilot
from psybooth.experiments.planning.true_curve import true_parameters
from psybooth.experiments.planning.truth import truths_of
from psybooth.runner.record import record_simulated


@pytest.fixture
def pilot(tmp_path):
    def pilot(config):
        folder = record_simulated(config, subject="01", data=tmp_path / "pilot", seed=0)
        return Pilot(read_together([folder], []))

    return pilot


def observers(pilot, config):
    (block,) = config.blocks
    return [pilot.observer(block, variant) for variant in block.variants]


def thresholds(config, models):
    return [truth.threshold for truth in truths_of(config, models).values()]


def matching(**changes):
    block = rig.two_intervals(levels=None, repeats=200, standard_stimulus={"frequency_cpd": 1})
    block["standards"] = [{"standard": 0.3, "levels": [0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5]}]
    # Like the fit, this scale is straight against log contrast.
    scale = {"kind": "indecision", "alpha": -3, "beta": 0.05}
    return block | {"observer": {"scale": scale, "standard_shift": 1.5}} | changes


@pytest.mark.parametrize("answers", ["2afc", "ternary"])
def test_the_pilots_pse_and_sensitivity_are_kept(pilot, load, answers):
    config = load(matching(answers=answers))
    (fitted,) = observers(pilot(config), config)
    levels = 0.3 * 10 ** (0.05 * np.array([0.5, 1.5, 2.5]))
    below, at, above = fitted.dprime(0.3, levels, fitted.standard_shift)
    assert at == pytest.approx(0, abs=0.3) and above - below == pytest.approx(2, rel=0.2)


def test_a_pse_is_not_carried_over_to_another_standard_and_that_is_said(pilot, load):
    made = pilot(load(matching()))
    (fitted,) = observers(made, load(matching(standard_stimulus={"frequency_cpd": 4})))
    assert fitted.standard_shift == 0 and "PSE is assumed" in made.notes[0]


def test_conditions_that_differ_only_in_timing_keep_their_own_thresholds(pilot, load):
    conditions = [
        {"name": "short", "set": {"timing.stimulus_ms": 50, "observer.sensory_sd": 0.2}},
        {"name": "long", "set": {"timing.stimulus_ms": 200, "observer.sensory_sd": 0.05}},
    ]
    block = rig.two_intervals(levels=[0.02, 0.05, 0.1, 0.2, 0.4, 0.8], repeats=100)
    config = load(block | {"conditions": conditions, "observer": {}})
    found = thresholds(config, observers(pilot(config), config))
    assert found == pytest.approx([0.2 * 0.954, 0.05 * 0.954], rel=0.3)


def test_performance_that_falls_with_the_level_falls_to_chance_and_no_further(pilot, load):
    mask = {"mask": {"stimulus": {"kind": "noise", "size_deg": 2}, "duration_ms": 100}}
    block = rig.choice(stimulus=rig.GABOR | {"contrast": 0.2}, after=mask, vary="mask.contrast")
    block |= {"levels": [0.02, 0.05, 0.08, 0.11, 0.14, 0.2, 0.3], "repeats": 60}
    config = load(block | {"observer": {"scale": {"kind": "table", "points": {0: 4, 0.15: 0}}}})
    (fitted,) = observers(pilot(config), config)
    easiest, hardest = fitted.p_correct_choice([0.02, 0.3], 3)
    assert easiest > 0.9 and hardest == pytest.approx(1 / 3, abs=0.02)


def test_where_a_curve_placed_the_trials_every_condition_is_read_from_the_curve(pilot):
    config = load_experiment("contrast-sensitivity-quick")
    (block,) = config.blocks
    true = thresholds(config, [config.model_observer(block, each) for each in block.variants])
    found = thresholds(config, observers(pilot(config), config))
    assert np.log10(found) == pytest.approx(np.log10(true), abs=0.25)


def test_a_pilots_curve_that_fits_gives_thresholds_that_lie_on_it(pilot):
    config = load_experiment("contrast-sensitivity")
    found = thresholds(config, observers(pilot(config), config))
    pairs = tuple(zip(config.blocks[0].named_curve()["at"], found, strict=True))
    assert true_parameters("contrast-sensitivity", pairs, 2)


def test_a_conjoint_pilot_gives_each_dimension_its_contribution(pilot):
    config = load_experiment("slant-mlcm")
    (fitted,) = observers(pilot(config), config)
    assert fitted.dprime(35, 55) == pytest.approx(config.observer.dprime(35, 55), rel=0.25)
    assert fitted.contributions == pytest.approx({"dot_deg": -1}, abs=0.45)


def test_a_pilot_at_chance_is_refused_in_one_line_with_the_cause(pilot, load):
    config = load(rig.two_intervals(repeats=40, observer={"sensory_sd": 100}))
    with pytest.raises(InputError, match=r"\Ano model observer .*: .*(chance|flat).*\Z"):
        observers(pilot(config), config)


def test_a_pilot_at_a_measured_level_gives_its_sensitivity_at_the_real_level(pilot):
    config = rig.experiment(
        rig.two_intervals(name="detect", levels=[0.03, 0.06, 0.1, 0.15, 0.25], repeats=30),
        rig.yes_no(levels=[{"measured": "detect.threshold", "within": [0.02, 0.5]}], repeats=300),
    )
    block = config.blocks[1]
    fitted = pilot(config).observer(block, block.variants[0])
    assert fitted.scale(0.1) == pytest.approx(1, abs=0.25)


CONTRAST = {"path": "contrast", "range": [0.001, 0.3], "scale": "log10", "step": 0.01}
ALONE = {"stimulus": rig.GABOR, "with": {}, "timing": {}, "levels": None, "adjust": CONTRAST}


@pytest.mark.parametrize(
    ("block", "pse", "sd"),
    [
        (rig.adjust(repeats=100), -6, 8),
        ({k: v for k, v in rig.adjust(repeats=400, **ALONE).items() if k != "vary"}, 0.02, 0.004),
    ],
)
def test_a_pilots_settings_give_its_bias_and_sd(pilot, load, block, pse, sd):
    config = load(block | {"observer": {"pse": pse, "sensory_sd": sd}})
    (fitted,) = observers(pilot(config), config)
    assert fitted.pse == pytest.approx(pse, abs=sd / 6)
    assert fitted.sensory_sd == pytest.approx(sd, rel=0.12)


def test_a_pilots_matches_across_kinds_give_its_scale(pilot, load):
    observer = {"scale": {"kind": "power", "exponent": 1, "top": 0.01}, "sensory_sd": 4}
    block = rig.adjust(stimulus=rig.GABOR, vary="contrast", levels=[0.2, 0.4, 0.6], repeats=60)
    block["adjust"]["range"] = [0, 90]
    config = load(block | {"observer": observer})
    (fitted,) = observers(pilot(config), config)
    assert fitted.scale(np.array([0.2, 0.6])) == pytest.approx([20, 60], abs=2)
    assert fitted.sensory_sd == pytest.approx(4, rel=0.2)


LINEAR = {"observer": {"sensory_sd": 0.04}, "repeats": 150}
ABOVE, BELOW = [0.34, 0.36, 0.38, 0.42], [0.18, 0.22, 0.24, 0.26]
ODDITY = {"task": "choice", "intervals": 3, "standard": 0.3, "stimulus": rig.GABOR}
AROUND_A_STANDARD = {
    "higher oddity": ODDITY | {"levels": ABOVE, "timing": rig.QUICK} | LINEAR,
    "lower oddity": ODDITY | {"levels": BELOW, "timing": rig.QUICK} | LINEAR,
    "decrement": rig.yes_no(blank_level=0.3, levels=BELOW) | LINEAR,
    "two intervals": rig.two_intervals(blank_level=0.3, levels=ABOVE) | LINEAR,
}


@pytest.mark.parametrize("piloted", AROUND_A_STANDARD)
def test_a_pilot_around_a_standard_serves_any_task_around_it(pilot, piloted):
    source = pilot(rig.experiment(AROUND_A_STANDARD[piloted]))
    for block in AROUND_A_STANDARD.values():
        (model,) = observers(source, rig.experiment(block))
        level = 0.34 if block["levels"] == ABOVE else 0.26
        assert model.dprime(0.3, level) == pytest.approx(1, abs=0.3)
        assert block["task"] != "choice" or model.scale(0.3) == 0


def test_a_decrement_has_a_true_threshold():
    config = rig.experiment(AROUND_A_STANDARD["decrement"] | {"observer": {"sensory_sd": 0.05}})
    (truth,) = truths_of(config, [config.model_observer(config.blocks[0])]).values()
    assert truth.of(Quantity(THRESHOLD, Estimate(None), dprime=-1), None) == pytest.approx(0.25)
