"""A stimulus in words. Each function gives a noun and its details."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .colour import colour_in_words
from .facts import Facts, by_path, joined

_NOISE_DOTS = {
    "direction": "each noise dot keeping its own random direction",
    "walk": "noise dots taking a new random direction on each frame",
    "position": "noise dots taking a new random place on each frame",
}
_SHAPES = {"landolt-c": "Landolt Cs", "tumbling-e": "tumbling Es", None: "shapes"}
_SHAPES |= {"t": "Ts", "l": "Ls", "cross": "crosses", "dot-pair": "dot pairs"}


def stimulus_in_words(
    settings: Mapping[str, Any], unfixed: Iterable[str] = (), own_background: bool = True
) -> str:
    """What completes "The stimuli were …". A companion has the target's background."""
    settings = {**settings, **(settings.get("parameters") or {}), "parameters": None}
    if settings.get("kind") == "array":
        own = [path.removeprefix("element.") for path in unfixed if path.startswith("element.")]
        # The array's colour is that of each element.
        own += [path for path in unfixed if f"{path}.".startswith("colour.")]
        colour = {"colour": settings.pop("colour")} if settings.get("colour") else {}
        own += ["polarity"] * bool(colour)
        element = settings["element"] | colour
        settings["element"] = stimulus_in_words(element, own, own_background=False)
    images = by_path({"images": settings.pop("images", None) or {}})
    facts = Facts(settings | {"files": _count(images.values())}, unfixed)
    kind = facts.take("kind")
    noun, *details = _KINDS.get(kind, lambda _: [f"stimuli of the kind “{kind}”"])(facts)
    ground = " on a background of {background_cd_m2} cd/m²"
    xy = ", with a background chromaticity of ({background_xy.x}, {background_xy.y})"
    background = facts.say(ground, xy, when=own_background, joint="")
    if facts.has("colour"):
        details = [each.replace("Weber contrast", "contrast") for each in details if each]
    details.append(colour_in_words(facts))
    details.append(facts.say("horizontal position {position_deg.x!s}°"))
    details.append(facts.say("vertical position {position_deg.y!s}°"))
    details.append(facts.say("shown to the {eye} eye only", when=facts.take("eye") != "both"))
    details.append(facts.say("disparity {disparity_deg!s}° (positive is uncrossed)"))
    for only_for_plots in "level_name", "level_unit", "fit_axis":
        facts.take(only_for_plots)
    listed = joined([*details, facts.rest()])
    return f"{noun}{f' ({listed})' if listed else ''}{background}"


def _count(images: Iterable[Any]) -> int | None:
    return len({f for each in images for f in ([each] if isinstance(each, str) else each)}) or None


def _window(facts: Facts) -> str:
    gaussian = facts.may_be("window", "gaussian")
    hard = ["in a {window} window", "of {size_deg}°", "around a hole of {hole_deg}°"]
    hard.append("with a raised-cosine edge of {edge_deg!s}°")
    shaped = facts.say(*hard, when=facts.take("window", "gaussian") != "gaussian", joint=" ")
    return joined([facts.say("Gaussian envelope with an SD of {sd_deg}°", when=gaussian), shaped])


def _gabor(facts: Facts) -> list[str]:
    flankers = facts.say(
        "contrast {flankers.contrast}",
        "{flankers.distance_deg}° away",
        "at {flankers.direction_deg}° to the target's bars",
        "orientation {flankers.orientation_deg}°",
        "phase {flankers.phase_deg}°",
    )
    return [
        "Gabor patches" if facts.take("window", "gaussian") == "gaussian" else "gratings",
        facts.say("contrast {contrast}", "{frequency_cpd} cycles/deg"),
        _window(facts),
        facts.say(
            "orientation {orientation_deg}° clockwise from vertical",
            "phase {phase_deg}° from cosine",
            "drifting at {drift_hz!s} Hz",
            "flickering in counterphase at {flicker_hz!s} Hz",
            "on a pedestal of contrast {pedestal!s}",
        ),
        flankers and f"between two flankers ({flankers})",
    ]


