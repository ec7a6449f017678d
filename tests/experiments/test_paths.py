"""Any setting can be the level, be drawn at random, or be set by a condition."""

from dataclasses import replace

import numpy as np
import pytest
import rig
from PIL import Image
from scipy import stats

from psybooth.analysis import InputError, fit_psychometric
from psybooth.analysis.logs.pooling import pools
from psybooth.experiments.config import Experiment
from psybooth.experiments.design.sequence import Sequence
from psybooth.experiments.showing.displayable import check_displayable

PATCH = rig.GABOR | {"contrast": 0.3}
TURNING = {"uniform": [0, 360]}
MASK = {"mask": {"stimulus": PATCH, "duration_ms": 50, "blank_ms": 50}}
SIDE_BY_SIDE = {"layout": "side-by-side", "levels": None}


def redrawn(config, trials):
    return [(row, config.logged_trial(row, 1)) for row in trials.to_dict("records")]


def targets(trial):
    return [shown.stimulus for interval in trial.intervals for shown in interval]


def test_the_level_sets_the_varied_setting_and_names_the_axis(load, logged):
    block = rig.triads(stimulus=PATCH, vary="orientation_deg", observer=rig.SLANT_OBSERVER)
    config = load(block)
    trials = logged(config)
    assert (
        set(trials["axis"]) == {"Orientation (deg)"} and config.blocks[0].label == "orientationmlds"
    )
    for row, trial in redrawn(config, trials):
        shown = [(each.orientation_deg, each.contrast) for each in targets(trial)]
        assert shown == [(row[name], 0.3) for name in ("s1", "s2", "s3")]


def test_one_level_can_set_several_paths_each_by_its_factor(load, logged):
    flanker = {"stimulus": PATCH, "follow_target": True}
    block = rig.choice(stimulus=PATCH, levels=[1, 2.5], **{"with": {"a": flanker, "b": flanker}})
    config = load(block | {"vary": {"a.position_deg.x": 1, "b.position_deg.x": -0.5}})
    for row, trial in redrawn(config, logged(config)):
        target, a, b = (each.position_deg[0] for each in trial.timeline()[1].shown)
        assert a - target == row["level"] == row["a.position_deg.x"]
        assert b - target == -row["level"] / 2 == row["b.position_deg.x"]


def test_the_effect_that_a_condition_plants_is_no_column_of_the_log(load, logged):
    conditions = [{"name": "plain"}, {"name": "faint", "set": {"contrast": 0.1, "observer.pse": 2}}]
    trials = logged(load(rig.classify(conditions=conditions)))
    assert set(trials["contrast"]) == {0.1, 0.3} and "observer.pse" not in trials


def centre_and_surround(centre, surround):
    ring = {"surround": {"stimulus": PATCH | {"phase_deg": surround}}}
    return rig.two_intervals(stimulus=rig.GABOR | {"phase_deg": centre}, **{"with": ring})


def test_settings_that_share_a_draw_follow_each_other_and_others_do_not(load, logged):
    own = TURNING | {"per": "trial"}
    shared = own | {"shared": "phase"}
    opposite = shared | {"uniform": [180, 540]}
    config = load(centre_and_surround(shared, opposite))
    trials = logged(config)
    assert trials["phase_deg"].is_unique
    for row, trial in redrawn(config, trials):
        for phase in (each for each in trial.timeline() if each.kind == "target"):
            drawn = [each.stimulus.phase_deg for each in phase.shown]
            assert drawn == [row["phase_deg"], row["surround.phase_deg"]]
            assert drawn[1] - drawn[0] == pytest.approx(180, abs=0.001)
    apart = logged(load(centre_and_surround(own, own)))
    assert (apart["phase_deg"] != apart["surround.phase_deg"]).all()


@pytest.mark.parametrize(
    ("surround", "message"),
    [
        (TURNING | {"per": "trial", "shared": "phse"}, "no other setting has `shared: phase`"),
        ({"one_of": [0, 90], "per": "trial", "shared": "phase"}, "one_of 2 values and uniform"),
        (TURNING | {"shared": "phase"}, "add `per: trial`"),
    ],
)
def test_a_draw_that_would_not_be_shared_is_refused(load, surround, message):
    with pytest.raises(InputError, match=message):
        load(centre_and_surround(TURNING | {"per": "trial", "shared": "phase"}, surround))


