import pytest
import seen

from psybooth.stimuli.geometry import NotDisplayableError

FLANKED = {"kind": "gabor", "flankers": {"contrast": 0.3, "distance_deg": 2}}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kind": "gabor", "size_deg": 2}, "`size_deg` cannot apply"),
        ({"kind": "gabor", "window": "disc"}, "needs `size_deg`"),
        ({"kind": "gabor", "window": "disc", "size_deg": 2, "sd_deg": 1}, "`sd_deg` cannot"),
        ({"kind": "gabor", "window": "ring", "size_deg": 2, "hole_deg": 2}, "smaller than"),
        ({"kind": "gabor", "window": "disc", "size_deg": 2, "edge_deg": 3}, "edges overlap"),
        ({"kind": "noise", "size_deg": 2, "frequency_cpd": 3}, "not band-pass"),
        ({"kind": "noise", "size_deg": 2, "contrast": 0.4}, "keep it under 0.329"),
        ({"kind": "shape", "shape": "disc", "orientation_deg": 9}, "a disc is round"),
        ({"kind": "shape", "shape": "bar", "letter": "A"}, "not a letter"),
        ({"kind": "shape", "shape": "tumbling-e", "stroke_deg": 0.4}, "strokes would meet"),
        ({"kind": "shape", "shape": "bar", "contrast": 1.2}, "negative light"),
        ({"kind": "dots", "density_per_deg2": 0.001}, "give 0 dots"),
        ({"kind": "plane", "texture": "plaid", "dot_deg": 1}, "`texture` is not dots"),
    ],
)
def test_a_setting_that_cannot_apply_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        seen.stimulus(**settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kind": "noise", "size_deg": 2, "check_deg": 0.02}, "under one pixel"),
        ({"kind": "noise", "size_deg": 2, "pattern": "band-pass", "frequency_cpd": 16}, "Nyquist"),
        ({"kind": "noise", "size_deg": 1, "pattern": "band-pass", "frequency_cpd": 0.2}, "small"),
        ({"kind": "shape", "shape": "landolt-c", "size_deg": 0.1}, "under one pixel"),
        ({"kind": "shape", "shape": "letter", "letter": "漢"}, "has no 漢"),
        ({"kind": "dots", "speed_deg_per_s": 200}, "would jump"),
        ({"kind": "dots", "lifetime_ms": 25}, "whole frames"),
    ],
)
def test_what_the_screen_cannot_show_is_refused(settings, message):
    with pytest.raises(NotDisplayableError, match=message):
        seen.layer(**settings)


def test_a_path_changes_one_setting_and_keeps_its_neighbours():
    changed = seen.stimulus(**FLANKED, position_deg=[1, 2]).varied(
        {"flankers.distance_deg": 3, "position_deg.y": -4}
    )
    assert (changed.flankers.contrast, changed.flankers.distance_deg) == (0.3, 3)
    assert changed.position_deg == [1, -4]


@pytest.mark.parametrize(
    ("path", "axis"),
    [
        ("contrast", ("Contrast", "", "log10")),
        ("orientation_deg", ("Orientation", "deg", "linear")),
        ("frequency_cpd", ("Spatial frequency", "cycles/deg", "log10")),
        ("flankers.distance_deg", ("Flanker distance", "deg", "linear")),
    ],
)
def test_an_axis_comes_from_the_settings_definition(path, axis):
    assert tuple(seen.stimulus(**FLANKED).axis_of(path).values()) == axis


@pytest.mark.parametrize("path", ["window", "position_deg", "flankers", "flankers.nothing"])
def test_only_a_number_has_an_axis(path):
    with pytest.raises(ValueError, match="takes a number"):
        seen.stimulus(**FLANKED).axis_of(path)


def test_a_companion_takes_the_blocks_background_and_cannot_have_another():
    assert seen.stimulus(kind="plane").on_background(30).surround_cd_m2 == 30
    with pytest.raises(ValueError, match="block's 30 cd/m²"):
        seen.stimulus(kind="gabor", background_cd_m2=40).on_background(30)
