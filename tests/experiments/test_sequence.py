"""Seeded property tests of designs."""

import itertools
from collections import Counter

import numpy as np
import pytest
import rig

from psybooth.experiments.config import load_experiment
from psybooth.experiments.design.schedule import balanced_order
from psybooth.experiments.design.sequence import Sequence
from psybooth.experiments.simulation import model_answer


def play(config, seed=0, counterbalance=0):
    sequence, rows = Sequence(config, seed, counterbalance), []
    while not sequence.finished:
        trial = sequence.next_trial()
        rows.append(
            sequence.row(trial, model_answer(config, trial)[0]) | {"samples": trial.samples()}
        )
        sequence.update(rows[-1])
    return rows


def shown(row):
    return [row[name] for name in ("s1", "s2", "s3", "s4") if name in row]


@pytest.mark.parametrize("seed", range(6))
def test_each_block_has_every_triad_or_quadruple_once_in_either_direction(seed):
    rng = np.random.default_rng(seed)
    size, levels = (
        int(rng.choice([3, 4])),
        sorted(rng.choice(70, rng.integers(6, 9), False).tolist()),
    )
    wanted = list(itertools.combinations(levels, size))
    design = "triads" if size == 3 else "quadruples"
    block = rig.triads(design=design, levels=levels, repeats=6, break_every=len(wanted))
    rows = play(rig.experiment(block), seed)
    for _, run in itertools.groupby(rows, lambda row: row["block"]):
        assert sorted(tuple(sorted(shown(row))) for row in run) == wanted
    assert all(shown(row) in (sorted(shown(row)), sorted(shown(row))[::-1]) for row in rows)
    assert 0.3 < np.mean([row["s1"] < row["s2"] for row in rows]) < 0.7
    assert all(len(set(row["samples"].split("|"))) == size for row in rows)
    assert [row["trial_id"] for row in rows] == list(range(1, 6 * len(wanted) + 1))


@pytest.mark.parametrize("seed", range(3))
def test_each_block_of_slant_2ifc_has_each_comparison_once_in_each_order(seed):
    rows = play(load_experiment("slant-2ifc"), seed)
    cells = Counter((r["block"], r["standard"], r["level"], r["test_position"]) for r in rows)
    assert len(cells) == 640 and len({r["block"] for r in rows}) == 10
    for row in rows:
        steeper = (
            "first" if (row["level"] > row["standard"]) == (row["test_position"] == 1) else "second"
        )
        assert row["correct"] == (row["response"] == steeper)


def test_the_seed_fixes_the_sequence_and_another_seed_changes_it():
    config = rig.experiment(*rig.every_task())
    rows = play(config, 4)
    assert rows == play(config, 4) != play(config, 5)
    assert len(rows) == sum(block.trial_count() for block in config.blocks)


def test_replaying_a_log_gives_the_same_next_trial_at_every_point():
    config = rig.experiment(*rig.every_task())
    rows = play(config, 2)
    for done in range(0, len(rows), 7):
        resumed = Sequence(config, 2)
        for row in rows[:done]:
            resumed.update(row)
        assert resumed.next_trial().fields.items() <= rows[done].items()


@pytest.mark.parametrize("count", [2, 3, 4, 5])
def test_blocked_conditions_form_a_balanced_latin_square_over_observers(count):
    orders = [balanced_order(count, row) for row in range(2 * count)]
    assert set(Counter((p, c) for order in orders for p, c in enumerate(order)).values()) == {2}
    followers = Counter(pair for order in orders for pair in itertools.pairwise(order))
    assert len(followers) == count * (count - 1) and set(followers.values()) == {2}


def test_conditions_are_crossed_with_levels_interleaved_or_blocked():
    conditions = {"frequency_cpd": [1, 2], "orientation_deg": [0, 90]}

    def order(style, observer):
        block = rig.two_intervals(conditions=conditions, condition_order=style)
        rows = play(rig.experiment(block), 0, observer)
        assert len({(r["condition"], r["level"], r["test_position"]) for r in rows}) == 24
        return [name for name, _ in itertools.groupby(row["condition"] for row in rows)]

    assert len(order("interleaved", 0)) > 8
    assert len(order("blocked", 0)) == 4
    assert len({order("blocked", observer)[0] for observer in range(4)}) == 4


