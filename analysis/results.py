"""What every result has in common: estimates, a summary in words, charts and tidy rows."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, is_dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from .errors import InputError
from .plotting import Chart, render

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Grade = Literal["measured", "rough", "outside"]


@dataclass(frozen=True)
class Estimate:
    """A number and its 95% interval. `None` is not obtainable or, in `ci`, unbounded."""

    value: float | None
    ci: tuple[float | None, float | None] = (None, None)
    reason: str | None = None
    """Why the value is missing, or why it must not be taken as a finding."""
    null: float = field(default=0.0, compare=False, repr=False)
    """The value that means no effect, which is 1 for a ratio."""

    @property
    def grade(self) -> Grade:
        """Only a measured value is a finding. One that is rough has a `reason`."""
        return "outside" if self.value is None else "rough" if self.reason else "measured"

    @classmethod
    def of(cls, value: Any, low: Any = None, high: Any = None) -> Estimate:
        """Build from numpy numbers, with NaN and infinity as `None`."""
        return cls(_finite(value), (_finite(low), _finite(high)))

    @classmethod
    def missing(cls, reason: str) -> Estimate:
        return cls(None, reason=reason)

    def to_dict(self) -> dict[str, Any]:
        why = {} if self.reason is None else {"reason": self.reason}
        ci = [_finite(end) for end in self.ci]
        return {"value": _finite(self.value), "ci": ci, "grade": self.grade, **why}

    @property
    def figures(self) -> str:
        """The value and its interval, to the decimal place that the interval supports."""
        if self.value is None:
            return "not obtainable"
        ends = [end for end in self.ci if end is not None]
        if not (width := sum(abs(end - self.value) for end in ends) * (3 - len(ends))):
            return _rounded(self.value, abs(self.value) / 10 or 1, trim=True)
        if min(ends) > 0:
            width = min(width, max(10 * min(ends), width / 100))
        # An end that is rounded to no effect would hide on which side it lies.
        gaps = [abs(end - self.null) for end in ends if end != self.null]
        for _ in range(2 * (min(ends) < 0 or bool(self.null))):
            width /= 10 if any(float(_rounded(gap, width)) == 0 for gap in gaps) else 1
        low, high = ("unbounded" if end is None else self._end(end, width) for end in self.ci)
        return f"{_rounded(self.value, width)} [{low}, {high}]"

    def _end(self, end: float, width: float) -> str:
        text, gap = _rounded(end, width), end - self.null
        if float(text) != self.null or not gap:
            return text
        return _rounded(end, 10 * abs(gap)) if self.null else f"{end:.1g}"

    def __str__(self) -> str:
        return f"{self.figures} ({self.reason})" if self.reason else self.figures


def _rounded(number: float, width: float, trim: bool = False) -> str:
    """To the decimal place of the second digit of `width`."""
    decimals = 1 - math.floor(math.log10(width))
    if decimals > 12 or abs(number) >= 1e9:
        return f"{number:.3g}"
    text = f"{round(number, max(decimals, 0)):z.{max(decimals, 0)}f}"
    return text.rstrip("0").rstrip(".") if trim and "." in text else text


@dataclass(frozen=True)
class Table:
    """Text cells, ready for a terminal or a page."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()

    def __str__(self) -> str:
        lines = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        body = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
        return "\n  ".join([self.title, *body, *self.notes]).strip("\n")


@dataclass(frozen=True)
class Summary:
    """A result in words, most important first."""

    title: str
    headline: str
    """The main numbers, as `Result.headline` gives them."""
    verdict: str
    """One or two plain sentences on whether the model describes the data."""
    trusted: bool
    """False when the fit is poor or the main estimate is not obtainable."""
    tables: Sequence[Table]
    methods: str
    """How this fit was made, as sentences for a paper."""
    misfit_p: float | None = None
    """The p of the test of fit, if nothing else speaks against the result. A report with many fits
    allows for their number."""


LEVEL = "level"
"""As a unit or a scale: the same as the stimulus levels have."""
Scale = Literal["linear", "log", "bounded", "level"]
Span = tuple[float, float | None]
"""The lowest and the highest level. The highest is `None` where it does not matter."""


@dataclass(frozen=True)
class AsCurve:
    """How a quantity's values at the levels are drawn in charts of several fits."""

    leads: bool = True
    """Whether the curve stands for the fit, and so comes before the main quantities."""
    along: str | None = None
    """The label of its levels, where they are the values of a condition."""
    reciprocal: str | None = None
    """The label of 1 / value, where that is what the field draws."""
    straight: bool = False
    """Whether a line was fitted over its levels, which a logarithmic axis would bend."""


