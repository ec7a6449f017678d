"""What a method declares. `methods.py` lists the methods."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar

from .jobs import Fit, Given, Job, Pool
from .options import TableOptions
from .results import Result

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from pandas import DataFrame

P = ParamSpec("P")
R = TypeVar("R", bound=Result, covariant=True)

Layout = Mapping[str, Sequence[str]]
"""For each role, the column names that fill it unasked."""
Presentations = Mapping[str, Mapping[str, Any]]
"""The settings for which each `presentation_id` stands."""
Comparison = Callable[[Sequence[Fit], Presentations], Iterable[Job]]
"""Plans the comparisons that one observer's fits allow."""
Across = Callable[[Sequence[Pool], Sequence[Fit]], Iterable[Job]]
"""Plans fits over several pools of one observer, given the fits of the single pools."""
BINARY = ("0", "1")


def layout(roles: str, **other_names: str) -> Layout:
    return {role: [role, *other_names.get(role, "").split()] for role in roles.split()}


@dataclass(frozen=True)
class Roles:
    """The columns that a method takes from other programs' tables."""

    layouts: Sequence[Layout]
    """The first one that a table's header fills is used."""
    optional: Sequence[str] = ()
    """Roles that are used where a column has values for them."""
    codes: Mapping[str, tuple[Sequence[str], str]] = field(default_factory=dict)
    """The only values that a role may have, and what they mean."""
    from_array: Callable[[NDArray], DataFrame] | None = None
    """Names the columns of an array, where another program has a fixed order for them."""
    advice: str = ""
    """For the user whose table lacks them."""
    lenient: Sequence[str] = ()
    """Roles of 1 and 0 that only add to a result. An empty cell is NaN, and its row stays. So is
    every cell of a column that has neither."""

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(role for part in [*self.layouts, self.optional] for role in part))

    def __str__(self) -> str:
        layouts = "; or ".join(", ".join(each) for each in self.layouts)
        return f"{layouts} ({self.advice})" if self.advice else layouts


@dataclass(frozen=True)
class Method(Generic[P, R]):
    """The command line, the Python function, `analyse` and `simulate` all follow from this.

    The file that declares it must not import pandas or matplotlib, since `--help` loads it.
    """

    name: str
    about: str
    """One sentence for `--help`: what it fits, and from which columns."""
    options: Callable[P, TableOptions]
    result: Callable[..., R]
    """The `compute` of its usual kind of fit, whose type the Python function shows."""
    roles: Roles
    plan_pool: Callable[[Pool, Given], Iterable[Job]]
    """The fits of one pool of our own logs."""
    plan_table: Callable[[DataFrame, Given, dict[str, Any]], Iterable[Job]]
    """The fits of one group of another program's table, given that group's labels."""
    roles_for: Callable[[Any], Roles] | None = None
    """The roles for given options, if they depend on them."""
    settled: Callable[[Any], Any] = lambda options: options
    """Its options, once it has taken over those for reading that it applies itself."""
    plan_log: Callable[[Sequence[Pool], Given], Iterable[Job]] | None = None
    """For a method that suits every task: what `fit` makes of all the pools together."""
    most_groups: int = 1000
    """Of another program's table. More would take too long to fit."""
    quick: Given = field(default_factory=dict)
    """Options for repeated fits, which leave out work that changes no main estimate."""
    for_planning: Given = field(default_factory=dict)
    """Further options for `simulate`, which leave out estimates that it does not report."""
    from_all_groups: Callable[[Sequence[DataFrame]], Given] = lambda _: {}
    """Defaults of its options that all the groups of another program's table decide together."""
    further: Callable[[Pool], bool] = lambda _: False
    """Whether it fits a further question that this pool's trials asked. `analyse` then adds it."""
    plan_support: Callable[[Pool], Iterable[Job]] = lambda _: ()
    """What `analyse` adds for a pool that has another method as its default."""
    plan_across: Across = lambda *_: ()
    """What `analyse` adds over all of one observer's pools that have this as their default."""
