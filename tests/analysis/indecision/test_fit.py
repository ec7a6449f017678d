import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import ndtr, ndtri

from psybooth.analysis.errors import InputError
from psybooth.analysis.indecision.fit import fit, fit_joint, from_paper_table
from psybooth.analysis.plotting import save

COUNTS = ["n_first", "n_undecided", "n_second"]
EXACT = {"repeats": 100_000, "seed": None}
THRESHOLD = -2 + 0.08 * np.log((np.exp(ndtri(0.84) * np.sqrt(2)) - 1) / 2)


def true_dl(standard):
    grown = (1 + 2 * np.exp((standard + 2) / 0.08)) * np.exp(ndtri(0.75) * np.sqrt(2))
    return -2 + 0.08 * np.log((grown - 1) / 2) - standard


def trials_of(table):
    long = table.melt(["standard", "level", "test_position"], COUNTS, "response")
    return long.loc[long.index.repeat(long.pop("value"))].assign(
        response=lambda t: t.response.str[2:]
    )


def test_detection_recovers_the_observer(simulate):
    result = fit(simulate(None, **EXACT), bootstrap=0)
    found = [result.alpha, result.beta, result.threshold, result.delta1, result.delta2]
    assert [each.value for each in found] == pytest.approx([-2, 0.08, THRESHOLD, -2, 3], rel=1e-3)
    assert result.pse.value is result.dl.value is None


@pytest.mark.parametrize("answers", ["ternary", "2afc", "same-different"])
def test_discrimination_recovers_the_observer_and_gives_no_alpha(simulate, answers):
    result = fit(simulate(-1, answers=answers, guess_first=0.7, **EXACT), bootstrap=0)
    assert result.to_dict()["format"] == answers
    found = [result.dl.value, result.delta1.value, result.delta2.value]
    assert found == pytest.approx([true_dl(-1), -2, 3], rel=2e-3)
    assert result.alpha.value is result.threshold.value is None


def test_a_shifted_pse_is_found_when_free_and_objected_to_when_not(simulate):
    table = simulate(-1, standard_shift=0.75, **EXACT)
    assert fit(table, free_pse=True, bootstrap=0).pse.value == pytest.approx(-0.94, abs=1e-4)
    fixed = fit(simulate(-1, standard_shift=0.75), bootstrap=0)
    assert fixed.equal_functions.p < 1e-6
    assert not fixed.summary().trusted
    assert "--free-pse" in fixed.warnings[0]


@pytest.mark.parametrize("errors", ["auto", "none"])
def test_a_standard_near_threshold_is_fitted_with_the_curve(simulate, errors):
    result = fit(simulate(-2.05), errors=errors, bootstrap=0)
    assert result.to_dict()["shape"] == "curved"
    assert result.dl.ci[0] < true_dl(-2.05) < result.dl.ci[1]
    assert fit(simulate(-2.05), errors=errors, shape="linear", bootstrap=0).goodness.poor


def test_lapses_inflate_the_error_free_dl_but_not_the_default(simulate):
    table = simulate(-1, lapse=0.03, **EXACT)
    assert fit(table, errors="none", bootstrap=0).dl.value > 1.2 * true_dl(-1)
    result = fit(table, bootstrap=0)
    assert result.dl.value == pytest.approx(true_dl(-1), rel=1e-3)
    assert result.error_rates["eps_F1"] == pytest.approx(0.02, rel=0.01)


@pytest.mark.parametrize(("errors", "model"), [("auto", (1, 1)), ("best-bic", (0, 7))])
def test_one_frequent_kind_of_error_is_found(simulate, errors, model):
    table = simulate(-1, repeats=200, seed=None)
    slips = (table.n_second * 0.2 * (table.test_position == 2)).round()
    table = table.assign(n_second=table.n_second - slips, n_undecided=table.n_undecided + slips)
    result = fit(table, errors=errors, bootstrap=0)
    assert result.error_model == model
    assert result.dl.value == pytest.approx(true_dl(-1), rel=0.04)
    assert result.error_rates["eps_S2"] == pytest.approx(0.2, abs=0.01)
    assert result.error_rates["kappa_SU2"] == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize(
    ("answers", "count"), [("ternary", 64), ("2afc", 16), ("same-different", 64)]
)
def test_no_error_model_fits_better_than_the_full_one_or_worse_than_none(simulate, answers, count):
    result = fit(simulate(-1, answers=answers, lapse=0.04), errors="best-likelihood", bootstrap=0)
    values = {each.errors: each.value for each in result.choice.compared}
    assert len(values) == count
    assert values[1, 1] - 0.01 < min(values.values()) <= max(values.values()) < values[0, 0] + 0.01
    assert result.minus2_loglik == pytest.approx(values[1, 1], abs=0.02)


