import io
import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from psybooth.analysis.errors import InputError
from psybooth.analysis.mlds.fit import fit
from psybooth.analysis.plotting import save

QUICK = {"method": "ml", "bootstrap": 200, "diagnostics": 0}
SHOWN = ["s1", "s2", "s3"]


def estimates(result, unit=1.0, origin=0.0):
    read = np.array([[t.estimate.value, *t.estimate.ci] for t in result.thresholds], float)
    return np.r_[
        result.scale, result.scale_ci.ravel(), result.loglik, (read.ravel() - origin) / unit
    ]


def triads(rows, responses=None):
    table = pd.DataFrame(rows, columns=SHOWN)
    return table.assign(response=np.arange(len(table)) % 2 if responses is None else responses)


@pytest.mark.parametrize("seed", range(3))
def test_row_order_units_and_triad_direction_change_nothing(session, seed):
    table, rng = session(seed)[: (840, 200, 56)[seed]], np.random.default_rng(seed)
    expected = pytest.approx(estimates(fit(table, **QUICK)), abs=1e-7, nan_ok=True)
    assert estimates(fit(table.sample(frac=1, random_state=seed), **QUICK)) == expected
    for unit, origin in ((1e-9, 0), (70, 0), (3, -1), (1, 1000)):
        scaled = table.assign(**{name: origin + unit * table[name] for name in SHOWN})
        assert estimates(fit(scaled, **QUICK), unit, origin) == expected
    mirrored = table.assign(s1=table.s3, s3=table.s1, response=1 - table.response)
    mixed = table.mask(pd.Series(rng.random(len(table)) < 0.5), mirrored, axis=0)
    assert estimates(fit(mixed.assign(s4=np.nan), **QUICK)) == expected


def test_the_order_within_and_between_the_pairs_of_a_quadruple_changes_nothing():
    rng = np.random.default_rng(0)
    shown = np.tile(list(combinations(range(8), 4)), (4, 1))
    response = rng.random(len(shown)) < stats.norm.cdf(shown**1.5 @ [1, -1, -1, 1] / 4)

    def fitted(shown, response):
        table = pd.DataFrame(shown.reshape(-1, 4), columns=[*SHOWN, "s4"])
        return estimates(fit(table.assign(response=response), **QUICK))

    jumbled, swapped = rng.permuted(shown.reshape(-1, 2, 2), axis=2), rng.random(len(shown)) < 0.5
    jumbled[swapped] = jumbled[swapped, ::-1]
    np.testing.assert_array_equal(fitted(jumbled, response ^ swapped), fitted(shown, response))


@pytest.mark.parametrize("first_rank", [0, 1])
def test_ranks_with_levels_give_the_fit_of_the_values(session, first_rank):
    table = session()
    ranks = table.assign(**{name: (7 * table[name]).round() + first_rank for name in SHOWN})
    result = fit(ranks, levels=np.linspace(0, 1, 8), **QUICK)
    np.testing.assert_array_equal(estimates(result), estimates(fit(table, **QUICK)))


def test_a_long_session_recovers_the_observer(session):
    result = fit(pd.concat([session(seed) for seed in range(20)]), standards=[0.6], **QUICK)
    assert result.sigma == pytest.approx(2 * 0.07, rel=0.06)
    assert result.scale_dprime == pytest.approx(result.levels**2 / 0.07, rel=0.06, abs=0.15)
    assert result.power.exponent.value == pytest.approx(2, abs=0.05)
    for each in result.thresholds:
        assert each.estimate.value == pytest.approx(np.sqrt(0.36 + 0.07 * each.dprime), abs=0.01)


def test_the_seed_alone_fixes_the_result(session):
    one, again, other = (
        fit(session(), **QUICK | {"diagnostics": 50, "seed": s}) for s in (1, 1, 2)
    )
    assert one.to_dict() == again.to_dict()
    assert one.to_dict()["scale_ci"] != other.to_dict()["scale_ci"]


def test_other_links_have_no_dprime_scale_or_thresholds(session):
    found = fit(session(), link="logit", standards=[0.5], **QUICK).to_dict()
    assert found["scale_dprime"] is None and found["thresholds"] is None
    assert "probit" in found["warnings"][0]


