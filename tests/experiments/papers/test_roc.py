import io

import numpy as np
import pytest
from scipy.optimize import minimize

from psybooth.analysis.plotting import save
from psybooth.experiments.papers import roc
from psybooth.experiments.planning.study import Workers


def test_the_study_differs_from_the_lesson_only_where_it_says_why():
    result = roc.run(runs=100, workers=Workers(1))
    differing = [finding for finding in result.findings if finding.agrees is False]
    assert [(finding.ours, bool(finding.note)) for finding in differing] == [
        ("1.1587", True),
        ("0.1751", True),
    ]
    assert result.findings[0].ours == "0.7602"
    for chart in result.charts:
        save(chart, svg := io.BytesIO(), "svg")
        assert b"true" in svg.getvalue()


def test_batched_weibull_thresholds_equal_scipy_s_in_the_lesson_s_parameters():
    def cost(parameters, k):
        threshold, slope = np.exp(parameters)
        p = 1 - 0.5 * (2 * (1 - 0.5 ** (1 / 3))) ** ((roc.COHERENCES / threshold) ** slope)
        return -(k @ np.log(p) + (100 - k) @ np.log(1 - p + 1e-300))

    counts = np.random.default_rng(0).binomial(100, roc.proportion_correct(roc.COHERENCES), (20, 7))
    theirs = [np.exp(minimize(cost, [-2, 0], (k,), "Nelder-Mead").x[0]) for k in counts]
    assert roc.weibull_thresholds(counts, 100) == pytest.approx(theirs, rel=1e-3)
