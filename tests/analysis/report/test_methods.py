"""The methods text says what was really run, each thing in its own task's paragraph."""

import copy
import re
import shutil
from pathlib import Path

import pytest
import rig
import yaml

from psybooth.analysis import analyse
from psybooth.analysis.logs.format import FORMAT_VERSION
from psybooth.analysis.logs.sessions import all_trials, find_sessions, read_place
from psybooth.analysis.report.methods_text.block import StoredBlock, in_whole_frames
from psybooth.analysis.report.methods_text.references import cited_in
from psybooth.analysis.report.methods_text.tasks import paragraph
from psybooth.analysis.report.methods_text.text import methods_text
from psybooth.experiments.config import load_experiment, presets
from psybooth.experiments.design.sequence import Sequence
from psybooth.experiments.showing.whole_frames import durations
from psybooth.runner.record import record_simulated
from psybooth.runner.storage.tidying import discard

PRESETS = [name for name in presets() if name != "monitor"]
AXIS = {"name": "Level", "unit": "", "scale": "linear"}


def paragraphs(path):
    sessions = [read_place(place) for place in find_sessions([path])]
    return dict(methods_text(sessions, all_trials(sessions), []).paragraphs)


def described(settings):
    return paragraph(StoredBlock(settings, AXIS, FORMAT_VERSION), scored=True)


def numbers(written, stored, path=()):
    """The path of each number that the YAML gives, as it stands in the stored config."""
    if isinstance(written, dict) and isinstance(stored, dict):
        for key in written.keys() & stored.keys():
            yield from numbers(written[key], stored[key], (*path, key))
    elif isinstance(written, list) and isinstance(stored, list):
        for at, pair in enumerate(zip(written, stored, strict=True)):
            yield from numbers(*pair, (*path, at))
    elif isinstance(stored, int | float) and not isinstance(stored, bool):
        yield path


@pytest.mark.parametrize("preset", PRESETS)
def test_each_number_that_reaches_the_observer_changes_its_task_s_paragraph(preset):
    written = yaml.safe_load(presets()[preset].read_text("utf-8"))["blocks"]
    for given, stored in zip(written, load_experiment(preset).resolved()["blocks"], strict=True):
        text = described(stored)
        assert not re.search(r"Further settings|None|[a-z]_[a-z]|[{}]", text)
        for *way, last in numbers(given, stored):
            overridden = (
                f"{last}'" in str(stored["conditions"]) and way[0] != "conditions" if way else False
            )
            if overridden or re.search("observer|scale|curve|analyse", str([*way, last])):
                continue
            changed = section = copy.deepcopy(stored)
            for step in way:
                section = section[step]
            section[last] += 1
            assert described(changed) != text, (*way, last)


def test_a_setting_or_a_kind_that_has_no_words_yet_is_printed_from_its_name():
    (stored,) = load_experiment("contrast-2ifc").resolved()["blocks"]
    stimulus = {"kind": "spiral", "turns": 3, "width_deg": 2.5}
    text = described(stored | {"stimulus": stimulus, "task": "toy", "pause_ms": 70})
    assert all(words in text for words in ("“spiral”", "turns 3", "width 2.5°", "pause 70 ms"))


def test_tasks_that_share_settings_each_keep_their_own(tmp_path):
    def lasting(ms, timing=rig.BRIEF):
        return {"timing": timing | {"stimulus_ms": ms}}

    payoffs = {"hit": 7, "miss": -3, "false_alarm": -11, "correct_rejection": 2}
    blocks = [
        rig.yes_no(criteria=[{"name": "paid", "payoffs": payoffs}], **lasting(200)),
        rig.rating(adaptation_s=45, **lasting(1000)),
        rig.two_intervals(**lasting(200, rig.QUICK)),
    ]
    record_simulated(rig.experiment(*blocks), subject="01", data=tmp_path)
    found = paragraphs(tmp_path)
    tasks = [text for heading, text in found.items() if heading.startswith("Task")]
    assert [re.findall(r"lasted (\d+) ms", text) for text in tasks] == [["200"], ["1000"], ["200"]]
    assert ["for 45 s" in text for text in tasks] == [False, True, False]
    assert "7 for a hit, −3 for a miss, −11 for a false alarm and 2 for a correct" in tasks[0]
    assert "in the order 1, 2, 3" in found["Sessions"]


