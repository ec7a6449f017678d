import io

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


def test_every_disagreement_has_a_reason(study):
    assert [bool(each.note) for each in study.findings] == [
        not each.agrees for each in study.findings
    ]


def test_the_figure_has_all_seven_scenarios(study):
    save(study.charts[0], picture := io.BytesIO(), "svg")
    assert all(f"({row}) ".encode() in picture.getvalue() for row in "ABCDEFG")


def test_the_seed_fixes_the_result():
    tables = [
        indecision.run(runs=2, seed=seed, workers=Workers(jobs=1)).tables for seed in (1, 1, 2)
    ]
    assert tables[0] == tables[1] != tables[2]
