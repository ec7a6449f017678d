"""Faulty observers are named, and attentive ones are left alone."""

import json

import lab
import numpy as np
import pandas as pd
import pytest
import rig
from typer.testing import CliRunner

from benchmarks.validation.designs import KINDS, generated
from benchmarks.validation.sessions import lapsing, most_slanted, one_key, session, swapped
from psybooth.analysis import analyse
from psybooth.analysis.jobs import untracked
from psybooth.analysis.logs.pooling import with_variants
from psybooth.analysis.report.answers import answer_checks, easy_trials, faults
from psybooth.analysis.report.consistency import consistency_checks
from psybooth.analysis.report.fits import observer_fits
from psybooth.analysis.report.quality import allowing_for_chance
from psybooth.analysis.results import Summary
from psybooth.experiments.config import load_experiment
from psybooth.runner import model_responder
from psybooth.runner.cli.main import app
from psybooth.runner.record import record_simulated


def run(preset, habit, seed=0, **more):
    return session(load_experiment(preset), habit, np.random.default_rng(seed), **more)


@pytest.mark.parametrize(
    ("preset", "habit", "causes"),
    [
        ("slant-mlds", lapsing(0.5), {"random answers"}),
        ("slant-mlds", lapsing(0.7), {"random answers", "guessing"}),
        ("slant-mlds", lapsing(1), {"guessing"}),
        ("slant-mlds", most_slanted, {"wrong rule"}),
        ("slant-2ifc", lapsing(0.5), {"random answers"}),
        ("slant-2ifc", lapsing(1, start=0.5), {"guessing", "random answers"}),
        ("contrast-ternary", lapsing(0.5), {"random answers"}),
        ("vernier-acuity", lapsing(0.7), {"random answers", "guessing"}),
        ("speed-and-contrast", lapsing(1), {"guessing"}),
        ("flicker-sensitivity", lapsing(1), {"random answers", "guessing"}),
        ("flicker-sensitivity", one_key(2 / 3), {"one key"}),
        ("vernier-acuity", swapped, {"swapped keys"}),
        *((name, swapped, {"swapped keys"}) for name in ("slant-mlds", "contrast-same-different")),
        *((name, one_key(2 / 3), {"one key"}) for name in ("slant-2ifc", "contrast-rating")),
    ],
)
def test_a_fault_is_named(preset, habit, causes):
    (check,) = answer_checks(run(preset, habit))
    assert check.passed is False and check.flag in causes


def test_30_percent_of_random_answers_are_mostly_found_and_5_percent_are_not():
    found = {
        share: sum(bool(faults(run("contrast-2ifc", lapsing(share), seed))) for seed in range(12))
        for share in (0.05, 0.3)
    }
    assert found[0.05] == 0 and found[0.3] >= 8


def test_a_comparison_may_fall_with_the_level_and_one_hard_level_is_no_fault():
    assert not faults(run("speed-and-contrast", swapped))
    assert not faults(run("contrast-yesno", lapsing(0.02), sensory_sd=2.5))


def swapped_until(share):
    return lambda p, trial, done: swapped(p, trial, done) if done < share else p


def test_keys_that_were_put_right_at_the_first_break_are_found():
    (fault,) = faults(run("slant-2ifc", swapped_until(64 / 640)))
    assert (fault.cause, fault.unusable) == ("swapped keys", False)
    assert fault.where.endswith("from trial 1 to 64")


@pytest.mark.parametrize("preset", ["vernier-acuity", "flicker-sensitivity"])
def test_keys_swapped_in_one_blocked_condition_spoil_only_that(preset):
    conditions = len(load_experiment(preset).blocks[0].variants)
    trials = run(preset, swapped_until(1 / conditions))
    (fault,) = faults(trials)
    assert (fault.cause, fault.conditions) == ("swapped keys", (trials["condition"].iloc[0],))


def test_a_large_shift_of_the_pse_between_blocked_conditions_is_not_one_key():
    conditions = [{"name": f"at {pse}", "set": {"observer.pse": pse}} for pse in (-2.5, 2.5)]
    block = rig.classify(levels=list(range(-4, 5)), repeats=20, condition_order="blocked")
    config = rig.experiment(block | {"conditions": conditions, "observer": {"sensory_sd": 1}})
    sessions = (session(config, lapsing(0.02), np.random.default_rng(seed)) for seed in range(5))
    assert not any(map(faults, sessions))


