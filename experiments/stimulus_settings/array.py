"""Arrays of elements: search displays, Glass patterns, contours, ensembles and dot clouds."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat, PrivateAttr, ValidationError, model_validator

from ...analysis.logs.format import Axis, in_a_sentence
from ...stimuli.colour import Gamut
from ...stimuli.geometry import Position, Screen
from ...stimuli.layers import Layer
from ...stimuli.layouts import clockwise_deg
from ..config.measure import Measure
from ..config.mistakes import Mistake, located
from ..config.settings import Name, Settings, at_path, is_within, one_by_one
from ..design.levels import as_logged
from ..design.random_settings import NORMAL_REACH_SD, Random, as_text, corners
from .array_picture import Element, array_layer
from .base import CLEARANCE_DEG, Draw, Luminance, Stimulus
from .colour import ANGLES, Colour
from .colouring import hardest_angles, values_between
from .elements import AnyElement
from .layouts import MAX_ELEMENTS, AnyLayout, Contour, Scatter

_ELEMENT, _SET, _JITTER = "element.", "signal.set.", "jitter_sd."
_TURN = "orientation_deg"
_OF_THE_ARRAY = ("position_deg", "kind", "background_xy")


class Signal(Settings):
    """Some of the elements, chosen at random, which differ from the rest."""

    count: Annotated[int | None, Measure("Signal elements")] = Field(None, ge=0)
    """How many."""
    share: Annotated[float | None, Measure("Signal share")] = Field(None, ge=0, le=1)
    """Or what share. If that is no whole number of elements, it is exact in the mean."""
    set: dict[str, Any] = {}
    """The settings in which they differ from `element`."""
    align: Literal["radial", "tangential"] | None = None
    """Turns each one to its direction from the centre, or a right angle to that. On a path,
    `tangential` is along it and `radial` is across it. An `orientation_deg` in `set` is added."""
    layout: Contour | None = None


class Array(Stimulus):
    """Many elements of one kind. Each presentation has new places and new random settings."""

    label: ClassVar[str] = "array"
    default_vary: ClassVar[str] = "count"
    colours_itself: ClassVar[bool] = True

    kind: Literal["array"]
    count: Annotated[int | None, Measure("Number of elements")] = Field(None, ge=0, le=MAX_ELEMENTS)
    """The signal's included. The level, unless `vary` names another setting."""
    layout: AnyLayout
    element: AnyElement
    """Its random settings are drawn for each element, unless they are `per: trial`."""
    jitter_sd: dict[str, NonNegativeFloat] = {}
    """For settings of the element, the SD of a normal draw that is added for each one. Draws stay
    within 4 SDs."""
    signal: Signal | None = None
    shared: Name | None = None
    """Within a trial, arrays with the same name here have the same places, the same draws for each
    element, and their signal in the same places: a sample and its test, or a display and a cue."""
    background_cd_m2: Luminance = Field(50.0, gt=0)
    """L0, the luminance between the elements and of the rest of the screen."""
    _random: Mapping[str, Random] = PrivateAttr({})

    @model_validator(mode="after")
    def _elements_can_be_made(self) -> Self:
        element, changed = (
            self.element,
            {*self.jitter_sd, *(self.signal.set if self.signal else ())},
        )
        own = {*_OF_THE_ARRAY, element.background_setting}
        for name in (
            own & changed | {"position_deg"} if any(element.position_deg) else own & changed
        ):
            raise ValueError(f"an element has no `{name}` of its own; the array decides that")
        if unknown := changed - set(self._element_settings):
            raise ValueError(f"`{unknown.pop()}` is not a setting of the element")
        if self.signal and self.signal.align and _TURN not in type(element).model_fields:
            raise Mistake(f"{element.kind} have no orientation to align", "signal", "align")
        if self.signal and None not in (self.signal.count, self.signal.share):
            raise Mistake("give `count` or `share`, not both; the level may set one", "signal")
        if (self.count or 0) > self.layout.capacity:
            raise ValueError(
                f"this layout holds at most {self.layout.capacity:,} elements, and not"
                f" {self.count:,}; make it larger, or its spacing smaller"
            )
        if self.signal and self.count is not None:
            self._check_signal_fits(self.count, self.signal)
        return self

    def _check_signal_fits(self, count: int, signal: Signal) -> None:
        most = math.ceil(self._signal_mean - 1e-9)
        if most > count:
            raise Mistake(f"the array has only {count} elements", "signal", "count")
        if signal.layout:
            with located("signal", "layout"):
                if not isinstance(self.layout, Scatter) or self.layout.hole_deg:
                    raise ValueError("a path runs through a scatter that has no hole")
                if most > signal.layout.places:
                    raise ValueError(f"{most} signal elements need as many `places`; add that")
                signal.layout.check_fits(self.layout, count)

    def check_complete(self) -> None:
        super().check_complete()
        signal = self.signal
        if signal and signal.count is None and signal.share is None:
            raise Mistake("give `count` or `share`, or let the level set one", "signal")
        for path, random in self._random.items():
            if "per" in random.model_fields_set:
                raise Mistake("each element has its own draw, unless it is `per: trial`", path)
        for element in self.extreme_elements:
            try:
                element.check_complete()
            except Mistake as mistake:
                raise Mistake(str(mistake), _ELEMENT + str(mistake.where[0])) from None

    def values_needed(self, path: str) -> int:
        """How many a distinct setting must offer, so that it never runs out."""
        count, replaced = self.count or 0, self._random.get(_replaced(path))
        if not path.startswith(_SET):
            return count
        signals = math.ceil(self._signal_mean)
        if not (signals and replaced and replaced.one_of):
            return signals
        own, its = (set(map(as_text, r.one_of or ())) for r in (self._random[path], replaced))
        return signals + min(len(own & its), count if replaced.distinct else 1)

    def draws_itself(self, setting: str) -> bool:
        return setting.startswith((_ELEMENT, _SET))

    def drawing(self, random: Mapping[str, Random]) -> Self:
        if random == self._random:
            return self
        copy = self.model_construct(**dict(self))
        copy._context, copy._random = self._context, random
        return copy

    def further_paths(self) -> list[str]:
        named = [_ELEMENT + name for name in self.element.further_paths()]
        return (
            named
            + super().further_paths()
            + [start + name for start in (_SET, _JITTER) for name in self._element_settings]
        )

    def full_path(self, path: str) -> str:
        inner = path.removeprefix(_ELEMENT)
        return path if inner == path else _ELEMENT + self.element.full_path(inner)

    def axis_of(self, path: str) -> Axis:
        for start, words in (_ELEMENT, "Element"), (_SET, "Signal"), (_JITTER, "SD of"):
            if path.startswith(start):
                axis = self.element.axis_of(path.removeprefix(start))
                return {**axis, "name": f"{words} {in_a_sentence(axis['name'])}"}
        return super().axis_of(path)

    def is_linear_in(self, setting: str) -> bool:
        inner = within_an_element(setting)
        return inner != setting and self.element.is_linear_in(inner)

    @property
    def placing(self) -> tuple:
        """All that its places depend on, besides the random stream."""
        return self.count, self.layout, self.signal and self.signal.layout

    @property
    def parts(self) -> Sequence[Stimulus]:
        return self.extreme_elements

    def _at_hardest_hues(self, gamut: Gamut) -> Iterator[Stimulus]:
        """A hue that is drawn for each element is nearest to the gamut between its extremes."""
        for kind in self._kinds:
            drawn = {name: self._random[path] for path, name in kind.drawn.items()}
            free = {
                n: values_between(r.extremes)
                for n, r in drawn.items()
                if n in ANGLES and not r.one_of
            }
            for each in self.extreme_elements if free else ():
                if isinstance(each.colour, Colour) and each.colour.is_dkl:
                    fixed = {f"colour.{name}": value for name, value in each.colour}
                    yield from map(each.varied, hardest_angles("", free, fixed.get, each, gamut))

    def files(self) -> Sequence[str]:
        return list(dict.fromkeys(file for each in self.extreme_elements for file in each.files()))

    @property
    def extent_deg(self) -> float:
        widest = max(each.extent_deg for each in self.extreme_elements)
        return self.layout.sides_deg[0] + math.sqrt(2) * widest

    @property
    def empty_middle_deg(self) -> float:
        widest = max(each.extent_deg for each in self.extreme_elements)
        return 2 * float(self.layout.distance_deg(np.zeros(1), np.zeros(1))[0]) - widest

    @property
    def clearance_deg(self) -> float:
        return CLEARANCE_DEG

    def layer(self, screen: Screen, position_deg: Position, draw: Draw) -> Layer:
        hues = self._at_hardest_hues(draw.gamut) if draw.gamut and self.has_colour else ()
        extremes = [*self.extreme_elements, *hues]
        if draw.limits_only:
            elements = [Element(0, 0, False, each) for each in extremes]
        else:
            elements = self.elements(draw.rng)
        made_of = self.layout, self.count or 0, elements, extremes
        return array_layer(*made_of, screen, position_deg, draw, self.disparity_deg)

    @property
    def needs_stereo(self) -> bool:
        return super().needs_stereo or any(each.needs_stereo for each in self.extreme_elements)

    @property
    def needs_ipd(self) -> bool:
        return any(each.needs_ipd for each in self.extreme_elements)

    def elements(self, rng: np.random.Generator) -> list[Element]:
        """The places and each setting have their own random stream, so that none moves another."""
        places_rng, rng = rng.spawn(2)
        places, along, is_signal = self._places(places_rng, int(self._signal_mean + rng.random()))
        seed = int(rng.integers(2**63))

        def draws(path: str, random: Random) -> list[Any]:
            own = np.random.default_rng([seed, random.source(path)])
            if not (random.distinct and path.startswith(_SET)):
                return random.draws(len(places), own)
            replaced = self._random.get(_replaced(path))
            found = draws(_replaced(path), replaced) if replaced else [None] * len(places)
            taken = set(map(as_text, found if replaced and replaced.distinct else ()))
            for index in np.flatnonzero(is_signal):
                (found[index],) = random.draws(1, own, {*taken, as_text(found[index])})
                taken.add(as_text(found[index]))
            return found

        values = {path: draws(path, random) for path, random in self._random.items()}
        jitter = {
            name: draws(_JITTER + name, Random(normal=[0, sd]))
            for name, sd in self.jitter_sd.items()
            if sd
        }
        elements = []
        for index, place in enumerate(places.tolist()):
            kind, signal = self._kinds[int(is_signal[index])], bool(is_signal[index])
            own = kind.settings({path: each[index] for path, each in values.items()})
            added = {name: each[index] for name, each in jitter.items()}
            if signal and self.signal and self.signal.align:
                turn = along[index] - 90 * (self.signal.align == "radial")
                added[_TURN] = added.get(_TURN, 0) + turn % 360
            stimulus = kind.with_settings(own, added, checked=False)
            elements.append(Element(place.real, place.imag, signal, stimulus))
        return elements

    @cached_property
    def extreme_elements(self) -> list[Stimulus]:
        """Elements with every extreme of what is drawn for each."""
        found, aligned = {}, bool(self.signal and self.signal.align)
        shifts = {n: Random(normal=[0, sd]) for n, sd in self.jitter_sd.items() if sd}
        for kind, drawn in itertools.product(self._kinds, corners(self._random)):
            own = kind.settings(drawn)
            for added in corners(shifts):
                added = {_TURN: 45.0} | added if aligned and kind is self._kinds[1] else added
                try:
                    found[repr((kind.element, own, added))] = kind.with_settings(own, added)
                except ValidationError as error:
                    reach = f" (at {NORMAL_REACH_SD} SDs of `jitter_sd`)" * bool(shifts)
                    raise Mistake(f"{Mistake.of(error)}{reach}", "element") from None
        return list(found.values())

    @property
    def _element_settings(self) -> list[str]:
        return [*type(self.element).model_fields, *self.element.further_paths()]

    @property
    def _signal_mean(self) -> float:
        if self.signal is None:
            return 0
        return self.signal.count or round((self.signal.share or 0) * (self.count or 0), 9)

    def _places(self, rng: np.random.Generator, signals: int) -> tuple[NDArray, NDArray, NDArray]:
        """Each element's place, its tangent's direction, and whether it is a signal."""
        count, path = self.count or 0, self.signal and self.signal.layout
        if path and isinstance(self.layout, Scatter):
            first, along = path.drawn(self.layout, count, rng)
            from_start = np.arange(count) - (path.places - signals) // 2
            is_signal = (from_start >= 0) & (from_start < signals)
            return self.layout.drawn(count, rng, first), along, is_signal
        places = self.layout.drawn(count, rng)
        return places, clockwise_deg(places) + 90, rng.permutation(count) < signals

    @cached_property
    def _kinds(self) -> list[_Kind]:
        """Of the other elements, and of the signal if there is one."""
        with located("element"):
            element = self.element.on_background(self.background)
            own = self.model_dump(
                include={"colour", "cone_fundamentals_deg"}, exclude_defaults=True
            )
            element._refuse(*own, because="the array has it")
            element = element.varied(own)
        plain = {path: path.removeprefix(_ELEMENT) for path in self._random if _SET not in path}
        if self.signal is None:
            return [_Kind(element, plain)]
        changes = self._signal_changes(self.signal)
        try:
            signal = element.varied(changes)
        except ValidationError as error:
            raise Mistake(str(Mistake.of(error)), "signal.set") from None
        # A colour of another form has none of the element's numbers.
        colours = (name for name in plain.values() if name.startswith("colour."))
        taken = {*changes, *(n for n in colours if at_path(signal.model_dump(), n) is None)}
        drawn = {p: n for p, n in plain.items() if not any(is_within(n, c) for c in taken)}
        # Where all of a setting is drawn, the signal may set a part of it.
        parts = {c: v for c, v in changes.items() if any(is_within(c, n) for n in drawn.values())}
        drawn |= {path: path.removeprefix(_SET) for path in self._random if _SET in path}
        return [_Kind(element, plain), _Kind(signal, drawn, parts)]

    def _signal_changes(self, signal: Signal) -> dict[str, Any]:
        """By their paths in the element. A signal keeps all else, the element's draws included."""
        known = self._element_settings
        changes = dict(each for pair in signal.set.items() for each in one_by_one(*pair, known))
        return {_TURN: 0} | changes if signal.align else changes


