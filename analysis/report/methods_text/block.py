"""A stored block of a config, and what its trials showed: stimuli, conditions and timing."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...logs.format import COLOUR_FORMS, COUNTED_IN_FRAMES, LAST_WITH_LONE_BLANKS, Axis
from .colour import colour_conventions
from .facts import (
    Facts,
    by_path,
    drawn_for,
    in_unit,
    is_measured,
    is_random,
    joined,
    name_and_unit,
    series,
    settings_in_words,
    unit_after_number,
    words,
)
from .stimuli import stimulus_in_words

_DURING = {
    "target": "with each presentation",
    "answer": "while an answer was awaited",
    "trial": "from fixation to the answer",
    "block": "throughout the block",
}
_COMPANIONS = "before", "with", "after"
_MOST_LEVELS_LISTED = 24


@dataclass
class StoredBlock:
    """Reading a setting with `take` marks it as said. `left` has those that nothing has read."""

    settings: Mapping[str, Any]
    axis: Axis
    format_version: int
    listed: Sequence[str] = ()
    """The columns of its list of trials."""
    logged: Collection[str] = ()
    """The columns of the log that its trials filled."""

    def __post_init__(self) -> None:
        self.left = dict(self.settings)

    def take(self, name: str) -> Any:
        self.left.pop(name, None)
        return self.settings.get(name)

    @property
    def unit(self) -> str:
        return unit_after_number(self.axis["unit"])

    @property
    def log10(self) -> bool:
        return self.take("level_scale") == "log10"

    def level(self, written: Any) -> str:
        in_logs = self.log10 and not is_measured(written)
        return words(float(f"{10**written:.3g}") if in_logs else written)

    def levels(self, written: Sequence[float]) -> str:
        """In linear units, however they were written."""
        numbers = not any(map(is_measured, written))
        even = (
            numbers and len(written) > 3 and np.allclose(np.diff(written), written[1] - written[0])
        )
        if not numbers or (not even and len(written) <= _MOST_LEVELS_LISTED):
            values = "the values" if len(written) > 1 else "the value"
            return f"{values} {series(map(self.level, written))}{self.unit}"
        low, high = self.level(min(written)), self.level(max(written))
        spaced = ("logarithmically spaced " if self.log10 else "evenly spaced ") * even
        if self.listed and len(written) > _MOST_LEVELS_LISTED:
            return f"values from {low} to {high}{self.unit}"
        return f"{len(written)} {spaced}values from {low} to {high}{self.unit}"

    def distance(self, written: float) -> str:
        return words(written) + (" log10 units" if self.log10 else self.unit)

    def named_changes(self, name: str) -> dict[str, dict[str, Any]]:
        """Conditions or alternatives that were listed by name, with what the observer saw."""
        listed = self.take(name) or []
        if isinstance(listed, dict):
            listed = [{"name": key, "set": changes} for key, changes in listed.items()]
        return {each["name"]: _seen(each.get("set") or {}) for each in listed}

    @cached_property
    def crossed(self) -> dict[str, list[Any]]:
        conditions = self.take("conditions")
        return _seen(conditions) if isinstance(conditions, dict) else {}

    @cached_property
    def conditions(self) -> dict[str, dict[str, Any]]:
        listed = isinstance(self.take("conditions"), list)
        return self.named_changes("conditions") if listed else {}

    @cached_property
    def companions(self) -> list[tuple[str, str, dict[str, Any]]]:
        return [
            (when, name, settings)
            for when in _COMPANIONS
            for name, settings in (self.take(when) or {}).items()
        ]

    @property
    def weights(self) -> dict[str, int]:
        listed = self.settings.get("conditions")
        return {c["name"]: c.get("weight", 1) for c in listed} if isinstance(listed, list) else {}

    @cached_property
    def random(self) -> dict[str, Any]:
        sections = {**self.settings["stimulus"], "timing": self.settings["timing"]}
        sections |= sections.pop("parameters", None) or {}
        for _, name, own in self.companions:
            sections[name] = {**own["stimulus"], **own, "stimulus": None}
        return {path: value for path, value in by_path(sections).items() if is_random(value)}

    @cached_property
    def varied(self) -> dict[str, float]:
        """The paths that `vary` names, each with the factor by which it follows the level."""
        vary = self.take("vary") or {}
        return _seen({vary: 1} if isinstance(vary, str) else vary)

    @cached_property
    def unfixed(self) -> set[str]:
        """The paths for which the block's own value, if any, was never shown."""
        paths = {*self.random, *_seen(self.settings.get("dimensions") or {})}
        paths |= {*self.varied, *_seen(dict.fromkeys(self.listed))}
        for question in [self.settings, *(self.settings.get("then") or ())]:
            paths |= set(_seen({question["adjust"]["path"]: 0}) if question.get("adjust") else ())
        for choices in filter(None, self._choices):
            paths |= set.intersection(*map(self._set_by, choices))
        return paths

    @cached_property
    def _choices(self) -> list[list[dict[str, Any]]]:
        """Lists of changes. Each trial has one from every list."""
        named = self.conditions, self.named_changes("alternatives")
        crossed = ([{path: value} for value in values] for path, values in self.crossed.items())
        return [*(list(each.values()) for each in named), *crossed]

    @property
    def changes(self) -> list[tuple[str, Any]]:
        """Each value that a condition or an alternative gives a path."""
        return [pair for own in self._choices for each in own for pair in by_path(each).items()]

    def _set_by(self, changes: Mapping[str, Any]) -> set[str]:
        """A mapping with a `kind` replaces all of its setting, as any did in formats 1 and 2."""
        paths = set(by_path(changes))
        old = self.format_version <= LAST_WITH_LONE_BLANKS
        whole = {path for path in changes if old or path.endswith("images")}
        whole |= {path.removesuffix(".kind") for path in paths if path.endswith(".kind")}
        for owner, _, part in (path.partition("colour.") for path in paths if "colour." in path):
            others = (form for form in COLOUR_FORMS if part.split(".")[0] not in form)
            whole |= {f"{owner}colour.{name}" for form in others for name in form}
        return paths | whole | {path for path, value in changes.items() if type(value) is not dict}

    def lost_in(self, owner: str) -> list[str]:
        """The stored polarity is that of a grey, and does not hold where a colour is set."""
        colours = (f"{path}.".startswith(f"{owner}colour.") for path, _ in self.changes)
        return ["polarity"] * any(colours)

    @property
    def sets_its_own_axis(self) -> bool:
        levels = (self.settings.get(name) for name in ("levels", "standards", "adaptive"))
        return not self.varied and any(levels)

    @property
    def has_pedestal(self) -> bool:
        """Whether the level is an increment on a pedestal, in any condition."""
        values = [self.settings["stimulus"].get("pedestal"), *self.crossed.get("pedestal", ())]
        values += [changes.get("pedestal") for changes in self.conditions.values()]
        return any(values) and set(self.varied) <= {"contrast"}

    @property
    def zero_is_blank(self) -> bool:
        """At a coherence or a tilt of 0, the stimulus is still there."""
        path = next(iter(self.varied), None)
        if path is None or self.shares_its_level:
            return self.settings["stimulus"]["kind"] in ("gabor", "noise", "shape")
        return path == "contrast"

    @property
    def shares_its_level(self) -> bool:
        """Where the level sets the timing or a companion, a blank has its usual setting at 0."""
        return next(iter(self.varied), "").split(".")[0] in self.other_parts

    @property
    def other_parts(self) -> set[str]:
        return {"timing", *(name for _, name, _ in self.companions)}

    def unfixed_in(self, owner: str) -> list[str]:
        return [
            path.removeprefix(f"{owner}.") for path in self.unfixed if path.startswith(f"{owner}.")
        ]

    @cached_property
    def timing(self) -> Facts:
        return Facts(self.take("timing"), self.unfixed_in("timing"))


