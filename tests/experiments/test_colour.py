import html
import json
import re

import colour_screen as hidden
import numpy as np
import pytest
import rig
from PIL import Image

from psybooth.analysis import analyse, fit_curve, fit_psychometric, fit_settings, read_session
from psybooth.analysis.errors import InputError
from psybooth.experiments.config import Experiment, load_experiment
from psybooth.experiments.design.covering import covering_trials
from psybooth.experiments.scene import Composer
from psybooth.experiments.showing.displayable import check_displayable
from psybooth.runner.profiles import load_monitor
from psybooth.runner.record import record_simulated
from psybooth.stimuli.frames import flatten
from psybooth.stimuli.geometry import Box

DISC = {"kind": "shape", "shape": "disc", "size_deg": 2}
RING = {"kind": "array", "count": 4, "layout": {"kind": "ring", "size_deg": 8}}
RED_GREEN = {"colour": {"cones": [1, -1, 0]}}


def refusal(block, monitor=None):
    with pytest.raises(InputError) as error:
        check_displayable(rig.experiment(block), monitor or hidden.monitor())
    return str(error.value)


def highest(block):
    return float(re.search(r"highest contrast possible.* is ([\d.]+)", refusal(block))[1])


def centres(block, folder=None):
    """The guns at the centre on each condition's last trial, and in a corner."""
    (block,) = Experiment.model_validate({"blocks": [block]}, context={"folder": folder}).blocks
    composer = Composer(hidden.monitor())
    trials = (
        max(covering_trials(block, v), key=lambda t: t.fields["level"]) for v in block.variants
    )
    scenes = (next(s for s in composer.scenes(trial) if s.pictures) for trial in trials)
    return np.array([flatten(s, Box(0, 0, 640, 400))[[200, 0], [320, 0]] for s in scenes])


@pytest.mark.parametrize("seed", range(6))
def test_the_highest_contrast_that_is_named_is_the_gamuts_edge_and_can_be_shown(seed):
    direction = np.random.default_rng(seed).normal(size=3)
    stimulus = DISC | {"colour": {"cones": direction.tolist()}}
    found = highest(rig.yes_no(stimulus=stimulus, levels=[0.01, 5]))
    assert found == pytest.approx(hidden.gamut_edge(direction), rel=0.015)
    check_displayable(
        rig.experiment(rig.yes_no(stimulus=stimulus, levels=[found])), hidden.monitor()
    )
    assert "gamut" in refusal(rig.yes_no(stimulus=stimulus, levels=[1.011 * found]))


SPOT = DISC | {"contrast": 0.3}
TURNING = {"colour": {"azimuth_deg": {"uniform": [90, 450]}}}


@pytest.mark.parametrize(
    "block",
    [
        rig.yes_no(stimulus=DISC | TURNING, levels=[0.3]),
        rig.yes_no(
            stimulus=RING | {"element": DISC | TURNING}, vary="element.contrast", levels=[0.3]
        ),
        {
            "task": "adjust",
            "stimulus": SPOT,
            "adjust": {"path": "colour.azimuth_deg", "range": [90, 270], "step": 1},
            "repeats": 1,
        },
        rig.classify(
            stimulus=SPOT,
            vary="colour.azimuth_deg",
            levels=[90, 270],
            repeats=None,
            adaptive={"method": "staircase", "trials": 9, "step_up": 10},
        ),
    ],
    ids=["drawn", "drawn for each element", "dial", "staircase"],
)
def test_a_hue_between_the_ends_of_its_range_is_checked(block):
    ends = rig.yes_no(stimulus=DISC, conditions={"colour.azimuth_deg": [90, 270]}, levels=[0.3])
    check_displayable(rig.experiment(ends), hidden.monitor())
    assert highest(block) < 0.3