@dataclass(frozen=True)
class Kind:
    """A kind of quantity. Code tells quantities apart by these fields, never by their wording."""

    name: str
    """For CSV files and JSON."""
    title: str
    """For readers."""
    unit: str = ""
    """`LEVEL`, a unit of its own, or nothing for a pure number."""
    scale: Scale = "linear"
    """How values are averaged and compared. "log" is for positive quantities, which get geometric
    means and ratios. "bounded" is for those from 0 to 1."""
    curve: AsCurve | None = field(default=None, compare=False)
    pooled: bool = field(default=False, compare=False)
    """Whether to pool sessions that differ in it, as in a criterion, biases the main results."""
    harmonic: bool = field(default=False, compare=False)
    """Whether its reciprocal is averaged, because the value itself has no limit for a guesser."""
    period: float | None = field(default=None, compare=False)
    """A whole turn, if its values lie on a circle."""


THRESHOLD = Kind("threshold", "Threshold", LEVEL, LEVEL)
PSE = Kind("pse", "PSE", LEVEL, LEVEL)
DPRIME = Kind("dprime", "d′")
PROPORTION_CORRECT = Kind("proportion_correct", "Proportion correct", scale="bounded")
LAPSE = Kind("lapse", "Lapse rate", scale="bounded")


@dataclass(frozen=True)
class Quantity:
    """One row of a tidy table."""

    kind: Kind
    estimate: Estimate
    level: float | None = None
    """The stimulus level or standard at which it holds."""
    performance: str | None = None
    """The performance level at which it holds, in words, such as "d′ +1" or "75% correct"."""
    _: KW_ONLY
    dprime: float | None = None
    """The same as a number, where it is a d′. It is negative below a standard."""
    part: str | None = None
    """The part of the fit that it belongs to, such as a criterion block."""
    main: bool = False
    """Whether it is one of the few that head a report, and on which conditions are compared."""
    median: Estimate | None = None
    """Where `estimate` lies outside the tested levels: the posterior median all the same. A group
    mean would be biased without it."""
    reversible: bool = False
    """Whether its sign is all that would show swapped keys, so that one fit alone cannot."""
    falling: bool = False
    """Whether it is read from a function that falls as the level rises."""
    if_reversed: Estimate | None = None
    """Where the data are too weak to show even that: `median`, for the other direction."""
    otherwise: Callable[[], Estimate] | None = field(default=None, compare=False, repr=False)
    """Gives the same under another assumption, which the data cannot rule out. An effect must hold
    under both."""
    span: Span | None = None
    """The range of levels on which it depends. It is averaged and compared only over one range."""
    positive: bool = False
    """For a level: whether no tested level was negative, so that a mean must not be either."""

    @property
    def name(self) -> str:
        return f"{self.kind.name} ({self.part})" if self.part else self.kind.name

    @property
    def key(self) -> tuple:
        """What it shares with the same quantity of another fit."""
        return self.name, self.level, self.performance

    @property
    def title(self) -> str:
        return f"{self.kind.title} ({self.part})" if self.part else self.kind.title

    @property
    def place(self) -> str:
        """The word for its `level`."""
        along = self.kind.curve and self.kind.curve.along
        return along or ("standard" if self.kind.unit == LEVEL else "level")

    def to_row(self) -> dict[str, Any]:
        """Its columns in the CSV files."""
        value, (low, high) = self.estimate.value, self.estimate.ci
        where = {"quantity": self.name, "level": self.level, "performance": self.performance}
        return where | {"value": value, "ci_low": low, "ci_high": high}

    def heading(self, axis_label: str) -> str:
        """Its title, performance and unit, as in "Threshold (d′ 1), Slant (deg)"."""
        unit = axis_label if self.kind.unit == LEVEL else self.kind.unit
        words = f"{self.kind.title} ({self.performance})" if self.performance else self.kind.title
        return f"{words}, {unit}" if unit else words


