"""A table of settings on the axis that is fitted, and what is amiss with them before any fit."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..numerics import circular
from ..numerics.circular import LIKE_GUESSES
from ..tables.columns import numbers, require
from .options import SettingsOptions

if TYPE_CHECKING:
    from pandas import DataFrame

LEAST_SETTINGS = 3
MOST_AT_AN_END = 0.15
"""Up to this share, the model's allowance for them rests little on the shape of its tails."""
MOST_UNMOVED = 0.2
"""A start that is already right needs no change, but seldom more often than this."""
_ENOUGH_FOR_A_SLOPE = 15
_MOST_SPREAD = 3


@dataclass(frozen=True, eq=False)
class SettingsData:
    """All in log10 units, if the settings are fitted so."""

    setting: NDArray
    level: NDArray | None
    start: NDArray | None
    matches: bool
    """Whether the level is of the setting's own kind."""
    period: float | None
    low: float
    high: float
    step: float
    end: NDArray
    """−1 for a setting at the lowest possible, 1 at the highest, and otherwise 0."""
    in_ratios: bool
    knows_range: bool
    """If not, `low` and `high` are those of the settings that were made."""
    label: str
    """Of settings that are of another kind than the level, if it is known."""

    @classmethod
    def of(cls, table: DataFrame, options: SettingsOptions) -> SettingsData:
        in_ratios, period = options.scale == "log10", options.period
        matches = "level" in table and options.level_kind == "same"
        if in_ratios and period:
            raise InputError("settings on a circle have no log10 scale; leave out one of the two")
        if len(table) < LEAST_SETTINGS:
            raise InputError(f"a fit needs at least {LEAST_SETTINGS} settings, not {len(table)}")

        # So that the order of the rows cannot change even the last digit of an estimate.
        table = table.sort_values([name for name in ("level", "response") if name in table])

        def column(name: str, logarithmic: bool) -> NDArray:
            values = numbers(table, name)
            require(table, name, (values > 0) | (not logarithmic), "above 0, for a log10 scale")
            return np.log10(values) if logarithmic else values

        setting = column("response", in_ratios)
        gaps = np.diff(np.unique(setting))
        step = options.step or max(gaps.min(initial=np.inf), np.ptp(setting) / 1e6)
        step = step if np.isfinite(step) else max(abs(setting[0]), 1) / 1e6
        low, high, end = setting.min(), setting.max(), _piled(setting)
        if period:
            low = 0 if low >= 0 else -period / 2
            high = low + period
        if options.range is not None:
            ends = np.array(options.range, float)
            if len(ends) != 2 or ends[0] >= ends[1] or (in_ratios and ends[0] <= 0):
                raise InputError("range must be the least possible setting, and then the greatest")
            low, high = np.log10(ends) if in_ratios else ends
            inside = (setting > low - step / 2) & (setting < high + step / 2)
            require(table, "response", inside, f"in the range, {ends[0]:g} to {ends[1]:g}")
            end = (setting > high - step / 2).astype(int) - (setting < low + step / 2)
        level = column("level", in_ratios and matches) if "level" in table else None
        if period and max(np.ptp(setting), np.ptp(level) if matches else 0) > 2.001 * period:  # pyright: ignore[reportArgumentType, reportCallIssue]
            raise InputError(
                f"these values span more than two periods of {period:g}; check its unit"
            )
        start = column("start", in_ratios) if "start" in table else None
        end = 0 * end if period else end
        about = in_ratios, options.range is not None, options.setting_label
        return cls(setting, level, start, matches, period, low, high, step, end, *about)

    @property
    def error(self) -> NDArray:
        """The setting itself, unless it has a level to match."""
        return self.wrapped(self.setting - self.level) if self.matches else self.setting  # pyright: ignore[reportOperatorIssue]

    def wrapped(self, distance: NDArray) -> NDArray:
        """The shorter way round, on a circle."""
        return circular.wrapped(distance, self.period) if self.period else distance

    def centre(self, values: NDArray) -> float:
        """The median. On a circle, it is taken around the mean."""
        mean = circular.circular_mean(values, self.period) if self.period else 0
        return float(self.wrapped(np.array(mean + np.median(self.wrapped(values - mean)))))

    def to_user(self, values: NDArray) -> NDArray:
        return 10.0**values if self.in_ratios else np.asarray(values)

    def doubt(self) -> str | None:
        """Why the settings cannot show how precise the observer is."""
        n, by_chance = len(self.setting), 3 * self.step / (self.high - self.low + self.step)
        if not np.ptp(self.setting):
            return "every setting is the same, so the steps may be too coarse"
        if (at_ends := np.count_nonzero(self.end)) > max(MOST_AT_AN_END * n, 2):
            return f"{at_ends} of {n} settings are at an end of the range, which should be wider"
        unmoved = 0 if self.start is None else np.count_nonzero(self.start == self.setting)
        random_starts = self.start is not None and np.ptp(self.start) > 0
        if unmoved > max(max(MOST_UNMOVED, by_chance * random_starts) * n, 2):
            return f"{unmoved} of {n} settings never left their start"
        if self.matches and not self._follow_the_level():
            return "the settings do not follow the level, as a match would; see `level_kind`"
        if self.period and (self.matches or self.level is None):
            return LIKE_GUESSES if circular.could_be_uniform(self.error, self.period) else None
        return None

    def _follow_the_level(self) -> bool:
        if not self.period:
            return _rises(self.level, self.setting)
        if circular.could_be_uniform(self.setting, self.period):
            return True
        # In a match the errors scatter less than the settings do, and in nulling far more.
        errors, settings = (
            np.median(np.abs(self.wrapped(x - self.centre(x)))) for x in (self.error, self.setting)
        )
        return bool(errors < _MOST_SPREAD * (settings + self.step))


def _rises(level: NDArray | None, setting: NDArray) -> bool:
    """Unless so many levels and settings should have shown it, it is taken to be so."""
    if level is None or len(level) < _ENOUGH_FOR_A_SLOPE or not np.ptp(level):
        return True
    # Levels that hardly differ, beside the scatter of the settings, show nothing either way.
    expected = level.std() / setting.std()
    seen = np.corrcoef(level, setting)[0, 1]
    return bool(min(expected, 1) * len(level) ** 0.5 < 5 or seen * len(level) ** 0.5 > 2.3)


def _piled(setting: NDArray) -> NDArray:
    """With no range given, an extreme is an end if it is far commoner than its neighbour."""
    values, counts = np.unique(setting, return_counts=True)
    end = np.zeros(len(setting), int)
    for side, last, beside in ((-1, 0, 1), (1, -1, -2)) if len(values) > 1 else ():
        if counts[last] >= 3 * counts[beside] and counts[last] > 3:
            end[setting == values[last]] = side
    return end