def within_an_element(setting: str) -> str:
    """Its name in the element, if it is one of an array's elements or of its signal."""
    return setting.removeprefix(_ELEMENT).removeprefix(_SET)


def _replaced(path: str) -> str:
    """The element's setting whose place one of the signal takes."""
    return _ELEMENT + path.removeprefix(_SET)


@dataclass(frozen=True)
class _Kind:
    element: Stimulus
    drawn: Mapping[str, str]
    """By its path in the array, each setting that is drawn for every such element."""
    parts: Mapping[str, Any] = field(default_factory=dict)
    """Fixed parts of those settings."""

    def settings(self, values: Mapping[str, Any]) -> dict[str, Any]:
        own = {name: values[path] for path, name in self.drawn.items()}
        return own | {name: own.get(name, value) for name, value in self.parts.items()}

    def with_settings(
        self, own: Mapping[str, Any], added: Mapping[str, float], checked: bool = True
    ) -> Stimulus:
        """Plain numbers between extremes that have been checked need no check of their own."""
        changes = dict(own) | dict(self._sums(own, added))
        fields = type(self.element).model_fields
        if checked or not all(n in fields and type(v) is float for n, v in changes.items()):
            return self.element.varied(changes)
        return self.element.model_copy(update=changes) if changes else self.element

    @cached_property
    def _written(self) -> dict[str, Any]:
        return self.element.model_dump()

    def _sums(
        self, own: Mapping[str, Any], added: Mapping[str, float]
    ) -> Iterator[tuple[str, Any]]:
        for name, more in added.items():
            value = own[name] if name in own else at_path(self._written, name)
            if type(value) not in (int, float):
                raise Mistake(f"the element needs a number for `{name}`", _JITTER + name)
            yield name, as_logged(value + more)
