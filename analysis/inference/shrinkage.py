"""A posterior whose prior draws some contrasts towards 0, as strongly as the data allow.

The prior of z has the precision I + C′C / τ², with τ unknown. The posterior is a funnel that no one
proposal fits, so each parameter is sampled in units of its spread given τ, which leaves it nearly
normal.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..numerics.ascent import Peak
from ..numerics.sampling import Posterior, normalised, sample

LOG_SPREAD_SD = 1.5
"""The prior of ln τ is normal, with mean 0 and this SD."""
_GRID = LOG_SPREAD_SD * np.linspace(-6, 6, 97)


def sample_shrunk(
    log_density: Callable[[NDArray], NDArray], peak: Peak, contrasts: NDArray, enough: float
) -> Posterior:
    """`log_density` and its `peak` have the standard normal prior. `contrasts` is C, for the first
    parameters. Only the weights of the draws allow for the shrinkage."""
    size, root = peak.at.shape[1], np.linalg.cholesky(np.linalg.inv(peak.information[0]))
    # Along these axes the information is 1, and the shrinkage adds `stiffness` / τ².
    _, singular, turn = np.linalg.svd(contrasts @ root[: contrasts.shape[1]])
    axes, stiffness = root @ turn.T, np.pad(singular**2, (0, size - len(singular)))[:, None]
    mode = np.linalg.solve(axes, peak.at.T)
    own = np.linalg.svd(contrasts, compute_uv=False)[:, None] ** 2
    constant = np.log(root.diagonal()).sum() - np.log(LOG_SPREAD_SD * np.sqrt(2 * np.pi))

    def given(log_tau: NDArray) -> tuple[NDArray, NDArray]:
        """The precision along each axis, and ln (τ's prior × the volumes that depend on it)."""
        precision = 1 + stiffness * (tight := np.exp(-2 * log_tau))
        volume = np.log1p(own * tight).sum(0) - np.log(precision).sum(0)
        return precision, constant + (volume - (log_tau / LOG_SPREAD_SD) ** 2) / 2

    def unfolded(points: NDArray) -> tuple[NDArray, NDArray]:
        precision, log_prior = given(points[-1].clip(-30, 30))
        # Rounding picks among equally good axes. With `turn`, the draws do not depend on that.
        along = mode / precision + turn @ points[:-1] / np.sqrt(precision)
        return axes @ along, log_prior - ((precision - 1) * along**2).sum(0) / 2

    def density(points: NDArray) -> NDArray:
        z, shrinkage = unfolded(points)
        return log_density(z) + shrinkage

    precision, log_prior = given(_GRID)
    weight = normalised(log_prior + (mode**2 / precision).sum(0) / 2)
    centre = np.append(np.zeros(size), weight @ _GRID)
    variances = np.append(np.ones(size), weight @ (_GRID - centre[-1]) ** 2 + 0.01)
    found = sample(density, centre, np.diag(variances), enough)
    z, shrinkage = unfolded(found.points[0])
    return Posterior(z[None], found.log_density - shrinkage, found.log_weight)