def _plane(facts: Facts) -> list[str]:
    textures = {
        "dots": [
            "dots {dot_deg}° wide",
            "dot luminance {dot_cd_m2} cd/m²",
            "dot coverage {coverage}",
            "centres at least {spacing} diameters apart",
        ],
        "random-dots": [
            "random dots that gave no texture cue",
            "{dot_deg}° wide",
            "dot luminance {dot_cd_m2} cd/m²",
            "dot coverage {coverage}",
            "centres at least {spacing} diameters apart",
        ],
        "noise": ["1/f noise", "RMS contrast {noise_contrast}", "up to {noise_top_cpd} cycles/deg"],
        "plaid": ["a plaid", "contrast {plaid_contrast}", "{plaid_cpd} cycles/deg"],
    }
    texture = None if facts.is_unfixed("texture") else facts.take("texture", "dots")
    level = not facts.is_unfixed("tilt_deg") and not facts.take("tilt_deg")
    return [
        "textured planes, seen in perspective through circular apertures",
        facts.say("aperture {aperture_deg}°", "surround {surround_cd_m2} cd/m²"),
        facts.say("slant {slant_deg}°", "tilt {tilt_deg!s}° clockwise from the top"),
        facts.say(
            "disparities of a slant of {disparity_slant_deg}°",
            "disparities of the texture's slant plus {conflict_deg}°",
            "centred {behind_mm!s} mm behind the aperture",
        ),
        "slanted about the horizontal axis" if level else "",
        facts.say("plane luminance {plane_cd_m2} cd/m²"),
        *(facts.say(*phrases, when=texture in (name, None)) for name, phrases in textures.items()),
        facts.say("{samples} samples of the texture"),
    ]


def _noise(facts: Facts) -> list[str]:
    pattern = facts.take("pattern")
    band = pattern in ("band-pass", None)
    oriented = band and facts.take("orientation_range_deg") != 180
    return [
        joined(["patches of", pattern, "noise"], " "),
        facts.say("RMS contrast {contrast}"),
        facts.say("checks of {check_deg}°", when=pattern != "band-pass"),
        "Gaussian within ±3 SD" if pattern == "white" else "",
        facts.say(
            "centred on {frequency_cpd} cycles/deg", "{bandwidth_octaves} octaves wide", when=band
        ),
        facts.say(
            "over {orientation_range_deg}° of orientation",
            "around {orientation_deg}° clockwise from vertical",
            when=oriented,
        ),
        _window(facts),
        facts.say("a new sample every {fresh_every_frames} frames"),
    ]


def _polarity(facts: Facts) -> str:
    """Where only a path gives a colour, the stored polarity is that of the grey."""
    polarity = facts.take("polarity", "")
    return "" if facts.varies_in("colour") else polarity


def _dots(facts: Facts) -> list[str]:
    details = facts.say(
        _polarity(facts) and "{polarity} dots",
        "{dot_deg}° wide",
        "Weber contrast {contrast}",
        "{density_per_deg2} dots/deg²",
        "aperture {aperture_deg}°",
        "{speed_deg_per_s}°/s",
        "direction {direction_deg}° anticlockwise from rightward",
        "coherence {coherence}",
        "lifetime {lifetime_ms} ms",
    )
    return ["random-dot kinematograms", details, _NOISE_DOTS.get(facts.take("noise_dots"), "")]


def _stereogram(facts: Facts) -> list[str]:
    figure = facts.take("figure")
    wave, step = figure in ("corrugation", None), figure != "corrugation"
    return [
        "random-dot stereograms",
        facts.say(
            "light and dark dots {dot_deg}° wide",
            "Weber contrast {contrast}",
            "{density_per_deg2} dots/deg²",
            "aperture {aperture_deg}°",
            "interocular correlation {correlation}",
            "new dots every {fresh_every_frames} frames",
        ),
        facts.say("with a {figure} in depth"),
        facts.say("{frequency_cpd} cycles/deg", "phase {phase_deg}° from cosine", when=wave),
        facts.say(
            "{figure_deg}° across",
            "{figure_x_deg!s}° right of the centre",
            "{figure_y_deg!s}° above the centre",
            when=step,
        ),
        facts.say("orientation {orientation_deg}° clockwise from vertical", when=figure != "disc"),
        facts.say("relative disparity {figure_disparity_deg}°", "positive towards {depth}"),
    ]