def test_the_advice_for_one_swapped_condition_leaves_the_others_alone(tmp_path, monkeypatch):
    conditions = [{"name": name, "set": {"sd_deg": sd}} for name, sd in (("a", 0.4), ("b", 0.5))]
    block = rig.two_intervals(repeats=40, condition_order="blocked")
    config = rig.experiment(block | {"stimulus": {"kind": "gabor"}, "conditions": conditions})
    usual = model_responder.model_answer

    def answer(experiment, trial):
        key, delay = usual(experiment, trial)
        (other,) = set(trial.task.answer_keys.values()) - {key}
        return other if trial.variant.name == "b" else key, delay

    monkeypatch.setattr(model_responder, "model_answer", answer)
    folder = record_simulated(config, subject="01", data=tmp_path, seed=1)
    (check,) = [c for c in analyse(folder).reports[0].checks if c.flag == "swapped keys"]
    done = CliRunner().invoke(app, [*lab.words(check.advice)[1:], "--json"])
    assert not check.unusable and json.loads(done.stdout)["threshold"]["value"] > 0


@pytest.mark.parametrize("answers", ["ternary", "same-different"])
def test_a_track_that_stays_at_a_faint_level_is_not_one_key(answers):
    observer = {"scale": {"kind": "indecision", "alpha": -2.05, "beta": 0.08}}
    block = rig.two_intervals(answers=answers, level_scale="log10", repeats=None)
    block |= {"levels": {"from": -2.6, "to": -1.4, "step": 0.1}}
    block |= {"adaptive": {"method": "quest", "trials": 300}}
    config = rig.experiment(block, observer=observer | {"delta1": -2, "delta2": 2.5})
    sessions = (session(config, lapsing(0.02), np.random.default_rng(seed)) for seed in range(12))
    assert not any(map(faults, sessions))
    held = session(
        config,
        lambda p, _, done: np.eye(len(p))[len(p) - 2] if done > 0.6 else p,
        np.random.default_rng(0),
    )
    assert [fault.cause for fault in faults(held)] == ["one key"]


def test_a_mask_may_make_higher_levels_harder():
    mask = {"stimulus": {"kind": "noise", "size_deg": 2, "pattern": "binary"}, "duration_ms": 100}
    block = rig.two_intervals(vary="mask.contrast", levels=[0.05, 0.1, 0.2, 0.4], repeats=100)
    block |= {"stimulus": rig.GABOR | {"contrast": 0.1}, "after": {"mask": mask}}
    observer = {"scale": {"kind": "table", "points": {0: 4, 0.1: 2, 0.4: 0}}}
    trials = session(rig.experiment(block, observer=observer), lapsing(0), np.random.default_rng(0))
    # d′ is 3, 2, 4/3 and 0.
    correct = trials.groupby("level")["correct"].mean().tolist()
    assert correct == pytest.approx([0.98, 0.92, 0.83, 0.5], abs=0.1) and not faults(trials)


def test_sessions_may_differ_in_a_criterion_that_their_designs_ask_for():
    configs = [rig.experiment(rig.yes_no(repeats=300, signal_probability=p)) for p in (0.8, 0.2)]
    rng = np.random.default_rng(0)
    sessions = [session(each, lapsing(0), rng, f"0{i}") for i, each in enumerate(configs)]
    trials = with_variants(pd.concat(sessions, ignore_index=True))
    fits = observer_fits(trials, {}, list(trials["condition"].unique()), untracked, "quick")
    assert [check.passed for check in consistency_checks(fits)] == [True]


def test_one_key_is_placed_within_a_few_trials():
    (fault,) = faults(run("slant-mlds", one_key(2 / 3)))
    first, last = (int(word) for word in fault.where.split() if word.isdigit())
    assert abs(first - 561) < 10 and last == 840 and not fault.unusable


@pytest.mark.parametrize("preset", ["slant-mlds", "slant-2ifc"])
def test_the_first_block_shows_a_fault_and_repeated_looks_do_not_invent_one(preset):
    for habit in one_key(0), swapped:
        assert answer_checks(run(preset, habit, blocks=1))[0].unusable
    assert sum(bool(faults(run(preset, lapsing(1), seed, blocks=1))) for seed in range(10)) >= 8
    trials = run(preset, lapsing(0.05))
    looks = [*range(1, 40, 3), *range(40, len(trials), 60)]
    assert not any(faults(trials[:n], running=True) for n in looks)
    right, total = easy_trials(trials)
    assert total > 50 and right > 0.85 * total


