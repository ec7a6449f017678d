"""`simulate` and `follow-up`, against closed forms."""

import csv

import numpy as np
import pytest
import rig
from matplotlib.figure import Figure

from psybooth.analysis.logs.pooling import pools
from psybooth.analysis.logs.sessions import all_trials, find_sessions, read_place
from psybooth.analysis.plotting import render
from psybooth.analysis.results import THRESHOLD
from psybooth.experiments.config import load_experiment
from psybooth.experiments.planning.fitted_observer import observer_like
from psybooth.experiments.planning.precision import (
    SHARES,
    BlockPrecision,
    Precision,
    simulate_block,
)
from psybooth.experiments.planning.precision_report import precision_report
from psybooth.experiments.planning.study import Workers
from psybooth.experiments.planning.targets import PlannedQuantity
from psybooth.experiments.planning.true_curve import true_parameters
from psybooth.experiments.planning.truth import listed_levels
from psybooth.runner.record import record_simulated


def simulate(config, runs, jobs=1):
    (block,) = config.blocks
    observers = [config.model_observer(block, variant) for variant in block.variants]
    return simulate_block(block, observers, name="test", runs=runs, seed=[0], workers=Workers(jobs))


def test_the_precision_of_dprime_is_the_binomial_closed_form():
    found = simulate(rig.experiment(rig.yes_no(repeats=200)), runs=160)
    (dprime,) = (p for p in found.precisions if p.target.kind.name == "dprime")
    # Gourevitch & Galanter (1967), for d′ = 1 and an unbiased criterion.
    expected = np.sqrt(2 * 0.6915 * 0.3085 / (200 * SHARES)) / 0.3521
    assert dprime.target.truth == pytest.approx(1)
    assert found.trials.tolist() == [100, 200, 400, 800]
    assert dprime.sd == pytest.approx(expected, rel=0.2)
    assert (np.abs(dprime.bias) < 0.35 * expected).all() and (dprime.coverage > 0.89).all()
    assert dprime.share_for(1.96 * expected[1]) == pytest.approx(0.5, rel=0.45)


@pytest.mark.parametrize(
    ("preset", "name", "at", "truth"),
    [
        ("slant-mlds", "threshold", 30, 70 * np.sqrt((30 / 70) ** 2 + 0.07)),
        ("slant-mlds-adaptive", "scale_dprime", 70, 1 / 0.07),
        ("slant-2ifc", "threshold", 64, 70 * np.sqrt((64 / 70) ** 2 + 0.07)),
        ("contrast-ternary", "threshold", None, 10**-2.05 * (np.expm1(1.40638) / 2) ** 0.1842),
        ("contrast-same-different", "dl", 0.1, 0.1 * 10 ** (0.08 * 0.95387) - 0.1),
        ("contrast-2ifc", "threshold", None, 10 ** (-2.05 + 0.08 * np.log(np.expm1(1) / 2))),
    ],
)
def test_true_values_are_the_observers_and_the_estimates_lie_near_them(preset, name, at, truth):
    found = simulate(load_experiment(preset), runs=2)
    *_, precision = (p for p in found.precisions if (p.target.kind.name, p.target.at) == (name, at))
    true, found = precision.target.truth, precision.found[:, -1, 0]
    if preset.startswith("contrast"):
        assert precision.target.unit == "log10"
        true, found = 10**true, 10**found
    assert true == pytest.approx(truth, rel=1e-3)
    assert found == pytest.approx(truth, rel=0.2)


def test_each_condition_has_its_own_truth_on_a_curve_whose_trials_are_placed_jointly():
    found = simulate(load_experiment("contrast-sensitivity-quick"), runs=1)
    truths = {p.target.condition: 10**p.target.truth for p in found.precisions if p.target.unit}
    # d′ = (contrast / top)², and 75% correct is a d′ of 0.954.
    assert max(truths.values()) == pytest.approx(0.045 * 0.954**0.5, rel=1e-3)
    assert len(truths) == 7 and found.trials.tolist() == [25, 50, 100, 200]


def headline(found, wanted=None):
    (answer,) = precision_report([found], runs=2, observer="a model", wanted=wanted).answers
    return [row[2].partition(" ±")[0] for row in answer.rows]


