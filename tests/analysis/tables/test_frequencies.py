"""Which trials a table's rows stand for."""

import numpy as np
import pandas as pd
import pytest
import rig

from psybooth.analysis import InputError, fit_psychometric, fit_sdt, fit_settings
from psybooth.runner.record import record_simulated


@pytest.fixture
def trials():
    rng = np.random.default_rng(0)
    signal = rng.integers(0, 2, 400)
    return pd.DataFrame({"signal": signal, "response": 1 * (rng.normal(1.5 * signal) > 0.7)})


def estimates(table):
    return [q.estimate for q in fit_sdt(table).quantities()]


@pytest.mark.parametrize("name", ["n", "Freq", "count"])
def test_a_frequency_table_is_its_trials(trials, name):
    assert estimates(trials.value_counts().reset_index(name=name)) == estimates(trials)


def test_a_trials_number_or_set_size_counts_nothing(trials):
    numbered = trials.assign(n=np.arange(1, 401), rt=np.linspace(0.3, 2, 400))
    searched = trials.assign(count=np.resize([4, 8], 400), trial=np.arange(400))
    assert estimates(numbered) == estimates(searched) == estimates(trials)


def test_a_map_to_nothing_leaves_a_logs_rows_out(tmp_path):
    session = record_simulated(rig.experiment(rig.choice(repeats=30)), subject="01", data=tmp_path)
    kept = sum(row["response"] != "west" for row in rig.rows(session))
    assert fit_psychometric(session, map=["response:west="]).n_trials == kept


def test_columns_that_follow_from_others_hide_no_frequency_table(trials):
    counted = trials.value_counts().reset_index(name="n")
    more = {"correct": counted["signal"] == counted["response"], "mean_rt": [401, 520, 613, 580]}
    assert estimates(
        counted.assign(share=counted["n"] / 400, kind=counted["signal"] + 5, **more)
    ) == (estimates(trials))


def test_settings_are_never_counted():
    table = pd.DataFrame({"n": np.arange(40, 0, -1), "response": np.linspace(5, 15, 40)})
    assert fit_settings(table).n_trials == 40


def test_timed_out_trials_are_left_out_unless_waiting_is_an_answer():
    rng, level = np.random.default_rng(1), np.repeat([1, 2, 3, 4], 50)
    table = pd.DataFrame({"level": level, "correct": rng.random(200) < 0.5 + level / 8})
    late = np.arange(200) % 10 == 0
    timed = table.assign(correct=table["correct"] & ~late, response=np.where(late, None, "f"))
    timed.insert(0, "instructions.keys", ["space"] + [None] * 199)
    assert fit_psychometric(timed, afc=2).n_trials == 180
    seen = table.assign(response=np.where(table["correct"], "f", None))
    seen.loc[199, "correct"] = False
    assert fit_psychometric(seen, yes_no=True).n_trials == 200


def test_observers_in_merged_cells_are_not_pooled(trials):
    subject = np.where(np.arange(400) % 200, None, np.repeat(["a", "b"], 200))
    with pytest.raises(InputError, match="subject is empty"):
        fit_sdt(trials.assign(subject=subject))