def test_two_stimuli_are_refused_only_if_one_gun_cannot_give_their_sum():
    def block(**colour):
        other = DISC | {"contrast": 0.8, "colour": colour}
        own = DISC | {"colour": {"cones": [0, 0, 1]}}
        return rig.yes_no(stimulus=own, levels=[0.8], **{"with": {"mask": {"stimulus": other}}})

    check_displayable(rig.experiment(block(cones=[0, 0, -1])), hidden.monitor())
    assert "gamut of the blue gun; together they can have at most" in refusal(block(azimuth_deg=90))


@pytest.mark.parametrize(
    "own", [RED_GREEN, {"colour": {"xy": [0.3, 0.3]}}, {"background_xy": [0.3, 0.3]}]
)
def test_a_profile_of_greys_refuses_calibrated_colour(own):
    said = refusal(rig.yes_no(stimulus=DISC | own), rig.monitor())
    assert "only a calibration of greys; run `psybooth calibrate --colour`" in said


def test_a_background_or_a_patch_beyond_the_gamut_is_refused():
    assert "background_xy" in refusal(rig.yes_no(stimulus=DISC | {"background_xy": [0.15, 0.1]}))
    patch = DISC | {"colour": {"xy": [0.1, 0.8]}, "luminance_cd_m2": 20}
    assert "choose a paler colour" in refusal(rig.classify(stimulus=patch, vary="position_deg.x"))


def test_a_colour_is_light_wherever_it_is_set_unless_dark_is_written():
    def steps(stimulus, **block):
        return -np.diff(centres(rig.yes_no(stimulus=stimulus, **block)), axis=1)[:, 0]

    (red,) = steps(DISC | RED_GREEN)
    conditions = {"colour": [None, RED_GREEN["colour"]]}
    assert red[0] > 0 > red[1]
    assert steps(DISC, conditions=conditions) == pytest.approx(np.array([[-5] * 3, red]))
    dark = steps(DISC | {"polarity": "dark"}, conditions=conditions)
    assert dark == pytest.approx(np.array([[-5] * 3, -red]))


def test_a_hue_that_only_the_level_sets_is_not_called_dark_nor_pooled_with_its_reverse(tmp_path):
    spot = DISC | {"contrast": 0.05}
    blocks = (
        rig.classify(stimulus=stimulus, vary="colour.azimuth_deg")
        for stimulus in (spot, spot | {"polarity": "dark"})
    )
    session = record_simulated(rig.experiment(*blocks), subject="01", data=tmp_path, seed=1)
    assert read_session(session)["condition"].nunique() == 2
    assert "discs (contrast 0.05" in analyse(session).path.read_text("utf-8")


def test_a_path_sets_one_cone_of_a_colour_that_was_never_written():
    spot = DISC | {"contrast": 0.1}
    by_path = centres(rig.classify(stimulus=spot, vary="colour.cones.s", levels=[1, 2]))
    whole = centres(rig.yes_no(stimulus=DISC | {"colour": {"cones": [0, 0, 2]}}))
    assert by_path == pytest.approx(whole)


def test_a_condition_gives_its_background_to_the_companions_and_the_messages(tmp_path):
    ring = {"stimulus": DISC | {"shape": "ring", "contrast": 0.2, "size_deg": 5}}
    conditions = {"background_xy": [[0.3, 0.3], [0.35, 0.35]]}
    block = rig.yes_no(conditions=conditions, condition_order="blocked", adaptation_s=0.1)
    display = rig.FakeDisplay()
    config = rig.experiment(block | {"with": {"ring": ring}, "feedback": True})
    rig.record_on(display, config, tmp_path, profile=hidden.monitor())
    shown = [scene.background_cd_m2 for kind, scene, _ in display.events if kind == "flip"]
    coloured = shown[[np.ndim(each) for each in shown].index(1) :]
    assert len(set(coloured)) == 2 and len(coloured) > 0.5 * len(shown)


