"""Settings on a line and on a circle."""

import json

import numpy as np
import pandas as pd
import pytest
import rig
from matplotlib.figure import Figure
from scipy import stats

from psybooth.analysis import InputError, analyse, fit_settings
from psybooth.runner.record import record_simulated


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def holds(estimate, truth):
    return estimate.grade == "measured" and estimate.ci[0] < truth < estimate.ci[1]


def test_maximum_likelihood_agrees_with_scipy_on_colours_reproduced_from_memory(reference):
    expected = json.loads((reference / "settings/expected.json").read_text())["fits"]
    table = pd.read_csv(reference / "settings/bays_2009.csv").rename(columns={"target": "level"})
    higher = []
    for each in expected:
        own = table.query(f"id == {each['id']} and set_size == {each['set_size']}")
        found = fit_settings(own[["level", "response"]], period=2 * np.pi, method="ml")
        if found.loglik > each["loglik"] + 1e-3:
            higher.append((each["id"], each["set_size"]))
            continue
        for name in ("bias", "sd", "lapse"):
            assert getattr(found, name).value == pytest.approx(each[name], abs=2e-4), each
    # At set size 1 these are still at scipy's start: ln κ 3, lapse 0.1 and bias 0. The other is
    # on a lower peak.
    assert len(expected) == 48 and higher == [(4, 1), (5, 6), (6, 1), (10, 1), (12, 1)]


def test_with_no_lapses_maximum_likelihood_gives_the_mean_and_the_sd():
    settings = stats.norm.ppf(np.arange(0.5, 200) / 200, 7, 2)
    found = fit_settings(pd.DataFrame({"response": settings}), method="ml", range=[-50, 50])
    assert (found.mean.value, found.sd.value) == pytest.approx((7, settings.std()), rel=1e-3)
    assert np.diff(found.mean.ci) == pytest.approx(2 * 1.96 * settings.std() / 200**0.5, rel=0.03)
    assert found.to_dict()["bias"] == found.to_dict()["mean"]


@pytest.mark.parametrize("lapse", [0, 0.5])
def test_errors_that_cross_the_end_of_a_circle_are_small(rng, lapse):
    level = rng.choice([0, 2, 178], 600)
    response = np.where(rng.random(600) < lapse, rng.uniform(0, 180, 600), rng.normal(level - 4, 9))
    found = fit_settings(pd.DataFrame({"level": level, "response": response % 180}), period=180)
    assert holds(found.bias, -4) and holds(found.sd, 9)
    assert found.lapse.value == pytest.approx(lapse, abs=0.06)


def test_a_few_settings_at_an_end_count_as_at_least_that_much(rng):
    response = np.clip(rng.normal(8.7, 1, 2000).round(1), 0, 10)
    found = fit_settings(pd.DataFrame({"response": response}), range=[0, 10])
    assert holds(found.mean, 8.7) and holds(found.sd, 1) and response.std() < found.sd.ci[0]


@pytest.mark.parametrize("method", ["bayes", "ml"])
@pytest.mark.parametrize(
    ("case", "options", "reason"),
    [
        ("piled", {"range": [0, 10]}, "at an end of the range"),
        ("piled", {}, "at an end of the range"),
        ("all at the end", {"range": [0, 10]}, "every setting is the same"),
        ("fixed start", {}, "never left their start"),
        ("random start", {}, "never left their start"),
        ("guesses", {"period": 10}, "as guesses would be"),
        ("reversed", {}, "do not follow the level"),
    ],
)
def test_settings_that_show_no_precision_do_not_pass_as_precise(rng, method, case, options, reason):
    start, own, lazy = rng.uniform(0, 10, 60), rng.normal(5, 1, 60), np.arange(60) % 2 == 0
    table = {
        "piled": {"response": np.clip(own + 5.3, 0, 10)},
        "all at the end": {"response": np.full(60, 10)},
        "fixed start": {"start": 5.2, "response": np.where(lazy, 5.2, own)},
        "random start": {"start": start, "response": np.where(lazy, start, own)},
        "guesses": {"response": start},
        "reversed": {"level": start, "response": own - start},
    }[case]
    found = fit_settings(pd.DataFrame(table), method=method, **options)
    assert reason in found.sd.reason and found.bias.grade != "measured"
    assert not found.summary().trusted and reason in found.summary().verdict