def test_draws_follow_their_distributions_and_are_the_numbers_logged(load, logged):
    random = {
        "phase_deg": TURNING,
        "orientation_deg": {"normal": [10, 2], "per": "trial"},
        "frequency_cpd": {"one_of": [1, 2]},
        "position_deg": [{"uniform": [-1, 1]}, 0],
    }
    config = load(rig.two_intervals(stimulus=rig.GABOR | random, repeats=100))
    trials = logged(config)
    assert stats.kstest(trials["phase_deg_1"], stats.uniform(0, 360).cdf).pvalue > 0.001
    assert stats.kstest(trials["orientation_deg"], stats.norm(10, 2).cdf).pvalue > 0.001
    assert set(trials["frequency_cpd_2"]) == {1, 2}
    together = trials[["phase_deg_1", "phase_deg_2", "position_deg.x_1", "level"]].corr()
    assert (together - np.eye(4)).abs().max().max() < 0.2
    for row, trial in redrawn(config, trials[:20]):
        from_seed = replace(
            trial, fields={k: v for k, v in trial.fields.items() if "_deg" not in k}
        )
        for number, shown in enumerate(targets(from_seed), 1):
            assert shown.phase_deg == row[f"phase_deg_{number}"]
            assert shown.position_deg == [row[f"position_deg.x_{number}"], 0]
            assert shown.orientation_deg == row["orientation_deg"]


def test_the_stored_config_has_random_settings_as_written(load):
    config = load(rig.classify(stimulus=PATCH | {"phase_deg": TURNING}, after=MASK))
    assert config.resolved()["blocks"][0]["stimulus"]["phase_deg"] == TURNING
    assert config.resolved()["blocks"][0]["with"] == {}


def test_a_drawn_duration_is_logged_as_the_whole_frames_shown(load, tmp_path):
    config = load(rig.classify(timing={"gap_ms": 0, "stimulus_ms": {"uniform": [25, 150]}}))
    rows = rig.rows(rig.record_on(rig.FakeDisplay(), config, tmp_path / "d").folder)
    drawn = [float(row["timing.stimulus_ms"]) / 1000 for row in rows]
    assert drawn == pytest.approx([float(row["stimulus_duration"]) for row in rows], abs=1e-4)
    assert len(set(drawn)) > 2


def test_named_conditions_change_settings_together_and_each_value_has_a_column(load, logged):
    conditions = [
        {"name": "coarse", "set": {"frequency_cpd": 0.5, "sd_deg": 1, "timing.stimulus_ms": 100}},
        {"name": "fine", "set": {"frequency_cpd": 2, "phase_deg": TURNING}},
    ]
    config = load(rig.yes_no(conditions=conditions))
    trials = logged(config)
    first = trials.groupby("condition")[["frequency_cpd", "sd_deg", "timing.stimulus_ms"]].first()
    assert first.to_numpy().tolist() == [[0.5, 1, 100], [2, 0.5, 50]]
    assert (trials["stimulus_duration"] == trials["timing.stimulus_ms"] / 1000).all()
    for row, trial in redrawn(config, trials):
        (shown,) = targets(trial)
        assert (shown.sd_deg, shown.phase_deg) == (row["sd_deg"], row["phase_deg"])


@pytest.mark.parametrize("named", [True, False])
def test_sets_of_images_can_be_conditions(load, logged, tmp_path, named):
    sets = [{level: f"{name}{level}.png" for level in (1, 2)} for name in "ab"]
    for grey, file in enumerate(file for each in sets for file in each.values()):
        Image.new("L", (8, 8), 50 * grey).save(tmp_path / file)
    listed = [
        {"name": name, "set": {"images": each}} for name, each in zip("ab", sets, strict=True)
    ]
    stimulus = {"kind": "images", "width_deg": 2, "images": sets[0]}
    conditions = listed if named else {"images": sets}
    config = load(rig.classify(stimulus=stimulus, vary=None, levels=[1, 2], conditions=conditions))
    trials = logged(config)
    assert len(config.file_hashes()) == 4 and len(pools(trials)) == 2
    shown = {(row["condition"], *targets(t)[0].versions()) for row, t in redrawn(config, trials)}
    assert len(shown) == 4


def test_where_the_level_is_a_delay_the_blank_lacks_only_the_target(load):
    block = rig.two_intervals(stimulus=PATCH, after=MASK, vary="mask.blank_ms", levels=[100])
    trial = Sequence(load(block), 1).next_trial()
    assert sorted(each.contrast for each in targets(trial)) == [0, 0.3]
    assert [p.duration_ms for p in trial.timeline() if p.setting == "mask.blank_ms"] == [100, 100]