def _seen(changes: Mapping[str, Any]) -> dict[str, Any]:
    return {
        path.removeprefix("stimulus.").removeprefix("parameters."): value
        for path, value in changes.items()
        if not path.startswith("observer.")
    }


def _lost_its_blank(own: Mapping[str, Any], unfixed: Sequence[str], version: int) -> bool:
    never_shown = own.get("duration_ms") == 0 and not own.get("first_duration_ms")
    fixed = "blank_ms" in own and "duration_ms" not in unfixed
    return never_shown and fixed and version > LAST_WITH_LONE_BLANKS


def stimuli(block: StoredBlock) -> list[str]:
    # With no `vary`, the level of a shape is its contrast.
    by_level = block.settings["stimulus"]["kind"] == "shape" and block.sets_its_own_axis
    unfixed = [*block.unfixed, *["contrast"] * by_level, *block.lost_in("")]
    target = stimulus_in_words(block.take("stimulus"), unfixed)
    texts = [f"the stimuli were {target}"]
    for when, name, own in block.companions:
        unfixed = block.unfixed_in(name)
        facts = Facts({**own, "stimulus": None}, unfixed)
        if _lost_its_blank(own, unfixed, block.format_version):
            facts = Facts({**own, "stimulus": None, "blank_ms": 0}, unfixed)
        unfixed += block.lost_in(f"{name}.")
        shown = stimulus_in_words(own["stimulus"], unfixed, own_background=False)
        timing = {
            "before": [
                "before the first presentation",
                "for {duration_ms} ms",
                "({first_duration_ms} ms on the first trial after any pause)",
                "and followed by a blank of {blank_ms!s} ms",
            ],
            "with": [
                _DURING[facts.take("during") or "target"],
                "at an onset asynchrony of {onset_ms} ms",
                "for {duration_ms} ms",
            ],
            "after": [
                "after each presentation",
                "and a blank of {blank_ms!s} ms",
                "for {duration_ms} ms",
            ],
        }[when]
        place = "placed relative to the target" if facts.take("follow_target") else ""
        items = facts.is_unfixed("repeat") or (facts.take("repeat") or 1) > 1
        stream = facts.say("as a stream of {repeat} items", "one every {every_ms} ms", when=items)
        adds = when == "with" and not re.search(r"covering what|^tones", shown)
        how = joined([facts.say(*timing, joint=" "), stream, "adding in contrast" * adds, place])
        how = joined([how, facts.rest()])
        texts.append(f"a further stimulus, “{name}”, was shown {how}: {shown}")
    for path, factor in list(block.varied.items())[1:]:
        first, its_factor = next(iter(block.varied.items()))
        times = f"{words(factor / its_factor)} times the {name_and_unit(first)[0]}"
        texts.append(f"the {name_and_unit(path)[0]} was always {times}")
    for path, value in block.random.items():
        name, unit = name_and_unit(path)
        streams = [f"{each}." for _, each, own in block.companions if own.get("every_ms")]
        of_items = path.startswith(tuple(streams)) and not path.endswith(("_ms", ".repeat"))
        each = drawn_for(path, block.logged)
        each = "item" if of_items and each != "element" else each
        texts.append(f"the {name}{in_unit(unit)} was {words(value, each)}")
    return texts + colour_conventions(block.settings)


