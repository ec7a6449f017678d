"""Meta-d′."""

import json

import numpy as np
import pandas as pd
import pytest
import rig

from psybooth.analysis import InputError, analyse, fit_confidence
from psybooth.runner.record import record_simulated

RATED = {"then": [{"name": "confidence", "scale": 4}]}


def observer(trials, dprime=1.5, noise=0.0, cuts=(0.4, 0.9, 1.5), seed=0):
    rng, signal = np.random.default_rng(seed), np.arange(trials) % 2
    evidence = rng.normal(dprime * (signal - 0.5)) - 0.2
    confidence = 1 + np.searchsorted(cuts, np.abs(evidence) + rng.normal(0, noise, trials))
    return pd.DataFrame(
        {"signal": signal, "response": (evidence > 0) * 1, "confidence": confidence}
    )


def test_maximum_likelihood_agrees_with_scipy_on_masked_orientations(reference):
    expected = json.loads((reference / "confidence/expected.json").read_text())["fits"]
    fits = fit_confidence(reference / "confidence/masked_orientation.csv", method="ml", by="soa_ms")
    by_group = {(int(group["participant"]), float(group["soa_ms"])): fit for group, fit in fits}
    for each in expected:
        found = by_group[each["participant"], each["soa_ms"]]
        for name in ("dprime", "meta_dprime", "m_ratio"):
            assert getattr(found, name).value == pytest.approx(each[name], abs=2e-3), each
    assert len(expected) == 32


@pytest.mark.parametrize("method", ["bayes", "ml"])
def test_the_ratio_is_1_with_no_noise_of_confidence_and_falls_to_0_with_it(method):
    ideal, noisy, blind = (
        fit_confidence(observer(20_000, noise=noise), method=method) for noise in (0, 1, 50)
    )
    assert (ideal.m_ratio.value, blind.m_ratio.value) == pytest.approx((1, 0), abs=0.07)
    assert 0.3 < noisy.m_ratio.value < 0.75 and noisy.dprime.value == pytest.approx(1.5, abs=0.05)


def test_empty_cells_need_no_padding():
    fits = [fit_confidence(observer(120, dprime=2.5, seed=seed)) for seed in range(20)]
    assert not any(fit.counts.all() or "added" in fit.summary().methods for fit in fits)
    # With 95% coverage, more than 4 misses in 20 have a chance of 1 in 400.
    assert sum(fit.m_ratio.ci[0] < 1 < fit.m_ratio.ci[1] for fit in fits) >= 16


@pytest.mark.parametrize("method", ["bayes", "ml"])
@pytest.mark.parametrize(
    ("changes", "reason"),
    [({"cuts": [99]}, "same rating"), ({"dprime": 7}, "wrong answers"), ({"dprime": 0}, "chance")],
)
def test_meta_dprime_is_no_finding_where_it_has_nothing_to_go_on(method, changes, reason):
    found = fit_confidence(observer(200, **changes), method=method)
    assert found.meta_dprime.grade != "measured" and not found.summary().trusted
    assert found.dprime.value is not None
    assert method == "bayes" or reason in found.meta_dprime.reason


def test_a_slider_is_cut_into_ratings():
    found = fit_confidence(observer(4000, cuts=np.linspace(0, 3, 100)))
    assert found.m_ratio.ci[0] < 1 < found.m_ratio.ci[1] and "cut into 6" in found.warnings[0]


SIDES = {"a": {"position_deg": [-5, 0]}, "b": {"position_deg": [5, 0]}}
BLOCKS = {
    "two intervals": rig.two_intervals(levels=[0.1], repeats=1500),
    "yes-no": rig.yes_no(levels=[0.15], repeats=750),
    "classify": rig.classify(levels=[-2, 2], boundary=0, repeats=750),
    "choice": rig.choice(levels=[0.1], repeats=1500, alternatives=SIDES, keys="click"),
}


@pytest.mark.parametrize("task", BLOCKS)
def test_the_model_observer_with_no_noise_of_confidence_is_ideal_in_each_task(tmp_path, task):
    config = rig.experiment(BLOCKS[task] | RATED)
    found = fit_confidence(record_simulated(config, subject="01", data=tmp_path, seed=1))
    assert found.m_ratio.value == pytest.approx(1, abs=0.25) and found.dprime.value > 1


def test_each_level_has_its_own_fit_and_a_staircase_gives_no_finding(tmp_path):
    staircase = {"method": "staircase", "trials": 30, "step_up": 0.037}
    blocks = [
        rig.two_intervals(name="fixed", levels=[0.06, 0.12], repeats=60) | RATED,
        rig.two_intervals(name="tracked", repeats=None, adaptive=staircase) | RATED,
        rig.yes_no(),
    ]
    folder = record_simulated(rig.experiment(*blocks), subject="01", data=tmp_path, seed=1)
    fits = [each for each in analyse(folder).to_dict()["results"] if "m_ratio" in each]
    assert [each["group"].get("level") for each in fits] == [0.06, 0.12, None]
    assert "several levels" in fits[-1]["m_ratio"]["reason"]
    with pytest.raises(InputError, match="confidence does not fit these trials"):
        fit_confidence(next(folder.rglob("*yesno*.tsv")))


def test_sessions_at_different_levels_are_fitted_apart(tmp_path):
    config = tmp_path / "config.yaml"
    for level in (0.01, 0.04):
        config.write_text(
            "observer: {scale: {kind: power, exponent: 1, top: 0.02}}\n"
            f"blocks: [{{task: two-presentation, stimulus: {{kind: gabor}}, levels: [{level}],"
            " repeats: 60, timing: {stimulus_ms: 100}, then: [{name: confidence, scale: 4}]}]"
        )
        record_simulated(config, subject="01", data=tmp_path / "data", seed=1)
    assert [fit.job.group["level"] for fit in fit_confidence(tmp_path / "data").fits] == [
        0.01,
        0.04,
    ]


def test_evidence_is_the_distance_from_the_blocks_own_boundary(tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text(
        "observer: {sensory_sd: 3}\n"
        "blocks: [{task: classify, stimulus: {kind: gabor, contrast: 0.3}, vary: orientation_deg,"
        " levels: [-4, -2, -1, 2, 4], boundary: 0, repeats: 30,"
        " then: [{name: confidence, scale: 4}]}]"
    )
    session = record_simulated(config, subject="01", data=tmp_path / "data", seed=1)
    assert [fit.job.group["level"] for fit in fit_confidence(session).fits] == [2, 4]
