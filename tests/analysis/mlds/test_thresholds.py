import numpy as np
import pytest
from scipy.interpolate import CubicSpline

from psybooth.analysis.errors import InputError
from psybooth.analysis.mlds.comparisons import place_distances, suggest_comparisons
from psybooth.analysis.mlds.fit import fit
from psybooth.analysis.mlds.reference.bootstrap import threshold_intervals
from psybooth.analysis.mlds.spline import Spline
from psybooth.analysis.mlds.thresholds import FINE, Readout
from psybooth.analysis.numerics.binomial import Fits
from psybooth.analysis.numerics.bootstrap import Bootstrap
from psybooth.analysis.numerics.links import PROBIT
from psybooth.experiments.observer import ModelObserver, PowerScale, SigmoidScale
from psybooth.experiments.papers import slant_observer as slant

QUICK = {"bootstrap": 0, "diagnostics": 0}


@pytest.mark.parametrize("knots", [3, 4, 5, 12])
def test_the_spline_is_scipys_not_a_knot_spline(knots):
    rng = np.random.default_rng(knots)
    levels, values = np.sort(rng.uniform(-5, 20, knots)), rng.normal(size=knots)
    spline, x = Spline(levels), np.linspace(levels[0], levels[-1], 50)
    assert spline.basis(spline.position(x)) @ values == pytest.approx(
        CubicSpline(levels, values)(x)
    )


def test_thresholds_of_an_exact_square_law_have_their_closed_form():
    readout = Readout(Spline(slant.LEVELS), slant.STANDARDS, slant.DPRIMES, steps=FINE)
    squares = slant.STANDARDS[:, None] ** 2 + 0.07 * slant.DPRIMES
    expected = np.where(squares < 0, -np.inf, np.sqrt(np.abs(squares)))
    assert readout.thresholds(slant.LEVELS[None] ** 2 / 0.14)[0] == pytest.approx(
        expected, abs=1e-6
    )


def test_the_nearest_crossing_of_a_wavy_scale_is_the_threshold():
    levels, scale = np.arange(7.0), np.array([0, 1.5, 0.2, 0.1, 2, 3, 4])
    found = Readout(Spline(levels), np.array([0.0]), np.array([2.0]), steps=FINE)
    crossings = CubicSpline(levels, scale).solve(1, extrapolate=False)
    assert len(crossings) == 3
    assert found.thresholds(scale[None]).item() == pytest.approx(crossings[0], abs=1e-5)


def test_geometric_levels_are_interpolated_on_a_log_axis(session):
    table = session(exponent=1)
    linear = fit(table, standards=[0.5], **QUICK)
    logged = table.assign(**{name: 100 ** table[name] for name in ("s1", "s2", "s3")})
    result = fit(logged, standards=[10], **QUICK)
    assert result.spline.log and not linear.spline.log
    for ours, plain in zip(result.thresholds, linear.thresholds, strict=True):
        assert ours.estimate.value == pytest.approx(100**plain.estimate.value)


def test_a_threshold_beyond_the_range_is_not_obtainable_and_says_why(session):
    result = fit(session(), standards=[0.1, 1, 1.5], dprimes=[2], **QUICK)
    reasons = {(each.standard, each.dprime): each.estimate.reason for each in result.thresholds}
    assert "lowest level" in reasons[0.1, -2] and "highest level" in reasons[1, 2]
    assert "outside" in reasons[1.5, -2] and reasons[0.1, 2] is None
    assert [each["value"] is None for each in result.to_dict()["thresholds"]] == [1, 0, 0, 1, 1, 1]


def test_a_negative_dprime_makes_the_list_signed(session):
    result = fit(session(), standards=[0.5], dprimes=[-1, 2], **QUICK)
    assert [each.dprime for each in result.thresholds] == [-1, 2]


def test_halving_the_factor_doubles_the_dprime_of_a_threshold(session):
    two = fit(session(), dprimes=[1], **QUICK)
    one = fit(session(), dprimes=[0.5], factor=1, **QUICK)
    assert one.scale_dprime == pytest.approx(two.scale_dprime / 2)
    assert [t.estimate.value for t in one.thresholds] == [t.estimate.value for t in two.thresholds]