def with_their_settings(block: StoredBlock, named: Mapping[str, Mapping[str, Any]]) -> list[str]:
    return [
        f"“{name}”" + (f" ({settings_in_words(changes, block.logged)})" if changes else "")
        for name, changes in named.items()
    ]


def conditions(block: StoredBlock) -> list[str]:
    how, by = block.take("condition_order"), block.take("blocked_by")
    order = "in an order that a Latin square balanced across observers"
    order = "in this order" if how == "listed" else order
    order = f"were run in blocks{f' by {name_and_unit(by)[0]}' if by else ''}, {order}"
    order = order if by or how != "interleaved" else "were interleaved"
    if max(weights := block.weights.values(), default=1) > 1:
        order = f"had the weights {series(map(str, weights))}, and {order}"
    if block.conditions:
        return [f"the conditions {series(with_their_settings(block, block.conditions))} {order}"]
    factors = []
    for path, values in block.crossed.items():
        name, unit = name_and_unit(path)
        factors.append(f"{name} ({series(map(words, values), 'or')}{unit})")
    lead = "every combination of" if len(factors) > 1 else "the values of"
    return [f"the conditions were {lead} {series(factors)}, and {order}"] if factors else []


def in_whole_frames(block: StoredBlock, refresh_hz: float) -> str:
    """The times that the text gives as they were asked for, where they were shown otherwise."""
    written = {name: own for _, name, own in block.companions} | block.settings["timing"]
    tones = [name for _, name, own in block.companions if own["stimulus"]["kind"] == "tone"]
    frame_ms, rounded = 1000 / refresh_hz, {}
    for path, value in (*by_path(written).items(), *block.changes):
        counted = path.endswith(COUNTED_IN_FRAMES)
        counted = counted and path not in (f"{name}.duration_ms" for name in tones)
        for ms in (value.get("one_of") or () if isinstance(value, dict) else [value]) * counted:
            if not isinstance(ms, int | float):
                continue
            shown = np.copysign(int(abs(ms) * refresh_hz / 1000 + 0.5) * frame_ms, ms)
            if abs(shown - ms) >= 0.5:
                rounded[ms] = f"{words(ms)} ms became {words(round(float(shown), 1))} ms"
    changes = series(rounded[ms] for ms in sorted(rounded))
    return changes and f"in whole frames at {words(round(refresh_hz, 2))} Hz, {changes}"


def timing(block: StoredBlock, two_intervals: bool) -> list[str]:
    facts, envelope = block.timing, block.timing.take("envelope")
    start = facts.say(
        "a blank of {gap_ms!s} ms", "{fixation_ms!s} ms of a fixation cross", joint=" and "
    )
    shown = facts.say("each presentation lasted {stimulus_ms} ms")
    if not shown and not facts.is_unfixed("stimulus_ms"):
        shown = "the stimuli stayed until the response"
    ramps = facts.say(f"{envelope or ''} contrast ramps of {{ramp_ms!s}} ms".strip())
    if gaussian := facts.say("a Gaussian envelope with an SD of {sd_ms} ms"):
        ramps = gaussian
    return [
        start and f"each trial began with {start}",
        "the cross stayed on, except under a target or mask" if facts.take("keep_fixation") else "",
        joined([shown, ramps], ", including ") if shown else ramps and f"presentations had {ramps}",
        facts.say("the presentations were {between_ms} ms apart", when=two_intervals),
        "brackets marked each presentation" if block.take("mark_intervals") else "",
        "an answer ended the stimulus, and a trial with a press before the target was repeated"
        if facts.take("answer_ends_stimulus")
        else "",
        facts.say("the answer was due {deadline_ms} ms after the onset of the last target"),
    ]
