"""What an array's elements draw and share, and what its signal changes."""

import numpy as np
import pytest
import rig
import seen
from arrays import DOT, GABOR, array, elements
from scipy import ndimage

from psybooth.experiments.design.sequence import Sequence
from psybooth.experiments.scene import Composer
from psybooth.experiments.showing.displayable import check_displayable


def change_detection(**sample):
    element = GABOR | {"orientation_deg": {"uniform": [0, 180]}}
    both = array(element=element, jitter_sd={"phase_deg": 20}, shared="display")
    changed = {"signal": {"set": {"frequency_cpd": {"uniform": [1, 2]}}}}
    block = rig.yes_no(stimulus=both | changed, vary="signal.count", levels=[2])
    return block | {"before": {"sample": {"stimulus": both | sample, "duration_ms": 100}}}


def test_arrays_that_share_a_name_differ_only_in_their_signal(load, logged):
    config, firsts = load(change_detection()), set()
    composer = Composer(rig.monitor())
    for row in logged(config).to_dict("records"):
        trial = config.logged_trial(row, 1)
        sample, test = (shown for phase in trial.timeline() for shown in phase.shown)
        pairs = list(zip(trial.elements(sample), trial.elements(test), strict=True))
        differing = [{name for name in a if a[name] != b[name]} for a, b in pairs if a != b]
        assert differing == [{"signal", "frequency_cpd"}] * int(row["level"])
        before, after = (composer.picture(trial, each).luminance_cd_m2 for each in (sample, test))
        assert np.array_equal(before, after) == (row["level"] == 0)
        firsts.add((pairs[0][0]["x_deg"], row["trial_id"]))
    assert len({x for x, _ in firsts}) == len(firsts) > 1


def arrays_shown(config):
    """For each trial, its fields and the elements of each array in it."""
    sequence = Sequence(config, 1)
    while not sequence.finished:
        trial = sequence.next_trial()
        shown = (each for phase in trial.timeline() for each in phase.shown)
        yield trial, [trial.elements(each) for each in shown if each.stimulus.kind == "array"]
        sequence.update(sequence.row(trial, trial.question.ending_keys[0]))


def letters(values="ABCDEF", distinct=True):
    return {"one_of": list(values), "distinct": distinct}


LETTER = DOT | {"shape": "letter"}


@pytest.mark.parametrize("repeats", [False, True])
def test_a_distinct_signal_always_changes_its_element(repeats, load):
    both = array(element=LETTER | {"letter": letters(distinct=not repeats)}, count=4, shared="a")
    block = change_detection(**both | {"jitter_sd": {}}) | {"repeats": 30}
    block["stimulus"] = both | {"signal": {"set": {"letter": letters()}}}
    for trial, arrays in arrays_shown(load(block)):
        sample, test = ([each["letter"] for each in found] for found in arrays)
        assert sum(a != b for a, b in zip(sample, test, strict=True)) == trial.fields["level"]
        assert repeats or len({*sample, *test}) == 4 + trial.fields["level"]


def test_distinct_elements_leave_out_the_trials_other_distinct_values(load, refusal):
    signal = {"count": 1, "set": {"letter": "A"}}
    stimulus = array(element=LETTER | {"letter": letters()}, count=None, signal=signal)
    block = rig.choice(stimulus=stimulus, levels=[4], repeats=30, keys={"A": "a", "B": "b"})
    block["alternatives"] = {name: {"signal.set.letter": name} for name in "AB"}
    block["before"] = {"cue": {"stimulus": LETTER | {"letter": letters()}, "duration_ms": 100}}
    for trial, (found,) in arrays_shown(load(block)):
        assert len({trial.settings()["cue.letter"], *(each["letter"] for each in found)}) == 5
    assert "can need 7 different values of these 6" in refusal(block | {"levels": [5]})


def test_settings_that_share_a_name_go_together_in_each_element(load, refusal):
    drawn = {"polarity": ["dark", "light"], "orientation_deg": [90, 0]}
    bar = DOT | {"shape": "bar"} | {k: {"one_of": v, "shared": "a"} for k, v in drawn.items()}
    block = rig.classify(stimulus=array(element=bar, count=None), vary="count", levels=[20, 30])
    for _, (found,) in arrays_shown(load(block)):
        kinds = {(each["polarity"], each["orientation_deg"]) for each in found}
        assert kinds == {("dark", 90), ("light", 0)}
    bar["polarity"]["per"] = "trial"
    assert "make them alike" in refusal(block)
    assert "add `per: trial`" in refusal(rig.yes_no(stimulus=bar | {"contrast": None}))


def test_arrays_that_could_not_share_their_places_are_refused(refusal):
    assert "check its spelling" in refusal(change_detection(shared="dispaly"))
    assert "need the same `count` and layouts" in refusal(change_detection(count=29))


