"""Values that an earlier block, or an earlier session, has measured."""

import html
import json

import lab
import numpy as np
import pytest
import rig

from psybooth.analysis import InputError, analyse, fit_psychometric, read_session
from psybooth.analysis.logs.pooling import pools
from psybooth.experiments.config import load_experiment
from psybooth.experiments.planning.carried import carried
from psybooth.experiments.scene import Composer
from psybooth.experiments.showing.displayable import check_displayable
from psybooth.runner.record import Request, record, record_simulated

LEVELS = [0.02, 0.04, 0.06, 0.08, 0.11, 0.15, 0.2, 0.3]
DETECT = rig.two_intervals(name="detect", levels=LEVELS, repeats=16)
THRICE = {"measured": "detect.threshold", "times": 3, "within": [0.05, 0.9]}
USES = {
    "a setting": (rig.classify(stimulus=rig.GABOR | {"contrast": THRICE}), "contrast"),
    "a condition": (
        rig.classify(stimulus=rig.GABOR, conditions={"contrast": [THRICE]}),
        "contrast",
    ),
    "a level": (rig.yes_no(levels=[THRICE]), "level"),
    "a logarithmic level": (rig.yes_no(levels=[THRICE], level_scale="log10"), "level"),
    "a standard": (
        rig.two_intervals(levels=None, standards=[{"standard": THRICE, "levels": [0.01, 0.95]}]),
        "standard",
    ),
}


def simulated(data, *blocks, seed=1, subject="01", **settings):
    config = rig.experiment(*blocks, **settings)
    return record_simulated(config, subject=subject, data=data, seed=seed)


def threshold(folder):
    (table,) = folder.rglob("*contrast2ifc*.tsv")
    found = fit_psychometric(table)
    fits = (
        [fit for group, fit in found if group["condition"] == "detect"]
        if hasattr(found, "__iter__")
        else [found]
    )
    return fits[0].threshold


def noted(folder):
    records = (json.loads(p.read_text("utf-8"))["psybooth"] for p in folder.rglob("*_events.json"))
    return [each for record in records for each in record.get("measured", ())]


@pytest.mark.parametrize("use", USES)
def test_a_block_runs_at_three_times_the_threshold_and_pools_over_sessions(tmp_path, use):
    block, column = USES[use]
    values = []
    for seed in (1, 2):
        folder = simulated(tmp_path, DETECT, block, seed=seed)
        estimate, trials = threshold(folder), read_session(folder).query("config_block == 2")
        values.append(trials[column].max())
        assert values[-1] == pytest.approx(3 * estimate.value, rel=1e-5)
        (note,) = noted(folder)
        assert note["ci"] == pytest.approx(estimate.ci) and note["session"] == f"0{seed}"
        assert note["values"][0]["value"] == pytest.approx(values[-1], rel=1e-5)
    (pool,) = pools(read_session(tmp_path).query("config_block == 2"))
    assert values[0] != values[1] and set(pool.rows["session"]) == {"01", "02"}


@pytest.mark.parametrize("use", ["a setting", "a level"])
def test_what_is_shown_is_the_logged_value_and_a_resumed_session_reads_it_back(
    tmp_path, monkeypatch, use
):
    block, column = USES[use]
    config = rig.experiment(DETECT, block | {"repeats": 30}, sitting_limit_min=0.03)
    request = Request(config, "01", "simulated", data=tmp_path, seed=1, window=False)
    while record(request).done <= 130:
        pass
    monkeypatch.setattr("psybooth.runner.measuring.estimate_from", None)
    while not (outcome := record(request)).finished:
        pass
    trials = read_session(outcome.folder).query(f"config_block == 2 and {column} > 0")
    assert trials["sitting"].nunique() > 1 and trials[column].nunique() == 1
    trial = config.logged_trial(trials.iloc[-1].to_dict(), seed=1)
    (scene,) = (each for each in Composer(rig.monitor()).scenes(trial) if each.pictures)
    assert scene.pictures[0].at(0).max() / 50 == pytest.approx(trials[column].max(), rel=0.03)


@pytest.mark.parametrize("method", ["staircase", "quest"])
def test_tomorrows_track_starts_from_todays_threshold(tmp_path, method):
    start = {"measured": "detect.threshold", "within": [0.02, 0.3], "otherwise": 0.2}
    rule = {"method": method, "trials": 80, "start": start}
    rule |= {"step_up": 0.03, "per_order": False} if method == "staircase" else {}
    block = DETECT | {"repeats": None, "adaptive": rule}
    block["observer"] = {"scale": {"kind": "power", "exponent": 2, "top": 0.1}}
    simulated(tmp_path, block, subject="02", seed=9)
    days = [simulated(tmp_path, block, seed=seed) for seed in (1, 2, 3)]
    expected = [0.2, *(threshold(day).value for day in days[:2])]
    if method == "quest":
        expected = [LEVELS[np.abs(np.subtract(LEVELS, each)).argmin()] for each in expected]
    assert [float(rig.rows(day)[0]["level"]) for day in days] == pytest.approx(expected, rel=1e-4)
    assert [noted(day)[0]["session"] for day in days] == [None, "01", "02"]


