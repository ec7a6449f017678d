"""The presets with arrays, luminances and onsets, measured in the window's own frames."""

import numpy as np
import pytest
import rig
from PIL import Image, ImageDraw, ImageFont
from read_back import FilmedQuickly
from ruamel.yaml import YAML
from scipy import ndimage
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from psybooth.experiments.config import Experiment, presets
from psybooth.stimuli.text import default_font

PX_PER_MM, DISTANCE_MM = 1.6, 800
PIXEL_DEG = np.degrees(1 / PX_PER_MM / DISTANCE_MM)
_rows, _columns = np.indices((400, 640)) + 0.5
_mm = (_columns - 320 + 1j * (200 - _rows)) / PX_PER_MM
PLACE = _mm / np.abs(_mm) * np.degrees(np.arctan(np.abs(_mm) / DISTANCE_MM))
"""Each pixel's direction from the screen's centre, in degrees, as right + i·up."""


@pytest.fixture
def run(booth, tmp_path):
    """Each trial's row, with the film and the frames of each of its presentations."""

    def record(preset, timing=(), **changes):
        config = YAML(typ="safe").load(presets()[preset])
        block = config["blocks"][0]
        for waiting in ("adaptive", "practice", "feedback", "adaptation_s", "analyse"):
            block.pop(waiting, None)
        two = block["task"] == "two-presentation" and "layout" not in block
        block["timing"] |= {"gap_ms": 0, "fixation_ms": 0} | dict(timing)
        block["timing"] |= {"between_ms": 16.7} if two else {}
        block |= changes | ({"mark_intervals": False} if two else {})
        config["observer"] |= {"response_time_ms": 40}
        for each in block.get("alternatives", {}).values():
            each.pop("observer.response_time_slope_ms", None)
        film = FilmedQuickly(booth.display)
        monitor = rig.monitor(distance_mm=DISTANCE_MM, photodiode={"size_mm": 3})
        outcome = rig.record_on(film, Experiment.model_validate(config), tmp_path, profile=monitor)
        lit = np.array([frame[-1, -1, 0] == 255 for frame in film.frames])
        runs = [each for (each,) in ndimage.find_objects(ndimage.label(lit)[0])]
        rows = rig.rows(outcome.folder)
        assert len(runs) == (1 + two) * len(rows) >= 2

        def light(frame):
            luminance = rig.CURVE[film.frames[frame][..., 1]]
            luminance[-8:, -8:] = luminance[0, 0]
            return luminance

        return [(row, light, runs[(1 + two) * i :][: 1 + two]) for i, row in enumerate(rows)]

    return record


def blobs(luminance, least=0.15, join=0):
    """The places and contrasts of each figure's pixels."""
    contrast = luminance / luminance[0, 0] - 1
    inked = np.abs(contrast) > least
    labels, count = ndimage.label(
        ndimage.binary_dilation(inked, iterations=join) if join else inked
    )
    return [(PLACE[labels == n], contrast[labels == n]) for n in range(1, count + 1)]


def centre(place, contrast):
    return np.average(place, weights=np.abs(contrast))


def bars(luminance, at):
    """The direction of the stripes near each place, from the gradients there."""
    down, right = np.gradient(luminance)
    squared = (right - 1j * down) ** 2
    return np.array([1j * np.sqrt(squared[np.abs(PLACE - each) < 0.3].sum()) for each in at])


def patches(luminance):
    down, right = np.gradient(luminance)
    energy = ndimage.gaussian_filter(steep := down**2 + right**2, 3)
    peaks = PLACE[(energy == ndimage.maximum_filter(energy, 9)) & (energy > energy.max() / 4)]
    near = (np.abs(PLACE - each) < 0.3 for each in peaks)
    return np.array([centre(PLACE[each], steep[each]) for each in near])


