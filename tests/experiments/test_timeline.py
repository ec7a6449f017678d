"""Companions in a trial's phases, on a display whose frames are counted."""

from dataclasses import replace

import pytest
import rig

from psybooth.experiments.design.sequence import Sequence
from psybooth.experiments.showing.notices import feedback
from psybooth.experiments.simulation import seconds_per_trial

PATCH = rig.GABOR | {"contrast": 0.3}
ADAPTOR = {"stimulus": PATCH, "duration_ms": 1000, "first_duration_ms": 2000, "blank_ms": 100}
MASK = {"stimulus": PATCH | {"orientation_deg": 90}, "duration_ms": 200, "blank_ms": 50}
EVERYTHING = {
    "before": {"adaptor": ADAPTOR, "cue": {"stimulus": PATCH, "duration_ms": 50}},
    "with": {"surround": {"stimulus": PATCH | {"contrast": 0.1}}},
    "after": {"mask": MASK},
}


def first_trial(config):
    return Sequence(config, 1).next_trial()


def test_before_comes_once_and_with_and_after_come_with_each_presentation(load):
    config = load(rig.two_intervals(**EVERYTHING))
    phases = [
        (p.duration_ms, [each.companion or "target" for each in p.shown], p.exact)
        for p in first_trial(config).timeline()
    ]
    interval = [(50, ["target", "surround"], True), (50, [], True), (200, ["mask"], True)]
    assert phases == [
        *[(0, [], False), (1000, ["adaptor"], False), (100, [], False), (50, ["cue"], True)],
        *[*interval, (50, [], False), *interval, (None, [], False)],
    ]
    # The first of the trials has a second more of the adaptor.
    (block,) = config.blocks
    assert seconds_per_trial(block, config.observer) == pytest.approx(1.8 + 1 / block.trial_count())


def test_a_companion_that_follows_is_at_each_target_with_that_targets_settings(load):
    surround = {"stimulus": PATCH | {"position_deg": [0, 2]}, "follow_target": True}
    block = rig.triads(stimulus=PATCH, vary="surround.orientation_deg", spacing_deg=6)
    trial = first_trial(
        load(block | {"with": {"surround": surround, "fixed": {"stimulus": PATCH}}})
    )
    shown = [
        (s.companion, s.position_deg, s.stimulus.orientation_deg) for s in trial.timeline()[1].shown
    ]
    levels = [trial.fields[name] for name in ("s1", "s2", "s3")]
    assert shown[3:] == [
        *(("surround", (x, 2), level) for x, level in zip((-6, 0, 6), levels, strict=True)),
        ("fixed", (0, 0), 0),
    ]


def test_companions_take_the_background_of_each_condition(load):
    block = rig.classify(conditions={"background_cd_m2": [20, 40]}, after={"mask": MASK})
    for variant in load(block).blocks[0].variants:
        assert len({each.background for each in variant.setup.stimuli.values()}) == 1


def test_the_first_duration_comes_after_every_pause_and_times_run_from_the_target(load, tmp_path):
    config = load(rig.classify(break_every=3, **EVERYTHING))
    rows = rig.rows(rig.record_on(rig.FakeDisplay(), config, tmp_path / "d").folder)
    assert [row["after_pause"] for row in rows] == list("10010010")
    onsets = [float(row["onset"]) for row in rows]
    assert onsets[2] - onsets[1] == pytest.approx(1.45, abs=0.06)
    assert onsets[3] - onsets[2] > 2.45
    # This observer answers in about 40 ms, before the mask has begun.
    assert all(0 < float(row["response_time"]) < 0.1 for row in rows)
    trial = config.logged_trial({**first_trial(config).fields, "after_pause": 1}, 1)
    assert trial.timeline()[1].duration_ms == 2000


@pytest.mark.parametrize(("frames", "spoils"), [(60, False), (120, False), (12, True)])
def test_a_dropped_frame_spoils_a_mask_but_not_an_adaptor(load, tmp_path, frames, spoils):
    config = load(rig.classify(levels=[-1, 1], repeats=1, **EVERYTHING), attempts=1)
    display = rig.FakeDisplay(drops=lambda scene, frame: scene.frames == frames and frame == 5)
    rows = rig.rows(rig.record_on(display, config, tmp_path / "d").folder)
    assert any(row["dropped_frames"] == "1" for row in rows)
    assert any(row["excluded_reason"] == "dropped frame" for row in rows) == spoils


def test_tones_mark_presentations_and_replace_the_words_of_feedback(load):
    tones = {"feedback": True, "intervals": True}
    config = load(rig.two_intervals(feedback=True, tones=tones, after={"mask": MASK}))
    trial = first_trial(config)
    assert [p.kind for p in trial.timeline() if p.events] == ["target", "target"]
    row = {"excluded_reason": None, "practice": 0}
    right, wrong = (feedback(config, trial, row | {"correct": c}) for c in (1, 0))
    assert right.text == "" and right.tone.frequency_hz > wrong.tone.frequency_hz
    assert replace(right, tone=None) == replace(wrong, tone=None) and len(config.tones) == 3


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"after": {"mask": MASK}, "timing": {}}, "timing.stimulus_ms: missing"),
        ({"after": {"mask": MASK}, "before": {"mask": MASK}}, "after.mask: another companion"),
        ({"after": {"timing": MASK}}, "after.timing: "),
        ({"after": {"mask": MASK | {"durtion_ms": 5}}}, 'did you mean "duration_ms"?'),
        ({"with": {"noise": MASK}}, "with.noise.blank_ms: unknown key"),
        ({"with": {"noise": {"stimulus": rig.GABOR}}}, "with.noise.stimulus.contrast: missing"),
        ({"with": {"a": {"stimulus": PATCH | {"sd_dg": 1}}}}, 'did you mean "sd_deg"?'),
        ({"with": {"a": {"stimulus": PATCH | {"background_cd_m2": 9}}}}, "on the block's 50"),
    ],
)
def test_mistakes_in_companions_are_placed(refusal, changes, expected):
    assert expected in refusal(rig.classify(**changes))