def test_each_analysis_has_its_own_paragraph_and_each_citation_a_reference(tmp_path):
    blocks = rig.rating(), rig.two_intervals(answers="ternary"), rig.two_intervals()
    record_simulated(rig.experiment(*blocks), subject="01", data=tmp_path, seed=1)
    *parts, references = analyse(tmp_path / "sub-01").to_dict()["methods"].split("\n\n")
    analyses = [text for text in parts if text.startswith("Analysis")]
    assert ["indecision model" in text for text in analyses].count(True) == 1
    assert all("interval" in text for text in analyses) and len(analyses) >= 3
    cited = set(re.findall(r"[a-z.],? \(?((?:19|20)\d\d)\)", " ".join(parts)))
    assert cited == set(re.findall(r"\((\d{4})\)\.", references))


def test_every_work_that_a_summary_cites_has_a_reference():
    source = Path(__file__).parents[3] / "analysis"
    for file in [*source.glob("*/summary.py"), *source.glob("*/result.py")]:
        text = re.sub(r'"\s+f?"', "", re.sub(r'""".*?"""', "", file.read_text("utf-8"), flags=re.S))
        for citation in re.findall(r"[A-Z][\w&,. -]+,? \(?(?:19|20)\d\d\)", text):
            assert cited_in(citation), (file.name, citation)


def test_discarded_sessions_are_counted_with_their_reason(tmp_path):
    for _ in range(2):
        record_simulated(rig.experiment(rig.rating()), subject="01", data=tmp_path)
    discard(tmp_path / "sub-01" / "ses-02", "fell asleep")
    text = paragraphs(tmp_path)["Sessions"]
    assert "from 1 session of" in text and "discarded 1 further session: “fell asleep”" in text


def test_format_1_sessions_are_described_from_their_config(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "logs" / "simulated_format_1", tmp_path / "data")
    tasks = [heading for heading in paragraphs(tmp_path) if heading.startswith("Task")]
    assert len(tasks) == 3 and not re.search("Further|None", str(paragraphs(tmp_path)))


def test_conditions_and_measured_durations_are_given_once(tmp_path):
    conditions = {"frequency_cpd": [1, 2], "position_deg": [[0, 0], [5, 0]]}
    timing = rig.QUICK | {"stimulus_ms": 110}
    block = rig.two_intervals(conditions=conditions, condition_order="blocked", timing=timing)
    rig.record_on(rig.FakeDisplay(), rig.experiment(block), tmp_path)
    text = " ".join(paragraphs(tmp_path).values())
    once = ["1 or 2 cycles/deg", "(0, 0) or (5, 0)°", "0.05, 0.1 and 0.2", "in blocks"]
    once += ["lasted 110 ms", "a median of 116.7 ms", "cycles/deg"]
    assert [text.count(words) for words in once] == [1] * 7


def test_a_change_of_display_is_a_concern_and_each_display_is_described(tmp_path):
    config = rig.experiment(rig.yes_no(repeats=4))
    for distance_mm in (600, 900):
        profile = rig.monitor(distance_mm=distance_mm)
        rig.record_on(rig.FakeDisplay(), config, tmp_path, profile=profile)
    results = analyse(tmp_path / "sub-01").to_dict()
    assert any("different displays" in text and "900 mm" in text for text in results["warnings"])
    assert re.search("ses-01.*600 mm.*ses-02.*900 mm", results["methods"])


def test_instructions_that_only_some_sessions_had_name_those_sessions(tmp_path):
    for seed, more in enumerate([{"instructions": "Sit still.", "sitting_limit_min": 40}, {}]):
        config = rig.experiment(rig.yes_no(), **more)
        record_simulated(config, subject="01", data=tmp_path, seed=seed)
    text = paragraphs(tmp_path)["Sessions"]
    assert "In sub-01 ses-01, each sitting began with: “Sit still.”" in text
    assert "In sub-01 ses-01, a sitting lasted at most 40 min" in text


@pytest.mark.parametrize(
    ("block", "other"),
    [
        (rig.two_intervals(), "a blank"),
        (rig.two_intervals(conditions={"pedestal": [0, 0.1]}), "the pedestal alone"),
        (rig.yes_no(stimulus=rig.GABOR | {"pedestal": 0.2}), "the pedestal alone"),
        (rig.two_intervals(stimulus={"kind": "dots"}), "a reference"),
        (rig.two_intervals(blank_level=0.02), "a reference"),
    ],
)
def test_only_an_empty_presentation_is_called_a_blank(block, other):
    text = described(rig.experiment(block).resolved()["blocks"][0])
    assert re.findall("(?:test and|signal or) (a blank|the pedestal alone|a reference)", text) == [
        other
    ]
    assert "the blank" not in text or other == "a blank"


