import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from psybooth.analysis import fit_psychometric
from psybooth.analysis.drawing import draw_estimates, log_axis
from psybooth.analysis.plotting import Chart, drawings
from psybooth.analysis.results import Estimate


def test_only_an_open_end_gets_an_arrow_and_it_points_that_way():
    axes = Figure().subplots()
    estimates = [Estimate(1, (0, 2)), Estimate(3, (2, None)), Estimate(4), Estimate.missing("why")]
    draw_estimates(axes, range(4), estimates)
    (arrow,) = axes.texts
    assert arrow.xy == (1, 3) and arrow.xyann[0] == 0 and arrow.xyann[1] > 0


def test_a_logarithmic_axis_is_labelled_in_plain_figures():
    axes = Figure().subplots()
    axes.plot([0.004, 0.06], [0, 1])
    log_axis(axes)
    assert {"0.005", "0.01", "0.02", "0.05"} <= {each.get_text() for each in axes.get_xticklabels()}


@pytest.mark.parametrize("scale", ["log", "symlog"])
@pytest.mark.parametrize("levels", [[0.001, 100], [2, 5]])
def test_no_axis_shows_raw_mathtext(scale, levels):
    chart = Chart("", "", lambda figure: figure.add_subplot(xscale=scale).plot(levels, [0, 1]))
    assert b"mathdefault" not in drawings(chart, ["svg"])["svg"]


@pytest.mark.parametrize("count", [5, 9, 16, 60])
def test_a_fit_draws_each_tested_level_unless_there_are_too_many(count):
    levels = np.linspace(-6, 6, count)
    more = np.round(10 / (1 + np.exp(-levels)))
    table = pd.DataFrame({"level": levels, "n_correct": more, "n_trials": 10})
    figure = Figure()
    fit_psychometric(table, equal_asymptotes=True).charts()[0].draw(figure)
    points = np.asarray(figure.axes[0].collections[0].get_offsets())
    if count <= 16:
        assert points == pytest.approx(np.column_stack([levels, more / 10]))
    else:
        assert 6 <= len(points) <= 16