def test_swapped_keys_are_named_and_nothing_is_derived(session):
    table = session()
    result = fit(table.assign(response=1 - table.response), **QUICK)
    assert result.scale == pytest.approx(-fit(table, **QUICK).scale)
    assert "keys were swapped" in result.warnings[0] and not result.summary().trusted
    assert all(quantity.estimate.value is None for quantity in result.quantities())


@pytest.mark.parametrize(
    ("response", "reason"),
    [(np.random.default_rng(0).integers(0, 2, 840), "guessing"), (1, "never varied")],
)
def test_an_observer_who_ignores_the_task_gets_no_thresholds(session, response, reason):
    result = fit(session().assign(response=response), **QUICK)
    assert reason in result.summary().verdict and result.sigma is None
    assert all(each.estimate.value is None for each in result.thresholds)


def test_separated_data_give_no_upper_bound_on_sensitivity(session):
    result = fit(session(sensory_sd=1e-4)[:112], standards=[0.6], dprimes=[1], **QUICK)
    found = result.to_dict()
    assert found["separated"] and "Firth" in found["warnings"][0] and not result.summary().trusted
    assert found["scale_ci"][-1][1] is None and found["sigma_ci"][0] == 0
    assert found["scale_normalised"] == pytest.approx(result.levels**2, abs=0.05)
    below, above = found["thresholds"]
    assert (below["ci"][1], above["ci"][0]) == pytest.approx((0.6, 0.6))


def test_scale_intervals_of_a_few_dozen_trials_still_cover(session):
    results = (fit(session(seed)[:40], standards=[], diagnostics=0) for seed in range(40))
    ends = np.array([result.scale_ci[-1] for result in results])
    assert ((ends[:, 0] < 1 / 0.14) & (ends[:, 1] > 1 / 0.14)).sum() >= 36


def test_every_start_of_a_session_gives_a_result_or_names_the_cause(session):
    outcomes = set()
    for trials in range(1, 30):
        try:
            result = fit(session(trials)[:trials], bootstrap=40, diagnostics=20)
        except InputError as error:
            outcomes.add(str(error).split(":")[0])
            continue
        outcomes.add(json.loads(json.dumps(result.to_dict(), allow_nan=False))["method"])
        assert "nan" not in repr(result)
    assert outcomes == {"mlds", "this design cannot determine the scale"}


def test_an_observer_who_obeys_the_model_is_seldom_rejected(session):
    verdicts = [fit(session(s), standards=[], diagnostics=250).verdict for s in range(30)]
    assert sum(not verdict.trusted for verdict in verdicts) <= 2


def test_a_change_of_scale_halfway_fails_the_split_half_check(session):
    result = fit(
        pd.concat([session(1)[:420], session(2, exponent=1.3)[:420]]), method="ml", bootstrap=0
    )
    assert "split_half" in result.verdict.failed and "two halves" in result.warnings[0]
    first = fit(session(1)[:420], **QUICK)
    assert result.diagnostics.half_scales[0] == pytest.approx(first.scale, abs=1e-6)


def test_triads_judged_against_the_scale_fail_the_check_of_the_stimuli(session):
    table = session()
    odd = np.isclose(table.s3 - table.s1, 3 / 7) & (table.s1 < 0.3)
    result = fit(table.assign(response=np.where(odd, 1 - table.response, table.response)))
    assert "stimuli" in result.verdict.failed and not result.summary().trusted


def test_too_few_simulations_do_not_pass_for_a_good_fit(session):
    assert "too few to judge" in fit(session(), bootstrap=0, diagnostics=50).verdict.text


