"""Which column of a table fills which of a method's roles."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

from ..contract import Method, Roles
from ..errors import InputError
from .choices import Choices
from .sheets import Sheet, listing, name_key

TEXT_ROLES = ("criterion_block",)
MOST_LISTED = 80


def _absent(header: Sequence[str], choices: Choices) -> list[str]:
    keys = {name_key(name) for name in header}
    return [n for n in choices.named_columns if n not in header and name_key(n) not in keys]


def _filled(roles: Roles, header: Sequence[str], choices: Choices) -> list[tuple[dict, list[str]]]:
    """For each layout that has the roles that the user named: its columns, and what it lacks."""
    named = choices.columns
    free = {name_key(name): name for name in [*header, *choices.derive]}
    free = {key: name for key, name in free.items() if key not in map(name_key, named.values())}
    found = []
    for layout in roles.layouts:
        offered = {**layout, **{role: [role] for role in roles.optional}}
        columns = {
            role: name
            for role, names in offered.items()
            for name in reversed(names)
            if name_key(name) in free
        } | named
        if set(columns) <= set(offered):
            found.append((columns, [role for role in layout if role not in columns]))
    # A column that the user derived for a role is meant to be used.
    derived = set(map(name_key, choices.derive))
    return sorted(found, key=lambda each: -len(derived & set(map(name_key, each[0].values()))))


def match(roles: Roles, header: Sequence[str], choices: Choices) -> dict[str, str] | None:
    """The column for each role in the first layout that the header and the user's names fill."""
    if _absent(header, choices):
        return None
    return next((found for found, lacks in _filled(roles, header, choices) if not lacks), None)


def missing_columns(sheet: Sheet, method: Method, choices: Choices, file: str) -> InputError:
    """The error for a table that fits no layout: its columns, and a command to complete."""
    absent = _absent(sheet.names, choices)
    problem = f"no column {absent[0]!r}" if absent else f"{method.name} needs {method.roles}"
    columns = [
        f"\n  {name[:60]}: {listing(filter(None, sheet.values_at(position, 4)), 4)}"
        for position, name in enumerate(sheet.header[:MOST_LISTED])
    ]
    lacking = (lacks for _, lacks in _filled(method.roles, sheet.header, choices))
    given = [
        f"--column {shlex.quote(f'{role}={name}')}"
        if name not in absent
        else f"--column {role}=NAME"
        for role, name in choices.columns.items()
    ]
    given += [f"--derive {shlex.quote(f'{name}={rule}')}" for name, rule in choices.derive.items()]
    given += [f"--where {shlex.quote(f'{k}={v}')}" for k in choices.where for v in choices.where[k]]
    needed = [f"--column {role}=NAME" for role in min(lacking, key=len, default=[])]
    return InputError(
        f"{sheet.source}: {problem}. Its columns are:{''.join(columns)}"
        + ("\n  …" if len(sheet.header) > MOST_LISTED else "")
        + f"\nPut a column's name in the place of each NAME:\n  psybooth fit {method.name} "
        + " ".join([file, *given, *needed])
        + '\nA role can also be worked out from other columns, as in --derive "correct=key==side".'
    )