def test_another_stimulus_with_the_same_name_is_no_source(tmp_path):
    simulated(tmp_path, DETECT | {"stimulus": rig.GABOR | {"frequency_cpd": 2}})
    with pytest.raises(InputError, match=r"before block 1.*no earlier session.*\n.*`otherwise`"):
        simulated(tmp_path, USES["a level"][0], DETECT)
    assert len(list(tmp_path.glob("sub-01/ses-*"))) == 1


def test_the_other_eyes_threshold_is_no_source(tmp_path):
    level = THRICE | {"otherwise": 0.5}
    config, sources = rig.experiment(rig.yes_no(levels=[level]), DETECT), []
    for seed, eye in enumerate(["left", "right", "left"]):
        request = Request(
            config, "01", "simulated", data=tmp_path, seed=seed, window=False, eye=eye
        )
        sources.append(noted(record(request).folder)[0]["session"])
    assert sources == [None, None, "01"]


def test_a_threshold_that_the_trials_do_not_fix_stops_the_run(tmp_path):
    with pytest.raises(
        InputError, match=r"(?s)before block 2.*(missing|rough).*measure detect again"
    ):
        simulated(tmp_path, DETECT | {"levels": [0.001, 0.002, 0.003]}, USES["a level"][0])
    assert len(rig.rows(tmp_path)) == 48


def test_a_value_that_is_not_within_stops_the_run_until_the_bounds_are_widened(tmp_path):
    narrow = rig.yes_no(levels=[THRICE | {"within": [0.8, 0.9]}])
    with pytest.raises(InputError, match=r"not within 0.8 to 0.9.\nTo go on, widen `within`"):
        simulated(tmp_path, DETECT, narrow)
    folder = simulated(tmp_path, DETECT, USES["a level"][0])
    assert folder.name == "ses-01" and lab.stored(folder)["finished"]


@pytest.mark.parametrize("use", ["a setting", "a level"])
def test_check_tries_the_bounds(use):
    block = json.loads(json.dumps(USES[use][0]))
    veil = {"veil": {"stimulus": rig.GABOR | {"contrast": 0.5}}}
    with pytest.raises(InputError, match=r"blocks\[1\]: .*plus veil needs"):
        check_displayable(rig.experiment(DETECT, block | {"with": veil}), rig.monitor())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"measured": "detekt.threshold"}, 'no block is called "detekt"; did you mean "detect"'),
        ({"measured": "detect.pse"}, 'no one estimate "pse"; use threshold'),
        ({"measured": "threshold"}, "name a block and one of its estimates"),
        ({"condition": "a"}, "remove it"),
        ({"within": [0.1, 2]}, "negative light"),
        ({"within": [0.5, 0.1]}, "then a greater one"),
        ({"tims": 2}, 'did you mean "times"'),
    ],
)
@pytest.mark.parametrize("use", ["a setting", "a level"])
def test_a_mistake_in_a_measured_value_names_its_line(tmp_path, use, change, message):
    block = json.dumps(USES[use][0]).replace(
        json.dumps(THRICE), f"\n {json.dumps(THRICE | change)}"
    )
    path = tmp_path / "study.yaml"
    path.write_text(f'{{"blocks": [\n{json.dumps(DETECT)},\n{block}]}}')
    with pytest.raises(InputError, match=rf"study.yaml:[34]: blocks\[1\].*{message}"):
        load_experiment(path)


def test_a_measured_duration_is_logged_in_whole_frames_and_cannot_be_a_level(tmp_path):
    brief = THRICE | {"times": 700, "within": [16.7, 600]}
    with pytest.raises(ValueError, match="rounded to frames"):
        rig.experiment(
            DETECT,
            rig.classify(vary="timing.stimulus_ms", levels=[50, brief | {"within": [50, 200]}]),
        )
    first = DETECT | {"timing": {"gap_ms": 0, "stimulus_ms": 16.7, "between_ms": 0}, "repeats": 8}
    config = rig.experiment(first, rig.classify(timing={"gap_ms": 0, "stimulus_ms": brief}))
    trials = read_session(rig.record_on(rig.FakeDisplay(), config, tmp_path).folder).tail(8)
    shown_ms = 1000 * trials["stimulus_duration"].to_numpy()
    assert trials["timing.stimulus_ms"].to_numpy() == pytest.approx(shown_ms, abs=0.1)


