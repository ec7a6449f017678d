from collections import Counter

import numpy as np
import pytest

from psybooth.analysis import InputError, fit_mlcm, read_session
from psybooth.experiments.design.sequence import Sequence
from psybooth.runner.record import record_simulated

DIMENSIONS = {"contrast": [0.1, 0.2, 0.3, 0.4], "orientation_deg": [0, 30, 60]}
BLOCK = {
    "task": "mlcm",
    "stimulus": {"kind": "gabor", "phase_deg": {"uniform": [0, 360]}},
    "dimensions": DIMENSIONS,
    "repeats": 2,
    "observer": {"sensory_sd": 0.07, "contributions": {"orientation_deg": 0.1}},
}


@pytest.mark.parametrize("layout", ["side-by-side", "sequential"])
def test_each_pass_shows_every_pair_as_logged_with_either_stimulus_first(load, layout):
    config = load(BLOCK | {"layout": layout, "timing": {"stimulus_ms": 100}})
    (block,), sequence, pairs = config.blocks, Sequence(config, 0), []
    while not sequence.finished:
        trial = sequence.next_trial()
        row = sequence.row(trial, "left")
        shown = [each.stimulus for interval in trial.intervals for each in interval]
        pairs.append([(each.contrast, each.orientation_deg) for each in shown])
        assert pairs[-1] == block.pair_in(row) and row["response"] == 1
        assert len(trial.intervals) == (2 if layout == "sequential" else 1)
        sequence.update(row)
    assert len(pairs) == 132 and set(Counter(map(frozenset, pairs[:66])).values()) == {1}
    assert 0.35 < np.mean([first < second for first, second in pairs]) < 0.65


@pytest.mark.parametrize("length", [{"repeats": 8}, {"repeats": None, "adaptive": {"trials": 250}}])
def test_the_fit_of_a_log_recovers_the_model_observer(load, tmp_path, length):
    folder = record_simulated(load(BLOCK | length), subject="01", data=tmp_path, seed=1)
    result = fit_mlcm(folder)
    found = np.r_[result.scales["contrast"], result.scales["orientation_deg"]]
    truth = np.array([0, 0.1, 0.2, 0.3, 0, 0.05, 0.1]) / (0.07 * np.sqrt(2))
    assert (
        np.abs(found - truth) <= 3 * result.additive.se
    ).all() and result.additive.se.max() < 0.6
    again = fit_mlcm(read_session(folder)).to_dict()
    assert again["models"] == result.to_dict()["models"]


def test_a_log_without_its_sidecar_needs_its_dimensions_named(load, tmp_path):
    folder = record_simulated(load(BLOCK), subject="01", data=tmp_path, seed=1)
    (log,), alone = folder.rglob("*.tsv"), tmp_path / "alone.tsv"
    alone.write_bytes(log.read_bytes())
    with pytest.raises(InputError, match=r"--dimensions.*phase_deg"):
        fit_mlcm(alone)
    found = fit_mlcm(alone, dimensions=list(DIMENSIONS)).additive.values
    assert found == pytest.approx(fit_mlcm(folder).additive.values)


def test_judgments_of_two_attributes_never_pool(load, tmp_path):
    blocks = [BLOCK | {"attribute": "contrast"}, BLOCK | {"attribute": "tilt"}]
    folder = record_simulated(load(*blocks), subject="01", data=tmp_path, seed=1)
    results = [done.to_dict() for done in fit_mlcm(folder, additive_only=True).fits]
    assert [(each["group"]["condition"], each["n_trials"]) for each in results] == [
        ("contrast", 132),
        ("tilt", 132),
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"dimensions": {"contrast": [0.1, 0.2]}}, "dimensions"),
        ({"dimensions": DIMENSIONS | {"contrst": [1, 2]}}, 'did you mean "contrast"'),
        ({"dimensions": DIMENSIONS | {"contrast": [0.1, 2]}}, "as contrast"),
        ({"dimensions": DIMENSIONS | {"contrast": [0.1]}}, "at least two levels"),
        ({"dimensions": DIMENSIONS | {"phase_deg": [0, 90]}}, "nothing else can"),
        ({"dimensions": DIMENSIONS | {"timing.stimulus_ms": [50, 100]}}, "side by side"),
        ({"vary": "contrast"}, "`dimensions` says"),
        ({"stop": {"precision": 1}}, "not levels"),
    ],
)
def test_a_design_that_cannot_be_run_is_refused_with_its_cause(refusal, change, message):
    assert message in refusal(BLOCK | change)


def test_a_contribution_of_no_dimension_is_refused(load, tmp_path):
    config = load(BLOCK | {"observer": {"contributions": {"tilt": 1}}})
    with pytest.raises(InputError, match="tilt, which is not a dimension"):
        record_simulated(config, subject="01", data=tmp_path, seed=1)


def test_readers_see_the_attribute_as_written_and_the_log_keeps_its_one_word(load):
    block = {
        "task": "mlcm",
        "attribute": "apparent size",
        "stimulus": {"kind": "gabor"},
        "repeats": 1,
    }
    config = load(block | {"dimensions": {"contrast": [0.1, 0.2], "frequency_cpd": [1, 2]}})
    ((name, condition),) = config.conditions(config.blocks[0].label).items()
    assert (name, condition["block"]) == ("apparentsize", "apparent size")
