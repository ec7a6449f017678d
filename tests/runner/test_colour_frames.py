"""Colours in the window's own frames, seen through a hidden monitor by code of its own."""

import colour_screen as hidden
import numpy as np
import pytest
import rig
from read_back import Filmed
from ruamel.yaml import YAML
from scipy import ndimage

from psybooth.experiments.config import Experiment, presets
from psybooth.experiments.design.covering import covering_trials
from psybooth.experiments.design.sequence import Sequence
from psybooth.experiments.scene import Composer
from psybooth.experiments.showing.adjusting import Adjusting
from psybooth.stimuli.frames import flatten
from psybooth.stimuli.geometry import Box

_rows, _columns = np.indices((400, 640)) + 0.5
X_DEG = np.degrees(np.arctan((_columns - 320) / 1.6 / 600))
RADIUS_DEG = np.degrees(np.arctan(np.hypot(_columns - 320, _rows - 200) / 1.6 / 600))
INSIDE, OUTSIDE = RADIUS_DEG < 8, RADIUS_DEG > 12
DISC = {"kind": "shape", "shape": "disc", "size_deg": 18}
WARM = {"background_xy": [0.36, 0.36], "background_cd_m2": 40}
FUNCTION = """
def pattern(level, x_deg, y_deg, rng):
    return 50 * (1 + level * (x_deg > 0))

def values(level, x_deg, y_deg, rng, each):
    return (x_deg > 0)[..., None] * each
"""


def scene_of(stimulus, folder=None, monitor=None, **block):
    (level,) = block.pop("levels")
    block = {"task": "classify", "stimulus": stimulus, "repeats": 1, **block}
    block["levels"] = [level / 2, level]
    context = {"folder": folder, "allow_code": True}
    config = Experiment.model_validate({"blocks": [block]}, context=context)
    trials = covering_trials(config.blocks[0], config.blocks[0].variants[0])
    trial = max(trials, key=lambda each: each.fields["level"])
    scenes = Composer(monitor or hidden.monitor()).scenes(trial)
    return next(scene for scene in scenes if scene.pictures)


@pytest.fixture
def film(booth):
    """Each pixel's mean over a few frames, as the three guns' shares of their light."""
    camera = Filmed(booth.display)
    camera.set_curve(hidden.monitor().gun_curves_cd_m2)

    def shown(scene, frames=2):
        (loaded,) = camera.load([scene])
        for _ in range(frames):
            camera.flip(loaded)
        return np.mean([hidden.shares(camera.frames.pop()) for _ in range(frames)], axis=0)

    return shown


def light(shares):
    return hidden.BLACK + shares.mean(0) @ hidden.ADDED


def cone_contrasts(shares, inside=INSIDE, field_deg=2, outside=OUTSIDE):
    cones = hidden.CONES[field_deg]
    return (light(shares[inside]) @ cones) / (light(shares[outside]) @ cones) - 1


def xy_and_luminance(shares):
    xyz = light(shares) @ hidden.XYZ
    return [*xyz[:2] / xyz.sum(), xyz[1]]


@pytest.mark.parametrize(
    "direction", [[1, -1, 0], [-1, 1, 0], [0, 0, 1], [0, 0, -1], [1, 0, 0], [0, 1, 0], [1, 1, 1]]
)
def test_each_cone_contrast_from_a_third_of_a_percent_to_the_edge_is_within_2_percent(
    film, direction
):
    for contrast in np.geomspace(0.003, 0.995 * hidden.gamut_edge(direction), 4).tolist():
        shown = film(scene_of(DISC | {"colour": {"cones": direction}}, levels=[contrast]))
        error = cone_contrasts(shown) - contrast * np.array(direction)
        assert np.abs(error).max() < 0.02 * max(contrast, 0.01)