def test_a_search_has_the_logged_number_of_items_and_one_t_if_it_is_present(run):
    for row, light, (shown,) in run("visual-search", levels=[6, 24], repeats=2):
        items = blobs(light(shown.start))
        # The ink of an L is off the middle of its square in both directions, and a T's in one.
        middles = [complex(*((v.min() + v.max()) / 2 for v in (p.real, p.imag))) for p, _ in items]
        off = np.array([centre(*each) for each in items]) - middles
        assert len(items) == int(row["level"])
        assert (np.minimum(abs(off.real), abs(off.imag)) < 0.1).sum() == (
            row["alternative"] == "present"
        )


def test_the_logged_share_of_dot_pairs_follows_circles_or_radii_in_the_test_alone(run):
    for row, light, shown in run("glass-patterns", {"stimulus_ms": 16.7}, levels=[0.6], repeats=2):
        for position, frames in enumerate(shown, 1):
            dots = np.array([centre(*each) for each in blobs(light(frames.start), 0.45)])
            far, other = KDTree(np.c_[dots.real, dots.imag]).query(np.c_[dots.real, dots.imag], 2)
            paired = np.abs(far[:, 1] - 0.2) < 0.03
            mates = dots[other[paired, 1]]
            turn = (mates - dots[paired]) / (mates + dots[paired])
            radial = np.cos(2 * np.angle(turn)).mean()
            share = 0.6 * (position == int(row["test_position"]))
            assert paired.sum() > 300
            assert radial == pytest.approx(
                share * (1 if row["condition"] == "radial" else -1), abs=0.15
            )


def test_a_contour_of_twelve_gabors_turns_by_its_angle_in_the_test_alone(run):
    trials = run("contour-integration", {"stimulus_ms": 16.7}, levels=[12], repeats=2)
    for row, light, shown in trials:
        half_turn = np.radians(float(row["signal.layout.turn_deg"]) / 2)
        for position, frames in enumerate(shown, 1):
            at = patches(light(frames.start))
            steps, along = at - at[:, None] + 1e-9, bars(light(frames.start), at)
            leaves, arrives = (
                np.angle((steps / each) ** 2) / 2 for each in (along[:, None], along)
            )
            fits = (np.abs(np.abs(leaves) - half_turn) < 0.09) & (np.abs(leaves + arrives) < 0.17)
            linked = fits & (np.abs(steps) < 1.2) & (np.abs(steps) > 0.5)
            longest = np.bincount(connected_components(linked, directed=False)[1]).max()
            assert len(at) == pytest.approx(220, abs=5)
            assert (longest >= 12) == (position == int(row["test_position"]))


def test_an_ensembles_tilts_have_the_logged_mean_and_sd(run):
    for row, light, (shown,) in run(
        "orientation-averaging", {"stimulus_ms": 16.7}, levels=[-10, 10], repeats=1
    ):
        image = np.where(np.abs(PLACE) < 0.5, 50, light(shown.start))
        at = patches(image)
        tilts = -np.angle(-(bars(image, at) ** 2), deg=True) / 2
        sd = float(row["jitter_sd.orientation_deg"])
        assert len(at) == 32
        assert tilts.mean() == pytest.approx(float(row["level"]), abs=1 + 3.5 * sd / 32**0.5)
        assert tilts.std() == pytest.approx(sd, rel=0.45)


def test_each_cloud_has_its_logged_number_of_dots_and_its_field(run):
    standards = [{"standard": 40, "levels": [28]}]
    for row, light, (shown,) in run(
        "numerosity", {"stimulus_ms": 16.7}, standards=standards, repeats=2
    ):
        dots = np.array([centre(*each) for each in blobs(light(shown.start))])
        side = 5 if row["test_position"] == "2" else -5
        test, standard = (dots[np.abs(dots - x) < 4.2] - x for x in (side, -side))
        assert (len(test), len(standard)) == (28, 40) and np.abs(standard).max() < 3.05
        assert np.abs(test).max() == pytest.approx(float(row["layout.size_deg"]) / 2, abs=0.4)


