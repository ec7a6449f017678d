"""Simulated counts, and what García-Pérez & Alcalá-Quintana's R routine `fit_TIM_2P` made of them.

It searched α from −3.5 to −1.5, β from 0.01 to 1, δ1 within ±10 and widths up to 20.
"""

import json
from pathlib import Path

import pytest

from psybooth.analysis.indecision.fit import fit, from_paper_table

CASES = json.loads(Path(__file__).with_name("authors_routine.json").read_text())
WITH_ERRORS = "ternary_with_errors", "same_different"


@pytest.mark.parametrize("name", [name for name in CASES if name not in WITH_ERRORS])
def test_maximum_likelihood_fits_equal_the_authors_routine(name):
    case = CASES[name]
    result = fit(from_paper_table(case["table"]), shape="curved", bootstrap=0, **case["options"])
    ours, theirs = result.to_dict(), dict(case["expected"])
    assert ours["minus2_loglik"] == pytest.approx(theirs.pop("minus2_loglik"), abs=0.01)
    assert ours["goodness_of_fit"]["g2"] == pytest.approx(theirs.pop("g2"), abs=0.01)
    assert {key: ours[key]["value"] for key in theirs} == pytest.approx(theirs, rel=0.005)


@pytest.mark.parametrize("name", WITH_ERRORS)
def test_with_every_error_free_the_fit_is_as_good_as_their_best_of_24_starts(name):
    # The likelihood is nearly flat here, and their estimates move with the starting values.
    case, bounds = CASES[name], {"epsilon": (0, 1)}
    table = from_paper_table(case["table"])
    result = fit(table, shape="curved", bounds=bounds, bootstrap=0, **case["options"])
    assert -0.5 < result.minus2_loglik - case["expected"]["minus2_loglik"] < 0.01
