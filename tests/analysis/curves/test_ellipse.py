import io

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from psybooth.analysis import fit_curve
from psybooth.analysis.errors import InputError
from psybooth.analysis.plotting import save

DIRECTIONS = np.arange(0, 360, 45)


def answers(long, short, direction, x=DIRECTIONS, n=2000, rng=None):
    """d′ is a quadratic form of the place in the plane, and 2% of the answers are random."""
    c, s = np.cos(np.radians(direction)), np.sin(np.radians(direction))
    axes = np.array([[c / long, s / long], [-s / short, c / short]])
    lengths = np.linalg.norm(axes @ [np.cos(np.radians(x)), np.sin(np.radians(x))], axis=0)
    ratios = np.geomspace(0.5, 2.5, 5)
    p = np.tile(0.01 + 0.98 * norm.cdf(norm.ppf(0.75) * ratios**2), len(x))
    right = rng.binomial(n, p) if rng else (n * p).round()
    level = np.outer(1 / lengths, ratios).ravel()
    return pd.DataFrame({"x": np.repeat(x, 5), "level": level, "n_correct": right, "n_trials": n})


@pytest.mark.parametrize("direction", [0, 30, 90, 135, -10])
def test_the_radii_and_the_direction_mean_what_they_say(direction):
    result = fit_curve(answers(0.012, 0.004, direction), kind="ellipse", over="x")
    long, short, found, exponent = result.parameters.values()
    assert [long.value, short.value, exponent.value] == pytest.approx([0.012, 0.004, 2], rel=0.02)
    assert found.ci[0] < direction < found.ci[1] < found.ci[0] + 3 and found.grade == "measured"
    assert result.summary().trusted


def test_negative_directions_give_the_same_ellipse_and_a_chart():
    result = fit_curve(answers(0.012, 0.004, 30, DIRECTIONS - 360), kind="ellipse", over="x")
    assert result.parameters["long_direction"].value == pytest.approx(30, abs=1)
    save(result.charts()[0], svg := io.BytesIO(), "svg")
    assert "at x 90°" in svg.getvalue().decode()


def test_a_circle_has_no_direction_and_both_radii_cover_its_own():
    rng = np.random.default_rng(0)
    tables = [answers(0.01, 0.01, 0, n=12, rng=rng) for _ in range(12)]
    fits = [fit_curve(t, kind="ellipse", over="x", diagnostics=0).parameters for t in tables]
    assert sum(each["long_direction"].grade == "measured" for each in fits) <= 1
    ends = np.array([[each["long_radius"].ci, each["short_radius"].ci] for each in fits])
    assert ((ends[..., 0] < 0.01) & (ends[..., 1] > 0.01)).mean() > 0.8


def test_two_axes_alone_are_refused():
    with pytest.raises(InputError, match="3 directions or more"):
        fit_curve(answers(0.01, 0.005, 0, DIRECTIONS[::2]), kind="ellipse", over="x")


def test_a_groups_direction_is_averaged_round_the_half_turn():
    tables = (answers(0.012, 0.004, at).assign(subject=at) for at in (150, 153, 162, 165))
    found = fit_curve(pd.concat(tables), kind="ellipse", over="x", by="subject").to_dict()
    (mean,) = (row["value"] for row in found["means"] if row["quantity"] == "long_direction")
    assert mean % 180 == pytest.approx(157.5, abs=1)