def test_a_picture_with_a_colour_is_made_grey_first(tmp_path):
    Image.new("RGB", (8, 8), (0, 255, 0)).save(tmp_path / "green.png")
    files = dict.fromkeys([0, 1], "green.png")
    picture = {"kind": "images", "images": files, "width_deg": 3, "background_cd_m2": 50}
    ((centre, _),) = centres(
        rig.yes_no(stimulus=picture | {"colour": {"cones": [1, 1, 1]}}, levels=[1]), tmp_path
    )
    assert centre == pytest.approx([0.5 + 89.5 * 0.7152] * 3, abs=0.05)


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        ("colour: gren", 'colour: "gren" is not a named colour; did you mean "green"?'),
        ("colour: [1, -1, 0]", "give a name, or one of"),
        ("colour: {cones: [1, -1]}", "colour.cones"),
        ("colour: {azimuth: 90}", 'did you mean "azimuth_deg"?'),
        ("colour: {cones: [1, 0, 0], azimuth_deg: 0}", "give only one of"),
        ("colour: {xy: [0.7, 0.7]}", "sum to at most 1"),
        ("colour: {azimuth_deg: 0}, luminance_cd_m2: 20", "takes `xy` or a named colour"),
    ],
)
def test_a_mistake_in_a_colour_is_named(tmp_path, own, expected):
    stimulus = f"{{kind: shape, shape: disc, {own}}}"
    text = f"blocks:\n- {{task: yes-no, stimulus: {stimulus}, levels: [0.1], repeats: 2}}"
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(InputError) as error:
        load_experiment(tmp_path / "a.yaml")
    assert expected in str(error.value)


def test_a_stereoscope_shows_colour_to_one_eye_and_an_anaglyph_refuses_it():
    stimulus = DISC | RED_GREEN | {"eye": "left", "disparity_deg": 0.11}
    block = rig.yes_no(stimulus=stimulus | {"background_xy": [0.33, 0.34]})
    monitor = hidden.monitor(stereo={"kind": "side-by-side"})
    check_displayable(config := rig.experiment(block), monitor)
    trial = max(
        covering_trials(config.blocks[0], config.blocks[0].variants[0]),
        key=lambda t: t.fields["level"],
    )
    scene = next(each for each in Composer(monitor).scenes(trial) if each.pictures)
    left, right = flatten(scene, Box(0, 0, 640, 400))[190, [160, 480]]
    assert right == pytest.approx(scene.background_cd_m2) and left[0] > 1.3 * right[0]
    for own in (
        block,
        rig.yes_no(stimulus=stimulus),
        rig.yes_no(stimulus=DISC | {"background_xy": [0.33, 0.34]}),
    ):
        assert "only greys" in refusal(own, hidden.monitor(stereo={"kind": "anaglyph"}))


def recorded(block, tmp_path, monitor):
    outcome = rig.record_on(rig.FakeDisplay(), rig.experiment(block), tmp_path, profile=monitor)
    (sidecar,) = outcome.folder.rglob("*_events.json")
    analyse(outcome.folder, output=tmp_path / "report")
    (page,) = (tmp_path / "report").rglob("report.html")
    return (
        rig.rows(outcome.folder),
        json.loads(sidecar.read_text())["psybooth"],
        html.unescape(page.read_text()),
    )


def test_each_part_is_logged_and_the_sidecar_and_methods_have_the_primaries(tmp_path):
    stimulus = DISC | {"colour": {"cones": [{"uniform": [0, 0.3]}, 0, 0]}, "contrast": 0.2}
    stimulus |= {"cone_fundamentals_deg": 10, "background_xy": [0.32, 0.33]}
    block = rig.classify(stimulus=stimulus, vary="colour.cones.s", levels=[-1, 1])
    rows, record, text = recorded(block, tmp_path, hidden.monitor())
    assert len({row["colour.cones.l"] for row in rows}) == len(rows)
    colour = record["sittings"][0]["monitor"]["calibration"]["colour"]
    assert np.array(colour["cones_10deg"][:3]) == pytest.approx(
        hidden.ADDED @ hidden.CONES[10], abs=0.1
    )
    assert colour["primaries_from"] == "spectra" and "Stockman" in colour["cone_fundamentals"]
    x, y, z = hidden.ADDED[1] @ hidden.XYZ
    green = map(float, re.search(r"green \((.*?), (.*?), (.*?) cd/m²\)", text).groups())
    assert list(green) == pytest.approx([x / (x + y + z), y / (x + y + z), y], rel=0.003)
    assert "cones for a field of 10°" in text and "Stockman, A." in text
    assert "background chromaticity of (0.32, 0.33)" in text and "not calibrated" not in text