def test_places_do_not_move_with_a_size_that_is_varied(load, logged):
    standards = [{"standard": 0.3, "levels": [0.2, 0.5]}]
    block = rig.two_intervals(stimulus=PATCH | {"sd_deg": 0.5}, vary="sd_deg", **SIDE_BY_SIDE)
    config = load(block | {"standards": standards})
    places = {t.intervals[0][0].position_deg for _, t in redrawn(config, logged(config))}
    assert len(places) == 1


def test_a_staircase_on_a_duration_keeps_to_whole_frames(load, logged):
    levels, staircase = [16.7, 33.3, 50, 100], {"method": "staircase", "trials": 30, "step_up": 13}
    block = rig.choice(stimulus=PATCH, vary="timing.stimulus_ms", levels=levels, repeats=None)
    config = load(block | {"adaptive": staircase, "observer": {"sensory_sd": 25}})
    assert logged(config)["level"].nunique() > 1 and set(logged(config)["level"]) <= set(levels)
    check_displayable(config, rig.monitor())
    with pytest.raises(InputError, match=r"stimulus_ms of 80 would last 83\.3"):
        check_displayable(load(block | {"levels": [50, 80], "repeats": 3}), rig.monitor())


def test_check_tries_the_extremes_of_a_random_setting(load):
    def check(reach_deg):
        stimulus = rig.GABOR | {"position_deg": [{"normal": [0, reach_deg / 4]}, 0]}
        check_displayable(load(rig.yes_no(stimulus=stimulus)), rig.monitor())

    check(14)
    with pytest.raises(InputError, match="runs off the screen"):
        check(17)


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        (rig.classify(vary="orientaton_deg"), 'did you mean "orientation_deg"?'),
        (rig.classify(vary="stimulus_ms"), 'did you mean "timing.stimulus_ms"?'),
        (rig.classify(vary="speed_deg"), "unknown key, or path; use "),
        (rig.classify(vary="maks.contrast", after=MASK), 'did you mean "mask.contrast"?'),
        (rig.classify(vary="window"), "takes a number"),
        (rig.classify(vary="background_cd_m2", levels=[20, 30]), "only conditions can set it"),
        (rig.classify(stimulus=rig.GABOR), "stimulus.contrast: missing"),
        (rig.classify(stimulus=PATCH | {"orientation_deg": 5}), "the level sets this"),
        (rig.classify(stimulus=PATCH | {"orientation_deg": TURNING}), "the level sets this"),
        (rig.classify(conditions={"orientation_deg": [0, 5]}), "the level sets this"),
        (rig.yes_no(stimulus=PATCH), "stimulus.contrast: the level sets this"),
        (rig.classify(conditions={"observer.sensory_sd": [-1]}), "sensory_sd: got -1"),
        (rig.classify(conditions=[{"name": "a"}, {"name": "a"}]), '"a" is used twice'),
        (rig.classify(conditions=[{"name": "a", "set": {"sd": 1}}]), "conditions[0].set.sd: unk"),
        (rig.classify(conditions=[{"name": "a", "sett": {}}]), 'did you mean "set"?'),
        (rig.classify(stimulus=PATCH | {"contrast": {"normal": [0.3, 0.1]}}), "is negative"),
        (rig.classify(stimulus=PATCH | {"sd_deg": {"uniform": [2, 1]}}), "sd_deg: uniform takes"),
        (rig.classify(stimulus=PATCH | {"sd_deg": TURNING | {"pre": 1}}), "sd_deg.pre: unknown"),
        (rig.classify(stimulus={"one_of": [PATCH]}), "one by one"),
        (rig.classify(stimulus=PATCH | {"phase_deg": {"one_of": [0, TURNING]}}), "themselves"),
        (rig.choice(stimulus=rig.GABOR | {"position_deg": [{"normal": [0, 1]}, 0]}), "overrides"),
        (rig.choice(conditions={"position_deg.x": [1, 2]}), "so no condition can"),
        (rig.classify(vary={"orientation_deg": 2}), "its factor is 1"),
        (rig.yes_no(stimulus={"kind": "shape", "shape": "letter", "size_deg": 1}), "`letter`"),
        (rig.classify(feedback=True), "feedback: cannot apply"),
        (rig.classify(tones={"feedback": True}), "tones.feedback: cannot apply"),
        (rig.two_intervals(spacing_deg=5), "spacing_deg: cannot apply"),
        (rig.two_intervals(layout="side-by-side", timing=rig.QUICK), "between_ms: cannot apply"),
        (rig.yes_no(conditions={"timing.between_ms": [50, 100]}), "between_ms: cannot apply"),
        (rig.yes_no(condition_order="blocked"), "condition_order: cannot apply"),
        (rig.yes_no(stimulus=PATCH, after=MASK, vary="mask.contrast"), "noise trials would have"),
        (rig.triads(stimulus=PATCH, vary="timing.ramp_ms", timing={"stimulus_ms": 200}), "share"),
    ],
)
def test_what_cannot_be_meant_is_refused_in_one_line(refusal, block, expected):
    (line,) = refusal(block).splitlines()
    assert expected in line