def test_blocks_that_differ_never_share_a_condition_or_a_criterion_block():
    other = rig.GABOR | {"frequency_cpd": 2}
    blocks = (
        rig.yes_no(),
        rig.yes_no(),
        rig.yes_no(stimulus=other),
        rig.yes_no(signal_probability=0.2),
    )
    names = {
        r["config_block"]: (r["condition"], r["criterion_block"])
        for r in play(rig.experiment(*blocks))
    }
    assert names[1] == names[2] and len(set(names.values())) == 3


def test_priors_are_exact_and_payoffs_move_the_model_observers_criterion():
    criteria = [
        {"name": "lax", "payoffs": {"hit": 3, "miss": -3}},
        {"name": "rare", "signal_probability": 0.2},
        {"name": "told", "model_shift": 1.0},
    ]
    rows = play(rig.experiment(rig.yes_no(repeats=200, criteria=criteria)))
    lax, rare, told = (
        list(run) for _, run in itertools.groupby(rows, lambda r: r["criterion_block"])
    )
    assert (len(lax), len(rare), sum(r["signal"] for r in rare)) == (400, 1000, 200)
    yes = [np.mean([r["response"] for r in run if not r["signal"]]) for run in (lax, rare, told)]
    assert yes == pytest.approx([0.725, 0.030, 0.067], abs=0.07)
    points = {(1, 1): 3, (1, 0): -3, (0, 1): -1, (0, 0): 1}
    assert [r["score"] for r in lax] == np.cumsum(
        [points[r["signal"], r["response"]] for r in lax]
    ).tolist()


def test_log10_levels_are_logged_linear_and_practice_comes_first():
    block = rig.two_intervals(level_scale="log10", levels=[-2, -1.5], practice={"trials": 5})
    rows = play(rig.experiment(block))
    assert {row["level"] for row in rows} == {0.01, 0.0316228}
    assert [row["practice"] for row in rows] == [1] * 5 + [0] * 4


def test_there_is_one_staircase_for_each_side_and_order_and_each_converges():
    staircase = {"method": "staircase", "trials": 400, "step_up": 0.03}
    standards = [{"standard": 0.5, "levels": [0.2, 0.49, 0.51, 0.8]}]
    block = rig.two_intervals(levels=None, standards=standards, repeats=None, adaptive=staircase)
    rows = play(rig.experiment(block))
    tracks = {(r["track"], r["test_position"], r["level"] > 0.5) for r in rows}
    assert len(tracks) == 4
    for name, *_ in tracks:
        distances = [abs(r["level"] - 0.5) for r in rows if r["track"] == name][50:]
        # 83.15% correct is d′ = 1.358, and this observer gains 1 every 0.1.
        assert np.mean(distances) == pytest.approx(0.1358, abs=0.03)


def test_the_model_observer_sees_the_pedestal():
    observer = {"scale": {"kind": "power", "exponent": 2, "top": 0.2}}
    block = rig.two_intervals(
        levels=[0.05], repeats=1000, conditions={"pedestal": [0, 0.3]}, observer=observer
    )
    rows = play(rig.experiment(block))
    shares = [
        np.mean([r["correct"] for r in rows if r["condition"].endswith(p)]) for p in ("=0", "=0.3")
    ]
    # Φ(d′/√2), with d′ = 0.0625 alone and 0.8125 on the pedestal.
    assert shares == pytest.approx([0.518, 0.717], abs=0.05)


@pytest.mark.parametrize("feedback", [False, True])
def test_one_trial_does_not_give_away_the_interval_of_the_next(feedback):
    block = rig.two_intervals(levels=[0.1], repeats=600, feedback=feedback, break_every=30)
    order = np.array([row["test_position"] for row in play(rig.experiment(block))])
    assert 0.45 < np.mean(order[::2] != order[1::2]) < 0.65
    assert (order.reshape(-1, 30).mean(axis=1) == 1.5).all()