def test_the_lapse_refit_finds_the_maximum_and_restores_the_scale(session):
    table = pd.concat([session(seed, lapse=0.06) for seed in range(6)])
    result = fit(table, method="ml", bootstrap=0, diagnostics=250)
    refit, judgments = result.lapse_refit, result.judgments

    def cost(x):
        p = x[-2] + (1 - x[-2] - x[-1]) * stats.norm.cdf(judgments.design.matrix @ x[:-2])
        return -judgments.chosen @ np.log(p) - (judgments.trials - judgments.chosen) @ np.log1p(-p)

    bounds = [(None, None)] * 7 + [(1e-6, 0.3)] * 2
    best = optimize.minimize(cost, np.r_[result.scale[1:], 0.02, 0.02], bounds=bounds, tol=1e-13)
    assert refit.loglik == pytest.approx(-best.fun, abs=1e-4)
    assert (refit.guess, refit.lapse) == pytest.approx((0.03, 0.03), abs=0.02)
    assert refit.scale[-1] == pytest.approx(1 / 0.14, rel=0.15) and result.scale[-1] < 5
    assert "lapses" in result.verdict.failed and "after the refit" in repr(result)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([(1, 2, 3)] * 20, "at least 2 different triads"),
        ([(1, 2, 3), (2, 3, 4), (3, 4, 5), (1, 3, 5)] * 5, "any straight line"),
        ([*combinations(range(5), 3), *combinations(range(5, 10), 3)], "levels 5, 6, 7, 8, 9"),
    ],
)
def test_a_design_that_cannot_fix_the_scale_is_refused_with_its_cause(rows, cause):
    with pytest.raises(InputError, match=cause):
        fit(triads(rows))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(columns="s2"), "no column 's2'"),
        (lambda t: t[:0], "no trials"),
        (lambda t: t.assign(response=t.response + 1), "response must be 1 .* or 0, but it is 2"),
        (lambda t: t.assign(response="left"), "must hold numbers.*'left'"),
        (lambda t: t.assign(s1=t.s1.mask(t.index == 4)), "row 4: s1 .* missing"),
        (lambda t: t.assign(s3=np.inf), "finite"),
        (lambda t: t.assign(s4=t.s3.mask(t.index > 9)), "triads and quadruples apart"),
        (lambda t: t.assign(s1=np.arange(840)), "at most 100"),
        (lambda t: t.assign(s1=1, s2=1, s3=2), "3 or more levels"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(session, change, message):
    with pytest.raises(InputError, match=message):
        fit(change(session()))


@pytest.mark.parametrize(
    "option",
    [
        *({"link": "tobit"}, {"scale_interval": "t"}, {"threshold_interval": "t"}, {"seed": -1}),
        *({"bootstrap": count} for count in (-1, 5, 1.5, 10**9)),
        *({"diagnostics": 10**9}, {"factor": 0}, {"dprimes": [0, 1]}, {"standards": [np.nan]}),
        *({"standards": ["x"]}, {"levels": [1, 2, 3]}, {"levels": [3, 1, 2]}),
        {"bootstrap": 0, "threshold_interval": "bca", "method": "ml"},
    ],
)
def test_a_bad_option_is_refused_by_name(session, option):
    with pytest.raises(InputError, match=next(iter(option))):
        fit(session(), **option)


def test_levels_a_rounding_error_apart_are_one_level(session):
    table = session()
    assert len(fit(table.assign(s2=table.s2 * (1 + 2e-16)), **QUICK).levels) == 8


def test_columns_out_of_order_are_named(session):
    table = session()
    jumbled = table.assign(s1=table.s2, s2=table.s1)
    assert "In 9 of 849 triads" in fit(pd.concat([table, jumbled[:9]]), **QUICK).warnings[-1]
    with pytest.raises(InputError, match="in the order shown"):
        fit(jumbled)


@pytest.mark.parametrize(
    ("observer", "options", "names"),
    [
        ({}, {"method": "ml"}, ["scale", "thresholds", "diagnostics", "refits"]),
        ({}, {"in_order": True}, ["scale", "thresholds", "diagnostics", "refits"]),
        ({"sensory_sd": 1e-4}, {"method": "ml"}, ["scale", "thresholds"]),
        ({"lapse": 1}, {"link": "cauchit", "bootstrap": 0}, ["scale", "diagnostics"]),
    ],
)
def test_every_chart_draws_with_the_axis_label(session, observer, options, names):
    options = {"bootstrap": 100, "diagnostics": 50, "axis_label": "Slant (deg)"} | options
    charts = fit(session(**observer), **options).charts()
    assert [chart.name for chart in charts] == names
    for chart in charts:
        save(chart, page := io.BytesIO(), "svg")
        assert (b"Slant (deg)" in page.getvalue()) == (chart.name != "diagnostics")