def test_a_groups_report_has_one_condition_and_each_observers_value(tmp_path):
    block, _ = USES["a setting"]
    for seed in (1, 2, 3):
        simulated(tmp_path, DETECT, block | {"repeats": 15}, seed=seed, subject=f"0{seed}")
    analysis = analyse(tmp_path, jobs=1)
    results, page = analysis.to_dict(), analysis.path.read_text("utf-8")
    used = {each["subject"]: each["values"][0]["value"] for each in results["measured"]}
    assert used == read_session(tmp_path).groupby("subject")["contrast"].max().to_dict()
    assert all(f"{value:.4g}" in page for value in used.values()) and not any(
        "variant" in each["group"] for each in results["results"]
    )
    assert (
        "contrast was 3 times each observer's own threshold in their latest" in results["methods"]
    )


def test_simulate_runs_a_block_at_the_model_observers_threshold(tmp_path):
    block = rig.yes_no(levels=[THRICE | {"times": 2}], repeats=40)
    (_, later), (note,) = carried(rig.experiment(DETECT, block), seed=0)
    # In two intervals, 75% are correct at a d′ of 0.954.
    assert later.levels == pytest.approx([2 * 0.0954], rel=0.15) and "detect.threshold" in note


@pytest.mark.parametrize("task", [rig.two_intervals, rig.yes_no])
def test_performance_at_a_measured_level_pools_and_is_averaged_as_a_multiple(tmp_path, task):
    block = task(name="own", levels=[THRICE | {"times": 1.5}], repeats=60)
    for seed, subject in enumerate(["01", "01", "02", "03"]):
        simulated(tmp_path, DETECT, block, seed=seed, subject=subject)
    means = analyse(tmp_path, jobs=1).to_dict()["means"]
    (mean,) = (each for each in means if each["quantity"] == "dprime" and each["level"])
    assert (mean["level"], mean["observers"]) == (1.5, 3)
    trials = read_session(tmp_path / "sub-01").query("config_block == 2")
    assert (
        trials["level"].max() < 0.5
        and max(pools(trials, in_multiples=True)[0].rows["level"]) == 1.5
    )


def on_a_pedestal(**changes):
    tests = [THRICE | {"times": times, "within": [0.01, 0.9]} for times in (2.3, 2.6, 3, 3.5, 4.2)]
    standards = [{"standard": THRICE | {"times": 2}, "levels": tests}]
    return rig.two_intervals(name="own", levels=None, standards=standards, repeats=30) | changes


def test_thresholds_on_a_measured_standard_pool_and_are_averaged_as_multiples(tmp_path):
    for seed, subject in enumerate(["01", "01", "02", "03"]):
        simulated(tmp_path, DETECT, on_a_pedestal(), seed=seed, subject=subject)
    means = analyse(tmp_path, jobs=1).to_dict()["means"]
    own = [each for each in means if each["quantity"] == "threshold" and each["level"]]
    assert {(each["level"], each["observers"]) for each in own} == {(2, 3)}
    # The threshold at 75% has a d′ of 0.954, and this observer's scale is straight.
    (above,) = (each for each in own if each["performance"] == "d′ +1")
    assert above["ci_low"] < 2 + 1 / 0.954 < above["ci_high"] and "multiples" in above["axis"]


def test_an_estimate_from_a_block_with_a_measured_standard_is_a_real_level(tmp_path):
    tests = [THRICE | {"times": times, "within": [0.01, 0.9]} for times in (1, 2, 3, 4, 5)]
    block = on_a_pedestal(standards=[{"standard": THRICE, "levels": tests}])
    block["standard_stimulus"] = {"frequency_cpd": 2}
    later = rig.yes_no(levels=[{"measured": "own.pse", "within": [0.01, 0.9]}])
    trials = read_session(simulated(tmp_path, DETECT, block, later))
    used = trials.query("config_block == 3")["level"].max()
    assert used == pytest.approx(trials["standard"].max(), rel=0.15)


def test_multiples_are_called_so_and_are_not_compared_with_real_levels(tmp_path):
    fixed = rig.two_intervals(name="detect", levels=[*LEVELS, 0.6], repeats=16)
    block = rig.yes_no(levels=[THRICE | {"times": 0.6, "within": [0.01, 0.5]}], repeats=60)
    analysis = analyse(
        simulated(tmp_path, fixed, block | {"labels": {"level": "Strength"}}), jobs=1
    )
    page = html.unescape(analysis.path.read_text("utf-8"))
    axes = {pool.axis for pool in pools(read_session(tmp_path), in_multiples=True)}
    assert axes == {"Contrast", "Strength, in multiples of detect.threshold"}
    assert "Levels are multiples of each session's own detect.threshold" in page
    assert "ROC area against 2-IFC" not in page
