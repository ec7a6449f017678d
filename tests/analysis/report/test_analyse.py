"""`analyse`: what is fitted, what is pooled, and what the report admits."""

import csv
import hashlib
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rig
from scipy import stats

from psybooth.analysis import InputError, analyse
from psybooth.analysis.report.files import write_csv
from psybooth.runner.record import record_simulated

DETECTION = rig.two_intervals(levels=[0.02, 0.05, 0.1, 0.2, 0.4], repeats=30)
YES_NO = rig.yes_no(repeats=40)
NASTY = "x</td><script>document.title='run'</script> $\\frac$ [red]"


def simulate(root, *blocks, subject="01", seed=1):
    return record_simulated(rig.experiment(*blocks), subject=subject, data=root, seed=seed)


def fits(analysis, name):
    return [each for each in analysis.to_dict()["results"] if each["analysis"] == name]


def concerns(analysis):
    return {c["topic"]: c["text"] for c in analysis.to_dict()["checks"] if c["passed"] is False}


def near(estimate, truth):
    """Within about three standard errors, so that chance seldom fails a right fit."""
    low, high = estimate["ci"]
    value = estimate["value"]
    return value - 1.6 * (value - low) < truth < value + 1.6 * (high - value)


@pytest.fixture(scope="module")
def four_tasks(tmp_path_factory):
    config = Path(__file__).with_name("four_tasks.yaml")
    data = tmp_path_factory.mktemp("four")
    return analyse(record_simulated(config, subject="01", data=data, seed=1))


def test_one_report_recovers_the_observer_in_all_four_tasks(four_tasks):
    [scale], [two_ifc], [yes_no] = (fits(four_tasks, n) for n in ("mlds", "discrimination", "sdt"))
    *assumptions, ternary = fits(four_tasks, "indecision")
    assert near({"value": scale["sigma"], "ci": scale["sigma_ci"]}, 2 * 0.07)
    assert scale["scale_normalised"] == pytest.approx(np.linspace(0, 1, 8) ** 2, abs=0.06)
    for threshold in two_ifc["thresholds"]:
        assert near(threshold, 70 * np.sqrt((40 / 70) ** 2 + 0.07 * threshold["dprime"]))
    assert len(two_ifc["thresholds"]) == 6 and len(assumptions) == 2
    for name, truth in {"alpha": -2.05, "beta": 0.08, "delta1": -2, "delta2": 2.5}.items():
        assert near(ternary[name], truth)
    assert near(yes_no["dprime"], np.log1p(2 * np.exp((-2 + 2.05) / 0.08)))
    assert near(fits(four_tasks, "threshold-comparison")[0]["factor"], 2)


def test_the_files_beside_the_report_hold_the_same_numbers(four_tasks):
    folder = four_tasks.path.parent
    assert json.loads((folder / "results.json").read_text("utf-8")) == four_tasks.to_dict()
    tables = {path.stem: pd.read_csv(path, dtype={"subject": str}) for path in folder.glob("*.csv")}
    assert set(tables) == {"mlds", "psychometric", "indecision", "sdt", "comparison"}
    assert sum(map(len, tables.values())) == len(four_tasks.tidy())
    scale = tables["mlds"].query("quantity == 'scale'")
    assert scale["value"].tolist() == pytest.approx(fits(four_tasks, "mlds")[0]["scale"])
    assert set(scale["subject"]) == {"01"} and set(scale["mode"]) == {"simulated"}


def test_the_report_answers_first_and_needs_no_other_file(four_tasks):
    page = four_tasks.path.read_text("utf-8")
    order = ["Simulated data", 'id="verdict"', 'id="result"', "<h2>Difference scale"]
    order += ["<h2>Response times", "<h2>Timing", "<h2>How it was run", "<h2>Methods"]
    assert [page.index(text) for text in order] == sorted(page.index(text) for text in order)
    assert all(link.startswith("data:") for link in re.findall(r'src="(.*?)"', page))
    assert "was not drawn" not in page and "leaving out 10 practice trials" in page