def test_the_log_says_that_named_colours_were_not_calibrated(tmp_path):
    alternatives = [{"name": name, "set": {"colour": name}} for name in ("red", "green")]
    block = rig.choice(
        stimulus=DISC, alternatives=alternatives, keys={"red": "r", "green": "g"}, repeats=2
    )
    _, record, text = recorded(block, tmp_path, rig.monitor())
    (condition,) = record["conditions"].values()
    assert "were not calibrated" in condition["description"] and "were not calibrated" in text


def test_an_uncalibrated_profile_is_taken_to_be_srgb():
    gamut = load_monitor(None).gamut
    assert gamut.of_luminance(21.3, (0.64, 0.33)) == pytest.approx([100, 0, 0], abs=0.5)
    cones = gamut.values("cones_2deg", [50] * 3) / (hidden.ADDED.sum(0) @ hidden.CONES[2])
    assert cones == pytest.approx([50 / 110] * 3, rel=0.02)


def within(estimate, true, wider=1.75):
    low, high = estimate.value * (np.array(estimate.ci) / estimate.value) ** wider
    return estimate.grade == "measured" and low < true < high


AT_75 = np.sqrt(np.sqrt(2) * 0.6745)
"""The threshold of an observer whose d′ is the square of the contrast."""


def test_the_ellipses_preset_recovers_its_planted_radii_and_direction(tmp_path):
    session = record_simulated(
        load_experiment("colour-ellipse"), subject="01", data=tmp_path, seed=1
    )
    found = fit_curve(session, kind="ellipse", over="colour.azimuth_deg").parameters
    assert within(found["long_radius"], 0.018 * AT_75) and within(
        found["short_radius"], 0.003 * AT_75
    )
    assert within(found["long_direction"], 90) and np.ptp(found["long_direction"].ci) < 10


def test_the_red_green_preset_recovers_its_isoluminance_and_its_thresholds(tmp_path):
    config = load_experiment("red-green-sensitivity")
    session = record_simulated(config, subject="01", data=tmp_path, seed=1)
    null = fit_settings(session).mean
    assert within(null, 8)
    (shown,) = read_session(session)["colour.elevation_deg"].dropna().unique()
    assert shown == pytest.approx(null.value, abs=0.1)
    thresholds = {group["condition"]: fit.threshold for group, fit in fit_psychometric(session)}
    for frequency, top in {0.5: 0.002, 1: 0.0025, 2: 0.0045, 4: 0.013}.items():
        assert within(thresholds[f"red-green frequency {frequency}"], top * AT_75)


@pytest.mark.parametrize("colour", [{"xy": [0.4, 0.35], "luminance_cd_m2": 30}, {"xy": [0.3, 0.4]}])
def test_a_patch_has_its_stated_colour_on_a_surround_of_another(colour):
    block = rig.classify(stimulus=DISC | {"colour": colour}, vary="position_deg.x", levels=[-1, 0])
    surround = DISC | {"size_deg": 5, "colour": {"xy": [0.3, 0.35], "luminance_cd_m2": 60}}
    on_surround = centres(block | {"with": {"surround": {"stimulus": surround}}})
    assert on_surround == pytest.approx(centres(block), abs=1e-4)
