import io
import json

import numpy as np
import pandas as pd
import pytest

from benchmarks.validation.scaling_observers import conjoint_session
from psybooth.analysis import InputError, fit_mlcm
from psybooth.analysis.mlcm.fit import fit
from psybooth.analysis.mlcm.method import SCALES
from psybooth.analysis.plotting import save
from psybooth.analysis.report.quality import lapse_checks

A, B, C = np.array([0, 1, 1.8, 3.5]), np.array([0, -0.4, -0.7]), np.array([0, 0.5])
SUM = A[:, None] + B
METHODS = [{"method": "bayes"}, {"method": "ml", "bootstrap": 200}]


def session(effects=SUM, repeats=10, lapse=0.0, seed=0):
    return conjoint_session(effects, repeats, lapse, np.random.default_rng(seed))


def test_lapses_are_estimated_and_do_not_shrink_the_scales():
    table = session(repeats=150, lapse=0.08)
    result, plain = fit_mlcm(table), fit_mlcm(table, method="ml", bootstrap=0)
    assert np.r_[result.scales["A"], result.scales["B"]] == pytest.approx(np.r_[A, B], abs=0.25)
    assert result.to_dict()["lapse"]["value"] == pytest.approx(0.08, abs=0.02)
    assert plain.scales["A"][-1] < 2.9 and result.summary().trusted


@pytest.mark.parametrize("options", METHODS)
def test_three_dimensions_are_recovered_and_each_is_tested(options):
    effects = A[:, None, None] + 0 * B[:, None] + C
    result = fit_mlcm(session(effects, 6), dimensions=["A", "B", "C"], **options)
    assert result.additive.values == pytest.approx(np.r_[A, 0 * B, C], abs=0.4)
    assert [test.p < 0.001 for test in result.effects.values()] == [True, False, True]
    assert [test.df for test in result.effects.values()] == [
        3,
        2,
        1,
    ] and result.interaction.df == 17
    assert np.shape(result.to_dict()["models"]["full"]["scale_ci"]) == (4, 3, 2, 2)
    assert "most on A, and also on C" in result.summary().verdict
    for chart in result.charts():
        save(chart, io.BytesIO(), "svg")


@pytest.mark.parametrize("options", METHODS)
def test_an_interaction_is_found_and_the_full_model_recovers_it(options):
    effects = A[:, None] * [0.4, 0.7, 1]
    result = fit_mlcm(session(effects, 60), **options)
    assert result.interaction.p < 1e-6 and "The dimensions interact" in result.summary().verdict
    assert result.full.values == pytest.approx(effects.ravel(), abs=0.35)


def test_with_many_trials_and_no_lapses_score_tests_equal_likelihood_ratio_tests():
    table = session(SUM / 3 + 0.03 * np.outer(range(4), range(3)), 200)
    ours, plain = fit_mlcm(table).interaction, fit_mlcm(table, method="ml", bootstrap=0).interaction
    assert ours.df == plain.df == 6 and ours.statistic == pytest.approx(plain.statistic, rel=0.05)


@pytest.mark.parametrize("options", METHODS)
def test_the_side_of_each_stimulus_and_the_units_of_levels_change_nothing(options):
    table = session()
    other = table.rename(columns={"A1": "A2", "A2": "A1", "B1": "B2", "B2": "B1"})
    other = other.assign(response=1 - table.response, A1=other.A1**2 / 10, A2=other.A2**2 / 10)
    one, two = (fit_mlcm(each, **options) for each in (table, other))
    # The favoured key changes sides, so the posterior's fixed points fall elsewhere.
    close = 0.05 if options["method"] == "bayes" else 0
    assert one.additive.values == pytest.approx(two.additive.values, abs=close)
    assert one.full.values == pytest.approx(two.full.values, abs=close)
    assert one.interaction.p == pytest.approx(two.interaction.p, rel=1e-3)


def test_a_favoured_key_and_a_repeated_one_are_estimated():
    table, rng, first = session(repeats=80), np.random.default_rng(1), [0]
    lead = SUM[table.A1 - 1, table.B1 - 1] - SUM[table.A2 - 1, table.B2 - 1]
    for evidence in lead + rng.normal(size=len(lead)):
        first.append(int(evidence + 0.3 + 0.5 * (2 * first[-1] - 1) > 0))
    table = table.assign(response=first[1:])
    found = fit_mlcm(table, in_order=True).to_dict()
    assert found["previous_bias"]["value"] == pytest.approx(0.5, abs=0.08)
    assert found["interval_bias"]["value"] == pytest.approx(0.3 * np.sqrt(2), abs=0.1)
    logged = fit(table.assign(previous_response=[np.nan, *first[1:-1]]))
    assert logged.to_dict()["previous_bias"] == found["previous_bias"]


@pytest.mark.parametrize("options", METHODS)
def test_separated_data_get_finite_scales_and_say_so(options):
    result = fit_mlcm(session(SUM * [[40], [40], [40], [40]], 3), **options)
    assert np.abs(result.additive.values).max() < 50 and not result.summary().trusted
    plain = options["method"] == "ml"
    assert ("data are separated" if plain else "depends on the prior") in repr(result)
    assert result.additive.separated
    assert np.isinf(result.additive.ci[3, 1]) == (options["method"] == "ml")
    json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t: t.assign(response=1), "never varied"),
        (lambda t: session(lapse=1), "guessing"),
        (lambda t: pd.concat([t, session(SUM / 3)]), "halves"),
    ],
)
def test_an_observer_who_ignores_the_task_is_not_trusted(change, cause):
    summary = fit_mlcm(change(session()), additive_only=True, in_order=True).summary()
    assert cause in summary.verdict and not summary.trusted


def test_random_answers_are_a_remark_of_the_fit_and_a_concern_of_the_report():
    found = SCALES.job(session(lapse=0.4), {}, {}).attempt()
    assert "random" in found.result.summary().verdict and lapse_checks([found])


def test_a_falling_main_scale_names_swapped_keys():
    assert "keys were swapped" in fit_mlcm(session(-SUM), additive_only=True).warnings[0]


def test_pairs_that_leave_out_a_stimulus_still_give_the_additive_model():
    table = session().query("not (A1 == 2 and B1 == 2 or A2 == 2 and B2 == 2)")
    plain, result = fit_mlcm(table, method="ml", bootstrap=0), fit_mlcm(table)
    assert plain.full is None and "no full model" in plain.warnings[0]
    assert result.interaction.df == 5 and result.scales["A"] == pytest.approx(A, abs=0.8)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.query("B1 == B2"), {}, "never differ in B"),
        (lambda t: t.assign(B1=t.A1, B2=t.A2), {}, "only together with another dimension"),
        (lambda t: t.assign(A1=t.index), {}, "more than 216 stimuli"),
        (lambda t: t.assign(response=t.response + 1), {}, "the first stimulus has more"),
        (lambda t: t.rename(columns={"A1": "G1", "A2": "G2"}), {}, "--dimensions"),
        (lambda t: t, {"dimensions": "A"}, "two or three different names"),
        (lambda t: t, {"dimensions": "A,a"}, "two or three different names"),
        (lambda t: t, {"dimensions": "A,X"}, "X1, X2"),
        (lambda t: t, {"levels": [1, 2]}, "no --levels"),
    ],
)
def test_bad_input_is_refused_with_its_cause(change, options, message):
    with pytest.raises(InputError, match=message):
        fit_mlcm(change(session()), **options)
