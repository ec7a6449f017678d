import numpy as np
import pandas as pd
import pytest

from psybooth.experiments.observer import IndecisionScale, ModelObserver

STEPS = np.linspace(-0.5, 0.5, 11)


@pytest.fixture(scope="session")
def simulate():
    """Counts from a model observer with α = −2; `seed=None` gives their expectation."""

    def table(standard, *, repeats=40, steps=STEPS, answers="ternary", seed=0, beta=0.08, **traits):
        traits = {"delta1": -2.0, "delta2": 3.0} | traits
        observer = ModelObserver(scale=IndecisionScale(alpha=-2, beta=beta), **traits)
        level = np.tile(np.add(-2 if standard is None else standard, steps), 2)
        position = np.repeat([1, 2], len(steps))
        contrast = 0 if standard is None else 10.0**standard
        p = observer.p_two_presentations(contrast, 10**level, position, answers)
        if seed is None:
            counts = np.round(p * repeats)
        else:
            counts = np.random.default_rng(seed).multinomial(repeats, p)
        names = {"2afc": ["n_first", "n_second"], "same-different": ["n_undecided", "n_second"]}
        columns = names.get(answers, ["n_first", "n_undecided", "n_second"])
        return pd.DataFrame(
            {"standard": np.nan if standard is None else standard, "level": level}
            | {"test_position": position, "n_first": 0, "n_undecided": 0}
            | dict(zip(columns, counts.T, strict=True))
        )

    return table
