import numpy as np
import pandas as pd
import pytest
import rig
from scipy.special import ndtri

from psybooth.analysis import analyse, fit_indecision, fit_psychometric, read_session
from psybooth.runner.record import record_simulated

QUEST = {"repeats": None, "adaptive": {"method": "quest", "trials": 300}}


def oddity(**changes):
    block = {"task": "choice", "stimulus": rig.GABOR, "intervals": 3, "standard": 0.5}
    return block | {"levels": [0.6, 0.7], "repeats": 3, "timing": rig.QUICK} | changes


def test_the_odd_interval_is_the_logged_one_and_each_onset_is_measured(tmp_path):
    display = rig.FakeDisplay()
    rows = rig.rows(
        rig.record_on(display, rig.experiment(oddity(intervals=4, repeats=4)), tmp_path).folder
    )
    firsts = [s for kind, s, frame in display.events if kind == "flip" and s.pictures and not frame]
    peaks = np.reshape([np.abs(scene.pictures[0].at(0)).max() / 50 for scene in firsts], (8, 4))
    for row, shown in zip(rows, peaks, strict=True):
        odd = ["first", "second", "third", "fourth"].index(row["alternative"])
        planned = np.where(np.arange(4) == odd, float(row["level"]), 0.5)
        assert shown / shown.min() == pytest.approx(planned / 0.5)
        onsets = [float(row[name]) for name in ("onset", "second_onset", "onset_3", "onset_4")]
        assert np.diff(onsets) == pytest.approx(0.1, abs=1e-3)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("placed", [{"repeats": 45}, QUEST])
def test_oddity_recovers_a_threshold_on_either_side_of_the_standard(sign, placed, tmp_path):
    """Among three, a d′ of 1.116 is right two times in three."""
    levels = [round(0.5 + sign * step, 2) for step in (0.02, 0.05, 0.08, 0.12, 0.16, 0.22, 0.3)]
    config = rig.experiment(oddity(levels=levels, **placed))
    fit = fit_psychometric(record_simulated(config, subject="01", data=tmp_path, seed=1))
    assert fit.threshold.grade == "measured"
    assert fit.threshold.value == pytest.approx(0.5 + sign * 0.1116, abs=0.03)


def test_levels_on_both_sides_of_the_standard_are_refused(refusal):
    assert "on one side" in refusal(oddity(levels=[0.4, 0.6]))
    assert "go together" in refusal(oddity(standard=None))


@pytest.mark.parametrize("placed", [{"repeats": 40}, QUEST])
def test_ternary_answers_give_the_pse_the_jnd_and_the_interval_of_indecision(placed, tmp_path):
    observer = {"sensory_sd": 3, "pse": 2, "delta1": -1, "delta2": 1, "lapse": 0.02}
    block = rig.classify(answers="ternary", levels=list(range(-12, 13, 3)), observer=observer)
    session = record_simulated(rig.experiment(block | placed), subject="01", data=tmp_path, seed=1)
    found = {q.name: q.estimate for q in fit_indecision(session).quantities()}
    for name, true in {"pse": 2, "jnd": 3 * ndtri(0.75), "indecision_width": 6}.items():
        assert found[name].value == pytest.approx(true, abs=np.ptp(found[name].ci))
        assert np.ptp(found[name].ci) < 2.5
    table = pd.DataFrame(read_session(session)[["level", "response"]])
    assert fit_indecision(table).quantities()[0].estimate.value == pytest.approx(2, abs=1)
    assert "or answered “undecided”" in analyse(session).path.read_text("utf-8")


@pytest.mark.parametrize("effect", [np.log, lambda contrast: contrast / 0.14])
def test_on_a_logarithmic_axis_the_pse_holds_for_webers_law_and_for_a_linear_observer(effect):
    rng, level = np.random.default_rng(0), np.repeat([0.02, 0.05, 0.08, 0.12, 0.16, 0.22, 0.3], 600)
    draw = rng.normal(effect(level) - effect(0.14), 0.35)
    response = np.array(["less", "undecided", "more"])[np.digitize(draw, [-0.35, 0.35])]
    fit = fit_indecision(pd.DataFrame({"level": level, "response": response}), log10=True)
    assert fit.quantities()[0].estimate.value == pytest.approx(0.14, rel=0.025)