def test_sessions_pool_only_where_name_settings_and_mode_agree(tmp_path):
    simulate(tmp_path, YES_NO)
    simulate(tmp_path, YES_NO | {"repeats": 20}, seed=2)
    simulate(tmp_path, YES_NO | {"timing": rig.BRIEF | {"stimulus_ms": 100}}, seed=3)
    simulate(tmp_path, YES_NO | {"name": "after"}, seed=4)
    rig.record_on(
        rig.FakeDisplay(), rig.experiment(YES_NO | {"repeats": 5}), tmp_path, mode="pilot"
    )
    pilot, simulated = analyse(tmp_path / "sub-01").reports
    assert [each["n_trials"] for each in pilot.results["results"]] == [10]
    assert (
        "Pilot data" in pilot.path.read_text("utf-8") and simulated.path.parent.name == "simulated"
    )
    sizes = {
        (each["group"]["condition"], each["group"].get("variant")): each["n_trials"]
        for each in simulated.results["results"]
    }
    assert sizes == {("contrast", 1): 120, ("contrast", 2): 80, ("after", None): 80}


def test_crossed_conditions_are_fitted_apart_compared_and_plotted_together(tmp_path):
    crossed = DETECTION | {"conditions": {"orientation_deg": [0, 90]}}
    longer = YES_NO | {"timing": rig.BRIEF | {"stimulus_ms": 100}}
    analysis = analyse(simulate(tmp_path, crossed, longer), figure_format="pdf")
    first, second = (each["threshold"]["value"] for each in fits(analysis, "psychometric"))
    [difference], [area] = fits(analysis, "difference"), fits(analysis, "area-comparison")
    assert difference["threshold"]["value"] == first - second and near(difference["threshold"], 0)
    assert area["group"]["condition"] == "contrast and contrast orientation_deg=0"
    assert "stimulus_ms (100.0 and 50.0)" in area["warnings"][0]
    together = analysis.path.parent / "figures" / "functions-together.pdf"
    assert together.read_bytes().startswith(b"%PDF")


def test_another_standard_frees_the_pse_and_several_standards_are_fitted_jointly(tmp_path):
    standards = [{"standard": 0.3, "levels": [0.1, 0.2, 0.3, 0.35, 0.4, 0.5, 0.7]}]
    observer = rig.OBSERVER | {"standard_shift": 0.6, "sensory_sd": 0.5}
    other = DETECTION | {"levels": None, "standards": standards, "observer": observer}
    other |= {"name": "other", "standard_stimulus": {"orientation_deg": 90}}
    ternary = DETECTION | {"answers": "ternary", "observer": rig.OBSERVER | {"delta2": 1.5}}
    pedestal = ternary | {"name": "pedestal", "levels": None, "standards": standards}
    analysis = analyse(simulate(tmp_path, other, ternary, pedestal))
    [function], [joint] = fits(analysis, "psychometric"), fits(analysis, "joint")
    assert near(function["pse"], 0.36) and not near(function["pse"], 0.3)
    assert joint["group"]["condition"] == "contrast + pedestal" and joint["trials"] == 360
    assert [each["standard"] for each in joint["by_standard"]] == [None, np.log10(0.3)]


def test_pooling_two_eyes_is_a_concern(tmp_path):
    for eye in ("left", "right"):
        config = rig.experiment(YES_NO | {"repeats": 5})
        rig.record_on(rig.FakeDisplay(), config, tmp_path, eye=eye)
    assert "(left and right) are pooled" in concerns(analyse(tmp_path / "sub-01"))["Eye"]


def test_dropped_frames_are_counted_left_out_and_flagged(tmp_path):
    flips = iter(range(10**6))
    display = rig.FakeDisplay(drops=lambda _scene, _gain: next(flips) % 37 == 0)
    folder = rig.record_on(display, rig.experiment(YES_NO), tmp_path).folder
    rows = rig.rows(folder)
    dropped = sum(row["dropped_frames"] != "0" for row in rows)
    spoiled = sum(row["excluded_reason"] == "dropped frame" for row in rows)
    analysis = analyse(folder)
    assert spoiled > 4 and fits(analysis, "sdt")[0]["n_trials"] == len(rows) - spoiled
    assert concerns(analysis)["Timing"].startswith(
        f"{dropped} of {len(rows)} trials had a dropped frame: {spoiled} were left out"
    )
    page = analysis.path.read_text("utf-8")
    assert "50.0 (50.0 to 50.0)" in page and "Simulated data" not in page
    for fact in (
        "400 × 250 mm",
        "60 Hz",
        "from 600 mm",
        "2027-01-01",
        f"{spoiled} trials (dropped",
    ):
        assert fact in analysis.to_dict()["methods"]