def test_sessions_with_different_thresholds_are_a_concern_and_like_ones_are_not():
    def checks(sensory_sd):
        second = run("contrast-rating", lapsing(0.02), 1, label="02", sensory_sd=sensory_sd)
        trials = with_variants(pd.concat([run("contrast-rating", lapsing(0.02)), second]))
        return consistency_checks(
            observer_fits(trials, {}, ["contrast"], lambda items, *_: items, "full")
        )

    assert [check.passed for check in (*checks(1), *checks(3))] == [True, False]


def test_sessions_whose_scales_differ_only_in_shape_are_a_concern():
    scale = load_experiment("slant-mlds").observer.scale
    sessions = [
        run("slant-mlds", lapsing(0.01), seed, label=f"0{seed}", scale=scale.model_copy(update=own))
        for seed, own in enumerate([{"exponent": 2}, {"exponent": 1.5}])
    ]
    trials = with_variants(pd.concat(sessions, ignore_index=True))
    fits = observer_fits(trials, {}, list(trials["condition"].unique()), untracked, "quick")
    (check,) = consistency_checks(fits)
    assert check.passed is False and "xponent" in check.text


@pytest.mark.parametrize("block", [rig.two_intervals(repeats=40), rig.yes_no(repeats=60)])
def test_the_advice_for_swapped_keys_is_a_command_that_mends_them(tmp_path, monkeypatch, block):
    config = rig.experiment(block)
    task = type(config.blocks[0])
    usual = task.probabilities
    monkeypatch.setattr(task, "probabilities", lambda *given: usual(*given)[::-1])
    folder = record_simulated(config, subject="01", data=tmp_path / "swapped", seed=1)
    (check,) = [c for c in analyse(folder).reports[0].checks if c.flag == "swapped keys"]
    assert check.unusable
    done = CliRunner().invoke(app, lab.words(check.advice)[1:])
    assert done.exit_code == 0 and "swapped" not in done.output.replace(str(tmp_path), "")
    assert "reversed" not in done.output and "not obtainable" not in done.output.split("\n\n")[0]


def test_among_many_fits_a_marginal_misfit_is_no_concern_but_a_gross_one_is():
    def trusted(p, fits):
        doubted, good = (Summary("", "", "", flag, [], "", p) for flag in (False, True))
        return allowing_for_chance([doubted, *[good] * (fits - 1)])[0].trusted

    assert trusted(0.008, 10)
    assert not (trusted(0.008, 2) or trusted(1 / 501, 100) or trusted(None, 10))


def quest_in_classify(sensory_sd, reach):
    block = rig.classify(levels={"from": -reach, "to": reach, "step": 0.5}, repeats=None)
    block |= {"adaptive": {"method": "quest", "trials": 200}}
    return rig.experiment(block | {"observer": {"sensory_sd": sensory_sd}})


@pytest.mark.parametrize(("sensory_sd", "reach"), [(0.7, 12), (1, 10)])
def test_a_track_that_stays_on_one_flank_is_not_one_key(sensory_sd, reach):
    config, rng = quest_in_classify(sensory_sd, reach), np.random.default_rng(0)
    assert not any(faults(session(config, lapsing(0), rng)) for _ in range(10))


@pytest.mark.parametrize("start", [0, 0.5])
def test_one_key_is_found_where_no_answer_is_right(start):
    held = session(quest_in_classify(0.7, 12), one_key(start), np.random.default_rng(0))
    assert [fault.cause for fault in faults(held)] == ["one key"]


def test_a_concern_has_long_names_in_full():
    block = rig.triads(repeats=8, timing={"gap_ms": 0, "stimulus_ms": 100})
    config = rig.experiment(block | {"conditions": {"timing.stimulus_ms": [100, 200, 300]}})
    (check,) = answer_checks(session(config, one_key(0), np.random.default_rng(0)))
    assert check.text.count("timing.stimulus_ms=") == 3 and check.text.endswith("in session 01.")


@pytest.mark.parametrize("kind", KINDS)
def test_on_generated_designs_a_held_key_is_flagged_and_attention_is_not(kind):
    rng = np.random.default_rng(0)
    config = generated(kind, rng)
    assert not faults(session(config, lapsing(0.02), rng))
    assert faults(session(config, one_key(0), rng))


def test_one_key_is_found_where_each_order_has_its_own_track():
    block = rig.two_intervals(levels=None, repeats=None, standard_stimulus={"frequency_cpd": 2})
    block |= {"standards": [{"standard": 0.3, "levels": [0.1, 0.2, 0.4, 0.5]}]}
    block |= {"adaptive": {"method": "staircase", "trials": 40, "step_up": 0.03}}
    held = session(rig.experiment(block), one_key(0), np.random.default_rng(0))
    assert [fault.cause for fault in faults(held)] == ["one key"]
