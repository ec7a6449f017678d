import io
import json

import numpy as np
import pytest

from psybooth.analysis.comparison.agreement import ThresholdPair
from psybooth.analysis.comparison.factor import estimate_factor
from psybooth.analysis.comparison.thresholds import compare_thresholds
from psybooth.analysis.errors import InputError
from psybooth.analysis.mlds.fit import fit
from psybooth.analysis.plotting import save
from psybooth.analysis.psychometric.discrimination import fit_discrimination
from psybooth.analysis.psychometric.discrimination.pairs import Pairs, read_pairs
from psybooth.analysis.results import Estimate
from psybooth.experiments.observer import ModelObserver, PowerScale
from psybooth.experiments.papers.slant_observer import Experiments

QUICK = {"bootstrap": 0, "diagnostics": 0}


def tables(seed=0, **settings):
    observer = ModelObserver(**{"scale": PowerScale(), "sensory_sd": 0.07} | settings)
    experiments, rng = Experiments(observer), np.random.default_rng(seed)
    trials = experiments.two_ifc_table(rng).query("standard in [0.2, 0.4, 0.6, 0.8]")
    return experiments.triad_table(rng), trials


def compare(triads, trials, **options):
    forced = fit_discrimination(trials, diagnostics=0)
    return compare_thresholds(fit(triads, **QUICK | options), forced)


@pytest.mark.parametrize(
    ("mlds", "two_ifc", "agrees"),
    [
        (Estimate(5, (4, 6)), Estimate(5.9, (5.5, 7)), True),
        (Estimate(5, (4.9, 5.1)), Estimate(6, (4, 8)), True),
        (Estimate(5, (4, 6)), Estimate(6.5, (5.5, 7)), False),
        (Estimate(5, (4, None)), Estimate(9, (8, 10)), True),
        (Estimate(None, (4, None)), Estimate(9, (8, 10)), None),
    ],
)
def test_thresholds_agree_when_either_lies_in_the_others_interval(mlds, two_ifc, agrees):
    assert ThresholdPair(0, 1, mlds, two_ifc).agrees is agrees


def test_an_observer_who_obeys_the_model_agrees_with_itself():
    triads, trials = tables()
    result = compare(triads, trials)
    found = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    counts = found["counts"]
    assert found["agreement"] > 0.75
    assert counts["compared"] + sum(n for key, n in counts.items() if "missing" in key) == 24
    assert counts["both_missing"] >= 2 and result.counts.n_trials.sum() == len(trials)
    assert result.factor.estimate.value == pytest.approx(2, rel=0.3)
    direct = fit(triads, standards=[0.2, 0.4, 0.6, 0.8], **QUICK).thresholds
    assert [pair.mlds for pair in result.pairs] == [each.estimate for each in direct]


def test_correlated_noise_is_found_and_its_size_estimated():
    result = compare(*tables(correlation=0.8))
    assert result.to_dict()["agreement"] < 0.5 and "The factor is not 2" in result.summary().verdict
    assert result.factor.correlation.value == pytest.approx(0.8, abs=0.12)


@pytest.mark.parametrize("rho", [0, 0.5])
def test_the_factor_recovers_twice_the_root_of_one_minus_rho(rho):
    true, found = 2 * np.sqrt(1 - rho), []
    for seed in range(20):
        triads, trials = tables(seed, correlation=rho)
        scale = fit(triads, standards=[], **QUICK)
        found.append(estimate_factor(scale.posterior, Pairs.of(read_pairs(trials))).estimate)
    assert np.median([each.value for each in found]) == pytest.approx(true, rel=0.1)
    assert sum(each.ci[0] < true < each.ci[1] for each in found) >= 17


def test_noise_that_rises_with_the_level_fits_no_one_factor():
    summary = compare(*tables(sensory_sd=0.02, sensory_sd_at_top=0.2)).summary()
    assert "No one factor" in summary.verdict and not summary.trusted


@pytest.mark.parametrize("p_correct", [0.5, 1])
def test_two_ifc_data_at_chance_or_ceiling_give_no_factor(p_correct):
    triads, trials = tables()
    correct = np.random.default_rng(0).binomial(1, p_correct, len(trials))
    result = compare(triads, trials.assign(correct=correct))
    assert result.factor.estimate.value is None and not result.summary().trusted


def test_swapped_keys_leave_nothing_to_compare():
    triads, trials = tables()
    result = compare(triads.assign(response=1 - triads.response), trials)
    assert not result.compared and not result.charts() and "swapped" in repr(result)


def test_levels_beyond_the_scale_are_left_out_of_the_factor_and_counted():
    triads, trials = tables()
    result = compare(triads[triads.s3 < 1], trials)
    assert f"leaves out {(trials.level > 6 / 7).sum()} 2-IFC trials" in result.warnings[0]


def test_a_logit_scale_is_refused():
    with pytest.raises(InputError, match="probit"):
        compare(*tables(), link="logit")


def test_every_chart_draws():
    charts = compare(*tables(), axis_label="Slant (deg)").charts()
    assert [chart.name for chart in charts] == ["factor", "thresholds", "widths", "readout"]
    for chart in charts:
        save(chart, page := io.BytesIO(), "svg")
        assert (b"Slant (deg)" in page.getvalue()) == (chart.name != "factor")
