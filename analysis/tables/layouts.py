"""Which column of a table fills which of a method's roles."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..commands import command
from ..contract import Method, Roles
from ..errors import InputError
from .choices import Choices
from .sheets import Sheet, listing, name_key, shortened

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


class MissingColumnsError(InputError):
    """Its message has a command to complete."""

    def __init__(self, problem: str, words: Sequence[str]) -> None:
        self.problem, self.words = problem, words
        super().__init__(problem, words)

    def __str__(self) -> str:
        return (
            f"{self.problem}\nPut a column's name in the place of each NAME:\n"
            f"  {command(*self.words).strip('`')}\n"
            'A role can also be worked out from other columns, as in --derive "correct=key==side".'
        )


def missing_columns(sheet: Sheet, method: Method, choices: Choices) -> InputError:
    """The error for a table that fits no layout: its columns, and a command to complete."""
    absent = _absent(sheet.names, choices)
    problem = f"no column {absent[0]!r}" if absent else f"{method.name} needs {method.roles}"
    columns = [
        f"\n  {shortened(name)}: {listing(filter(None, sheet.values_at(position, 4)), 4)}"
        for position, name in enumerate(sheet.header[:MOST_LISTED])
    ]
    lacking = (lacks for _, lacks in _filled(method.roles, sheet.header, choices))
    named = {role: "NAME" if name in absent else name for role, name in choices.columns.items()}
    named |= dict.fromkeys(min(lacking, key=len, default=[]), "NAME")
    roles = [word for role, name in named.items() for word in ("--column", f"{role}={name}")]
    return MissingColumnsError(
        f"{sheet.source}: {problem}. Its columns are:{''.join(columns)}"
        + ("\n  …" if len(sheet.header) > MOST_LISTED else "")
        + _if_wide(sheet.header, method.roles),
        ["fit", method.name, *choices.files, *choices.words, *roles],
    )


def _if_wide(header: Sequence[str], roles: Roles) -> str:
    """A wide table has columns whose names differ only in a number: a level, or a trial's."""
    if list(header) == [str(i + 1) for i in range(len(header))]:
        return ""
    alike: dict[str, list[str]] = {}
    for name in header:
        if (stem := re.sub(r"-?[0-9]+([.,][0-9]+)?", "#", name)) != name:
            alike.setdefault(stem, []).append(name)
    series = max(alike.values(), key=len, default=[])
    # A trial of MLDS has up to four stimuli.
    if len(series) < (5 if "s4" in roles.names else 3):
        return ""
    return (
        f"\nThis looks like a wide table, with a column for each level or trial"
        f" ({listing(series, 3)}). A fit needs a long one, with a row for each. Reshape it with"
        " pivot_longer in R, melt in pandas, stack in MATLAB or Unpivot Columns in Excel."
    )
