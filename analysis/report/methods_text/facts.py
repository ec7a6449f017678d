"""Stored settings, and the phrases that they fill.

A setting that no phrase names is still printed, from its name. So a new task or stimulus is
described in full before anyone has written a word for it.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from string import Formatter
from typing import Any

from ...logs.format import PARTS, UNITS, by_part

_PLAINER = {
    "position_x": "horizontal position_deg",
    "position_y": "vertical position_deg",
    "stimulus_ms": "duration_ms",
    "between_ms": "interval between presentations_ms",
    "dot_deg": "dot size_deg",
    "behind_mm": "distance behind the aperture (in mm)",
    "check_deg": "check size_deg",
    "sd_deg": "envelope SD_deg",
    "sd_ms": "envelope SD_ms",
    "frequency_cpd": "spatial frequency_cpd",
}
_DISTRIBUTIONS = {"uniform", "normal", "one_of"}


class Facts:
    """One section of a stored config. Each setting is said once, and `rest` has those left."""

    def __init__(self, settings: Mapping[str, Any], unfixed: Iterable[str] = ()) -> None:
        """`unfixed` are the paths that have no one value. They are described elsewhere."""
        self._unfixed = set(unfixed)
        self._values = {
            path: value
            for path, value in by_path(settings).items()
            if value is not None and not self.is_unfixed(path)
        }
        self._said: set[str] = set()

    def is_unfixed(self, path: str) -> bool:
        return any(f"{path}.".startswith(f"{other}.") for other in self._unfixed)

    def varies_in(self, path: str) -> bool:
        """Whether it, or any part of it, has no one value."""
        return any(f"{each}.".startswith(f"{path}.") for each in self._unfixed)

    def has(self, path: str) -> bool:
        """Whether it, or any part of it, has a value or is varied."""
        return any(f"{each}.".startswith(f"{path}.") for each in (*self._values, *self._unfixed))

    def take(self, path: str, default: Any = None) -> Any:
        """A setting that the caller puts into words, or that did not reach the observer."""
        self._said.add(path)
        return self._values.get(path, default)

    def may_be(self, path: str, *values: Any) -> bool:
        """The first of `values` is assumed where a session is older than the setting."""
        return self.is_unfixed(path) or self.take(path, values[0]) in values

    def say(self, *phrases: str, when: object = True, joint: str = ", ") -> str:
        """Fill in each phrase whose settings have values. `{x!s}` also needs x not to be 0."""
        kept = []
        for phrase in phrases:
            parts = [(text, p, flag) for text, p, _, flag in Formatter().parse(phrase)]
            values = {path: self.take(path) for _, path, _ in parts if path}
            zero = any(flag and not values[path or ""] for _, path, flag in parts)
            if when and not zero and None not in values.values():
                kept.append("".join(text + (words(values[p]) if p else "") for text, p, _ in parts))
        return joined(kept, joint)

    def rest(self) -> str:
        left = {p: v for p, v in self._values.items() if p not in self._said}
        return settings_in_words(left)


def by_path(settings: Mapping[str, Any]) -> dict[str, Any]:
    found = {}
    for name, value in settings.items():
        if name in PARTS and isinstance(value, list):
            value = by_part(value)
        if isinstance(value, dict) and not is_random(value):
            found |= {f"{name}.{path}": inner for path, inner in by_path(value).items()}
        else:
            found[name] = value
    return found


def is_random(value: Any) -> bool:
    """Or measured: either way, it has no one value."""
    return is_measured(value) or (isinstance(value, dict) and bool(_DISTRIBUTIONS & set(value)))


def is_measured(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("measured"), str)


def words(value: Any, each: str = "presentation") -> str:
    """A value as a paper would print it. `each` is what a random one is drawn for."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, int | float):
        return f"{value:z.10g}".replace("-", "−", value < 0)
    if is_measured(value):
        return _measured(value)
    if is_random(value):
        return _distribution(value, each)
    if isinstance(value, dict):
        return f"({settings_in_words(value)})"
    if isinstance(value, list):
        return f"({', '.join(map(words, value))})"
    return "none" if value is None else str(value)


