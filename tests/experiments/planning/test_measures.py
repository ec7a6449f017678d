"""`simulate` plans what a block's `analyse:` asks for, and finds the model observer's values."""

import numpy as np
import pytest

from psybooth.analysis import analyse
from psybooth.experiments.config import load_experiment
from psybooth.experiments.observer.answers import RESPONSE_TIME_LOG_SD
from psybooth.experiments.planning import precision
from psybooth.experiments.planning.precision_report import precision_report
from psybooth.experiments.planning.study import Workers
from psybooth.runner.record import record_simulated

BLOCK = """\
observer: {scale: {kind: table, points: {2: 2, 12: 2}}, response_time_ms: 450}
blocks:
  - task: choice
    stimulus: {kind: gabor, contrast: 0.5}
    vary: frequency_cpd
    levels: [2, 12]
    repeats: 50
    alternatives:
      - {name: present, set: {orientation_deg: 45, observer.response_time_slope_ms: 25}}
      - {name: absent, set: {orientation_deg: 0, observer.response_time_slope_ms: 50}}
    keys: {present: j, absent: f}
"""
SEARCH = """\
    analyse:
      - {measure: response_time, by: alternative, where: {correct: 1}, slope: frequency_cpd}
      - {measure: response_time, by: session}
"""
BLINK = """\
    conditions:
      - {name: short, set: {timing.stimulus_ms: 100, observer.further_accuracy: 0.6}}
      - {name: long, set: {timing.stimulus_ms: 200, observer.further_accuracy: 0.9}}
    before:
      t2:
        stimulus: {kind: shape, shape: letter, contrast: 0.8, letter: {one_of: [2, 5]}}
        duration_ms: 100
    then: [{name: second, keys: {"2": "2", "5": "5"}, correct: t2.letter}]
    analyse: [{measure: second_correct, where: {correct: 1}}]
"""


def load(folder, more):
    (folder / "config.yaml").write_text(BLOCK + more)
    return load_experiment(folder / "config.yaml")


def planned(config, monkeypatch):
    monkeypatch.setattr(precision, "LONG_RUN", 3000)
    (block,) = config.blocks
    observers = [config.model_observer(block, variant) for variant in block.variants]
    block = precision.answered_by(block, config.observer)
    return precision.simulate_block(
        block, observers, name="a", runs=6, seed=[0], workers=Workers(1)
    )


def test_a_search_slope_is_planned_in_its_own_units(tmp_path, monkeypatch):
    found = planned(load(tmp_path, SEARCH), monkeypatch)
    slopes = {p.target.condition: p for p in found.precisions if found.aims_at(p)}
    assert len({p.target.result for p in found.precisions} - {""}) == 1
    # The observer's slope is that of the median of log-normal times.
    mean = np.exp(RESPONSE_TIME_LOG_SD**2 / 2)
    for name, slope in ("present", 25), ("absent", 50):
        own = slopes[f"alternative {name}"]
        assert own.target.truth == pytest.approx(slope * mean, abs=4)
        assert not own.failed.any() and own.sd[0] > own.sd[-1]
    (answer,) = precision_report([found], runs=6, observer="a", wanted=10).answers
    assert "Slope" in answer.rows[0][2] and "min)" in answer.rows[0][3]


def test_the_accuracy_of_a_second_answer_is_planned_for_each_condition(tmp_path, monkeypatch):
    found = planned(load(tmp_path, BLINK), monkeypatch)
    true = {p.target.condition: p.target.truth for p in found.precisions if p.target.result}
    assert true == pytest.approx({"short": 0.6, "long": 0.9}, abs=0.04)


def test_a_run_recovers_the_slopes_against_the_first_listed_alternative(tmp_path):
    config = load(tmp_path, SEARCH)
    for seed in range(4):
        record_simulated(config, subject="01", data=tmp_path / "data", seed=seed)
    contrasts = analyse(tmp_path / "data" / "sub-01").to_dict()["contrasts"]
    (effect,) = (row for row in contrasts if row["quantity"] == "slope")
    assert effect["reference"] == "alternative present"
    assert 0 < effect["ci_low"] < 26 < effect["ci_high"]


def test_a_setting_on_a_circle_is_planned_on_the_turn_of_its_truth(tmp_path, monkeypatch):
    text = """\
observer: {pse: 169, sensory_sd: 3}
blocks:
  - task: adjust
    stimulus: {kind: gabor, contrast: 0.25}
    repeats: 12
    adjust: {path: orientation_deg, range: [0, 180], step: 1}
"""
    (path := tmp_path / "circle.yaml").write_text(text)
    mean = planned(load_experiment(path), monkeypatch).precisions[0]
    assert mean.target.truth == pytest.approx(169) and (mean.reach < 6).all()
