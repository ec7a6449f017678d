"""The language of --derive: arithmetic, comparisons and a few functions. Nothing else is run."""

from __future__ import annotations

import ast
import keyword
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .cells import meaning

MAX_LENGTH = 2000
_PARTS = re.compile(
    r"""(?P<text>'[^']*'|"[^"]*")|`(?P<quoted>[^`]*)`|(?P<logic>[&|])"""
    r"|(?<![\w.])(?P<name>[^\W\d][\w.]*+)(?!\s*\()"
)
_ARITHMETIC: dict[type, Any] = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide, ast.Mod: np.mod, ast.Pow: np.power,
    ast.USub: np.negative, ast.UAdd: np.positive,
}  # fmt: skip
_ORDER: dict[type, Any] = {
    ast.Lt: np.less, ast.LtE: np.less_equal, ast.Gt: np.greater, ast.GtE: np.greater_equal,
}  # fmt: skip
_OF_ONE = "abs sign sqrt exp log log2 log10 floor ceil round sin cos tan arcsin arccos arctan"
_OF_TWO = {"min": np.minimum, "max": np.maximum, "arctan2": np.arctan2}
FUNCTIONS: dict[str, tuple[int, Callable[..., NDArray]]] = {
    **{name: (1, getattr(np, name)) for name in [*_OF_ONE.split(), "radians", "degrees"]},
    **{name: (2, function) for name, function in _OF_TWO.items()},
    "where": (3, np.where),
}
"""Each with the number of its arguments."""

Matches = dict[str, bool]
"""What must hold in some row for each comparison to make sense, and whether it did."""


@dataclass(frozen=True)
class Expression:
    """Its values are arrays of floats, with 1 and 0 for true and false, or else of objects."""

    text: str
    columns: dict[str, str]
    """The column for each name in `tree`."""
    tree: ast.expr

    @classmethod
    def of(cls, text: str) -> Expression:
        if len(text) > MAX_LENGTH:
            raise InputError(f"--derive takes at most {MAX_LENGTH:,} characters")
        aliases: dict[str, str] = {}

        def in_python(part: re.Match[str]) -> str:
            # & and | bind less tightly than a comparison, as they do in R, MATLAB and pandas.
            if part["logic"]:
                return " and " if part["logic"] == "&" else " or "
            if part["text"] or keyword.iskeyword(part["name"] or ""):
                return part[0]
            return aliases.setdefault(part["quoted"] or part["name"], f"column_{len(aliases)}_")

        try:
            tree = ast.parse(_PARTS.sub(in_python, text).strip(), mode="eval").body
        except (SyntaxError, ValueError, RecursionError) as error:
            raise InputError(f"cannot work out {text} ({getattr(error, 'msg', error)})") from None
        return cls(text, {alias: column for column, alias in aliases.items()}, tree)

    def words_for(self, column: str) -> Iterator[str]:
        """The quoted words with which a column is compared."""
        for node in ast.walk(self.tree):
            sides = [node.left, *node.comparators] if isinstance(node, ast.Compare) else []
            if any(isinstance(s, ast.Name) and self.columns.get(s.id) == column for s in sides):
                for part in (part for side in sides for part in ast.walk(side)):
                    if isinstance(part, ast.Constant) and isinstance(part.value, str):
                        yield part.value

    def value(self, columns: Mapping[str, NDArray], matches: Matches) -> NDArray:
        try:
            with np.errstate(all="ignore"):
                return _Evaluation(self, columns, matches).value(self.tree)
        except (RecursionError, OverflowError):
            raise InputError("it is too deeply nested, or a number is too large") from None

    def written(self, node: ast.expr) -> str:
        return re.sub(r"column_\d+_", lambda a: self.columns.get(a[0], a[0]), ast.unparse(node))