@pytest.mark.parametrize(("ground", "field_deg"), [({}, 2), (WARM, 2), (WARM, 10)])
def test_dkl_axes_are_isoluminant_and_have_a_pooled_contrast_of_1(film, ground, field_deg):
    def seen(**colour):
        own = {"colour": colour, "cone_fundamentals_deg": field_deg}
        shown = film(scene_of(DISC | ground | own, levels=[0.08]))
        inside, outside = (
            light(shown[at]) @ hidden.LUMINOSITY[field_deg] for at in (INSIDE, OUTSIDE)
        )
        return cone_contrasts(shown, field_deg=field_deg) / 0.08, (inside / outside - 1) / 0.08

    red, luminance = seen(azimuth_deg=0)
    assert red[0] > 0 > red[1] and np.hypot(*red[:2]) == pytest.approx(1, abs=0.01)
    assert [red[2], luminance] == pytest.approx([0, 0], abs=0.01)
    assert seen(azimuth_deg=90)[0] == pytest.approx([0, 0, 1], abs=0.01)
    between = np.sqrt(3 / 8) * (-red + [0, 0, 1]) + 0.5 / np.sqrt(3)
    assert seen(azimuth_deg=135, elevation_deg=30)[0] == pytest.approx(between, abs=0.01)


@pytest.mark.parametrize(
    "own", [{"luminance_cd_m2": 40}, {"colour": {"xy": [0.4, 0.35], "luminance_cd_m2": 40}}]
)
def test_a_patch_and_its_background_have_their_chromaticities_and_luminances(film, own):
    stimulus = DISC | WARM | {"colour": {"xy": [0.4, 0.35]}} | own
    shown = film(scene_of(stimulus, vary="position_deg.x", levels=[0.1]))
    assert xy_and_luminance(shown[INSIDE]) == pytest.approx([0.4, 0.35, 40], rel=0.003)
    assert xy_and_luminance(shown[OUTSIDE]) == pytest.approx([0.36, 0.36, 40], rel=0.003)


RING = {"kind": "array", "count": 6, "layout": {"kind": "ring", "size_deg": 12}}
DRIFTING = {"kind": "gabor", "sd_deg": 0.6, "frequency_cpd": 0.5, "drift_hz": -2}
KINDS = {
    "gabor": (DRIFTING | {"sd_deg": 2}, "contrast"),
    "noise": ({"kind": "noise", "pattern": "binary", "size_deg": 12, "check_deg": 1}, "contrast"),
    "dots": ({"kind": "dots", "coherence": 1, "dot_deg": 0.4, "aperture_deg": 14}, "contrast"),
    "plane": ({"kind": "plane", "texture": "plaid", "slant_deg": 20}, "plaid_contrast"),
    "array": (RING | {"element": DRIFTING}, "element.contrast"),
    "function": ({"kind": "function", "file": "f.py", "function": "pattern"}, "level"),
}


@pytest.mark.parametrize("ground", [{}, {"background_xy": [0.33, 0.36]}])
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_has_its_grey_pattern_in_each_cone(film, tmp_path, kind, ground):
    (tmp_path / "f.py").write_text(FUNCTION)
    stimulus, vary = KINDS[kind]
    stimulus = stimulus | ({"width_deg": 15, "background_cd_m2": 50} if kind == "function" else {})
    block = {"vary": vary, "levels": [0.3], "timing": {"stimulus_ms": 50}}
    grey = scene_of(stimulus, tmp_path, **block)
    whole, direction = Box(0, 0, 640, 400), np.array([0.1, -0.2, 1])
    pattern = (flatten(grey, whole) - flatten(grey, whole, boost=0))[..., 0] / 50
    shown = film(
        scene_of(stimulus | ground | {"colour": {"cones": direction.tolist()}}, tmp_path, **block),
        6,
    )
    cones = hidden.BLACK @ hidden.CONES[2] + shown @ (hidden.ADDED @ hidden.CONES[2])
    there = (pattern != 0) & (RADIUS_DEG > 0.5) & ((4 if kind == "plane" else 99) > RADIUS_DEG)
    if kind in ("dots", "function"):
        there |= OUTSIDE
    slope, mean = np.polyfit(pattern[there], cones[there], 1)
    assert slope / mean == pytest.approx(direction, abs=0.01)
    xyz = (
        hidden.BLACK @ hidden.XYZ
        + mean_shares(pattern[there], shown[there]) @ hidden.ADDED @ hidden.XYZ
    )
    assert xyz[:2] / xyz.sum() == pytest.approx(
        ground.get("background_xy", [0.3125, 0.329]), abs=1e-3
    )


def mean_shares(pattern, shares):
    return np.polyfit(pattern, shares, 1)[1]