def test_a_matching_task_is_headed_by_its_pse_and_jnd_and_its_truths_move_with_the_pse():
    found = simulate(load_experiment("speed-and-contrast"), runs=2)
    faint = {p.target.kind.name: p for p in found.precisions if p.target.condition == "faint"}
    # The PSE is 1 Hz above the standard of 4 Hz, and the sensory SD is 0.45 Hz.
    for name, truth in {"pse": 5, "threshold": 5.45, "jnd": 0.45 * 2**0.5 * 0.67449}.items():
        assert faint[name].target.truth == pytest.approx(truth, rel=1e-3)
        assert abs(faint[name].bias[-1]) < 0.2
    assert headline(found, wanted=0.3) == ["PSE (Hz)", "JND (Hz)"]


def test_each_dimension_of_conjoint_measurement_has_its_own_line():
    found = simulate(load_experiment("slant-mlcm"), runs=1)
    assert headline(found) == ["Contribution slant_deg", "Contribution dot_deg"]


@pytest.mark.parametrize(("middle", "powers"), [(0.1, [-1]), (0.18, [])])
def test_a_curves_parameters_are_true_only_if_the_observers_thresholds_lie_on_it(middle, powers):
    tops = {1: 0.2, 2: middle, 4: 0.05}
    conditions = [
        {"name": f"f{x}", "set": {"frequency_cpd": x, "observer.scale.top": top}}
        for x, top in tops.items()
    ]
    block = rig.two_intervals(levels=[0.02, 0.05, 0.1, 0.2, 0.4], repeats=40, conditions=conditions)
    block |= {"curve": "power-law", "observer": {"scale": {"kind": "power"}}}
    found = simulate(rig.experiment(block), runs=1)
    exponents = [p for p in found.precisions if p.target.kind.name == "power"]
    assert [p.target.truth for p in exponents] == pytest.approx(powers, abs=1e-3)
    assert [p.found[0, -1, 0] for p in exponents] == pytest.approx(powers, abs=0.25)
    said = precision_report([found], runs=1, observer="a model", wanted=None).description
    assert ("no true values" in said) == (not powers)


def test_true_parameters_are_found_beside_a_plateau_and_not_where_thresholds_leave_them_open():
    x = np.array([0.5, 1, 2, 4, 8, 16])
    fall = np.log10(2) * (2 * np.log2(x / 3) / 2.5) ** 2
    pairs = tuple(zip(x, 10 ** np.where(x < 3, fall.clip(max=0.2), fall) / 150, strict=True))
    expected = {"peak_sensitivity": 150, "peak_frequency": 3, "bandwidth": 2.5}
    assert true_parameters("contrast-sensitivity", pairs, 2) == pytest.approx(expected, rel=1e-3)
    assert not true_parameters("power-law", ((1, 0.1), (2, np.nan)), 2)


def test_runs_that_were_not_fitted_at_the_other_sizes_do_not_count_as_failures():
    config = rig.experiment(rig.yes_no(repeats=100))
    (block,), observers = config.blocks, [config.model_observer(config.blocks[0])]
    options = {"name": "a", "runs": 5, "seed": [0], "workers": Workers(1), "at_every_size": 2}
    precision = simulate_block(block, observers, **options).precisions[0]
    assert np.isfinite(precision.found[..., 0]).sum(0).tolist() == [2, 2, 5, 2]
    assert not precision.failed.any()


def test_the_page_opens_with_the_trials_needed_and_what_falls_short():
    def precision(at, error):
        found = np.zeros((20, 4, 3))
        found[..., 0] = error / np.sqrt(SHARES)
        return Precision(PlannedQuantity(THRESHOLD, None, "", at, None, 0), found)

    (block,), sizes = load_experiment("slant-mlds").blocks, SHARES * 800
    precisions = [precision(10, np.nan), precision(20, 2.6), precision(30, 1)]
    found = BlockPrecision("a", block, sizes.astype(int), sizes / 20, precisions)
    study = precision_report([found], runs=20, observer="a model", wanted=2)
    (answer,) = study.answers
    assert answer.rows[0][-1] == "1,400 (68 min)"
    assert answer.notes[0].endswith("at 20.") and answer.notes[1].endswith("at 10.")
    assert "too few" in study.warnings[0]
    lines = render(study.charts[0], Figure).axes[0].lines
    assert list(lines[-1].get_ydata()) == [2, 2]


def test_results_do_not_depend_on_the_number_of_workers():
    one, two = (simulate(rig.experiment(rig.rating(repeats=40)), 12, jobs) for jobs in (1, 2))
    np.testing.assert_array_equal(one.precisions[0].found, two.precisions[0].found)