def test_intervals_and_tests_agree_with_a_separate_scipy_profile(simulate):
    table = simulate(-1, delta1=-2.4, delta2=2.7, standard_shift=0.1)
    result = fit(table, free_pse=True, errors="none", shape="linear", bootstrap=0)

    def least(tie):
        def objective(values):
            dl, pse, delta1, delta2 = tie(*values)
            mean = (2 * table.test_position.to_numpy() - 3) * (table.level.to_numpy() - pse) / dl
            below = ndtr(np.array([[delta1], [delta2]]) / np.sqrt(2) - mean * ndtri(0.75))
            p = np.diff(below, axis=0, prepend=0, append=1)
            return -2 * (counts * np.log(np.maximum(p, 1e-300))).sum()

        counts = table[COUNTS].to_numpy().T
        start = [result.dl.value, result.pse.value, result.delta1.value, result.delta2.value]
        return minimize(objective, start, method="Nelder-Mead").fun - result.minus2_loglik

    for at, estimate in enumerate([result.dl, result.pse, result.delta1, result.delta2]):
        for end in estimate.ci:
            rise = least(lambda *values, at=at, end=end: [*values[:at], end, *values[at + 1 :]])
            assert rise == pytest.approx(3.84, abs=0.05)
    unbiased = least(lambda dl, pse, _, delta2: [dl, pse, -delta2, delta2])
    assert result.decisional_bias.statistic == pytest.approx(unbiased, abs=0.01)
    equal = least(lambda dl, _, delta1, delta2: [dl, -1, delta1, delta2])
    assert result.equal_functions.statistic == pytest.approx(equal, abs=0.01)


def test_intervals_cover_and_the_bootstrap_p_is_spread_evenly(simulate):
    results = [fit(simulate(-1, lapse=0.02, seed=seed), bootstrap=39) for seed in range(60)]
    assert sum(each.dl.ci[0] < true_dl(-1) < each.dl.ci[1] for each in results) >= 52
    assert 0.38 < np.mean([each.inference.checks["stimuli"].p for each in results]) < 0.62


def test_a_misfit_is_seen_even_with_one_trial_a_level(simulate):
    steps = np.linspace(-0.5, 0.5, 300)
    table = simulate(-1, steps=steps, repeats=1)
    assert not fit(table, bootstrap=199).goodness.poor
    table.loc[table.level.between(-0.68, -0.6), COUNTS] = 0, 1, 0
    assert fit(table, bootstrap=199).goodness.poor


@pytest.mark.parametrize("standard", [None, -1, -2])
@pytest.mark.parametrize("answers", ["ternary", "2afc"])
def test_units_offset_and_row_order_change_nothing(simulate, standard, answers):
    table = simulate(standard, answers=answers, lapse=0.01)
    moved = table.assign(level=1e4 + 37 * table.level, standard=1e4 + 37 * table.standard)[::-1]
    options = {"bootstrap": 50, "never_undecided": answers == "2afc"}
    before, after = fit(table, **options), fit(moved, **options)
    assert after.minus2_loglik == before.minus2_loglik
    assert (after.goodness, after.delta1) == (before.goodness, before.delta1)
    assert after.beta.ci[1] == pytest.approx(37 * before.beta.ci[1])
    if standard is None:
        assert after.threshold.ci[1] == pytest.approx(1e4 + 37 * before.threshold.ci[1], abs=1e-8)


def test_counts_trials_and_the_papers_table_give_one_result(simulate):
    table = simulate(-1)
    rows = [table.level[:11], *table[COUNTS][:11].T.to_numpy(), *table[COUNTS][11:].T.to_numpy()]
    forms = [table, trials_of(table), from_paper_table(rows)]
    first, *others = (fit(form, standard=-1, bootstrap=20).to_dict() for form in forms)
    assert others == [first, first]


