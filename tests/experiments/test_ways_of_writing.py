"""However a change is written, the trial, its log and its methods text agree."""

import numpy as np
import pytest
import rig

from psybooth.analysis.logs.format import FORMAT_VERSION
from psybooth.analysis.report.answers import easy_trials
from psybooth.analysis.report.methods_text.block import StoredBlock
from psybooth.analysis.report.methods_text.tasks import paragraph
from psybooth.experiments.design.covering import covering_trials
from psybooth.experiments.design.sequence import Sequence

PATCH = rig.GABOR | {"contrast": 0.3}
FLANKED = rig.GABOR | {"flankers": {"contrast": 0.3, "distance_deg": 2, "direction_deg": 90}}
LETTER = {"kind": "shape", "shape": "l", "contrast": 0.3}
SEARCH = {"kind": "array", "count": 4, "layout": {"kind": "ring", "size_deg": 6}, "element": LETTER}
RING = {"kind": "shape", "shape": "ring", "size_deg": 5, "contrast": 0.2}


def trials(block):
    return [trial for variant in block.variants for trial in covering_trials(block, variant)]


def targets(block):
    return [trial.setups[0][0].stimulus for trial in trials(block)]


def described(config, version=FORMAT_VERSION):
    axis = {"name": "Level", "unit": "", "scale": "linear"}
    return paragraph(StoredBlock(config.resolved()["blocks"][0], axis, version), scored=True)


def written_in(place, changes):
    """Blocks of which every trial has one of these changes."""
    if place == "alternatives":
        named = {"a": changes[0], "b": changes[1]}
        return rig.choice(alternatives=named, keys={"a": "a", "b": "b"}, repeats=2)
    if place == "named":
        listed = [{"name": f"c{i}", "set": each} for i, each in enumerate(changes)]
        return rig.yes_no(conditions=listed)
    (path,) = changes[0]
    return rig.yes_no(conditions={path: [each[path] for each in changes]})


PLACES = pytest.mark.parametrize("place", ["alternatives", "named", "crossed"])


@PLACES
def test_a_mapping_sets_only_what_it_names(load, place):
    changes = [{"flankers": {"distance_deg": distance}} for distance in (3, 4)]
    config = load(written_in(place, changes) | {"stimulus": FLANKED})
    shown = {(t.flankers.distance_deg, t.flankers.direction_deg) for t in targets(config.blocks[0])}
    assert shown == {(3, 90), (4, 90)} and "at 90° to the target" in described(config)


@PLACES
def test_a_colour_keeps_its_other_numbers_unless_it_takes_another_form(load, place):
    stimulus = rig.GABOR | {"colour": {"azimuth_deg": 0, "elevation_deg": 8}}
    changes = [{"colour": {"azimuth_deg": azimuth}} for azimuth in (45, 90)]
    (block,) = load(written_in(place, changes) | {"stimulus": stimulus}).blocks
    assert {each.colour.elevation_deg for each in targets(block)} == {8}
    changes = [{"colour": {"cones": cones}} for cones in ([1, 0, 0], [0, 0, 1])]
    config = load(written_in(place, changes) | {"stimulus": stimulus})
    assert {each.colour.elevation_deg for each in targets(config.blocks[0])} == {None}
    assert "elevation" not in described(config)


@PLACES
def test_a_signal_keeps_its_shape_and_takes_the_latest_colour(load, place):
    signal = {"count": 1, "set": {"shape": "t", "colour.azimuth_deg": 90}}
    changes = [{"signal.set": {"colour": colour}} for colour in ("red", "green")]
    block = written_in(place, changes) | {"stimulus": SEARCH | {"signal": signal}}
    (block,) = load(block | {"vary": "position_deg.x", "levels": [1, 2, 3]}).blocks
    signals = [each for trial in trials(block) for each in trial.elements() if each["signal"]]
    assert {(each["shape"], each["colour"]) for each in signals} == {("t", "red"), ("t", "green")}


def test_a_session_of_an_earlier_format_goes_on_with_whole_mappings(load):
    changes = [{"flankers": {"contrast": 0.2, "distance_deg": distance}} for distance in (3, 4)]
    config = load(written_in("named", changes) | {"stimulus": FLANKED})
    earlier = config.blocks[0].with_earlier_rules()
    assert {each.flankers.direction_deg for each in targets(earlier)} == {0}
    assert "90° to the target" not in described(config, version=2)


def test_a_drawn_mapping_takes_nothing_from_the_others(load):
    colour = {"one_of": [{"azimuth_deg": 0, "elevation_deg": 30}, {"azimuth_deg": 90}]}
    (block,) = load(rig.yes_no(stimulus=rig.GABOR | {"colour": colour})).blocks
    shown = {(each.colour.azimuth_deg, each.colour.elevation_deg) for each in targets(block)}
    assert shown == {(0, 30), (90, None)}