@pytest.mark.parametrize(("scale", "sd"), [(PowerScale(), 0.07), (SigmoidScale(), 0.035)])
def test_the_plain_fits_intervals_cover_at_every_standard(scale, sd):
    experiments = slant.Experiments(ModelObserver(scale=scale, sensory_sd=sd))
    bands = slant.inversion_bands(experiments.counts(600, np.random.default_rng(0)))
    assert slant.coverage(bands, experiments.truth).min() >= 0.92


def test_inversion_and_bca_intervals_are_about_as_wide(session):
    default, bca = (
        fit(
            session(), standards=[0.5, 0.7], method="ml", threshold_interval=how, diagnostics=0
        ).thresholds
        for how in ("inversion", "bca")
    )
    for one, other in zip(default, bca, strict=True):
        assert one.estimate.value == other.estimate.value and one.estimate.ci != other.estimate.ci
        assert np.diff(one.estimate.ci) == pytest.approx(np.diff(other.estimate.ci), rel=0.15)


def test_bootstrap_draws_with_no_threshold_are_censored_and_not_dropped():
    scale = slant.LEVELS * 4
    draws = np.linspace(0.1, 2, 1000)[:, None] * scale
    bootstrap = Bootstrap(
        slant.TRIADS, slant.TRIALS, PROBIT, scale, Fits(draws, 0 * draws, draws[:, 0])
    )
    readout = Readout(Spline(slant.LEVELS), np.array([0.5]), np.array([2.0]))
    low, high = threshold_intervals(bootstrap, readout, "percentile")[0, 0]
    assert low == pytest.approx(0.5 + 0.25 / 1.9525, abs=1e-3) and high == np.inf


def test_suggested_comparisons_are_the_thresholds_where_those_exist(session):
    result = fit(session(), standards=[0.7], dprimes=[0.5, 1, 2, 3], **QUICK)
    (found,) = suggest_comparisons(result, [0.7], limits=(0, 1))
    assert found.levels == pytest.approx([t.estimate.value for t in result.thresholds], abs=1e-3)
    assert not found.notes


@pytest.mark.parametrize("limits", [(0, 1), (0.05, 0.97), (-np.inf, np.inf), (0, 1.2)])
def test_suggested_comparisons_are_distinct_and_allowed_and_each_fallback_is_noted(session, limits):
    result = fit(session(), **QUICK)
    for found in suggest_comparisons(result, np.linspace(0.06, 0.96, 19), limits=limits):
        levels = np.array(found.levels)
        assert (np.diff(np.insert(levels, 4, found.standard)) > 0).all() and len(levels) == 8
        assert limits[0] <= levels[0] and levels[-1] <= limits[1]
        exact = result.thresholds_at([found.standard], [0.5, 1, 2, 3])
        noted = [float(note.split()[0]) for note in found.notes]
        for level, threshold in zip(levels, exact, strict=True):
            assert level in noted or level == pytest.approx(threshold.estimate.value, abs=6e-3)


def test_missing_comparisons_are_spaced_evenly_to_the_limit():
    dprimes = np.array([0.5, 1, 2, 3])
    placed, fallback = place_distances(dprimes, np.array([5, 12, np.nan, np.nan]), 26, 26)
    assert placed.tolist() == [5, 12, 19, 26] and fallback.tolist() == [0, 0, 1, 1]
    crowded, _ = place_distances(dprimes, np.array([5, 25.9, np.nan, np.nan]), 26, 26)
    assert crowded.tolist() == [5, 12, 19, 26]


def test_comparisons_are_refused_for_a_bad_scale_or_standard(session):
    table = session()
    with pytest.raises(InputError, match="swapped"):
        suggest_comparisons(fit(table.assign(response=1 - table.response), **QUICK), [0.5])
    with pytest.raises(InputError, match="outside 0 to 1"):
        suggest_comparisons(fit(table, **QUICK), [1.1])
    (edge,) = suggest_comparisons(fit(table, **QUICK), [1])
    assert len(edge.levels) == 4 and "No comparison above" in edge.notes[0]