def test_the_users_bounds_hold_and_are_reported(simulate):
    starts = {"beta": [0.1, 0.15], "delta1": [-2, -1], "epsilon": 0.1, "kappa": 0.5}
    result = fit(simulate(-1), bounds={"beta": (0.1, 0.2)}, starts=starts, bootstrap=0)
    assert result.beta.value == pytest.approx(0.1)
    assert result.bounds_reached == ["beta lower"]
    held = {"beta": (0.1, 0.1), "delta1": (-2, -2), "width": (4, 4), "epsilon": (0, 0)}
    assert fit(simulate(-1), bounds=held, shape="linear", bootstrap=9).choice.best.parameters == 0


def test_the_users_starts_join_the_search_in_every_combination(simulate):
    result = fit(simulate(-1), starts={"beta": [0.1, 0.2], "width": [1, 2]}, bootstrap=0)
    starts = result.space.spread(result.choice.best.box, 6)[6:]
    assert starts[:, [1, 4]] == pytest.approx(np.array([[10, 1], [10, 2], [5, 1], [5, 2]]))


def test_2afc_estimates_carry_their_assumption_and_give_no_pse_or_tests(simulate):
    result = fit(simulate(-1, answers="2afc"), free_pse=True, bootstrap=0)
    assert result.pse.value is result.equal_functions.p is result.decisional_bias.p is None
    assert "δ1 ≠ δ2" in result.dl.reason
    assert "confound" in result.delta1.reason


def test_an_observer_who_never_said_first_has_a_dl_but_no_delta1(simulate):
    result = fit(simulate(-1, delta1=-30), format="ternary", bootstrap=0)
    assert result.delta1.grade == "rough"
    assert result.dl.ci[0] < true_dl(-1) < result.dl.ci[1]
    assert "never answered “first”" in result.warnings[0]


def test_ternary_data_without_undecided_responses_are_not_trusted(simulate):
    result = fit(simulate(-1, answers="2afc"), format="ternary", bootstrap=0)
    assert not result.summary().trusted
    assert "never guessed" in result.dl.reason


def test_one_order_cannot_tell_a_pse_shift_from_a_bias(simulate):
    assert fit(simulate(-1)[:11], free_pse=True, bootstrap=0).pse.value is None


def test_a_step_between_two_levels_bounds_the_dl_from_above_only(simulate):
    dl = fit(simulate(-1, beta=0.002), bootstrap=0).dl
    assert dl.grade != "measured"
    assert dl.ci[1] < 0.05


@pytest.mark.parametrize("offset", [-1.2, 1.2])
def test_floor_or_ceiling_data_give_no_threshold(simulate, offset):
    result = fit(simulate(None, steps=offset + np.linspace(0, 0.3, 6), lapse=0.02), bootstrap=0)
    assert result.threshold.value is None
    assert not result.summary().trusted


def test_swapped_keys_are_named(simulate):
    table = simulate(-1).rename(columns={"n_first": "n_second", "n_second": "n_first"})
    assert "swapped" in fit(table, bootstrap=0).dl.reason


def test_blank_tests_count_in_detection(simulate):
    result = fit(simulate(None, steps=np.r_[-np.inf, -0.1:0.5:0.1], **EXACT), bootstrap=0)
    assert result.threshold.value == pytest.approx(THRESHOLD, abs=1e-3)


def test_the_joint_fit_recovers_one_function_and_each_standards_boundaries(simulate):
    parts = [simulate(None, **EXACT), simulate(-2, delta2=1, **EXACT), simulate(-1, **EXACT)]
    result = fit_joint(pd.concat(parts), bootstrap=0)
    assert result.threshold.value == pytest.approx(THRESHOLD, abs=1e-3)
    assert [each.standard for each in result.by_standard] == [None, -2, -1]
    limens = [each.dl.value for each in result.by_standard[1:]]
    assert limens == pytest.approx([true_dl(-2), true_dl(-1)], rel=1e-3)
    assert [each.delta2.value for each in result.by_standard] == pytest.approx([3, 1, 3], rel=1e-3)


