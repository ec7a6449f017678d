"""What holds for every model. Each has its experiment in tests/support/designs.py."""

import importlib
import inspect
import json
from pathlib import Path

import numpy as np
import pytest
from designs import DESIGNS

from psybooth import analysis
from psybooth.analysis.inference.model import Model
from psybooth.analysis.inference.posterior import among_many_fits

RUNS = 40


def those(condition=lambda design: True):
    chosen = {name: design for name, design in DESIGNS.items() if condition(design)}
    return pytest.mark.parametrize("design", chosen.values(), ids=chosen)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def numbers(estimate):
    return np.array([estimate.value, *estimate.ci], float)


def is_finding(design, result):
    estimate = design.estimate(result)
    if design.locates:
        return result.summary().trusted
    return estimate.grade == "measured" and not estimate.ci[0] < 0 < estimate.ci[1]


def models(base=Model):
    every = {each for kind in base.__subclasses__() for each in (kind, *models(kind))}
    return {kind for kind in every if not inspect.isabstract(kind)}


def test_every_model_has_an_experiment(monkeypatch, rng):
    fitted = set()
    for path in Path(analysis.__file__).parent.glob("*/**/*.py"):
        parts = path.relative_to(Path(analysis.__file__).parent).with_suffix("").parts
        importlib.import_module(".".join([analysis.__name__, *parts]).removesuffix(".__init__"))
    for kind in models():
        original = kind.readings
        monkeypatch.setattr(
            kind, "readings", lambda self, *a, f=original: fitted.add(type(self)) or f(self, *a)
        )
    for design in DESIGNS.values():
        design.fit(design.answered(rng)).quantities()
    ours = (kind for kind in models() if kind.__module__.startswith("psybooth"))
    assert {kind for kind in ours if not kind.__name__.startswith("_")} <= fitted


@those()
def test_intervals_cover_the_truth_and_good_data_are_trusted(design, rng):
    results = [design.fit(design.answered(rng)) for _ in range(RUNS)]
    value, low, high = np.transpose([numbers(design.estimate(result)) for result in results])
    # With 95% coverage, more than 6 misses in 40 have a chance of 1 in 300.
    assert ((low < design.truth) & (design.truth < high)).sum() >= RUNS - 6
    assert np.median(high - low) < 2 * 3.92 * value.std()
    assert sum(result.summary().trusted for result in results) >= RUNS - 3


@those(lambda design: design.locates)
@pytest.mark.parametrize("share", [0.25, 1])
@among_many_fits()
def test_flat_data_are_seldom_trusted(design, share, rng):
    rates = design.attentive(design.trials, 1.0).mean(0)
    trials = design.trials.iloc[: int(share * len(design.trials))]
    results = (design.fit(design.answered(rng, p=rates, trials=trials)) for _ in range(RUNS // 2))
    assert sum(is_finding(design, result) for result in results) <= 4


@those()
@among_many_fits()
def test_guessing_is_seldom_a_finding_or_blamed_on_the_keys(design, rng):
    results = [design.fit(design.answered(rng, gain=0.0)) for _ in range(RUNS // 2)]
    assert sum(is_finding(design, result) for result in results) <= 4
    # One guesser in 1,000 is so far below chance that the keys are named.
    assert sum("swapped" in repr(result) for result in results) <= 1


@those(lambda design: design.locates and not design.beyond)
def test_an_observer_at_ceiling_has_no_measured_threshold(design, rng):
    result = design.fit(design.answered(rng, gain=1000.0))
    assert design.estimate(result).grade != "measured" and not result.summary().trusted
    assert "swapped" not in repr(result)


@those(lambda design: design.directed)
def test_swapped_keys_are_named_and_give_no_finding(design, rng):
    table = design.answered(rng)
    exchanged = dict(zip(design.codes, design.codes[::-1], strict=True))
    result = design.fit(table.assign(**{design.column: table[design.column].map(exchanged)}))
    assert "swapped" in repr(result) and not result.summary().trusted
    assert not any(q.main and q.median for q in result.quantities())


@those(lambda design: design.locates and design.extrapolates)
def test_a_threshold_beyond_the_levels_is_not_measured_but_enters_a_group(design, rng):
    trials = design.trials.iloc[np.tile(np.arange(len(design.trials)), 8)]
    if design.beyond:
        table = design.answered(rng, trials=design.beyond(trials))
    else:
        table = design.answered(rng, gain=0.04, trials=trials)
    result = design.fit(table)
    assert design.estimate(result).grade != "measured" and not result.summary().trusted
    main = next(q for q in result.quantities() if q.main)
    assert (main.median or main.estimate).value is not None


@those(lambda design: design.levels)
def test_another_unit_only_rescales_the_estimate(design, rng):
    table = design.answered(rng)
    scaled = table.assign(**{name: 1000 * table[name] for name in design.levels})
    first, second = (numbers(design.estimate(design.fit(each))) for each in (table, scaled))
    assert second / (1000 if design.in_levels else 1) == pytest.approx(first, rel=1e-3)


@those()
def test_the_order_of_the_rows_changes_no_estimate(design, rng):
    table = design.answered(rng)
    ordered = table.sort_values([*table.columns])
    first, second = design.fit(table), design.fit(ordered)
    assert [q.estimate for q in first.quantities()] == [q.estimate for q in second.quantities()]
    assert first.summary().trusted == second.summary().trusted


@those()
def test_every_estimate_has_a_grade_and_every_lapse_rate_one_meaning(design, rng):
    trials = design.trials.iloc[np.tile(np.arange(len(design.trials)), 30)]
    random = np.array(design.random or [1 / len(design.codes)] * len(design.codes))
    p = 0.9 * design.attentive(trials, 2.0) + 0.1 * random
    result = design.fit(design.answered(rng, p=p, trials=trials))
    text = json.dumps(result.to_dict(), allow_nan=False)
    assert text.count('"ci"') == text.count('"grade"') > 0
    for q in result.quantities():
        if q.kind.name == "lapse":
            assert q.estimate.ci[0] - 0.01 < 0.118 < q.estimate.ci[1] + 0.01
