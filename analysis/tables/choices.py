"""How the user asks for a table to be read: --column, --derive, --map and the like."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..contract import Method
from ..errors import InputError
from ..options import Pairs, TableOptions
from .derived import inputs
from .sheets import cell_text, listing, name_key


@dataclass(frozen=True)
class Choices:
    columns: dict[str, str]
    """The column that fills a role."""
    maps: dict[str, list[tuple[str, str]]]
    """Old and new values for a role."""
    where: dict[str, list[str]]
    """The values to keep in a column."""
    by: list[str]
    decimal: str | None
    derive: dict[str, str]
    """The expression for each new column."""
    observer: str | None
    pool_observers: bool
    others: Sequence[str] = ()
    """The words on a command line for the options that stand for themselves, such as --afc 2."""
    files: Sequence[str] = ("FILE",)

    @property
    def words(self) -> list[str]:
        """All the options but --column, as a command line has them."""
        pairs = [("--derive", f"{name}={rule}") for name, rule in self.derive.items()]
        pairs += [("--map", f"{r}:{a}={b}") for r, own in self.maps.items() for a, b in own]
        pairs += [("--where", f"{k}={value}") for k, own in self.where.items() for value in own]
        pairs += [("--by", name) for name in self.by]
        return [*self.others, *(word for pair in pairs for word in pair)]

    @property
    def named_columns(self) -> list[str]:
        """The columns that a table must have of its own, since the user asked for them."""
        needed, new = [], set()
        for name, expression in self.derive.items():
            needed += [each for each in inputs(expression) if name_key(each) not in new]
            new.add(name_key(name))
        return needed + [name for name in self.columns.values() if name_key(name) not in new]

    @classmethod
    def of(cls, method: Method, options: TableOptions) -> Choices:
        by, decimal = options.by, options.decimal
        columns: dict[str, str] = {}
        for role, name in _pairs(options.column, "=", "--column ROLE=NAME"):
            if columns.setdefault(_role(method, role), cell_text(name)) != cell_text(name):
                raise InputError(f"--column names two columns for {role}")
        if len(set(columns.values())) < len(columns):
            raise InputError("--column gives one column two roles")
        maps: dict[str, list[tuple[str, str]]] = {}
        for role, changes in _pairs(options.map, ":", "--map ROLE:OLD=NEW"):
            pairs = _pairs(changes, "=", f"--map {role}:OLD=NEW", last=True)
            # A psybooth log has a response, whatever the method's roles are.
            role = role if role == "response" else _role(method, role)
            maps.setdefault(role, []).extend((o, cell_text(n)) for o, n in pairs)
        kept: dict[str, list[str]] = {}
        for name, values in _pairs(options.where, "=", "--where NAME=VALUE"):
            kept.setdefault(name, []).extend(cell_text(value) for value in _several(values))
        if decimal not in (None, ".", ","):
            raise InputError(f"--decimal is a point or a comma, not {decimal!r}")
        names = [] if by is None else [cell_text(name) for name in _several(by)]
        derived = _pairs(options.derive, "=", "--derive NAME=EXPRESSION")
        derive = {name: str(expression) for name, expression in derived}
        if (
            len(derive) < len(derived)
            or not all(derive)
            or any(e[:1] in "=" for e in derive.values())
        ):
            raise InputError("write --derive NAME=EXPRESSION, once for each new column")
        names = list(dict.fromkeys(names))
        observers = options.observer, options.pool_observers
        return cls(columns, maps, kept, names, decimal, derive, *observers, list(_words(options)))


def references(given: Pairs) -> dict[str, str]:
    pairs = _pairs(given, "=", "--reference NAME=VALUE")
    if len(dict(pairs)) < len(pairs):
        raise InputError("--reference names two values of one factor")
    return {name: cell_text(value) for name, value in pairs}


def _words(options: TableOptions) -> Iterator[str]:
    def text(value: Any) -> str:
        return ",".join(map(cell_text, _several(value)))

    for name, value in sorted(options.given().items()):
        flag = "--" + name.replace("_", "-")
        if name in ("column", "derive", "map", "where", "by") or value is None or value is False:
            continue
        if isinstance(value, Mapping):
            yield from (word for k, v in value.items() for word in (flag, f"{k}={text(v)}"))
        elif name == "reference":
            yield from (word for each in _several(value) for word in (flag, each))
        else:
            yield from [flag] if value is True else [flag, text(value)]


def _several(values: Any) -> list[Any]:
    return [values] if isinstance(values, str) or not isinstance(values, Iterable) else list(values)


def _pairs(given: Pairs, mark: str, usage: str, last: bool = False) -> list[tuple[str, Any]]:
    if isinstance(given, Mapping):
        return [(cell_text(key), value) for key, value in given.items()]
    pairs = []
    for text in [] if given is None else map(str, _several(given)):
        # The last mark divides OLD from NEW, because "=" is the name of a key.
        left, found, right = text.rpartition(mark) if last else text.partition(mark)
        if not found:
            raise InputError(f"{text!r} has no {mark!r}; write {usage}")
        pairs.append((cell_text(left), right))
    return pairs


def _role(method: Method, name: str) -> str:
    for role in method.roles.names:
        if name_key(role) == name_key(name):
            return role
    raise InputError(
        f"{method.name} has no role {name!r}; its roles are {listing(method.roles.names, 20)}"
    )
