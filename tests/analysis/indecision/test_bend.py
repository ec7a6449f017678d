import io

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from psybooth.analysis.indecision.fit import fit, fit_joint
from psybooth.analysis.indecision.likelihood import BEND, SHIFT
from psybooth.analysis.plotting import save

RISE = np.sqrt(2) * norm.ppf(0.75)
# A scale in SDs of the noise, and its DL above 100.
LAWS = {
    "compressive": (lambda x: np.log(x) / 0.15, 100 * np.expm1(0.15 * RISE)),
    "expansive": (lambda x: x**2 / 3000, np.sqrt(100**2 + 3000 * RISE) - 100),
}


def trials(scale, repeats=600, standard=100):
    rng = np.random.default_rng(0)
    level = np.repeat(standard * np.linspace(0.4, 1.8, 11), repeats)
    position = np.resize([1, 2], len(level))
    lead = scale(level) - scale(standard) + np.sqrt(2) * rng.normal(size=len(level))
    judged = np.digitize(np.where(position == 2, lead, -lead), [-1.5, 2.5])
    judged = np.where(rng.random(len(level)) < 0.02, rng.integers(3, size=len(level)), judged)
    response = np.array(["first", "undecided", "second"])[judged]
    return pd.DataFrame({"level": level, "test_position": position, "response": response})


@pytest.mark.parametrize("method", ["bayes", "ml"])
@pytest.mark.parametrize("shape", LAWS)
def test_a_bent_scale_is_not_taken_for_response_errors(shape, method):
    scale, dl = LAWS[shape]
    result = fit(trials(scale), standard=100, method=method, bootstrap=0)
    assert result.dl.value == pytest.approx(dl, rel=0.06) and result.summary().trusted
    assert (result.error_model, result.to_dict()["shape"]) == ("common", shape)
    assert result.alpha.value is None and result.threshold.value is None


def test_a_joint_fit_follows_weber_s_law_across_standards():
    scale, dl = LAWS["compressive"]
    table = pd.concat(trials(scale, 200, each).assign(standard=each) for each in (50, 100, 200))
    result = fit_joint(table, bootstrap=0)
    assert [each.dl.value for each in result.by_standard] == pytest.approx(
        [dl / 2, dl, 2 * dl], rel=0.06
    )
    for chart in result.charts():
        save(chart, io.BytesIO(), "svg")


def test_a_bent_fit_says_so_draws_its_charts_and_ignores_units():
    table = trials(LAWS["compressive"][0], 60)
    result = fit(table, standard=100, bootstrap=0)
    assert "bend either way" in result.summary().methods
    for chart in result.charts():
        save(chart, io.BytesIO(), "svg")
    moved = fit(table.assign(level=table.level / 10 - 50), standard=-40, bootstrap=0)
    assert 10 * moved.dl.value == pytest.approx(result.dl.value)
    assert moved.optimum()["curvature"] == pytest.approx(10 * result.optimum()["curvature"])


@pytest.mark.parametrize("options", [{"errors": "1,1"}, {"shape": "curved"}])
def test_the_paper_s_options_keep_the_paper_s_function(options):
    result = fit(trials(LAWS["compressive"][0], 60), standard=100, bootstrap=0, **options)
    assert result.optimum()["curvature"] is None


@pytest.mark.parametrize("bend", [-2, 0, 2])
def test_the_gradient_with_a_free_bend_equals_finite_differences(bend):
    result = fit(trials(LAWS["compressive"][0], 60), standard=100, bootstrap=0)
    design, theta = result.data.design, result.theta.copy()
    theta[[BEND, SHIFT]] = bend, 0.05
    free, step = np.arange(design.common), 1e-5 * np.eye(design.size)[: design.common]
    nearby = np.concatenate([theta[None], theta + step, theta - step])
    value, gradient, _ = design.derivatives(nearby, result.data.counts, free)
    up, down = value[1:].reshape(2, -1)
    assert gradient[0] == pytest.approx((up - down) / 2e-5, rel=1e-3)