def test_the_joint_fit_rejects_two_functions_and_needs_low_levels_for_a_threshold(simulate):
    assert fit_joint(pd.concat([simulate(-1), simulate(-0.6, beta=0.16)])).goodness.poor
    high = fit_joint(pd.concat([simulate(-1), simulate(-0.6)]), bootstrap=0)
    assert high.threshold.value is None and high.summary().trusted


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(36))
def test_any_part_of_a_session_gives_json_words_and_ordered_intervals(simulate, seed):
    answers = ["ternary", "2afc", "same-different"][seed % 3]
    standards = [[None], [-1], [-2], [None, -2, -1]][seed % 4]
    trials = pd.concat([trials_of(simulate(at, answers=answers, lapse=0.05)) for at in standards])
    part = trials.sample([6, 20, 90][seed // 12], random_state=seed)
    result = (fit_joint if len(standards) > 1 else fit)(part, format=answers, bootstrap=10)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["trials"] == len(part)
    assert "nan" not in repr(result).replace("Hypothesis", "")
    for quantity in result.quantities():
        low, high = quantity.estimate.ci
        known = [number for number in (low, quantity.estimate.value, high) if number is not None]
        assert known == sorted(known)


@pytest.mark.parametrize("standards", [[None], [-1], [None, -1]])
def test_both_of_the_papers_figures_are_drawn_with_the_axis_label(simulate, standards):
    result = fit_joint(pd.concat(map(simulate, standards)), bootstrap=0, axis_label="log contrast")
    assert [chart.name for chart in result.charts()] == ["responses", "model"]
    for chart in result.charts():
        save(chart, picture := io.BytesIO(), "svg")
        assert b"log contrast" in picture.getvalue()


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({"test_position": 0}, {}, "test_position must be 1 or 2"),
        ({"n_first": -1}, {}, "n_first must be a whole number"),
        ({"n_second": 0.5}, {}, "n_second must be a whole number"),
        ({"level": "high"}, {}, "must hold numbers"),
        ({"level": np.nan}, {}, "level must be a finite number"),
        ({"level": -1.0}, {}, "two or more levels"),
        ({"standard": np.arange(22)}, {}, "22 standards"),
        ({}, {"standard": 10}, "same units"),
        ({}, {"detection": True, "standard": -1}, "not both"),
        ({}, {"detection": True, "free_pse": True}, "no PSE"),
        ({}, {"detection": True, "shape": "linear"}, "no α"),
        ({}, {"format": "2afc"}, "cannot hold the response 'undecided'"),
        ({}, {"format": "same-different"}, "cannot hold the response 'first'"),
        ({}, {"format": "3afc"}, "format must be"),
        ({}, {"never_undecided": True}, "for 2AFC"),
        ({}, {"errors": "8,1"}, "errors must be"),
        ({}, {"bootstrap": 10**7}, "bootstrap must be"),
        ({}, {"bounds": {"gamma": (0, 1)}}, "no parameter 'gamma'"),
        ({}, {"bounds": {"beta": (2, 1)}}, "lower, upper"),
        ({}, {"bounds": {"pse": (-2, 0)}}, "need a free PSE"),
        ({}, {"starts": {"beta": 0}}, "must be positive"),
    ],
)
def test_bad_input_is_refused_with_its_cause(simulate, columns, options, cause):
    with pytest.raises(InputError, match=cause):
        fit(simulate(-1).assign(**columns), **options)


def test_a_missing_task_an_unknown_word_and_a_misshapen_table_are_refused(simulate):
    with pytest.raises(InputError, match="add --detection"):
        fit(simulate(-1).drop(columns="standard"))
    with pytest.raises(InputError, match=r"row 5: response .* it is maybe"):
        fit(trials_of(simulate(-1)).assign(response="maybe"))
    with pytest.raises(InputError, match="7 rows"):
        from_paper_table(np.ones((11, 7)))


@pytest.mark.parametrize("answers", ["ternary", "2afc", "same-different"])
def test_levels_that_get_harder_as_they_rise_are_not_taken_for_swapped_keys(simulate, answers):
    table = simulate(None, answers=answers)
    result = fit(table.assign(level=-table.level), format=answers, bootstrap=0)
    if answers == "same-different":
        assert "swapped" in result.obstacle and "--direction falling" in result.warnings[-1]
        result = fit(table.assign(level=-table.level), format=answers, direction="falling")
    assert result.to_dict()["direction"] == "falling" and "swapped" not in repr(result)