def _shape(facts: Facts) -> list[str]:
    shape = facts.take("shape")
    plain = ("disc", "letter", "square", "rectangle")
    stroked = shape not in plain and not facts.is_unfixed("stroke_deg")
    usual = "dots a third of the size" if shape == "dot-pair" else "stroke a fifth of the size"
    named = isinstance(facts.take("colour"), str) or facts.is_unfixed("colour")
    reached = named or facts.has("colour.xy") or facts.has("colour.luminance_cd_m2")
    covers = facts.has("luminance_cd_m2") or (reached and not facts.has("contrast"))
    return [
        _SHAPES.get(shape, f"{shape}s"),
        facts.say("“{letter}”", "luminance {luminance_cd_m2} cd/m²"),
        _polarity(facts) * (not covers),
        facts.say("Weber contrast {contrast}", when=not covers),
        "covering what lay under them" * covers,
        facts.say("size {size_deg}°", "width {width_deg}°"),
        facts.say("stroke {stroke_deg}°") or usual * stroked,
        facts.say("font {font}") or "font DejaVu Sans" * (shape == "letter"),
        facts.say("slant {slant_deg!s}°"),
        facts.say("turned {orientation_deg!s}° clockwise", "flickering at {flicker_hz!s} Hz"),
    ]


def _images(facts: Facts) -> list[str]:
    if facts.take("holds"):
        facts.say("{black_cd_m2}", "{white_cd_m2}", when=False)
        return [facts.say("{files} images"), facts.say("{width_deg}° wide")]
    details = facts.say(
        "{width_deg}° wide", "black {black_cd_m2} cd/m²", "white {white_cd_m2} cd/m²"
    )
    return [
        facts.say("{files} sRGB images"),
        details,
        "made grey" if facts.has("colour") else "colour not calibrated",
    ]


def _function(facts: Facts) -> list[str]:
    return [
        facts.say("pictures drawn by the function {function} of {file}"),
        facts.say("{width_deg}° wide", "{height_deg}° high", "repeating every {period_s} s"),
    ]


def _tone(facts: Facts) -> list[str]:
    return ["tones", facts.say("{frequency_hz} Hz", "at {volume} of full amplitude")]


def _array(facts: Facts) -> list[str]:
    layout = {
        "scatter": [
            "scattered at random over a disc of {layout.size_deg}°",
            "outside its middle {layout.hole_deg!s}°",
            "with centres at least {layout.min_spacing_deg!s}° apart",
        ],
        "grid": [
            "in a grid {layout.columns} wide and {layout.rows} high",
            "{layout.spacing_deg}° apart",
            "each moved at random by up to {layout.jitter_deg!s}° in each direction",
        ],
        "ring": [
            "on a circle of {layout.size_deg}°",
            "at some of {layout.places} evenly spaced places",
            "the first {layout.angle_deg}° clockwise from the top",
        ],
    }.get(facts.take("layout.kind"), [])
    path = ["a path of {signal.layout.places} places", "turning by {signal.layout.turn_deg}°"]
    on_path = facts.take("signal.layout.kind") and facts.say(*path, joint=" ")
    return [
        facts.say("arrays of {element}"),
        facts.say("{count} elements", *layout),
        facts.say("{signal.count} of them the signal", "a share of {signal.share} the signal"),
        on_path and f"the signal on {on_path}, whose places every array had",
        facts.say("the signal's orientation {signal.align}"),
        facts.say("with the same places and draws as the trial's other arrays of “{shared}”"),
    ]


_KINDS: dict[str, Callable[[Facts], list[str]]] = {
    "gabor": _gabor,
    "plane": _plane,
    "noise": _noise,
    "dots": _dots,
    "stereogram": _stereogram,
    "shape": _shape,
    "images": _images,
    "function": _function,
    "array": _array,
    "tone": _tone,
}