@PLACES
def test_where_the_level_sets_a_part_of_a_setting_the_log_has_what_was_shown(load, refusal, place):
    def block(*places):
        own = {"stimulus": PATCH, "vary": "position_deg.x", "levels": [1, 2, 4]}
        return written_in(place, [{"position_deg": at} for at in places]) | own

    for trial in trials(load(block([0, 3], [0, -3])).blocks[0]):
        logged = [trial.settings()[f"position_deg.{part}"] for part in "xy"]
        assert logged == trial.setups[0][0].stimulus.position_deg
        assert logged[0] == trial.fields["level"]
    assert "the level sets this" in refusal(block([4, 3], [-4, 3]))


@pytest.mark.parametrize("section", ["with", "before"])
def test_a_follower_that_is_shown_once_cannot_give_the_odd_interval_away(load, refusal, section):
    when = {"during": "trial"} if section == "with" else {"duration_ms": 100}
    block = rig.two_intervals(stimulus=PATCH, vary="position_deg.x")
    block[section] = {"ring": {"stimulus": RING, "follow_target": True, **when}}
    assert "position_deg.x differs between the intervals" in refusal(block)
    assert load(block | {"vary": "orientation_deg"})


@pytest.mark.parametrize(("answers", "asked"), [("2afc", "has less"), ("ternary", "has more")])
def test_below_the_blank_the_question_the_score_and_the_model_observer_agree(load, answers, asked):
    config = load(rig.two_intervals(answers=answers, blank_level=0.8, levels=[0.1, 0.2]))
    (block,), fields = config.blocks, Sequence(config, 1).next_trial().fields
    lower, higher = ("first", "second")[:: 1 if fields["test_position"] == 1 else -1]
    right = lower if asked == "has less" else higher
    assert asked in block.default_instructions() and block.correct(fields, right) == 1
    assert block.responses[np.argmax(block.probabilities(config.observer, fields))] == right


def test_dots_of_no_coherence_are_no_blank_and_a_colour_is_not_called_dark(load):
    dots = {"kind": "dots", "coherence": 0.5, "contrast": 0.8}
    block = rig.two_intervals(stimulus=dots, vary="timing.stimulus_ms", levels=[50, 100])
    assert "a reference (coherence 0)" in described(load(block | {"timing": {}}))
    conditions = [{"name": "grey"}, {"name": "white", "set": {"colour": "white"}}]
    block = rig.yes_no(stimulus={"kind": "shape", "shape": "disc"}, conditions=conditions)
    assert "dark" not in described(load(block))
    block = rig.classify(stimulus=SEARCH | {"colour": "red"}, vary="position_deg.x")
    assert "dark" not in described(load(block))


def test_a_stream_of_rings_goes_on_around_the_target(load):
    rings = {"stimulus": RING | {"contrast": {"one_of": [0.2, 0.4]}}, "repeat": 4}
    block = rig.classify(stimulus=LETTER)
    block["with"] = {"rings": rings | {"every_ms": 100, "duration_ms": 50, "onset_ms": -100}}
    assert "_" not in Sequence(load(block), 1).next_trial().settings()["rings.contrast"]


def test_a_mapping_is_logged_although_another_part_of_it_is_drawn(load):
    element = LETTER | {"orientation_deg": {"uniform": [0, 360]}}
    block = written_in("named", [{"element": {"size_deg": size}} for size in (0.6, 0.8)])
    block |= {"stimulus": SEARCH | {"element": element, "count": None}, "levels": [4]}
    logged = {trial.settings()["element.size_deg"] for trial in trials(load(block).blocks[0])}
    assert logged == {0.6, 0.8}


@pytest.mark.parametrize("task", [rig.two_intervals, rig.yes_no])
@pytest.mark.parametrize("rule", [{"method": "quest"}, {"method": "staircase", "step_up": 0.03}])
def test_a_track_finds_a_decrement_and_its_easy_trials_are_the_lowest(load, logged, task, rule):
    levels = {"from": 0.02, "to": 0.48, "step": 0.02}
    block = task(blank_level=0.5, levels=levels, repeats=None, adaptive=rule | {"trials": 60})
    shown = logged(load(block, observer={"sensory_sd": 0.06}))
    # Its d′ is 1 at 0.44, and 4 at 0.26.
    assert 0.26 < shown.query("level < 0.5")["level"].tail(20).median() < 0.46
    right, total = easy_trials(shown)
    assert right == total


@pytest.mark.parametrize("rule", [{"method": "quest"}, {"method": "staircase", "step_up": 1}])
def test_adaptive_same_different_shows_the_identical_pair_that_is_listed(load, logged, rule):
    standards = [{"standard": 45, "levels": [45, 47, 49, 51, 53, 57]}]
    block = rig.two_intervals(stimulus=PATCH, vary="orientation_deg", answers="same-different")
    block |= {"levels": None, "repeats": None, "standards": standards}
    observer = {"sensory_sd": 2, "delta1": -1.5, "delta2": 1.5}
    shown = logged(load(block | {"adaptive": rule | {"trials": 80}}, observer=observer))
    assert (shown["level"] == 45).sum() >= 5


@pytest.mark.parametrize("answers", ["2afc", "ternary"])
def test_an_earlier_session_below_the_blank_keeps_its_question(load, answers):
    (block,) = load(rig.two_intervals(answers=answers, blank_level=0.8, levels=[0.1, 0.2])).blocks
    assert "has more" in block.with_earlier_rules().default_instructions()