@pytest.mark.parametrize("trials", [0, 1, 3, 25])
def test_any_part_of_a_session_gets_a_report_that_says_so(tmp_path, trials):
    ternary = DETECTION | {"answers": "ternary"}
    folder = simulate(
        tmp_path, rig.triads(repeats=3), DETECTION, ternary, YES_NO, rig.rating(repeats=20)
    )
    for log in folder.rglob("*.tsv"):
        log.write_text("".join(log.read_text().splitlines(keepends=True)[: trials + 1]))
        sidecar = json.loads(log.with_suffix(".json").read_text("utf-8"))
        sidecar["psybooth"] |= {"finished": False, "rows": 0}
        log.with_suffix(".json").write_text(json.dumps(sidecar))
    analysis = analyse(folder)
    assert concerns(analysis)["Trials"].startswith(f"{5 * trials} of 450 trials")
    assert "fault in psybooth" not in analysis.path.read_text("utf-8")


def test_a_crashing_fit_or_chart_stops_nothing_else_and_touches_no_log(tmp_path, monkeypatch):
    def crash(*_args, **_options):
        raise ZeroDivisionError("on purpose")

    def digests():
        return {p: hashlib.sha256(p.read_bytes()).digest() for p in folder.rglob("*.*")}

    folder = simulate(tmp_path, rig.triads(repeats=3), YES_NO)
    before = digests()
    monkeypatch.setattr("psybooth.analysis.mlds.fit.read_judgments", crash)
    monkeypatch.setattr("psybooth.analysis.report.quality._draw_times", crash)
    analysis = analyse(folder)
    assert "ZeroDivisionError: on purpose" in fits(analysis, "mlds")[0]["error"]
    assert fits(analysis, "sdt")[0]["dprime"]["value"] > 0 and "Fit" in concerns(analysis)
    assert "was not drawn" in analysis.path.read_text("utf-8") and digests() == before


def test_an_unwritable_place_is_named_and_another_can_be_given(tmp_path):
    folder = simulate(tmp_path / "data", YES_NO)
    (tmp_path / "data" / "derivatives").touch()
    with pytest.raises(InputError, match=r"cannot write .*-o"):
        analyse(folder)
    assert analyse(folder, output=tmp_path / "out").path.is_relative_to(tmp_path / "out")


@pytest.fixture(scope="module")
def group(tmp_path_factory):
    root = tmp_path_factory.mktemp("group")
    logs = [
        next(simulate(root, YES_NO | {"name": NASTY}, subject=f"{n:02}", seed=n).rglob("*.tsv"))
        for n in range(1, 7)
    ]
    logs[1].write_bytes(b"\0" * 99)
    sidecar = json.loads(logs[2].with_suffix(".json").read_text("utf-8"))
    sidecar["psybooth"]["finished"] = False
    sidecar["psybooth"]["sittings"][0]["notes"] = "<img src=x onerror=alert(1)>"
    logs[2].with_suffix(".json").write_text(json.dumps(sidecar))
    return analyse(root, jobs=1)


def test_a_group_has_means_with_students_interval_and_flags(group):
    results = group.to_dict()
    flagged = {subject: flags for subject, flags in results["flags"].items() if flags}
    assert flagged == {"02": ["not analysed"], "03": ["unfinished"]}
    dprimes = {each["group"]["subject"]: each["dprime"]["value"] for each in fits(group, "sdt")}
    [mean] = (row for row in results["means"] if row["quantity"] == "dprime")
    interval = stats.ttest_1samp(list(dprimes.values()), 0).confidence_interval()
    assert (mean["ci_low"], mean["ci_high"]) == pytest.approx(interval) and mean["observers"] == 5
    others = [value for subject, value in dprimes.items() if subject != "03"]
    assert mean["unflagged_value"] == pytest.approx(np.mean(others))
    links = re.findall(r'href="(sub-.*?)"', group.path.read_text("utf-8"))
    assert len(links) == 5 and all((group.path.parent / link).is_file() for link in links)
    assert set(pd.read_csv(group.path.with_name("sdt.csv"))["condition"]) == {NASTY}