def test_the_disc_its_inducers_and_the_probe_have_their_logged_sizes(run):
    for row, light, (shown,) in run("ebbinghaus", levels=[1.5], repeats=1):
        found = {
            centre(p, c): 2 * np.sqrt(-c.sum() / 0.8 / np.pi) * PIXEL_DEG
            for p, c in blobs(light(shown.stop - 1), 0.02)
        }
        (disc,), (probe,) = ([s for at, s in found.items() if abs(at - x) < 0.1] for x in (-5, 5))
        ring = [size for at, size in found.items() if 1 < abs(at + 5) < 3.2]
        large = row["condition"] == "large inducers"
        assert (disc, probe) == pytest.approx((1.5, float(row["response"])), rel=0.015)
        assert ring == pytest.approx([2.4] * 6 if large else [0.5] * 10, rel=0.025)


def test_patch_surround_and_probe_have_their_logged_luminances(run):
    for row, light, (shown,) in run("brightness-matching", levels=[40], repeats=1):
        last = light(shown.stop - 1)
        found = [last[np.abs(PLACE - at) < 0.7].mean() for at in (-5, -7.3, 5, 7.3, 0)]
        logged = [float(row[name]) for name in ("level", "surround.luminance_cd_m2", "response")]
        assert found == pytest.approx([*logged, 35, 20], abs=0.05)


def read_letter(luminance):
    """The character whose picture in Pillow is most like the one at the centre."""

    def fitted(ink):
        rows, columns = np.nonzero(ink > 0.5)
        box = ink[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
        return np.array(Image.fromarray(np.float32(box)).resize((16, 16))).ravel()

    def likeness(letter):
        image = Image.new("L", (120, 120))
        ImageDraw.Draw(image).text((10, 5), letter, 255, ImageFont.truetype(default_font(), 90))
        return np.corrcoef(fitted(np.array(image) / 255), fitted(ink))[0, 1]

    ink = (1 - luminance[170:230, 290:350] / 50) / 0.9
    return max("23456789ACDEFHJKLMNPRTUVWXY", key=likeness) if ink.max() > 0.5 else ""


def test_the_stream_has_its_logged_letters_and_the_two_digits_at_their_lag(run):
    conditions = [{"name": "lag 3", "set": {"t2.onset_ms": 300}}]
    digits = {"two": {"letter": "2"}, "five": {"letter": "5"}}
    keys = {"two": "2", "five": "5"}
    trials = run(
        "attentional-blink", conditions=conditions, alternatives=digits, keys=keys, repeats=2
    )
    for row, light, (shown,) in trials:
        first = shown.start + round(float(row["stream.onset_ms"]) * 0.06)
        items = row["stream.letter"].replace("_", row["letter"], 1).replace("_", row["t2.letter"])
        assert items.split("|")[(shown.start - first) // 6 + 3] == row["t2.letter"]
        for number, item in enumerate(items.split("|")):
            start = first + 6 * number
            assert [read_letter(light(start + later)) for later in (0, 3)] == [item, ""]
            assert light(start + 2)[170:230, 290:350].min() < 10


def test_the_spots_and_the_cue_come_at_their_logged_times_and_places(run):
    for row, light, (shown,) in run(
        "temporal-order", {"stimulus_ms": 50}, levels=[-66.7, 33.3], repeats=1
    ):
        cued = 4j if row["condition"] == "upper cued" else -4j
        places = {"upper": 4j, "cue": cued + 1.2, "lower": -4j}
        frames = np.arange(
            shown.start + round(float(row["cue.onset_ms"]) * 0.06) - 1, shown.stop + 3
        )
        dark = np.array(
            [
                [light(f).flat[np.abs(PLACE - at).argmin()] < 35 for at in places.values()]
                for f in frames
            ]
        )
        onsets_ms = (frames[dark.argmax(0)] - shown.start) / 0.06
        assert onsets_ms == pytest.approx(
            [float(row["level"]), float(row["cue.onset_ms"]), 0], abs=0.1
        )
