"""A block's `analyse:`, and `analyse --by`."""

import numpy as np
import pandas as pd
import pytest
import rig

from psybooth.analysis import InputError, analyse, fit_means, read_session
from psybooth.analysis.means.statistics import mean_direction
from psybooth.experiments.config import load_experiment
from psybooth.runner.record import record_simulated

CONFIG = """\
blocks:
  - task: choice
    stimulus: {kind: gabor}
    alternatives:
      - {name: left, set: {orientation_deg: -45}}
      - {name: right, set: {orientation_deg: 45}}
    keys: {left: left, right: right}
    levels: [0.005, 0.01, 0.02, 0.04, 0.08]
    repeats: 10
    conditions: {frequency_cpd: [1, 2, 4]}
    timing: {stimulus_ms: 100}
    analyse:
%s
observer: {sensory_sd: 0.015}
"""
ASKED = """\
      - {measure: response_time, by: alternative, where: {correct: 1}, slope: frequency_cpd}
      - {measure: threshold, by: session}
      - {measure: correct, by: previous.correct, label: Seen}
      - {measure: threshold, slope: frequency_cpd}
      - {measure: response_time, statistic: median, slope: contrast}"""


def load(folder, asked):
    (folder / "config.yaml").write_text(CONFIG % asked)
    return load_experiment(folder / "config.yaml")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("measures")
    config = load(folder, ASKED)
    for seed in (1, 2):
        record_simulated(config, subject="01", data=folder / "data", seed=seed)
    return folder / "data"


@pytest.fixture(scope="module")
def rows(data):
    analysis = analyse(data / "sub-01")
    page = analysis.path.read_text("utf-8")
    assert "fault in psybooth" not in page and "was not drawn" not in page
    assert "Not fitted" not in page
    return pd.read_csv(analysis.path.with_name("measures.csv"))


def test_a_slope_joins_the_conditions_along_it_and_is_in_ms(data, rows):
    trials = read_session(data).query("alternative == 'left'")
    right = trials.query("correct == 1")
    own = rows.query("alternative == 'left'").set_index("quantity")["value"]
    slope = np.polyfit(right.frequency_cpd, 1000 * right.response_time, 1)[0]
    assert own["slope"] == pytest.approx(slope)
    assert own["accuracy"] == pytest.approx(trials.correct.mean())


def test_the_previous_trial_is_the_one_last_shown_in_any_condition(data, rows):
    trials = read_session(data)
    before = trials.groupby(["session", "block"]).correct.shift()
    wanted = trials.correct[(before == 0) & (trials.frequency_cpd == 2)].mean()
    found = rows.query("result == 'Seen' and frequency_cpd == 2 and `previous.correct` == 0")
    assert found["value"].tolist() == pytest.approx([wanted])
    fitted = fit_means(data, measure="correct", by="previous.correct", where={"frequency_cpd": 2})
    assert fitted["0"].mean.value == pytest.approx(wanted)


def test_a_threshold_by_session_is_that_of_analysing_by_session(data, rows, tmp_path):
    apart = analyse(data / "sub-01", by="session", output=tmp_path).tidy()
    apart = apart[apart.result.isna() & (apart.quantity == "threshold")]
    asked = rows.query("result == 'Threshold by session'")
    assert len(asked) == 6 and set(asked.session) == {1, 2}
    assert np.isin(asked["value"].round(9), apart["value"].astype(float).round(9)).all()
    with pytest.raises(InputError, match="did you mean session"):
        analyse(data, by="sesion", output=tmp_path)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ("{measure: respons_time}", 'did you mean "response_time"'),
        ("{measure: correct, by: colour}", "no 'colour'"),
        ("{measure: correct, by: previous.respnse}", "previous.response"),
        ("{measure: correct, where: {alternative: up}}", "no 'up'"),
        ("{measure: correct, slope: alternative}", "needs numbers"),
        ("{measure: sigma}", "no 'sigma'"),
        ("{measure: threshold, statistic: median}", "logged column"),
    ],
)
def test_what_cannot_be_analysed_is_refused_with_its_line(tmp_path, asked, message):
    with pytest.raises(InputError, match=rf"config.yaml:13: .*{message}"):
        load(tmp_path, f"      - {asked}")


def test_trials_that_where_leaves_out_are_counted_and_a_group_may_be_lacking(tmp_path):
    config = load(
        tmp_path, "      - {measure: response_time, by: group, where: {alternative: left}}"
    )
    session = record_simulated(config, subject="01", data=tmp_path / "data", seed=1)
    found = [each for each in analyse(session).to_dict()["results"] if "result" in each]
    assert [(each["n_trials"], each["left_out"]) for each in found] == [
        (25, {"where alternative is not left": 25})
    ] * 3