def test_a_setting_of_another_kind_gets_a_matching_function(rng):
    level = np.repeat([1, 2, 4, 8], 30)
    table = pd.DataFrame(
        {"level": level, "response": 3 * level**0.5 * 10 ** rng.normal(0, 0.05, 120)}
    )
    found = fit_settings(table, level_kind="other", scale="log10")
    means = {q.level: q.estimate.value for q in found.quantities() if q.name == "mean"}
    assert means == pytest.approx({x: 3 * x**0.5 for x in (1, 2, 4, 8)}, rel=0.07)
    assert holds(found.sd, 0.05) and found.bias is None


def test_a_slope_is_no_part_of_the_sd_and_a_pull_to_the_start_is_named(rng):
    level, start = np.tile([10, 30, 50, 70], 50), rng.uniform(0, 90, 200)
    table = pd.DataFrame({"level": level, "start": start, "response": rng.normal(0.6 * level, 3)})
    found = fit_settings(table)
    assert holds(found.gain, 0.6) and holds(found.sd, 3) and holds(found.bias, -16)
    assert "start" not in found.summary().verdict
    pulled = fit_settings(table.assign(response=0.85 * table["response"] + 0.15 * start))
    assert "drawn towards their start" in pulled.summary().verdict


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"period": np.pi}, "more than two periods"),
        ({"range": [0, 50]}, "in the range, 0 to 50"),
        ({"range": [5]}, "least possible setting"),
        ({"scale": "log10"}, "above 0"),
    ],
)
def test_options_that_contradict_the_settings_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        fit_settings(pd.DataFrame({"response": [0, 40, 80, 170]}), **options)


def test_means_on_either_side_of_a_circles_end_can_be_averaged(rng):
    tables = (pd.DataFrame({"response": rng.normal(at, 1, 50) % 180}) for at in (177, 3, 90, 135))
    means = [fit_settings(table, period=180).mean.value for table in tables]
    assert means == pytest.approx([-3, 3, 90, 135], abs=0.5)


def test_a_few_normal_settings_do_not_pass_for_lapses(rng):
    fits = [fit_settings(pd.DataFrame({"response": rng.normal(5, 1, 16)})) for _ in range(80)]
    assert np.median([each.sd.value for each in fits]) == pytest.approx(1, abs=0.15)
    assert np.median([each.lapse.value for each in fits]) < 0.05


@pytest.mark.parametrize("options", [{}, {"period": 180}])
def test_a_mean_that_winds_over_many_levels_is_no_part_of_the_sd(rng, options):
    """As in the tilt illusion. On a circle it also crosses the end again and again."""
    level = np.tile(np.arange(0, 180, 10), 20)
    response = rng.normal(3 * np.sin(np.radians(4 * level)), 1)
    table = pd.DataFrame({"level": level, "response": response % 180 if options else response})
    found = fit_settings(table, level_kind="other", **options)
    assert found.sd.value == pytest.approx(1, abs=0.15) and found.lapse.value < 0.02


def test_errors_that_grow_with_the_level_are_no_lapses(rng):
    level = np.tile([1, 2, 4, 8, 16], 60)
    table = pd.DataFrame({"level": level, "response": rng.normal(1.05 * level, 0.1 * level)})
    found = fit_settings(table)
    assert found.lapse.value < 0.02 and holds(found.gain, 1.05) and holds(found.sd, 0.4)
    assert "The SD differs between levels" in found.summary().verdict


@pytest.mark.parametrize("sds", [[0.15, 1.5, 15, 150], [4, 1, 1, 4], [2, 10, 2, 10]])
def test_each_levels_mean_has_about_students_interval_however_the_sd_differs(sds, rng):
    level = np.repeat([1, 2, 3, 4], 40)
    table = pd.DataFrame({"level": level, "response": rng.normal(300 * level, np.repeat(sds, 40))})
    found = fit_settings(table, level_kind="other")
    widths = [np.ptp(q.estimate.ci) for q in found.quantities() if q.level]
    students = 2 * stats.t.ppf(0.975, 39) * table.groupby("level")["response"].sem()
    assert widths == pytest.approx(students.tolist(), rel=0.15)
    assert holds(found.sd, stats.gmean(sds))


def test_a_long_table_of_many_levels_keeps_the_slope_out_of_the_sd(rng):
    level = rng.uniform(0, 100, 4000)
    table = pd.DataFrame({"level": level, "response": rng.normal(10 * level, 1)})
    assert fit_settings(table, level_kind="other").sd.value == pytest.approx(1, rel=0.05)


