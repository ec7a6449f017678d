"""Results of different experiments share no chart, mean, effect or row."""

import json
from itertools import combinations
from pathlib import Path

import pandas as pd
import rig

from psybooth.analysis import analyse
from psybooth.analysis.logs.pooling import with_variants
from psybooth.analysis.logs.reading import Log
from psybooth.analysis.logs.sessions import described_trials
from psybooth.analysis.logs.tasks import format_named
from psybooth.experiments.config import load_experiment, presets
from psybooth.runner.record import record_simulated


def a_row_for_each_condition(config, session):
    tables = []
    for number, block in enumerate(config.blocks, 1):
        names = [config.condition_name(number, i) for i in range(len(block.variants))]
        rows = pd.DataFrame({"condition": names, "config_block": number, "criterion_block": None})
        record = {"mode": "simulated", "config": config.resolved()}
        record["conditions"] = config.conditions(block.label)
        tables.append(described_trials(Log(Path(), record, rows, []), "01", session))
    return pd.concat(tables, ignore_index=True)


def experiments(*configs):
    tables = [a_row_for_each_condition(each, str(i)) for i, each in enumerate(configs)]
    return with_variants(pd.concat(tables, ignore_index=True))["experiment"].tolist()


def test_two_presets_are_one_experiment_only_where_their_trials_pool():
    names = [name for name in presets() if name != "monitor"]
    tables = [a_row_for_each_condition(load_experiment(name), name) for name in names]
    apart = 0
    for pair in combinations(tables, 2):
        if set(pair[0]["axis"]) & set(pair[1]["axis"]):
            trials = with_variants(pd.concat(pair, ignore_index=True))
            methods = trials["format"].map(lambda name: format_named(name).methods[0])
            apart += trials["experiment"].any()
            for _, rows in trials.groupby(["axis", methods, "experiment"]):
                sessions = rows.groupby(["condition", "format", "variant"])["session"].nunique()
                assert rows["session"].nunique() == sessions.max(), set(rows["session"])
    assert apart > 20


def test_blocks_belong_together_in_one_config_by_their_names_or_by_their_design():
    def config(*changes):
        return rig.experiment(*(rig.two_intervals(**each) for each in changes))

    low, high = ({"conditions": {"frequency_cpd": each}} for each in ([1, 2], [3, 4]))
    pedestals, wide = {"conditions": {"pedestal": [0.1, 0.2]}}, {"stimulus": {"kind": "gabor"}}
    assert experiments(config({}, wide)) == [0, 0]
    assert experiments(config({}), config(wide)) == [1, 2]
    assert experiments(config({"name": "before"}), config(wide | {"name": "after"})) == [0, 0]
    assert experiments(config(low), config(high)) == [0] * 4
    assert experiments(config(low), config(high | wide)) == [1, 1, 2, 2]
    assert experiments(config({}, low, pedestals)) == [1, 1, 1, 2, 2]


def test_a_sensitivity_function_and_a_dipper_are_reported_apart(tmp_path):
    for seed, subject in enumerate(["01", "02"]):
        for preset in "contrast-sensitivity", "dipper":
            record_simulated(load_experiment(preset), subject=subject, data=tmp_path, seed=seed)
    analysis = analyse(tmp_path)
    effects = analysis.to_dict()["contrasts"]
    assert len(effects) == 8
    assert all(row["condition"].split()[0] == row["reference"].split()[0] for row in effects)
    curves = pd.read_csv(analysis.path.with_name("curves.csv"))
    assert not curves.duplicated(["subject", "condition", "quantity", "level"]).any()
    on_curve = curves.query("quantity == 'curve_threshold'").groupby("experiment")["level"]
    assert on_curve.max().tolist() == [12, 0.25]
    assert "Contrast sensitivity function" in repr(analysis) and "Dipper" in repr(analysis)
    own = json.loads((analysis.path.parent / "sub-01/results.json").read_text("utf-8"))
    assert len(own["contrasts"]) == 8
    means = pd.read_csv(analysis.path.with_name("means.csv"))
    assert set(means["experiment"]) == {1, 2} and means["observers"].max() == 2
