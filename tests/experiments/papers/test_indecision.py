import io

import numpy as np
import pytest

from psybooth.analysis.plotting import save
from psybooth.experiments.papers import indecision
from psybooth.experiments.planning.study import Workers


@pytest.fixture(scope="module")
def study():
    return indecision.run(runs=30, workers=Workers(jobs=1))


def test_ternary_responses_beat_2afc_without_response_errors(study):
    against_2afc = [
        finding
        for finding in study.findings
        if "against 2AFC" in finding.quantity and "without response" in finding.quantity
    ]
    assert len(against_2afc) == 7
    assert all(finding.agrees for finding in against_2afc)


@pytest.mark.parametrize(
    ("worse", "limited", "reason"),
    [(1.02, 0, "Monte Carlo"), (2, 0, None), (0.5, 40, "limit of the search"), (2, 40, None)],
)
def test_a_reversed_ordering_gets_a_reason_only_if_the_runs_bear_it_out(worse, limited, reason):
    errors = np.random.default_rng(0).normal(size=(2, 400))
    errors *= [[worse], [1]] / np.sqrt((errors**2).mean(axis=1, keepdims=True))
    at_limit = np.zeros(errors.shape, bool)
    errors[0, :limited], at_limit[0, :limited] = 10, True
    finding = indecision.ordering("DL", errors, at_limit)
    assert not finding.agrees
    assert reason in finding.note if reason else not finding.note


def test_the_figure_has_all_seven_scenarios(study):
    save(study.charts[0], picture := io.BytesIO(), "svg")
    assert all(f"({row}) ".encode() in picture.getvalue() for row in "ABCDEFG")


def test_the_seed_fixes_the_result():
    tables = [
        indecision.run(runs=2, seed=seed, workers=Workers(jobs=1)).tables for seed in (1, 1, 2)
    ]
    assert tables[0] == tables[1] != tables[2]
