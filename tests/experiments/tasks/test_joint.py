import json

import numpy as np
import pytest
import rig
from pydantic import ValidationError

from psybooth.analysis import analyse, fit_psychometric
from psybooth.experiments.adaptive.discrimination import AdaptivePairs
from psybooth.experiments.design.sequence import Sequence
from psybooth.experiments.simulation import model_answer
from psybooth.runner.record import Request, record

FREQUENCIES = [1, 2, 4, 8]
# d′ is 1 at these contrasts, which are 0.01 × frequency.
CONDITIONS = [
    {"name": f"f{f}", "set": {"frequency_cpd": f, "observer.scale.top": f / 100}}
    for f in FREQUENCIES
]
CURVE = {
    "conditions": CONDITIONS,
    "curve": "power-law",
    "level_scale": "log10",
    "levels": {"from": -2.6, "to": -0.4, "step": 0.2},
    "repeats": None,
    "adaptive": {"method": "joint", "trials": 60},
}
STANDARDS = {
    "levels": None,
    "standards": [
        {"standard": s, "levels": {"from": 0.05, "to": 0.95, "step": 0.05}} for s in (0.4, 0.6)
    ],
    "repeats": None,
    "adaptive": {"method": "joint", "trials": 60},
}


def play(config, logged=(), seed=3):
    sequence, rows = Sequence(config, seed, 0, logged), list(logged)
    while not sequence.finished:
        trial = sequence.next_trial()
        rows.append(sequence.row(trial, model_answer(config, trial)[0]))
        rows[-1] |= sequence.precision_with(trial, rows[-1])
        sequence.update(rows[-1])
    return rows


def fits(tmp_path, *blocks):
    request = Request(
        rig.experiment(*blocks), "01", "simulated", data=tmp_path, window=False, seed=1
    )
    folder = record(request).folder
    analyse(folder)
    (path,) = tmp_path.rglob("results.json")
    return folder, json.loads(path.read_text())


@pytest.mark.parametrize(
    "block", [rig.two_intervals(**CURVE), rig.choice(**CURVE), rig.two_intervals(**STANDARDS)]
)
def test_a_resumed_block_places_the_trials_of_an_unbroken_one(block):
    config = rig.experiment(block | {"practice": {"trials": 4}, "break_every": 25})
    rows = play(config)
    assert len(rows) == 64 == config.blocks[0].trial_count()
    assert play(config, rows[:31]) == rows
    assert len({(row["condition"], row.get("standard")) for row in rows[4:]}) > 1


def test_the_order_of_a_trial_cannot_be_told_from_the_one_before():
    places = [row["test_position"] for row in play(rig.experiment(rig.two_intervals(**STANDARDS)))]
    assert places.count(1) == 30 and any(np.equal(places[::2], places[1::2]))


def test_what_is_shown_is_the_condition_that_is_logged():
    config = rig.experiment(rig.two_intervals(**CURVE))
    sequence = Sequence(config, 0)
    while not sequence.finished:
        trial = sequence.next_trial()
        assert trial.fields["condition"] == f"f{trial.variant.test.frequency_cpd:g}"
        sequence.update(sequence.row(trial, model_answer(config, trial)[0]))


def test_a_report_recovers_the_planted_exponent_and_doubts_no_sparse_condition(tmp_path):
    block = rig.two_intervals(**CURVE | {"adaptive": {"method": "joint", "trials": 200}})
    _, report = fits(tmp_path, block)
    (curve,) = (each for each in report["results"] if each["analysis"] == "curve")
    assert curve["parameters"]["power"]["value"] == pytest.approx(1, abs=0.35)
    assert [each["x"] for each in curve["thresholds"]] == FREQUENCIES
    assert all(check["passed"] is not False for check in report["checks"])


def test_crossed_conditions_and_blocks_of_one_name_get_curves_of_their_own(tmp_path):
    plain = {"curve": {"kind": "power-law", "over": "frequency_cpd"}, "repeats": 4}
    crossed = rig.two_intervals(**plain, conditions={"frequency_cpd": [1, 2], "sd_deg": [0.5, 1]})
    _, report = fits(tmp_path, crossed, crossed | {"adaptation_s": 1})
    curves = [each for each in report["results"] if each["analysis"] == "curve"]
    assert [each["n_trials"] for each in curves] == [24] * 4
    assert len({each["group"]["condition"] for each in curves}) == 4


def test_stop_ends_the_block_when_the_curve_is_precise():
    changes = {"adaptive": {"method": "joint", "trials": 400}, "stop": {"precision": 0.35}}
    rows = play(rig.experiment(rig.two_intervals(**CURVE | changes)))
    assert 30 < len(rows) < 400 and rows[-1]["precision_reached"] <= 0.35


def test_pairs_come_to_lie_where_the_observer_is_neither_guessing_nor_sure(tmp_path):
    block = rig.two_intervals(**STANDARDS | {"adaptive": {"method": "joint", "trials": 200}})
    folder, _ = fits(tmp_path, block)
    # This observer's d′ is the distance over 0.1.
    dprimes = [abs(float(row["level"]) - float(row["standard"])) / 0.1 for row in rig.rows(folder)]
    assert 0.9 < np.median(dprimes[100:]) < 2.6
    at_1 = [t for t in fit_psychometric(folder).thresholds if abs(t.dprime) == 1]
    assert [abs(t.estimate.value - t.standard) for t in at_1] == pytest.approx([0.1] * 4, rel=0.6)


def test_a_known_scale_places_the_first_trial():
    pairs, rng = [(50, 50 + step) for step in np.geomspace(0.3, 40, 30)], np.random.default_rng(0)
    rules = (AdaptivePairs(pairs, {0: 0, 100: 100 / jnd}) for jnd in (1, 10))
    fine, coarse = (np.median([rule.propose(1, rng)[1] - 50 for _ in range(9)]) for rule in rules)
    assert 1 < fine < 3 and 10 < coarse < 30


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"curve": None}, "needs a `curve`"),
        ({"curve": "parabola"}, "contrast-sensitivity"),
        ({"curve": {"kind": "dipper", "over": "sd_deg"}}, "they set frequency_cpd"),
        ({"conditions": {}}, "they set nothing"),
        (
            {"conditions": {"frequency_cpd": [1, 2]}, "curve": "contrast-sensitivity"},
            "needs 4 values",
        ),
        ({"conditions": {"orientation_deg": [0, 45]}}, "cannot take 0"),
        ({"answers": "ternary"}, "needs 2AFC"),
        ({"condition_order": "blocked"}, "take no weights, order or list"),
        ({"adaptive": {"method": "joint", "trials": 6, "scale": {0: 0, 1: 1}}}, "cannot apply"),
        (
            {
                "conditions": {"frequency_cpd": [1, 2, 3, 4], "sd_deg": [1, 2]},
                "curve": "contrast-sensitivity",
            },
            "its own frequency_cpd",
        ),
    ],
)
def test_a_curve_that_cannot_be_fitted_or_placed_is_refused(changes, cause):
    with pytest.raises(ValidationError, match=cause):
        rig.experiment(rig.two_intervals(**CURVE | changes))