def test_blocks_may_share_a_timing_that_one_of_them_uses_whole(load):
    assert isinstance(load(rig.two_intervals(), rig.yes_no(timing=rig.QUICK)), Experiment)


@pytest.mark.parametrize(
    "change",
    [
        {"adaptation_s": 600},
        {"after": MASK},
        {"before": MASK},
        {"with": {"surround": {"stimulus": PATCH}}},
        {"feedback": True},
        {"stimulus": rig.GABOR | {"phase_deg": {"uniform": [-90, 90]}}},
        {"timing": rig.QUICK | {"fixation_ms": 500}},
        {"timing": rig.QUICK | {"gap_ms": {"uniform": [0, 500]}}},
    ],
    ids=lambda change: next(iter(change)),
)
def test_blocks_pool_only_if_all_that_was_seen_agrees(load, logged, change):
    blocks = rig.two_intervals(), rig.two_intervals(**change), rig.two_intervals(levels=[0.3])
    found = [set(pool.rows["config_block"]) for pool in pools(logged(load(*blocks)))]
    assert found == [{1, 3}, {2}]


def test_the_control_condition_of_a_pse_study_has_its_pse(load, logged):
    flankers = {"contrast": 0.4, "distance_deg": 1.5}
    conditions = [
        {"name": "plain", "set": {}},
        {"name": "flanked", "set": {"flankers": flankers, "observer.standard_shift": 1.0}},
    ]
    standards = [{"standard": 0.4, "levels": {"from": 0.1, "to": 0.8, "step": 0.05}}]
    block = rig.two_intervals(levels=None, standards=standards, conditions=conditions, repeats=None)
    block |= {
        "standard_stimulus": {"flankers": None},
        "adaptive": {"method": "quest", "trials": 200},
    }
    fits = fit_psychometric(logged(load(block)), diagnostics=0)
    assert [fits[name].pse.value for name in ("plain", "flanked")] == pytest.approx(
        [0.4, 0.5], abs=0.05
    )


def test_a_value_with_a_decomposed_accent_is_logged_and_read(load, logged, tmp_path):
    (tmp_path / "f.py").write_text("def f(level, x, y, rng, word, key): return 20 + 0 * x")
    parameters = {"word": "a", "key": {"uniform": [0, 1]}}
    stimulus = {"kind": "function", "file": "f.py", "function": "f", "width_deg": 1}
    conditions = {"word": ["scho\u0308n", '=1+1\t"']}
    block = rig.yes_no(stimulus=stimulus | {"parameters": parameters}, conditions=conditions)
    trials = logged(load(block | {"name": "Gro\u0308ße"}))
    assert set(trials["word"]) == {"schön", "(=1+1 ')"}
    assert "Größe word=schön" in set(trials["condition"])
    assert trials["stimulus.key"].between(0, 1).all() and set(trials["key"]) <= {"left", "right"}


def test_an_abbreviation_keeps_its_capitals_in_a_companions_axis(load):
    mask = {"mask": {"stimulus": {"kind": "noise", "size_deg": 2}, "duration_ms": 100}}
    shown = {"stimulus": rig.GABOR | {"contrast": 0.2}, "after": mask, "vary": "mask.contrast"}
    (block,) = load(rig.choice(**shown)).blocks
    assert block.axis(block.variants[0])["name"] == "Mask RMS contrast"
    assert (block.title, block.variants[0].name) == ("mask RMS contrast", "maskrmscontrast")