def test_arrays_can_share_a_count_that_is_drawn_at_random(load):
    count = {"one_of": [4, 8], "per": "trial", "shared": "size"}
    block = change_detection(count=count)
    block["stimulus"]["count"] = count
    check_displayable(load(block), rig.monitor())


HUES = {"azimuth_deg": {"uniform": [-20, 20]}, "elevation_deg": {"uniform": [10, 30]}}


@pytest.mark.parametrize(
    ("changes", "vary"),
    [
        ({"colour.azimuth_deg": 90}, "signal.count"),
        ({"colour": {"azimuth_deg": 90}}, "signal.count"),
        ({}, "signal.set.colour.azimuth_deg"),
    ],
)
@pytest.mark.parametrize(
    "colour", [HUES, {"one_of": [{"azimuth_deg": 0, "elevation_deg": e} for e in range(11, 30)]}]
)
def test_a_signal_changes_what_it_sets_and_keeps_every_other_draw(load, colour, changes, vary):
    signal = {"set": changes} if changes else {"count": 5}
    stimulus = array(element=DOT | {"contrast": 0.05, "colour": colour}, signal=signal)
    block = rig.classify(stimulus=stimulus, vary=vary, levels=[5, 6] if changes else [90, 91])
    for trial, (found,) in arrays_shown(load(block)):
        signals = [each["colour"] for each in found if each["signal"]]
        assert {each["azimuth_deg"] for each in signals} == {max(trial.fields["level"], 90)}
        assert len(elevations := {each["elevation_deg"] for each in signals}) > 1
        assert min(elevations) >= 10


def test_a_signal_may_have_a_colour_of_another_form_and_a_colour_may_be_jittered():
    element, signal = DOT | {"colour": {"azimuth_deg": 30}}, {"set": {"colour.cones.s": 1}}
    found = elements(**array(element=element, signal=signal | {"count": 30}))
    assert {tuple(each.stimulus.colour.cones) for each in found} == {(0, 0, 1)}
    found = elements(**array(element=element, jitter_sd={"colour.azimuth_deg": 10}))
    assert np.std([each.stimulus.colour.azimuth_deg for each in found]) == pytest.approx(10, abs=4)


@pytest.mark.parametrize("others", [30, {"uniform": [20, 70], "per": "trial"}])
def test_an_aligned_signal_ignores_the_orientation_of_the_others(load, others):
    bar, signal = DOT | {"shape": "bar", "orientation_deg": others}, {"align": "radial"}
    stimulus = array(element=bar, count=4, layout={"kind": "ring", "size_deg": 4}, signal=signal)
    block = rig.classify(stimulus=stimulus, vary="signal.count", levels=[3, 4])
    for _, (found,) in arrays_shown(load(block)):
        assert {round(each["orientation_deg"]) % 90 for each in found if each["signal"]} == {0}


def test_a_signal_changes_no_other_elements_noise():
    noise = {"kind": "noise", "pattern": "binary", "window": "square", "size_deg": 1}
    element, ring = noise | {"check_deg": 0.1, "contrast": 0.3}, {"kind": "ring", "size_deg": 5}
    for seed in range(4):
        signals = [{"count": count, "set": {"check_deg": 0.25}} for count in (0, 1)]
        arrays = (array(element=element, layout=ring, count=4, signal=each) for each in signals)
        before, after = (seen.layer(seed=seed, **each).images_cd_m2[0] for each in arrays)
        assert ndimage.label(ndimage.binary_dilation(before != after, iterations=12))[1] == 1


def test_shared_arrays_must_share_what_they_draw_for_a_whole_trial(load, refusal):
    tilt = {"uniform": [0, 180], "per": "trial"}
    block = change_detection(element=(element := GABOR | {"orientation_deg": tilt}))
    block["stimulus"]["element"] = element
    assert "would differ in this" in refusal(block)
    tilt["shared"] = "tilt"
    for _, arrays in arrays_shown(load(block)):
        assert len({each["orientation_deg"] for found in arrays for each in found}) == 1


@pytest.mark.parametrize(
    ("target", "lost"),
    [
        (array(count=6, layout={"kind": "ring", "size_deg": 5}), False),
        (DOT | {"shape": "ring", "size_deg": 4}, False),
        ({"kind": "gabor", "contrast": 0.3, "window": "ring", "size_deg": 5, "hole_deg": 3}, False),
        (array(), True),
        (DOT | {"shape": "ring", "size_deg": LETTER["size_deg"]}, True),
    ],
)
def test_a_stream_goes_on_inside_a_stimulus_that_surrounds_it(load, target, lost):
    stream = {"stimulus": LETTER | {"letter": letters()}, "repeat": 4, "every_ms": 100}
    block = rig.classify(stimulus=target, vary="disparity_deg", levels=[0, 0.1])
    block["with"] = {"letters": stream | {"duration_ms": 50, "onset_ms": -100}}
    assert ("_" in Sequence(load(block), 1).next_trial().settings()["letters.letter"]) == lost
