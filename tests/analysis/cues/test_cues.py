"""The weights of simulated observers, from their sessions."""

import numpy as np
import pytest
from ruamel.yaml import YAML
from scipy.special import ndtri

from benchmarks.validation.cues import session
from psybooth.analysis import analyse
from psybooth.analysis.cues.method import plan_cues
from psybooth.analysis.cues.model import PREDICTED_WEIGHT, WEIGHT
from psybooth.analysis.logs.pooling import pools
from psybooth.analysis.logs.sessions import all_trials, read_together
from psybooth.experiments.config import Experiment, presets
from psybooth.runner.record import record_simulated

WIDER = 1.75
"""A 95% interval that is widened so much misses about once in 1,500."""
OPTIMAL = 4**2 / (6**2 + 4**2)


def recorded(data, weight=None, blocks=({},), subject="01"):
    config = YAML(typ="safe").load(presets()["cue-combination"])
    config["observer"]["slant_cues"]["texture_weight"] = weight
    config["blocks"] = [config["blocks"][0] | {"practice": None} | each for each in blocks]
    experiment = Experiment.model_validate(config)
    return record_simulated(experiment, subject=subject, data=data, seed=int(subject))


def fits(folder):
    jobs = plan_cues(pools(all_trials(read_together([folder], []))))
    return [(job.group, job.compute()) for job in jobs]


def holds(estimate, true):
    estimate = estimate if isinstance(estimate, dict) else estimate.to_dict()
    low, high = estimate["value"] + WIDER * (np.array(estimate["ci"]) - estimate["value"])
    return estimate["grade"] == "measured" and low < true < high


@pytest.mark.parametrize("weight", [None, 0.7])
def test_the_presets_report_recovers_both_weights(weight, tmp_path):
    report = analyse(recorded(tmp_path, weight))
    (found,) = (r for r in report.to_dict()["results"] if r["analysis"] == "cue-combination")
    true = weight or OPTIMAL
    both = np.hypot(6 * true, 4 * (1 - true))
    assert holds(found["texture_weight"], true) and holds(found["predicted_weight"], OPTIMAL)
    for name, sd in {"texture": 6, "disparity": 4, "both": both}.items():
        assert holds(found[f"jnd_{name}"], np.sqrt(2) * ndtri(0.75) * sd)
    page = report.path.read_text("utf-8")
    assert ("Texture has more weight than" in page) == bool(weight)
    assert "Predicted weight" in page and "Hillis, J. M." in page


def test_intervals_cover_the_weights_of_observers_who_lapse_and_favour_an_interval():
    rng, covered = np.random.default_rng(0), []
    for _ in range(40):
        sds, weight = rng.uniform(3, 8, 2), rng.random()
        fit = session(rng, sds, weight, lapse=0.05, favour=rng.normal(0, 2))
        truths = {WEIGHT: weight, PREDICTED_WEIGHT: sds[1] ** 2 / (sds**2).sum()}
        covered.append([fit.of(k).ci[0] < true < fit.of(k).ci[1] for k, true in truths.items()])
        assert np.ptp(fit.of(WEIGHT).ci) < 0.6
    assert (np.mean(covered, 0) >= 0.85).all()


def test_a_guesser_gets_no_measured_weight():
    fit = session(np.random.default_rng(0), (6, 4), None, lapse=1)
    assert not fit.summary().trusted and "differ" not in fit.summary().verdict
    assert {fit.of(kind).grade for kind in (WEIGHT, PREDICTED_WEIGHT)} <= {"rough", "outside"}


def test_the_cues_may_be_set_by_disparity_slant_and_lie_in_blocks_of_their_own(tmp_path):
    def block(name, stimulus, vary, **more):
        own = {"conditions": {}, "standard_stimulus": {}, "repeats": 20}
        stimulus |= {} if "eye" in stimulus else {"behind_mm": 20}
        return own | {"name": name, "stimulus": {"kind": "plane", **stimulus}, "vary": vary} | more

    blocks = [
        block("texture", {"eye": "left"}, None),
        block("disparity", {"texture": "random-dots"}, "disparity_slant_deg"),
        block("texture changes", {"disparity_slant_deg": 30}, None),
        block("disparity changes", {"slant_deg": 30}, "disparity_slant_deg"),
        block("both change", {}, {"slant_deg": 1, "disparity_slant_deg": 1}),
    ]
    ((_, fit),) = fits(recorded(tmp_path, 0.6, blocks))
    assert fit.n_trials == 800
    assert holds(fit.of(WEIGHT), 0.6) and holds(fit.of(PREDICTED_WEIGHT), OPTIMAL)


def test_each_standard_and_each_texture_has_its_own_fit(tmp_path):
    standards = [{"standard": s, "levels": [s + d for d in (-9, -3, 3, 9)]} for s in (-20, 50)]
    conditions = [{"name": "alone", "set": {"texture": "random-dots"}}]
    for texture, weight in ("dots", 0.8), ("noise", 0.1):
        own = {"texture": texture, "observer.slant_cues.texture_weight": weight}
        conditions += [
            {"name": f"{texture} {c}", "set": own | {"conflict_deg": c}} for c in (-6, 6)
        ]
    block = {"standards": standards, "conditions": conditions, "repeats": 20}
    found = fits(recorded(tmp_path, blocks=[block]))
    assert len(found) == 4 and {group["standard"] for group, _ in found} == {-20, 50}
    for group, fit in found:
        assert holds(fit.of(WEIGHT), {"dots": 0.8, "noise": 0.1}[group["condition"].split("=")[1]])
        assert fit.n_trials == 240 and "texture alone" in fit.of(PREDICTED_WEIGHT).reason


def test_one_cue_or_cues_that_always_agree_are_no_study_of_combination(tmp_path):
    blocks = [{"conditions": {"eye": ["left", "both"]}, "repeats": 2}]
    assert fits(recorded(tmp_path, blocks=blocks)) == []


def test_the_same_cues_under_another_name_are_another_study(tmp_path):
    def block(name, weight):
        cues = {"texture_sd_deg": 6, "disparity_sd_deg": 4, "texture_weight": weight}
        return {"name": name, "observer": {"slant_cues": cues}}

    found = fits(recorded(tmp_path, blocks=[block("before", 0.1), block("after", 0.9)]))
    assert [group["condition"] for group, _ in found] == ["after", "before"]
    weights = [q.estimate.value for _, fit in found for q in fit.quantities() if q.kind == WEIGHT]
    assert weights == pytest.approx([0.9, 0.1], abs=0.3)
