"""The experiments of difference scaling and conjoint measurement, as fields of a `Design`."""

from functools import partial
from itertools import combinations, permutations, product

import numpy as np
import pandas as pd
from scipy.special import ndtr

from psybooth.analysis.mlcm.fit import fit as fit_mlcm
from psybooth.analysis.mlds.fit import fit as fit_mlds

FAVOUR = 0.25
"""What the second key gains, in SDs of the decision variable."""


def answers(evidence):
    return np.column_stack([ndtr(-evidence), ndtr(evidence)])


def scaling(rows, gain):
    first, middle, last = (6 * gain * (rows[name] / 70) ** 1.6 for name in ("s1", "s2", "s3"))
    return answers(abs(last - middle) - abs(middle - first) + FAVOUR)


def conjoint(rows, gain):
    first, second = (3 * np.sqrt(rows["A" + i] / 3) - 0.3 * rows["B" + i] for i in "12")
    return answers(gain * (first - second) - FAVOUR)


_triads = [way for each in combinations(range(0, 80, 10), 3) for way in (each, each[::-1])]
_pairs = [(*one, *other) for one, other in permutations(product(range(4), range(3)), 2)]
_shared = {"column": "response", "in_levels": False, "extrapolates": False}

SCALES = {
    "MLDS": {
        "trials": pd.DataFrame(5 * _triads, columns=["s1", "s2", "s3"]),
        "attentive": scaling,
        "fit": partial(fit_mlds, standards=[40]),
        "truth": 1 / 6,
        "levels": ("s1", "s2", "s3"),
        **_shared,
    },
    "MLCM": {
        "trials": pd.DataFrame(4 * _pairs, columns=["A1", "B1", "A2", "B2"]),
        "attentive": conjoint,
        "fit": partial(fit_mlcm, judged="A"),
        "truth": 3,
        "levels": ("A1", "A2"),
        **_shared,
    },
}
