"""Arrays, measured in their pixels and in the list of their elements."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
import rig
import seen
from arrays import DOT, GABOR, SCATTER, array, elements
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from psybooth.analysis import read_session
from psybooth.analysis.errors import InputError
from psybooth.experiments.design.random_settings import Random, corners
from psybooth.experiments.design.sequence import Sequence
from psybooth.experiments.scene import Composer
from psybooth.experiments.showing.adjusting import Adjusting
from psybooth.experiments.showing.displayable import check_displayable
from psybooth.runner.record import record_simulated
from psybooth.stimuli.frames import flatten
from psybooth.stimuli.geometry import Box

LAYOUTS = [
    SCATTER,
    SCATTER | {"hole_deg": 2},
    {"kind": "grid", "columns": 7, "rows": 5, "spacing_deg": 0.9, "jitter_deg": 0.2},
    {"kind": "ring", "size_deg": 6, "places": 36},
]


def places(found):
    return np.array([(each.x_deg, each.y_deg) for each in found])


def centres(image, x, y):
    labels, count = ndimage.label(np.abs(image) > 1e-4)
    total = [ndimage.sum(image * each, labels, range(1, count + 1)) for each in (x, y, 1)]
    return np.column_stack(total[:2]) / total[2][:, None]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_element_is_drawn_within_a_tenth_of_a_pixel_of_its_listed_place(layout):
    listed = places(elements(**array(layout=layout)))
    drawn = centres(*seen.contrast(**array(layout=layout)))
    off, nearest = KDTree(listed).query(drawn)
    assert sorted(nearest) == list(range(30)) and off.max() < 0.1 * seen.PIXEL_DEG


@pytest.mark.parametrize("seed", range(20))
def test_any_scatter_that_is_accepted_is_filled_and_keeps_its_spacing(seed):
    rng = np.random.default_rng(seed)
    size = rng.uniform(1, 8)
    sizes = {"size_deg": size, "min_spacing_deg": rng.uniform(0.3, 1.5)}
    layout = SCATTER | sizes | {"hole_deg": size * rng.uniform(0, 0.9) * (seed % 2)}
    count = seen.stimulus(**array(layout=layout, count=1)).layout.capacity
    found = places(elements(seed, **array(layout=layout, count=count)))
    radii = np.hypot(*found.T)
    assert len(found) == count and pdist(found).min(initial=9) >= layout["min_spacing_deg"]
    assert layout["hole_deg"] / 2 <= radii.min() and radii.max() <= size / 2
    with pytest.raises(ValueError, match="holds at most"):
        seen.stimulus(**array(layout=layout, count=count + 1))


def test_a_share_that_is_no_whole_number_of_elements_is_exact_in_the_mean():
    made = seen.stimulus(**array(count=10, signal={"share": 0.23, "set": {"polarity": "light"}}))
    rng = np.random.default_rng(0)
    counts = [sum(each.is_signal for each in made.elements(rng)) for _ in range(1000)]
    assert set(counts) == {2, 3} and np.mean(counts) == pytest.approx(2.3, abs=0.05)


@pytest.mark.parametrize(("align", "along"), [("radial", 1), ("tangential", 0)])
def test_aligned_bars_lie_along_or_across_their_radius_in_the_pixels(align, along):
    bar = DOT | {"shape": "bar", "size_deg": 0.5, "stroke_deg": 0.06}
    layout, signal = SCATTER | {"min_spacing_deg": 0.7}, {"share": 1, "align": align}
    image, x, y = seen.contrast(**array(count=20, layout=layout, element=bar, signal=signal))
    labels, count = ndimage.label(np.abs(image) > 1e-4)
    assert count == 20
    for label in range(1, 21):
        place, weight = (x + 1j * y)[labels == label], -image[labels == label]
        centre = np.average(place, weights=weight)
        axis = np.sqrt(np.average((place - centre) ** 2, weights=weight))
        assert abs(np.cos(np.angle(axis / centre))) == pytest.approx(along, abs=0.02)


def test_an_observer_who_sees_only_the_places_cannot_find_a_contour():
    """It knows the count and spacing, and picks the field with the likelier chain of 12."""
    layout = {"kind": "scatter", "size_deg": 14, "min_spacing_deg": 0.6}
    path = {"align": "tangential", "layout": {"kind": "path", "turn_deg": 10}}
    fields = [
        seen.stimulus(**array(count=220, layout=layout, element=GABOR, signal=path | {"count": n}))
        for n in (12, 0)
    ]

    def evidence(made, seed):
        found = places(made.elements(np.random.default_rng(seed))) @ [1, 1j]
        steps = found - found[:, None]
        start, end = np.nonzero((np.abs(steps) > 0) & (np.abs(steps) < 1.15))
        turn = np.abs(np.angle(steps[start, end] / steps[start, end][:, None]))
        follows, chains = (end[:, None] == start) & (turn < np.radians(11)), np.ones(len(start))
        for _ in range(10):
            chains = follows @ chains
        return chains.sum(), -np.sort(np.abs(steps))[:, 1].mean()

    present, absent = ([evidence(f, [n, i]) for n in range(60)] for i, f in enumerate(fields))
    assert np.all(np.array(present)[:, 0] > 0), "this observer must be able to see a path"
    assert np.abs(np.mean(np.sign(np.subtract(present, absent)), axis=0)).max() < 0.35
    same = [places(each.elements(np.random.default_rng(1))) for each in fields]
    assert np.array_equal(*same)


def test_elements_may_drift_each_in_its_own_way():
    element = GABOR | {"drift_hz": 4}
    layout, signal = {"kind": "ring", "size_deg": 4}, {"count": 1, "set": {"drift_hz": -2}}
    settings = array(count=4, layout=layout, element=element, signal=signal)
    layer, rates = seen.layer(frames=30, **settings), []
    x, y = seen.degrees(layer.box)
    for each in elements(**settings):
        own = np.hypot(x - each.x_deg, y - each.y_deg) < 0.5
        phases = [np.angle((layer.at(f) * np.exp(-6j * np.pi * x))[own].sum()) for f in range(30)]
        rates.append(-np.polyfit(np.arange(30) / 60, np.unwrap(phases), 1)[0] / (2 * np.pi))
        assert rates[-1] == pytest.approx(-2 if each.is_signal else 4, rel=0.01)
    assert min(rates) < 0 < max(rates)


def test_no_draw_passes_the_limits_by_which_check_goes():
    element = GABOR | {"sd_deg": 0.3, "frequency_cpd": 0.3}
    for seed in range(10):
        layer = seen.layer(seed=seed, **array(count=60, element=element))
        low, high = layer.extremes()
        assert np.all(low <= layer.at(0) + 1e-4) and np.all(layer.at(0) <= high + 1e-4)


def test_overlaps_that_could_pass_the_monitors_range_are_refused():
    element = GABOR | {"frequency_cpd": 1, "sd_deg": 0.5, "contrast": 0.8}

    def check(spacing_deg):
        layout = {"kind": "scatter", "size_deg": 12, "min_spacing_deg": spacing_deg}
        stimulus = array(count=None, layout=layout, element=element)
        check_displayable(rig.experiment(rig.yes_no(stimulus=stimulus, levels=[8])), rig.monitor())

    check(2.5)
    with pytest.raises(InputError, match="but the monitor gives"):
        check(0.3)


def test_a_logged_row_lists_and_redraws_its_elements(tmp_path):
    element = DOT | {"size_deg": {"uniform": [0.3, 0.45]}, "contrast": {"uniform": [0.2, 0.9]}}
    layout = SCATTER | {"min_spacing_deg": 0.9}
    stimulus = array(count=None, layout=layout, element=element)
    config = rig.experiment(rig.classify(stimulus=stimulus, vary=None, levels=[5, 12]))
    display = rig.FakeDisplay((1280, 800))
    rows = read_session(rig.record_on(display, config, tmp_path).folder).to_dict("records")
    shown = [
        scene for kind, scene, f in display.events if kind == "flip" and scene.pictures and not f
    ]
    composer = Composer(rig.monitor(1280, 800))
    for row, scene in zip(rows, shown, strict=True):
        trial, box = config.logged_trial(row, seed=1), scene.pictures[0].box
        image = flatten(scene, box)[..., 0]
        assert np.array_equal(image, flatten(composer.scenes(trial)[1], box)[..., 0])
        labels, count = ndimage.label(image < 49.9)
        darkest = sorted(1 - ndimage.minimum(image, labels, range(1, count + 1)) / 50)
        assert count == row["level"]
        assert darkest == pytest.approx(sorted(e["contrast"] for e in trial.elements()), abs=1e-4)


def test_a_setting_that_is_per_trial_is_shared_by_the_elements_and_logged(tmp_path):
    element = GABOR | {"orientation_deg": {"uniform": [0, 180], "per": "trial"}}
    stimulus = array(count=None, element=element, jitter_sd={"orientation_deg": 5})
    config = rig.experiment(rig.classify(stimulus=stimulus, vary=None, levels=[50, 60]))
    for row in read_session(record_simulated(config, subject="01", data=tmp_path, seed=1)).to_dict(
        "records"
    ):
        tilts = [each["orientation_deg"] for each in config.logged_trial(row, seed=1).elements()]
        assert np.mean(tilts) == pytest.approx(row["element.orientation_deg"], abs=2.5)
        assert np.std(tilts) == pytest.approx(5, rel=0.35)


def test_a_shape_with_a_luminance_covers_its_surround_whether_it_is_lighter_or_darker():
    surround = square(6, 80)
    block = rig.classify(**square(2, None), vary="luminance_cd_m2", levels=[5, 100], repeats=1)
    config, monitor = rig.experiment(block | {"with": {"surround": surround}}), rig.monitor()
    check_displayable(config, monitor)
    for level in 5, 100:
        row = {"config_block": 1, "condition": config.condition_name(1, 0), "level": level}
        trial = config.logged_trial(row | {"trial_id": 1, "attempt": 1}, seed=1)
        line = flatten(Composer(monitor).scenes(trial)[1], Box(0, 0, 640, 400))[200, :, 0]
        assert line[[320, 355, 400]] == pytest.approx([level, 80, 50])


def square(size_deg, cd_m2, **timing):
    shape = {"kind": "shape", "shape": "square", "size_deg": size_deg, "luminance_cd_m2": cd_m2}
    return {"stimulus": shape, **timing}


@pytest.mark.parametrize("during", ["trial", "block"])
def test_companions_lie_in_the_order_written_whatever_their_times(during):
    patches = {"ground": square(8, 80, during=during), "early": square(6, 70, onset_ms=-50)}
    patches |= {"plain": square(4, 60), "probe": square(2, 20, during="answer")}
    block = rig.classify(stimulus=DOT, vary="position_deg.y", levels=[2.5, 3], repeats=1)
    block |= {"with": patches, "timing": {"stimulus_ms": 100}}
    block["before"] = {"cue": square(2, 30, duration_ms=100, blank_ms=100)}
    block["after"] = {"mask": square(2, 40, duration_ms=100)}
    trial = replace(Sequence(rig.experiment(block), 0).next_trial(), refresh_hz=60)
    scenes = zip(trial.timeline(), Composer(rig.monitor()).scenes(trial), strict=True)
    lines = {
        phase.kind: flatten(scene, Box(0, 0, 640, 400))[200, [330, 345, 360, 378], 0].round()
        for phase, scene in scenes
    }
    assert lines["target"].tolist() == [60, 60, 70, 80]
    assert [lines[kind][0] for kind in ("before", "after", "response")] == [30, 40, 20]


def test_a_shape_with_a_luminance_cannot_fade_in_on_what_stands_still():
    block = rig.classify(**square(2, None), vary="luminance_cd_m2", levels=[70, 90], repeats=1)
    block["timing"] = {"stimulus_ms": 200, "ramp_ms": 50}
    for together in square(6, 80), square(6, 80, onset_ms=0):
        check_displayable(rig.experiment(block | {"with": {"ground": together}}), rig.monitor())
    config = rig.experiment(block | {"with": {"ground": square(6, 80, during="trial")}})
    with pytest.raises(InputError, match="would jump to the background"):
        check_displayable(config, rig.monitor())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"signal": {"count": 31}}, "only 30 elements"),
        ({"signal": {"count": 1, "set": {"sise_deg": 1}}}, "not a setting of the element"),
        ({"signal": {"count": 1, "share": 0.5}}, "not both"),
        ({"signal": {"count": 12, "layout": {"kind": "path", "turn_deg": 9}}}, "needs a field"),
        ({"element": DOT | {"position_deg": [1, 0]}}, "the array decides"),
        ({"jitter_sd": {"contrast": 0.3}}, "4 SDs"),
        ({"count": 10**6}, "20000"),
    ],
)
def test_an_array_that_cannot_be_made_is_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        rig.experiment(
            rig.classify(stimulus=array(**changes), vary="layout.size_deg", levels=[6, 7])
        )


def test_check_finds_the_one_combination_of_draws_that_passes_the_monitors_range():
    drawn = {"polarity": {"one_of": ["dark", "light"]}, "contrast": {"one_of": [0.9, 0.1, 0.2]}}
    element = DOT | drawn
    block = rig.yes_no(stimulus=array(element=element, count=None), levels=[5])
    check_displayable(rig.experiment(block), rig.monitor())
    block["stimulus"]["background_cd_m2"] = 70
    with pytest.raises(InputError, match="but the monitor gives"):
        check_displayable(rig.experiment(block), rig.monitor())


@pytest.mark.parametrize("count", [2, 5, 7, 12])
def test_the_extremes_of_any_two_random_settings_are_tried_together(count):
    kinds = itertools.cycle([{"uniform": [1.0, 9.0]}, {"one_of": [9, 1, 4, 5]}])
    tried = corners({str(n): Random(**next(kinds)) for n in range(count)})
    assert len(tried) < 70
    for a, b in itertools.combinations(tried[0], 2):
        assert {(each[a], each[b]) for each in tried} >= {(1, 1), (1, 9), (9, 1), (9, 9)}


@pytest.mark.parametrize(
    ("element", "path", "ends"),
    [
        (DOT | {"contrast": None}, "element.contrast", [0.1, 0.9]),
        (DOT | {"contrast": None}, "element.luminance_cd_m2", [10, 90]),
        (DOT, "signal.set.contrast", [0.1, 0.9]),
        (DOT, "signal.set.size_deg", [0.2, 0.6]),
    ],
)
def test_a_dial_on_an_array_shows_what_its_logged_setting_does(element, path, ends):
    crowded = SCATTER | {"size_deg": 2, "min_spacing_deg": 0}
    stimulus = array(element=element, layout=crowded, signal={"count": 9})
    dial = {"path": path, "range": ends, "step": (ends[1] - ends[0]) / 4}
    under = {"kind": "shape", "shape": "square", "size_deg": 1, "luminance_cd_m2": 52}
    block = {"task": "adjust", "stimulus": stimulus, "adjust": dial, "repeats": 1}
    config = rig.experiment(block | {"with": {"under": {"stimulus": under}}})
    trial, composer = Sequence(config, 1, 0).next_trial(), Composer(rig.monitor())
    value, last = config.blocks[0].dial.value(1), len(trial.timeline()) - 1
    turned = Adjusting(composer, trial, last, composer.scenes(trial)[last]).at(value, 0)
    logged = composer.scenes(replace(trial, dialled={path: value}))[last]
    box = logged.pictures[0].box
    assert np.ptp(flatten(logged, box)) > 10
    assert flatten(turned, box) == pytest.approx(flatten(logged, box), abs=1e-3)