@pytest.mark.parametrize("holds", ["xyz", "cones", "cone-contrasts"])
@pytest.mark.parametrize("kind", ["images", "function"])
def test_a_labs_own_pictures_can_hold_xyz_or_cone_values(film, tmp_path, kind, holds):
    wanted = np.array([0.55, 0.4, 0.3]) @ hidden.ADDED + hidden.BLACK
    observer = hidden.XYZ if holds == "xyz" else hidden.CONES[2]
    each = [0.03, -0.05, 0.4] if holds == "cone-contrasts" else (wanted @ observer).tolist()
    np.save(tmp_path / "a.npy", np.tile(each, (3, 4, 1)))
    (tmp_path / "f.py").write_text(FUNCTION.replace("x_deg > 0)[", "x_deg > -99)["))
    own = (
        {"images": {0.5: "a.npy", 1: "a.npy"}}
        if kind == "images"
        else {"file": "f.py", "function": "values", "parameters": {"each": each}}
    )
    stimulus = {"kind": kind, "width_deg": 12, "holds": holds, "background_cd_m2": 50, **own}
    shown = film(scene_of(stimulus, tmp_path, levels=[1]))
    inside = RADIUS_DEG < 4
    got = (
        cone_contrasts(shown, inside)
        if holds == "cone-contrasts"
        else light(shown[inside]) @ observer
    )
    assert got == pytest.approx(each, rel=0.01)


def test_a_search_display_in_named_colours_needs_no_colour_calibration(booth):
    element = {"kind": "shape", "shape": "disc", "size_deg": 2, "colour": "green"}
    search = {**RING, "element": element, "signal": {"count": 1, "set": {"colour": "red"}}}
    scene = scene_of(search | {"count": None}, monitor=rig.monitor(), levels=[6])
    camera = Filmed(booth.display)
    camera.set_curve(rig.CURVE)
    camera.flip(*camera.load([scene]))
    counts = [
        ndimage.label((camera.frames[-1] == pixel).all(-1))[1]
        for pixel in ([255, 0, 0], [0, 255, 0])
    ]
    assert counts == [1, 5]


@pytest.mark.parametrize(
    ("path", "ends", "value", "expected"),
    [
        ("colour.azimuth_deg", [0, 360], 270, [0, 0, -0.1]),
        ("colour.cones.s", [-2, 2], 1.5, [0.05, 0, 0.15]),
        ("contrast", [0, 0.2], 0.05, [0.025, 0, 0]),
    ],
)
def test_a_dial_turns_a_hue_or_a_contrast(film, path, ends, value, expected):
    stimulus = DISC | ({} if path == "contrast" else {"contrast": 0.1})
    stimulus |= {} if "azimuth" in path else {"colour": {"cones": [0.5, 0, 0]}}
    adjust = {"path": path, "range": ends, "step": (ends[1] - ends[0]) / 8}
    config = rig.experiment(
        {"task": "adjust", "stimulus": stimulus, "adjust": adjust, "repeats": 1}
    )
    trial, composer = Sequence(config, 0).next_trial(), Composer(hidden.monitor())
    *_, (index, scene) = enumerate(composer.scenes(trial))
    shown = film(Adjusting(composer, trial, index, scene).at(value, 0))
    above = OUTSIDE & (_rows < 200)
    assert cone_contrasts(shown, outside=above) == pytest.approx(expected, abs=0.001)


def test_a_dial_takes_a_coloured_patch_through_the_luminance_of_its_surround(film):
    stimulus = DISC | WARM | {"colour": {"xy": [0.3, 0.3]}}
    adjust = {"path": "luminance_cd_m2", "range": [10, 70], "step": 1}
    config = rig.experiment(
        {"task": "adjust", "stimulus": stimulus, "adjust": adjust, "repeats": 1}
    )
    trial, composer = Sequence(config, 0).next_trial(), Composer(hidden.monitor())
    *_, (index, scene) = enumerate(composer.scenes(trial))
    for value in (20, 40):
        shown = film(Adjusting(composer, trial, index, scene).at(value, 0))
        assert xy_and_luminance(shown[INSIDE]) == pytest.approx([0.3, 0.3, value], rel=0.003)


class FilmedQuickly(Filmed):
    """Keeps only the frames that have a stimulus."""

    def flip(self, loaded, frame=0):
        if loaded.scene.pictures:
            super().flip(loaded, frame)
            self.frames[-1] = loaded.scene, frame, self.frames[-1]
            return self.time
        self.time += 1 / 60
        return self.time


def recorded(booth, tmp_path, config):
    """The rows, and the frames that have a stimulus."""
    camera = FilmedQuickly(booth.display)
    monitor = hidden.monitor(distance_mm=1200)
    outcome = rig.record_on(camera, Experiment.model_validate(config), tmp_path, profile=monitor)
    return rig.rows(outcome.folder), camera.frames