def test_a_random_setting_is_said_to_be_drawn_as_often_as_it_was(tmp_path):
    angle, wait = {"uniform": [0, 180]}, {"uniform": [100, 200]}
    tilted = rig.GABOR | {"contrast": 0.5, "orientation_deg": angle}
    adaptor = {"stimulus": tilted, "duration_ms": 100}
    block = rig.two_intervals(stimulus=rig.GABOR | {"phase_deg": angle}, before={"first": adaptor})
    block["timing"] |= {"fixation_ms": wait}
    block["conditions"] = [{"name": "slow", "set": {"timing.between_ms": wait}}]
    folder = record_simulated(rig.experiment(block), subject="01", data=tmp_path, seed=1)
    text = " ".join(paragraphs(folder).values())
    assert dict(re.findall(r"(\w+) \(in \w+\) (?:was )?drawn for each (\w+)", text)) == {
        "phase": "presentation",
        "orientation": "trial",
        "fixation": "trial",
        "presentations": "trial",
    }


def test_a_dial_in_equal_ratios_is_described_by_the_step_that_it_took():
    dial = {"path": "probe.size_deg", "range": [0.5, 5], "step": 0.3, "scale": "log10"}
    text = described(rig.experiment(rig.adjust(adjust=dial)).resolved()["blocks"][0])
    assert "in steps of 0.333 log10 units" in text


@pytest.mark.parametrize("hz", [60, 85, 144])
def test_times_that_were_rounded_to_frames_are_given_as_shown(hz):
    cue = {"stimulus": rig.GABOR | {"contrast": 0.5}, "duration_ms": 90, "blank_ms": 125}
    config = rig.experiment(rig.classify(before={"cue": cue}, timing={"stimulus_ms": 110}))
    text = in_whole_frames(StoredBlock(config.resolved()["blocks"][0], AXIS, FORMAT_VERSION), hz)
    shown = durations(Sequence(config, 1).next_trial().timeline(), hz)
    off = {d.asked_ms: round(d.shown_ms, 1) for d in shown if abs(d.shown_ms - d.asked_ms) >= 0.5}
    said = {float(a): float(b) for a, b in re.findall(r"([\d.]+) ms became ([\d.]+)", text)}
    assert said.items() >= off.items() and off


@pytest.mark.parametrize(("vary", "covers"), [(None, False), ("size_deg", True)])
def test_a_coloured_shape_is_said_to_cover_only_if_it_has_no_contrast(vary, covers):
    disc = {"kind": "shape", "shape": "disc", "colour": "red"}
    config = rig.experiment(rig.classify(stimulus=disc, vary=vary, levels=[0.5, 1]))
    assert ("covering" in described(config.resolved()["blocks"][0])) == covers
    assert Sequence(config, 1).next_trial().intervals[0][0].stimulus.covers == covers


def test_an_array_with_a_colour_of_its_own_is_described():
    element = {"kind": "shape", "shape": "disc", "contrast": 0.3}
    array = {"kind": "array", "layout": {"kind": "ring", "size_deg": 4}, "element": element}
    block = rig.classify(stimulus=array | {"colour": "red"}, vary="count", levels=[3, 4])
    assert "colour red" in described(rig.experiment(block).resolved()["blocks"][0])


def test_times_that_conditions_and_alternatives_set_are_rounded_unless_they_are_a_tones():
    alternatives = {name: {"timing.stimulus_ms": ms} for name, ms in [("a", 110), ("b", 200)]}
    block = rig.choice(alternatives=alternatives, keys={"a": "a", "b": "b"}, timing={}, repeats=2)
    block |= {"with": {"beep": {"stimulus": {"kind": "tone"}, "duration_ms": 7}}}
    config = rig.experiment(block | {"conditions": {"beep.duration_ms": [7, 25]}})
    text = in_whole_frames(StoredBlock(config.resolved()["blocks"][0], AXIS, FORMAT_VERSION), 60)
    assert text == "in whole frames at 60 Hz, 110 ms became 116.7 ms"
