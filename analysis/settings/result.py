"""What a fit to settings returns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

from numpy.typing import NDArray

from ..inference.result import estimates_table, many_lapses, unmeasured
from ..results import Chart, Estimate, Quantity, Result, Summary, plain
from .charts import draw_errors, draw_matches
from .model import SettingsModel


@dataclass(frozen=True, repr=False, eq=False)
class SettingsResult(Result):
    model: SettingsModel
    typical: NDArray
    """The model's most probable parameters, as (parameter, 1)."""
    estimates: list[Quantity]
    problem: str | None
    """Why no estimate was measured, if that has one cause."""
    remarks: list[str]
    how: str
    loglik: float | None
    """With maximum likelihood."""
    axis_label: str
    warnings: list[str]

    def _named(self, name: str) -> Estimate | None:
        single = (q for q in self.estimates if q.level is None)
        return next((q.estimate for q in single if q.name == name), None)

    @property
    def bias(self) -> Estimate | None:
        """Setting minus level, at the mean level. With no level, it is the mean setting."""
        return self._named("bias") or self.mean

    @property
    def mean(self) -> Estimate | None:
        return self._named("mean")

    @property
    def sd(self) -> Estimate | None:
        return self._named("sd")

    @property
    def lapse(self) -> Estimate | None:
        """The share of settings that are random."""
        return self._named("lapse")

    @property
    def gain(self) -> Estimate | None:
        return self._named("gain")

    @property
    def n_trials(self) -> int:
        return len(self.model.data.setting)

    @property
    def log_levels(self) -> bool:
        return self.model.data.in_ratios

    def quantities(self) -> list[Quantity]:
        return self.estimates

    def to_dict(self) -> dict[str, Any]:
        data, names = self.model.data, "n_trials bias mean sd lapse gain loglik warnings"
        at_levels = (q for q in self.estimates if q.level is not None)
        return plain(
            {name: getattr(self, name) for name in names.split()}
            | {"period": data.period, "scale": "log10" if data.in_ratios else "linear"}
            | {"matches": [{"level": q.level, "mean": q.estimate} for q in at_levels]}
        )

    def summary(self) -> Summary:
        weak = unmeasured([q for q in self.estimates if q.main])
        problem, said = self.problem or (weak and weak.estimate.reason), list(self.remarks)
        if many_lapses(lapse := self.lapse) and lapse and lapse.value:
            said.append(f"About {lapse.value:.0%} of the settings are random, as is allowed for.")
        opening = "The settings give the observer's mean and SD."
        opening = f"The settings are no precise measure: {problem}." if problem else opening
        return Summary(
            "Settings on a circle" if self.model.data.period else "Settings",
            self.headline(),
            " ".join([opening, *said]),
            not problem,
            [estimates_table(self.estimates, self.n_trials)],
            f"{self._description} {self.how}",
        )

    @property
    def _description(self) -> str:
        data = self.model.data
        what = "Errors (setting minus level)" if data.matches else "Settings"
        what += " in log10 units" * data.in_ratios
        shape = f"von Mises distribution of period {data.period:g}" if data.period else None
        mean = ", whose mean was a straight line in the level" * bool(self.gain)
        if self.model.bent or (data.level is not None and not data.matches):
            mean = ", whose mean depended on the level"
        mean += ", with an SD that depended on the level" * self.model.uneven
        ends = " Settings at an end of the range were treated as censored." * bool(data.end.any())
        return (
            f"{what} were fitted by a {shape or 'normal distribution'}{mean}, mixed with "
            f"uniform lapses.{ends}"
        )

    def charts(self) -> list[Chart]:
        lapse = (self.lapse and self.lapse.value) or 0
        drawn = self.model, self.typical, self.axis_label
        errors = Chart(
            "settings",
            "How the settings scatter, with the fitted distribution.",
            partial(draw_errors, *drawn, lapse),
        )
        if self.model.data.level is None:
            return [errors]
        caption = "Each setting at its level, with the fitted mean."
        return [Chart("matches", caption, partial(draw_matches, *drawn)), errors]
