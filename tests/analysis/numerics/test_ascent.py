import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import ndtr, ndtri

from psybooth.analysis.numerics.ascent import ascend, by_differences
from psybooth.analysis.numerics.scoring import multinomial


def test_differences_climb_rosenbrocks_valley_from_many_starts():
    def height(points, problems):
        x, y = points
        return -((1 - x) ** 2) - 10 * (y - x**2) ** 2

    starts = np.random.default_rng(0).uniform(-2, 2, (30, 2))
    assert ascend(by_differences(height), starts).at == pytest.approx(np.ones((30, 2)), abs=1e-4)


def test_bounded_quadratics_end_where_scipy_ends():
    rng = np.random.default_rng(1)
    roots, pull = rng.normal(size=(20, 5, 7)), 3 * rng.normal(size=(20, 5))
    information = roots @ roots.swapaxes(1, 2)

    def objective(at, problems):
        bent = np.einsum("bij,bj->bi", information[problems], at)
        height = (at * (pull[problems] - bent / 2)).sum(1)
        return height, pull[problems] - bent, information[problems]

    lower, upper = np.array([-1, -1, 0, 0.3, -np.inf]), np.array([1, 0.2, np.inf, 0.3, np.inf])
    peak = ascend(objective, np.zeros((20, 5)), lower, upper)
    for i in range(20):
        theirs = minimize(
            lambda x, i=i: -objective(x[None], [i])[0][0],
            np.zeros(5),
            bounds=list(zip(lower, upper, strict=True)),
            tol=1e-13,
        )
        assert peak.at[i] == pytest.approx(theirs.x, abs=1e-4)


def test_scoring_finds_a_proportions_z_and_its_variance():
    def model(at):
        density = np.exp(-(at**2) / 2) / np.sqrt(2 * np.pi)
        return ndtr(at * [1, -1]), (density * [1, -1])[..., None]

    peak = ascend(multinomial(model, np.array([[30, 10], [5, 45]])), np.zeros((2, 1)))
    z = ndtri([0.75, 0.1])
    assert peak.at[:, 0] == pytest.approx(z, abs=1e-5)
    variance = 0.75 * 0.25 / 40 * 2 * np.pi * np.exp(z[0] ** 2)
    assert 1 / peak.information[0, 0, 0] == pytest.approx(variance, rel=1e-4)