SEARCH = """\
observer: {scale: {kind: table, points: {0: 0, 1: 9}}, response_time_slope_ms: 20}
blocks:
  - stimulus:
      kind: array
      layout: {kind: grid, columns: 4, rows: 4, spacing_deg: 2.4}
      element: {kind: shape, shape: l, size_deg: 0.9, contrast: 0.8}
      signal: {%s set: {shape: t}}
    repeats: 20
    analyse: [{measure: response_time, slope: count}]
"""
BY_CHOICE = """\
    task: choice
    levels: [4, 8, 16]
    alternatives: {present: {signal.count: 1}, absent: {signal.count: 0}}
    keys: {present: j, absent: f}
"""
BY_YES_NO = """\
    task: yes-no
    vary: signal.count
    levels: [1]
    conditions: {count: [4, 16]}
"""


@pytest.mark.parametrize("text", [SEARCH % "count: 1," + BY_CHOICE, SEARCH % "" + BY_YES_NO])
def test_a_search_with_no_errors_has_a_slope_for_each_item_and_no_concern(tmp_path, text):
    (tmp_path / "search.yaml").write_text(text)
    session = record_simulated(tmp_path / "search.yaml", subject="01", data=tmp_path / "d", seed=1)
    printed = repr(analyse(session))
    assert "ms per item" in printed and "No check failed" in printed
    assert "Threshold" not in printed


def simulated(folder, config, seed=1):
    (folder / "own.yaml").write_text(config)
    return record_simulated(folder / "own.yaml", subject="01", data=folder / "data", seed=seed)


@pytest.mark.parametrize("along", ["previous.response_time", "duration", "onset"])
def test_a_slope_over_a_logged_time_is_in_ms_per_ms(tmp_path, along):
    session = simulated(tmp_path, CONFIG.replace("conditions:", "#") % "      - {measure: correct}")
    log = read_session(session)
    log["previous.response_time"] = log.groupby("block")["response_time"].shift()
    log = log.dropna(subset=along)
    found = fit_means(session, slope=along).quantities()[0]
    assert found.kind.unit == "ms per ms"
    slope = np.polyfit(log[along], log["response_time"], 1)[0]
    assert found.estimate.value == pytest.approx(slope, rel=1e-4)


CIRCLE = """\
observer: {pse: 2, sensory_sd: 10}
blocks:
  - task: adjust
    stimulus: {kind: gabor, contrast: 0.3}
    adjust: {path: orientation_deg, range: [0, 180], step: 1}
    conditions: {frequency_cpd: [1, 2]}
    repeats: 20
    with: {probe: {stimulus: {kind: gabor, contrast: 0.3, position_deg: [9, 0]}, during: answer}}
    then: [{name: seen, adjust: {path: probe.orientation_deg, range: [0, 180], step: 1}}]
    analyse: [{measure: mean, label: Tilt}]
"""


@pytest.mark.parametrize("statistic", ["mean", "median"])
def test_errors_near_half_a_turn_are_averaged_round_their_circle(tmp_path, statistic):
    asked = {"name": "seen", "adjust": rig.adjust()["adjust"], "correct": "orientation_deg"}
    block = rig.yes_no(repeats=20, then=[asked], observer={"pse": 88, "sensory_sd": 10})
    config = rig.experiment(block | {"with": rig.adjust()["with"]})
    session = record_simulated(config, subject="01", data=tmp_path, seed=1)
    (q,) = fit_means(session, measure="seen_error", statistic=statistic).quantities()
    assert q.estimate.value % 180 == pytest.approx(88, abs=5) and q.kind.unit == "deg"


def test_a_circular_means_interval_covers_where_half_the_answers_are_guesses():
    rng, covered = np.random.default_rng(0), []
    for _ in range(200):
        values = np.append(rng.normal(175, 15, 60), rng.uniform(-180, 180, 60))
        found = mean_direction((values + 180) % 360 - 180, 360)
        covered.append((175 - found.ci[0]) % 360 < found.ci[1] - found.ci[0])
    assert 0.91 <= np.mean(covered) <= 0.995


def test_the_report_on_a_circle_has_its_measures_and_every_fit(tmp_path):
    (report,) = analyse(simulated(tmp_path, CIRCLE)).reports
    page = report.path.read_text("utf-8")
    assert "Tilt" in page and page.count("How the settings scatter") >= 2


def test_the_slope_of_a_threshold_has_both_units(tmp_path):
    asked = "      - {measure: threshold, slope: frequency_cpd}"
    (report,) = analyse(simulated(tmp_path, CONFIG % asked)).reports
    units = {
        q.kind.unit
        for fit in report.estimates
        for q in fit.quantities
        if q.name == "slope" and fit.asked
    }
    assert units == {"contrast per cycles/deg"}


def test_one_request_in_two_blocks_keeps_each_ones_unit(tmp_path):
    asked = {"analyse": [{"measure": "response", "label": "Setting"}], "levels": [2, 4]}
    size = {"adjust": {"path": "probe.contrast", "range": [0, 1], "step": 0.01}, "name": "other"}
    config = rig.experiment(rig.adjust(**asked), rig.adjust(**asked, **size))
    (report,) = analyse(record_simulated(config, subject="01", data=tmp_path)).reports
    found = [fit for fit in report.estimates if fit.asked]
    assert [fit.quantities[0].kind.unit for fit in found] == ["deg", ""]
    assert found[0].family != found[1].family