@dataclass(frozen=True)
class _Evaluation:
    expression: Expression
    columns: Mapping[str, NDArray]
    matches: Matches

    def value(self, node: ast.expr) -> NDArray:
        match node:
            case ast.Name(alias) if alias in self.expression.columns:
                return self.columns[self.expression.columns[alias]]
            case ast.Constant(str(text)):
                return np.array([text], object)
            case ast.Constant(int(number) | float(number)):
                return np.array([number], float)
            case ast.BinOp(left, operator, right) if type(operator) in _ARITHMETIC:
                return _ARITHMETIC[type(operator)](self._number(left), self._number(right))
            case ast.UnaryOp(ast.Not() | ast.Invert(), operand):
                return 1.0 * ~self._truth(operand)
            case ast.UnaryOp(operator, operand):
                return _ARITHMETIC[type(operator)](self._number(operand))
            case ast.BoolOp(operator, values):
                join = np.logical_and if isinstance(operator, ast.And) else np.logical_or
                return 1.0 * reduce(join, map(self._truth, values))
            case ast.Compare(left, operators, others):
                pairs = zip(operators, pairwise([left, *others]), strict=True)
                return 1.0 * reduce(np.logical_and, (self._compare(o, *pair) for o, pair in pairs))
            case ast.Call(ast.Name("where"), [test, then, otherwise], []):
                return np.where(self._truth(test), self.value(then), self.value(otherwise))
            case ast.Call(ast.Name(name), arguments, []) if name in FUNCTIONS:
                count, function = FUNCTIONS[name]
                if len(arguments) != count:
                    raise InputError(f"{name} takes {count}, and not {len(arguments)}, arguments")
                return function(*map(self._number, arguments))
        raise InputError(
            f"{self.expression.written(node)} is not allowed. Use arithmetic, comparisons, and,"
            f" or, not, and the functions {', '.join(FUNCTIONS)}"
        )

    def _number(self, node: ast.expr) -> NDArray:
        if (value := self.value(node)).dtype == object:
            raise InputError(f"{self.expression.written(node)} has words, where numbers belong")
        return value

    def _truth(self, node: ast.expr) -> NDArray:
        if not np.isin(value := self._number(node), (0, 1)).all():
            raise InputError(f"{self.expression.written(node)} is not true or false, 1 or 0")
        return value == 1

    def _compare(self, operator: ast.cmpop, left: ast.expr, right: ast.expr) -> NDArray:
        if type(operator) in _ORDER:
            first, second = self._number(left), self._number(right)
            if np.isnan(first + second).any():
                raise InputError("a side of a comparison is not a number in some row")
            return self._noted(operator, left, right, _ORDER[type(operator)](first, second))
        match operator, right:
            case ast.Eq() | ast.NotEq(), _:
                equal = self._noted(ast.Eq(), left, right, self._equal(left, right))
            case ast.In() | ast.NotIn(), ast.List(items) | ast.Tuple(items) if items:
                found = reduce(np.logical_or, (self._equal(left, item) for item in items))
                equal = self._noted(ast.In(), left, right, found)
            case _:
                raise InputError("compare with ==, !=, <, <=, >, >=, or with `in` and a list")
        return equal if isinstance(operator, ast.Eq | ast.In) else ~equal

    def _equal(self, left: ast.expr, right: ast.expr) -> NDArray:
        return np.asarray(_meanings(self.value(left)) == _meanings(self.value(right)), bool)

    def _noted(
        self, operator: ast.cmpop, left: ast.expr, right: ast.expr, true: NDArray
    ) -> NDArray:
        text = self.expression.written(ast.Compare(left, [operator], [right]))
        self.matches[text] = self.matches.get(text, False) or bool(true.any())
        return true


def _meanings(values: NDArray) -> NDArray:
    """As everywhere in a table, "Left" and "left" are one value, and so are '1' and 1."""
    if values.dtype != object:
        return values
    known = {cell: meaning(cell) if isinstance(cell, str) else cell for cell in set(values)}
    return np.array([known[cell] for cell in values], object)