@pytest.mark.parametrize("period", [None, 180])
@pytest.mark.parametrize("odd", [30, 50])
def test_a_bias_at_one_level_is_neither_noise_nor_lapses(period, odd, rng):
    level = np.repeat([10, 20, 30, 40, 50], 30)
    table = pd.DataFrame({"level": level, "response": rng.normal(level - 8 * (level == odd), 1)})
    found = fit_settings(table, period=period)
    assert found.bias.value == pytest.approx((table["response"] - level).mean(), abs=0.05)
    assert found.sd.value == pytest.approx(1, rel=0.2) and found.lapse.value < 0.02
    assert period or found.gain.value == pytest.approx(
        np.polyfit(level, table["response"], 1)[0], abs=0.005
    )
    assert "The bias differs between levels" in found.summary().verdict


@pytest.mark.parametrize(
    ("vary", "other", "compared"),
    [
        ("contrast", {"step": 0.005}, True),
        ("contrast", {"scale": "log10"}, False),
        ("sd_deg", {"step": 0.005}, True),
        ("sd_deg", {"path": "probe.frequency_cpd", "range": [0.1, 0.9]}, False),
    ],
)
def test_only_settings_in_one_unit_are_compared(tmp_path, vary, other, compared):
    probe = {"kind": "gabor", "contrast": 0.2, "position_deg": [8, 0]}
    block = {"task": "adjust", "vary": vary, "levels": [0.3], "repeats": 10}
    block |= {"stimulus": {"kind": "gabor"} | ({} if vary == "contrast" else {"contrast": 0.3})}
    block |= {"with": {"probe": {"stimulus": probe, "during": "answer"}}}
    dial = {"path": "probe.contrast", "range": [0.01, 0.9], "step": 0.01}
    blocks = [block | {"name": "a", "adjust": dial}, block | {"name": "b", "adjust": dial | other}]
    config = tmp_path / "config.yaml"
    config.write_text(json.dumps({"observer": {"sensory_sd": 0.03}, "blocks": blocks}))
    (report,) = analyse(record_simulated(config, subject="01", data=tmp_path, seed=1)).reports
    assert bool(report.results["contrasts"]) == compared


def test_a_bias_of_half_a_turn_is_not_averaged_away(rng):
    level = np.repeat([0, 45, 90, 135], 40)
    response = rng.normal(level + 90, np.where(level % 90, 6, 2)) % 180
    found = fit_settings(pd.DataFrame({"level": level, "response": response}), period=180)
    assert found.model.bent and abs(found.bias.value) == pytest.approx(90, abs=1.5)
    matches, errors = Figure(), Figure()
    for chart, figure in zip(found.charts(), (matches, errors), strict=True):
        chart.draw(figure)
    assert np.ptp(matches.axes[0].lines[0].get_ydata() - level) < 45
    x, height = errors.axes[0].lines[0].get_data()
    assert np.cov(x, aweights=height) ** 0.5 == pytest.approx(np.hypot(6, 2) / 2**0.5, rel=0.25)


def test_a_curved_match_with_one_setting_at_each_level_has_its_mean_bias(rng):
    level = np.geomspace(1, 64, 200)
    mean = 2 * level**0.6
    found = fit_settings(pd.DataFrame({"level": level, "response": rng.normal(mean, 0.05 * mean)}))
    assert found.bias.value == pytest.approx((mean - level).mean(), abs=0.15)
    assert found.gain.value == pytest.approx(np.polyfit(level, mean, 1)[0], abs=0.02)
    assert found.sd.value == pytest.approx(0.05 * stats.gmean(mean), rel=0.2)


def test_a_match_across_kinds_is_given_in_the_unit_of_its_dial(tmp_path):
    dial = {"path": "probe.size_deg", "range": [0.5, 8], "step": 0.1}
    block = rig.adjust(adjust=dial, levels=[1, 2], repeats=5, observer={"sensory_sd": 0.3})
    found = fit_settings(record_simulated(rig.experiment(block), subject="01", data=tmp_path))
    assert {q.kind.unit for q in found.quantities() if q.main} == {"Probe size (deg)"}


def test_nulling_is_doubted_as_a_match_and_measured_once_its_kind_is_stated(tmp_path, rng):
    level = np.repeat([-30, -15, 0, 15, 30], 10)
    table = pd.DataFrame({"level": level, "response": rng.normal(level / 10, 1)})
    assert "do not follow the level" in fit_settings(table, period=180).bias.reason
    config = rig.experiment(rig.adjust(level_kind="other"))
    found = fit_settings(record_simulated(config, subject="01", data=tmp_path))
    assert [q.level for q in found.quantities() if q.name == "mean"] == [0, 45, 90, 135]