def test_trials_needed_are_extrapolated_as_the_square_and_never_promised_where_fits_fail():
    found = np.zeros((20, 4, 3))
    found[..., 0] = 1 / np.sqrt(SHARES)
    target = PlannedQuantity(THRESHOLD, None, "", None, None, 0)
    assert Precision(target, found).share_for(0.25) == pytest.approx(16)
    found[:5, :2, 0] = np.nan
    assert Precision(target, found).share_for(10) == pytest.approx(1)


@pytest.mark.parametrize(
    ("preset", "standard", "level"),
    [
        ("slant-mlds", 20, 60),
        ("slant-2ifc", 45, 60),
        ("contrast-ternary", 0, 0.0125),
        ("contrast-discrimination", 0.1, 0.15),
        ("contrast-2ifc", 0, 0.01),
        ("contrast-rating", 0, 0.01),
    ],
)
def test_an_observer_fitted_to_a_pilot_has_the_pilots_sensitivity(
    tmp_path, preset, standard, level
):
    config = load_experiment(preset)
    for seed in range(3):
        record_simulated(config, subject="01", data=tmp_path, seed=seed)
    (pool,) = pools(all_trials(map(read_place, find_sessions([tmp_path]))))
    fitted = observer_like(pool, listed_levels(config.blocks[0]))
    assert fitted.dprime(standard, level) == pytest.approx(
        config.observer.dprime(standard, level), rel=0.2
    )


def test_follow_up_puts_comparisons_at_the_observers_dprimes_and_simulate_answers_how_many(
    tmp_path,
):
    record_simulated("slant-mlds", subject="01", data=tmp_path, seed=0)
    said = rig.psybooth("follow-up", tmp_path / "sub-01", "-o", tmp_path / "next.yaml").stdout
    (block,), truth = load_experiment(tmp_path / "next.yaml").blocks, load_experiment("slant-mlds")
    assert block.stimulus.definition() == truth.blocks[0].stimulus.definition()
    assert block.trial_count() == 640 and "stands in for d′ −3 at the standard 26" in said
    dprimes = truth.observer.dprime(53, block.standards[2].levels)
    assert dprimes == pytest.approx([-3, -2, -1, -0.5, 0.5, 1, 2, 3], rel=0.25)

    words = ["--runs", 3, "--jobs", 1, "--precision", 2, "--standards", 37, "-o", tmp_path / "out"]
    rig.psybooth("simulate", "slant-mlds", "--observer", tmp_path / "sub-01", *words)
    with min((tmp_path / "out").glob("table*.csv")).open(encoding="utf-8-sig") as file:
        answers = [
            row["trials for ±2"] for row in csv.DictReader(file) if "at 37" in row["quantity"]
        ]
    assert len(answers) == 2 and all("min" in answer for answer in answers)
    assert list((tmp_path / "out").rglob("*.png"))


def test_an_observer_who_varies_from_trial_to_trial_is_simulated_as_in_a_run(load, monkeypatch):
    monkeypatch.setattr("psybooth.experiments.planning.precision.LONG_RUN", 4000)
    observer = {"sensory_sd": 1, "pse": {"normal": [0, 3]}}
    config = load(rig.classify(levels=[-6, -4, -2, 0, 2, 4, 6], repeats=40, observer=observer))
    (block,) = config.blocks
    options = {"name": "a", "runs": 10, "seed": [0], "workers": Workers(1), "at_every_size": 0}
    found = simulate_block(block, [config.model_observer(block)], **options).precisions
    (jnd,) = (each for each in found if each.target.kind.name == "jnd")
    # The noise and the wandering PSE add as variances.
    assert jnd.target.truth == pytest.approx(0.6745 * np.sqrt(10), rel=0.1)
    assert abs(jnd.bias[2]) < 0.3


def test_on_a_logarithmic_axis_a_line_through_thresholds_stays_linear(monkeypatch):
    monkeypatch.setattr("psybooth.experiments.planning.precision.LONG_RUN", 2000)
    block = rig.two_intervals(
        levels=[-1.5, -1.2, -0.9, -0.6, -0.3], level_scale="log10", repeats=40
    )
    block |= {"conditions": {"frequency_cpd": [1, 2]}}
    block |= {"analyse": [{"measure": "threshold", "slope": "frequency_cpd"}]}
    found = simulate(rig.experiment(block), runs=2).precisions
    units = {each.target.kind.name: each.target.unit for each in found}
    assert units["threshold"] == "log10" and "log10" not in (units["slope"], units["intercept"])