def _measured(value: Mapping[str, Any]) -> str:
    block, _, quantity = value["measured"].rpartition(".")
    quantity = quantity.upper() if quantity in ("pse", "jnd", "sd") else quantity
    times = f"{words(value['times'])} times " if value.get("times", 1) != 1 else ""
    condition = f" for “{value['condition']}”" if value.get("condition") else ""
    plus = f", plus {words(value['plus'])}" if value.get("plus") else ""
    otherwise = "" if value.get("otherwise") is None else f", and else {words(value['otherwise'])}"
    within = "if that lay from {} to {}".format(*map(words, value["within"]))
    return (
        f"{times}each observer's own {quantity}{condition} in their latest block “{block}”{plus} "
        f"({within}{otherwise})"
    )


def _distribution(random: Mapping[str, Any], each: str) -> str:
    if random.get("one_of"):
        source = f"from {series(map(words, random['one_of']))}"
    elif random.get("normal"):
        source = "from a normal distribution with mean {} and SD {}, cut at 4 SDs,"
        source = source.format(*map(words, random["normal"]))
    else:
        source = "uniformly from {} to {}".format(*map(words, random["uniform"]))
    shared = f" (by the shared draw “{random['shared']}”)" if random.get("shared") else ""
    when = "trial" if random.get("per") == "trial" else each
    distinct = ", with no repeats in a trial" * bool(random.get("distinct"))
    return f"drawn for each {when} {source}".removesuffix(",") + shared + distinct


def drawn_for(path: str, logged: Collection[str]) -> str:
    """`logged` are a block's columns. With a draw for each presentation, they are numbered."""
    if re.search(r"(^|\.)(element|signal\.set)\.", path):
        return "element"
    return "trial" if path in logged else "presentation"


def name_and_unit(path: str) -> tuple[str, str]:
    """`mask.blank_ms` is "mask blank", in " ms"."""
    owner, _, setting = (
        path.removeprefix("timing.").replace("position_deg.", "position_").rpartition(".")
    )
    owner = owner.replace("signal.set", "signal").replace("jitter_sd", "SD of each element's")
    path = joined([owner, _PLAINER.get(setting, setting)], " ")
    suffix = next((suffix for suffix in UNITS if path.endswith(suffix)), "")
    name = path.removesuffix(suffix).replace("_", " ").replace(".", " ")
    return name, unit_after_number(UNITS.get(suffix, ""))


def unit_after_number(unit: str) -> str:
    return "°" if unit == "deg" else f" {unit}" if unit else ""


def in_unit(unit: str) -> str:
    return f" (in {unit.strip().replace('°', 'degrees')})" if unit else ""


def settings_in_words(settings: Mapping[str, Any], logged: Collection[str] = ()) -> str:
    phrases = []
    for path, value in by_path(settings).items():
        name, unit = name_and_unit(path)
        if is_random(value):
            phrases.append(f"{name}{in_unit(unit)} {words(value, drawn_for(path, logged))}")
        else:
            phrases.append(f"{name} {words(value)}{'' if value is None else unit}")
    return ", ".join(phrases)


def joined(phrases: Iterable[object], joint: str = ", ") -> str:
    return joint.join(str(phrase) for phrase in phrases if phrase)


def series(items: Iterable[str], last: str = "and") -> str:
    """a, b and c"""
    listed = list(items)
    return joined([", ".join(listed[:-1]), *listed[-1:]], f" {last} ")


def sentences(texts: Sequence[object]) -> str:
    """Those that are not empty, each with a capital letter and a full stop."""
    return " ".join(
        f"{text[0].upper()}{text[1:]}{'' if text.endswith(('.', '.”', '?”', '!”')) else '.'}"
        for text in map(str, filter(None, texts))
    )