def measured(pixels, pattern):
    """The contrast of a pattern for each cone, and for the standard observer's luminance."""
    observer = np.c_[hidden.CONES[2], hidden.LUMINOSITY[2]]
    there = (RADIUS_DEG < 8) & (_rows < 240)  # Above the names of the keys.
    slope, mean = np.polyfit(pattern[there], hidden.seen(pixels[there], observer), 1)
    return slope / mean


def in_dkl(contrasts):
    """The pooled contrast, azimuth and elevation."""
    grey = contrasts[3]
    long, middle, short = contrasts[:3] - grey
    flat = complex(np.sign(long) * np.hypot(long, middle), short)
    return (
        np.hypot(abs(flat), 3**0.5 * grey),
        np.angle(flat, True),
        np.degrees(np.arctan2(3**0.5 * grey, abs(flat))),
    )


def shortened(block, **changes):
    for waiting in ("adaptive", "practice", "feedback", "adaptation_s", "curve", "break_every"):
        block.pop(waiting, None)
    timing = {"gap_ms": 0, "fixation_ms": 0, "stimulus_ms": 16.7, "between_ms": 16.7}
    block |= {"timing": timing, "level_scale": "linear", "levels": [0.07], "repeats": 2} | changes


def test_the_ellipses_preset_shows_the_logged_direction_and_contrast(booth, tmp_path):
    config = YAML(typ="safe").load(presets()["colour-ellipse"])
    shortened(config["blocks"][0])
    config["observer"]["response_time_ms"] = 1
    rows, frames = recorded(booth, tmp_path, config)
    assert len({row["colour.azimuth_deg"] for row in rows}) == 8 and len(frames) == 2 * len(rows)
    spot = np.exp(-((RADIUS_DEG / 2) ** 2) / (2 * 0.75**2))
    for number, row in enumerate(rows):
        *_, pixels = frames[2 * number + int(row["test_position"]) - 1]
        contrast, azimuth, elevation = in_dkl(measured(pixels, spot))
        assert contrast == pytest.approx(float(row["level"]), rel=0.02)
        assert abs((azimuth - float(row["colour.azimuth_deg"]) + 180) % 360 - 180) < 1
        assert abs(elevation) < 1


def test_the_flicker_null_that_was_set_is_the_elevation_of_the_later_gratings(booth, tmp_path):
    config = YAML(typ="safe").load(presets()["red-green-sensitivity"])
    flicker, gratings = config["blocks"]
    del flicker["practice"], flicker["adaptation_s"]
    flicker |= {"repeats": 15, "timing": {"gap_ms": 0, "fixation_ms": 0}}
    flicker["observer"]["response_time_ms"], config["observer"]["response_time_ms"] = 120, 1
    shortened(gratings, conditions=gratings["conditions"][1:3])
    rows, frames = recorded(booth, tmp_path, config)
    rows, later = rows[:15], rows[15:]

    disc = np.clip((1.15 - RADIUS_DEG / 2) / 0.3, 0, 1)
    *_, (_, frame, pixels) = (each for each in frames[: -2 * len(later)] if each[1] % 2 == 0)
    contrast, azimuth, elevation = in_dkl(
        measured(pixels, (1 - np.cos(np.pi * disc)) / 2 * np.cos(np.pi * frame / 2))
    )
    assert contrast == pytest.approx(0.08, rel=0.02) and abs(azimuth) < 1
    assert elevation == pytest.approx(float(rows[-1]["response"]), abs=1)

    null = np.mean([float(row["response"]) for row in rows])
    for number, row in enumerate(later):
        *_, pixels = frames[2 * (number - len(later)) + int(row["test_position"]) - 1]
        window = np.exp(-((RADIUS_DEG / 2) ** 2) / (2 * float(row["sd_deg"]) ** 2))
        gabor = window * np.cos(np.pi * float(row["frequency_cpd"]) * X_DEG)
        contrast, _, elevation = in_dkl(measured(pixels, gabor))
        assert contrast == pytest.approx(0.07, rel=0.02)
        assert elevation == pytest.approx(float(row["colour.elevation_deg"]), abs=1)
        assert float(row["colour.elevation_deg"]) == pytest.approx(null, abs=0.3) and null > 5
