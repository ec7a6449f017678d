"""Blocks are matched between observers and days by what they showed, not by name or place."""

import pytest
import rig

from psybooth.analysis import analyse
from psybooth.runner.record import record_simulated


def summation(exponent, sizes=(0.25, 0.5, 1), **changes):
    conditions = [
        {"name": f"sd{sd}", "set": {"sd_deg": sd, "observer.scale.top": 0.04 * sd**exponent}}
        for sd in sizes
    ]
    curve, levels = {"kind": "power-law", "over": "sd_deg"}, [0.01, 0.02, 0.04, 0.08, 0.16, 0.32]
    block = rig.two_intervals(conditions=conditions, curve=curve, levels=levels, repeats=20)
    return block | {"stimulus": {"kind": "gabor"}} | changes


def exponents(rows):
    return sorted(row["value"] for row in rows if row["quantity"] == "power")


def test_a_group_keeps_counterbalanced_curves_apart(tmp_path):
    blocks = [summation(0), summation(-1, timing=rig.QUICK | {"stimulus_ms": 100})]
    for who, order in enumerate([blocks, blocks[::-1]], 1):
        record_simulated(rig.experiment(*order), subject=f"0{who}", data=tmp_path, seed=who)
    found = exponents(analyse(tmp_path).to_dict()["means"])
    assert all(abs(each + 0.5) > 0.25 for each in found) and found[0] < -0.5 < found[-1]


@pytest.mark.parametrize(("adaptation_s", "curves"), [(0, 1), (600, 2)])
def test_a_later_day_continues_a_curve_only_in_the_same_state(tmp_path, adaptation_s, curves):
    days = summation(-0.5, (0.25, 0.35)), summation(-0.5, (1, 1.5), adaptation_s=adaptation_s)
    for seed, block in enumerate(days):
        record_simulated(rig.experiment(block), subject="01", data=tmp_path, seed=seed)
    assert len(exponents(analyse(tmp_path / "sub-01").tidy().to_dict("records"))) == curves


def test_a_named_block_is_one_curve_wherever_it_stands(tmp_path):
    for seed, sizes in enumerate([(0.25, 0.35), (1, 1.5)]):
        blocks = [summation(-0.5, sizes, name=name) for name in ("a", "b")[:: 1 - 2 * seed]]
        record_simulated(rig.experiment(*blocks), subject="01", data=tmp_path, seed=seed)
    assert len(exponents(analyse(tmp_path / "sub-01").tidy().to_dict("records"))) == 2


def test_a_condition_with_no_namesake_stays_on_its_own_blocks_curve(tmp_path):
    config = rig.experiment(summation(0, (0.5, 1)), summation(0, (0.25, 0.5), feedback=True))
    rows = analyse(record_simulated(config, subject="01", data=tmp_path)).tidy()
    on_curves = rows.query("quantity == 'curve_threshold'").groupby("condition")["level"]
    assert sorted(map(sorted, on_curves.agg(list))) == [[0.25, 0.5], [0.5, 1]]