class Notes:
    """The notes under one table, so that long reasons stay out of its cells."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def cell(self, estimate: Estimate, doubt: str = "") -> str:
        marks = [doubt] if doubt and estimate.value is not None else []
        if estimate.reason:
            number = self._numbers.setdefault(estimate.reason, len(self._numbers) + 1)
            marks.append(f"note {number}")
        shown = "none" if estimate.value is None else estimate.figures
        return f"{shown} ({', '.join(marks)})" if marks else shown

    def lines(self) -> list[str]:
        return [f"Note {number}: {text}." for text, number in self._numbers.items()]


def quantity_tables(
    title: str, rows: Iterable[tuple[Mapping[str, str], Quantity, str]], axis_label: str
) -> list[Table]:
    """A column for each quantity, with its unit, and a row for each set of labels and level.

    Each of `rows` has its labels, a quantity, and any words of doubt about it. Quantities
    that hold at a level get a table apart from the others.
    """
    parts: dict[str, dict[tuple, dict[str, tuple[Estimate, str]]]] = {}
    for labels, q, doubt in rows:
        at = "" if q.level is None else q.place
        own = {"part": q.part or "", at: "" if q.level is None else f"{q.level:.4g}"}
        row = parts.setdefault(at, {}).setdefault(tuple({**labels, **own}.items()), {})
        row[q.heading(axis_label)] = q.estimate, doubt
    tables = []
    for part in parts.values():
        names = list(dict.fromkeys(name for key in part for name, text in key if text))
        columns, notes = list(dict.fromkeys(name for row in part.values() for name in row)), Notes()
        cells = [
            [dict(key).get(name, "") for name in names]
            + [notes.cell(*row[name]) if name in row else "" for name in columns]
            for key, row in part.items()
        ]
        header = ["" if name == "part" else name for name in names] + columns
        tables.append(Table("" if tables else title, header, cells, notes.lines()))
    return tables


class Result(ABC):
    """Base of all results. Subclasses are frozen dataclasses with `repr=False`."""

    warnings: list[str]

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints: plain data with no NaN or infinity."""

    @abstractmethod
    def summary(self) -> Summary:
        """The result in words."""

    @abstractmethod
    def charts(self) -> list[Chart]:
        """Every plot of this result, the main one first."""

    @abstractmethod
    def quantities(self) -> list[Quantity]:
        """The estimates that go into tidy tables and group means."""

    @property
    def log_levels(self) -> bool:
        """Whether its thresholds are best averaged as logarithms, as those of a Weibull are."""
        return False

    def possible_lapses(self) -> list[Estimate]:
        """The shares of random answers that its errors on easy trials may stand for."""
        return [q.estimate for q in self.quantities() if q.kind == LAPSE]

    @property
    def inferences(self) -> Sequence[Any]:
        """The engine's fits behind it, whose draws a group can weight anew."""
        return [own] if (own := getattr(self, "inference", None)) else []

    def headline(self) -> str:
        """The main quantities and their 95% intervals, as small tables."""
        rows = [({}, q, "") for q in self.quantities() if q.main]
        return "\n\n".join(
            map(str, quantity_tables("", rows, getattr(self, "axis_label", "Level")))
        )

    def plot(self, name: str | None = None) -> Figure:
        """Draw the main chart, or the one named, on a new pyplot figure."""
        from matplotlib import pyplot

        return render(self.chart(name), pyplot.figure)

    def chart(self, name: str | None = None) -> Chart:
        charts = self.charts()
        for chart in charts:
            if name in (None, chart.name):
                return chart
        names = ", ".join(chart.name for chart in charts) or "none"
        raise InputError(f"no chart {name or 'to draw'}; this result has: {names}")

    @property
    def trials_left_out(self) -> Mapping[str, int]:
        """How many trials each of the fit's own rules left out."""
        return {}

    def __repr__(self) -> str:
        return self._text(self.summary())

    def _text(self, summary: Summary) -> str:
        parts = [f"{summary.title}\n{self.headline()}\n\n{summary.verdict}", *summary.tables]
        return "\n\n".join([*map(str, parts), *(f"Warning: {text}" for text in self.warnings)])


def plain(thing: Any) -> Any:
    """Turn dataclasses, estimates and arrays into JSON data, with NaN and infinity as `None`."""
    if isinstance(thing, np.ndarray | np.generic):
        return plain(thing.tolist())
    if hasattr(thing, "to_dict"):
        return thing.to_dict()
    if is_dataclass(thing):
        return {each.name: plain(getattr(thing, each.name)) for each in fields(thing)}
    if isinstance(thing, Mapping):
        return {str(key): plain(value) for key, value in thing.items()}
    if isinstance(thing, list | tuple):
        return [plain(item) for item in thing]
    return _finite(thing) if isinstance(thing, float) else thing


def _finite(number: Any) -> float | None:
    return float(number) if number is not None and math.isfinite(number) else None
