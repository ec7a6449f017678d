"""Which column of a table fills which of a method's roles."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..contract import Roles
from .sheets import name_key

TEXT_ROLES = ("criterion_block",)


def match(roles: Roles, header: Sequence[str], named: Mapping[str, str]) -> dict[str, str] | None:
    """The column for each role in the first layout that the header and the user's names fill."""
    keys = {name_key(name) for name in header}
    if not all(name in header or name_key(name) in keys for name in named.values()):
        return None
    free = keys - {name_key(name) for name in named.values()}
    for layout in roles.layouts:
        offered = {**layout, **{role: [role] for role in roles.optional}}
        found = {
            role: name
            for role, names in offered.items()
            for name in reversed(names)
            if name_key(name) in free
        } | dict(named)
        if set(layout) <= set(found) <= set(offered):
            return found
    return None
