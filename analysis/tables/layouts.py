"""The columns that each method takes, and the values that they may hold."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal

from .sheets import name_key

Method = Literal["mlds", "psychometric", "indecision", "sdt"]
Layout = Mapping[str, Sequence[str]]
"""For each role, the column names that fill it unasked."""


def _layout(roles: str, **others: str) -> Layout:
    return {role: [role, *others.get(role, "").split()] for role in roles.split()}


LAYOUTS: dict[Method, list[Layout]] = {
    "mlds": [_layout("s1 s2 s3 response", response="resp")],
    "psychometric": [
        _layout("level n_correct n_trials", n_trials="n_total"),
        _layout("level n_correct n_incorrect", n_correct="correct", n_incorrect="incorrect"),
        _layout("level correct"),
    ],
    "indecision": [
        _layout("level test_position n_first n_undecided n_second"),
        _layout("level test_position n_first n_second"),
        _layout("level test_position n_same n_different"),
        _layout("level test_position response", response="resp"),
    ],
    "sdt": [
        _layout("rating n_noise n_signal"),
        _layout("signal response", response="resp rating"),
    ],
}
OPTIONAL: dict[Method, Sequence[str]] = {
    "mlds": ["s4"],
    "psychometric": ["standard"],
    "indecision": ["standard"],
    "sdt": ["level", "criterion_block"],
}
"""Roles that are used where a column has values for them."""

TEXT_ROLES = ("criterion_block",)
_BINARY = ("0", "1")
CODES: dict[tuple[Method, str], tuple[Sequence[str], str]] = {
    ("mlds", "response"): (_BINARY, "1 (the second pair differs more) or 0 (the first does)"),
    ("psychometric", "correct"): (_BINARY, "1 (correct, or yes) or 0"),
    ("indecision", "test_position"): (("1", "2"), "1 (the test came first) or 2"),
    ("indecision", "response"): (
        ("first", "undecided", "second", "same", "different"),
        "first, undecided, second, same or different",
    ),
    ("sdt", "signal"): (_BINARY, "1 (signal) or 0 (noise)"),
}
"""The only values of a role, and what they mean."""


def roles(method: Method) -> list[str]:
    needed = (role for layout in LAYOUTS[method] for role in layout)
    return list(dict.fromkeys([*needed, *OPTIONAL[method]]))


def describe(method: Method) -> str:
    return "; or ".join(", ".join(layout) for layout in LAYOUTS[method])


def match(method: Method, header: Sequence[str], named: Mapping[str, str]) -> dict[str, str] | None:
    """The column for each role in the first layout that the header and the user's names fill."""
    keys = {name_key(name) for name in header}
    if not all(name in header or name_key(name) in keys for name in named.values()):
        return None
    free = keys - {name_key(name) for name in named.values()}
    for layout in LAYOUTS[method]:
        offered = {**layout, **{role: [role] for role in OPTIONAL[method]}}
        found = {
            role: name
            for role, names in offered.items()
            for name in reversed(names)
            if name_key(name) in free
        } | dict(named)
        if set(layout) <= set(found) <= set(offered):
            return found
    return None
