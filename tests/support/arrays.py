"""Settings of arrays, for the tests of their pictures and of their draws."""

import numpy as np
import seen

DOT = {"kind": "shape", "shape": "disc", "size_deg": 0.2, "contrast": 0.8}
GABOR = {"kind": "gabor", "frequency_cpd": 3, "sd_deg": 0.12, "contrast": 0.5}
SCATTER = {"kind": "scatter", "size_deg": 6, "min_spacing_deg": 0.5}


def array(**changes):
    return {"kind": "array", "count": 30, "layout": SCATTER, "element": DOT} | changes


def elements(seed=0, **settings):
    return seen.stimulus(**settings).elements(np.random.default_rng(seed))