def test_contrast_thresholds_are_averaged_as_logarithms_and_missing_ones_are_owned(tmp_path):
    for subject, top in {"a": 0.05, "b": 0.2, "blind": 1e6}.items():
        observer = {"scale": {"kind": "power", "exponent": 2, "top": top}}
        simulate(tmp_path, DETECTION | {"observer": observer}, subject=subject)
    analysis = analyse(tmp_path)
    a, b, blind = (each["threshold"]["value"] for each in fits(analysis, "psychometric"))
    mean = analysis.to_dict()["means"][0]
    assert blind is None and analysis.to_dict()["flags"]["blind"] == ["guessing"]
    assert mean["mean"] == "geometric" and mean["doubtful"] + mean["not_obtainable"] == 1
    assert mean["unflagged_value"] == pytest.approx(np.sqrt(a * b))


def test_no_cell_of_a_csv_is_a_formula_and_numbers_stay_numbers(tmp_path):
    cells = ["=1+1", "@SUM(A1)", "-2+3", "\t+A1", "-1.5", -1.5, "01", "a=b"]
    path = write_csv(tmp_path / "table.csv", ["=name"], [cells])
    with path.open(newline="") as file:
        header, row = csv.reader(file)
    assert header == ["'=name"]
    assert row == ["'=1+1", "'@SUM(A1)", "'-2+3", "'\t+A1", "-1.5", "-1.5", "01", "a=b"]


def test_users_text_stays_text(group):
    page = (group.path.parent / "sub-03" / "report.html").read_text("utf-8")
    assert "<script" not in page and "<img src=x" not in page
    assert "&lt;img src=x onerror=alert(1)&gt;" in page and "1 concern." in page


def test_pages_link_to_each_other_and_every_link_leads_somewhere(tmp_path):
    def related(folder):
        path = tmp_path / "derivatives/psybooth" / folder / "report.html"
        page = path.read_text("utf-8")
        for link in re.findall(r'href="(?!data:)(.*?)"', page):
            assert f'id="{link[1:]}"' in page if link[0] == "#" else (path.parent / link).is_file()
        return re.findall(r">([^<]+)</a>", re.search('id="related">(.*?)</p>', page)[1])

    analyse(simulate(tmp_path, YES_NO))
    assert related("sub-01/ses-01") == []
    analyse(tmp_path)
    assert related("sub-01/ses-01") == ["Group", "sub-01"]
    assert related("sub-01") == ["Group", "ses-01"] and related("") == []
    analyse(simulate(tmp_path, YES_NO, seed=2))
    lacking = [f"{name} (lacks 1 newer session)" for name in ("Group", "sub-01")]
    assert related("sub-01/ses-02") == [*lacking, "ses-01"]
    analyse(tmp_path / "sub-01")
    analyse(simulate(tmp_path, YES_NO, subject="02"))
    assert related("sub-01/ses-02") == ["Group (lacks 2 newer sessions)", "sub-01", "ses-01"]


def test_a_pilots_methods_say_that_trials_with_dropped_frames_were_kept(tmp_path):
    def methods(mode):
        config, data = rig.experiment(rig.yes_no()), tmp_path / mode
        return analyse(rig.record_on(rig.FakeDisplay(), config, data, mode=mode).folder).to_dict()

    pilot, recorded = (methods(mode)["methods"] for mode in ("pilot", "recorded"))
    assert "dropped frame were kept" in pilot and "changed the timing" not in pilot
    assert "changed the timing" in recorded and "were kept" not in recorded


def test_two_simulations_with_one_seed_are_a_concern(tmp_path):
    for seed in 1, 2, 1:
        record_simulated(rig.experiment(YES_NO), subject="01", data=tmp_path, seed=seed)
    text = concerns(analyse(tmp_path / "sub-01"))["Trials"]
    assert "ses-01" in text and "ses-03" in text and "ses-02" not in text
