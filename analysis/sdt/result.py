"""What a signal detection analysis returns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from ..inference.checks import POOR_FIT_P
from ..inference.fit import Inference
from ..inference.result import estimates_table, habits
from ..inference.result import methods as engine_methods
from ..numerics.intervals import wilson
from ..results import (
    DPRIME,
    LAPSE,
    PROPORTION_CORRECT,
    Chart,
    Estimate,
    Kind,
    Quantity,
    Result,
    Summary,
    Table,
    plain,
)
from .charts import charts
from .ratings import AZ, D_A
from .roc import Roc, name_of
from .thresholds import DetectionThreshold, YesFunction
from .trials import Category
from .yes_no import OperatingPoint, at_usual_criterion

_MOST_CATEGORIES_SHOWN = 20
# An attentive observer's random keys make at most half of a rate this far from 0 and 1.
_CLEAR_OF_LAPSES = 0.05
_OF_A_ROC = DPRIME, Kind("auc", "Trapezoid area", scale="bounded"), AZ, D_A
_CRITERION = Kind("criterion", "Criterion c")
_OF_A_POINT = (
    _CRITERION,
    Kind("beta", "Likelihood ratio β", scale="log"),
    Kind("hit_rate", "Hit rate", scale="bounded"),
    Kind("false_alarm_rate", "False-alarm rate", scale="bounded"),
)


@dataclass(frozen=True, repr=False, eq=False)
class SdtResult(Result):
    """The first six estimates are given where one value holds for the whole table."""

    dprime: Estimate
    """z(H) − z(F), or that of the equal-variance fit to ratings or criterion blocks."""
    criterion: Estimate
    beta: Estimate
    auc: Estimate
    """The trapezoid area."""
    az: Estimate
    """The fitted area."""
    d_a: Estimate
    format: str
    """"yes-no" or "rating"."""
    n_trials: int
    categories: list[Category]
    points: list[OperatingPoint]
    rocs: list[Roc]
    thresholds: list[DetectionThreshold]
    """At d′ = 1, for yes/no at several levels."""
    warnings: list[str]
    axis_label: str

    @property
    def log_levels(self) -> bool:
        return any(each.model.axis.blank == 0 < each.model.axis.side for each in self.thresholds)

    @property
    def functions(self) -> dict[str | None, YesFunction]:
        """By criterion block."""
        return {each.criterion_block: each.function for each in self.thresholds[::-1]}

    @property
    def _yes_no(self) -> bool:
        """Whether there is one criterion, which cannot show the signal's variance."""
        return self.format == "yes-no" and len({p.criterion_block for p in self.points}) == 1

    @property
    def _has_threshold(self) -> bool:
        return any(each.threshold.grade == "measured" for each in self.thresholds)

    def to_dict(self) -> dict[str, Any]:
        names = "format n_trials categories dprime criterion beta auc az d_a points rocs warnings"
        functions = [{"criterion_block": b, **plain(f)} for b, f in self.functions.items()]
        return {name: plain(getattr(self, name)) for name in names.split()} | {
            "thresholds": plain(self.thresholds),
            "functions": functions,
        }

    def quantities(self) -> list[Quantity]:
        def read(kind: Kind, source: Roc | OperatingPoint, block: str | None) -> Quantity:
            # Where there are thresholds, they say the same as d′ at many levels in fewer words.
            main = kind in (DPRIME, AZ) and isinstance(source, Roc) and not self._has_threshold
            if self.criterion.value is not None:
                # One point gives no ROC.
                main = kind in (DPRIME, _CRITERION)
            estimate, part = getattr(source, kind.name), block and f"block {block}"
            one_point = kind == DPRIME and self._yes_no
            other = partial(at_usual_criterion, estimate, self.points[0]) if one_point else None
            return Quantity(kind, estimate, source.level, part=part, main=main, otherwise=other)

        rows = [read(kind, roc, roc.criterion_block) for roc in self.rocs for kind in _OF_A_ROC]
        if len({point.criterion_block for point in self.points}) > 1:
            rows += [
                read(k, p, p.criterion_block) for p in self.points for k in (DPRIME, *_OF_A_POINT)
            ]
        else:
            rows += [read(kind, point, None) for point in self.points for kind in _OF_A_POINT]
        rows += [
            replace(read(DPRIME, r, r.criterion_block), kind=LAPSE, estimate=fit.lapse, main=False)
            for r in self.rocs
            if (fit := r.lapsing)
        ]
        rows += [
            Quantity(
                PROPORTION_CORRECT,
                wilson(right := p.hits + p.correct_rejections, right + p.misses + p.false_alarms),
                p.level,
                part=p.criterion_block and f"block {p.criterion_block}",
            )
            for p in ([] if self.thresholds else self.points)
        ]
        return rows + [q for each in self.thresholds for q in each.quantities()]

    def charts(self) -> list[Chart]:
        return charts(self.rocs, self.thresholds, self.axis_label)

    def summary(self) -> Summary:
        verdict, fits = self._verdict()
        said = dict.fromkeys(text for fit in self.inferences for text in habits(fit))
        found = [roc for roc in self.rocs if roc.dprime.value is not None]
        reversed_keys = any(roc.is_reversed for roc in found)
        bounded = any(None not in r.dprime.ci for r in found) or self._has_threshold
        if reversed_keys:
            verdict = "Some signals got clearly fewer yes answers or lower ratings than noise did."
        unmeasured = [each.threshold for each in self.thresholds if each.threshold.reason]
        if weak := 2 * len(unmeasured) > len(self.thresholds) and not reversed_keys:
            verdict = f"The threshold was not measured: {unmeasured[0].reason}."
        sound, tests = bounded and not (reversed_keys or weak), self._tests().values()
        return Summary(
            f"Signal detection ({'ratings' if self.format == 'rating' else 'yes/no'})",
            self.headline(),
            " ".join([verdict, *said]),
            fits and sound,
            [table for table in self._tables() if table.rows],
            self._methods(),
            len(tests) * min(tests) if tests and sound else None,
        )

    @property
    def inferences(self) -> list[Inference]:
        rated = [roc.lapsing.inference for roc in self.rocs if roc.lapsing]
        return rated + [each.inference for each in self.thresholds]

    @property
    def _testable(self) -> list[Roc]:
        """A yes/no ROC allows no lapses, so it fails at the easy levels that thresholds need."""
        if not self.thresholds:
            return self.rocs
        rates = (np.append(roc.hit_rates, roc.false_alarm_rates) for roc in self.rocs)
        clear = (np.minimum(each, 1 - each).min(initial=1) >= _CLEAR_OF_LAPSES for each in rates)
        return list(compress(self.rocs, clear))

    def _tests(self) -> dict[str, float]:
        return {name_of(r): r.p for r in self._testable if r.p is not None} | {
            _in_block(f"threshold at {each.performance}", each.criterion_block): p
            for each in self.thresholds
            if (p := each.inference.misfit_p) is not None
        }

    def _verdict(self) -> tuple[str, bool]:
        tests = self._tests()
        if not any(roc.equal for roc in self.rocs) and not self._has_threshold:
            return "These data give no measure of sensitivity.", False
        poor = [name or "ROC" for name, p in tests.items() if p < POOR_FIT_P / len(tests)]
        slopes = [r.equal_variance_p for r in self._testable if r.equal_variance_p is not None]
        if not slopes:
            variances = "Equal variances are assumed: these criteria cannot test that."
        elif min(slopes) < POOR_FIT_P / len(slopes):
            variances = "The variances differ, so d′ depends on the criterion: report d_a or A_z."
        else:
            variances = "Equal variances are not rejected."
        if poor:
            return f"The data depart from the model by more than chance ({'; '.join(poor)}).", False
        return ("The model describes the data. " if tests else "") + variances, True

    def _tables(self) -> list[Table]:
        points = [
            [
                name_of(p) or "all",
                f"{p.hits}/{p.hits + p.misses}",
                f"{p.false_alarms}/{p.false_alarms + p.correct_rejections}",
                _short(p.dprime) + " *" * p.corrected,
                *(_short(e) if e.value is not None else "" for e in (p.criterion, p.beta)),
            ]
            for p in self.points
        ]
        lapses = ["lapse rate"] if any(r.lapsing for r in self.rocs) else []
        rocs = [
            [name_of(r) or "all", *map(_short, (r.dprime, r.az, r.auc))]
            + ([_short(r.lapsing.lapse) if r.lapsing else ""] if lapses else [])
            for r in self.rocs
            if r.equal
        ]
        slopes = [
            [name_of(r) or "all", str(r.d_a), str(fit.sigma), _p(r.equal_variance_p or 0)]
            for r in self.rocs
            if r.unequal and (fit := r.lapsing or r.unequal)
        ]
        thresholds = [q for each in self.thresholds for q in each.quantities()]
        star = " (* corrected for a rate of 0 or 1)" * any(p.corrected for p in self.points)
        return [
            Table(
                "ROC, with 95% intervals", ["trials", "d′", "A_z", "trapezoid area", *lapses], rocs
            ),
            Table("Unequal variances", ["trials", "d_a", "signal SD", "p of SD = 1"], slopes),
            Table(f"Yes/no{star}", ["trials", "hits", "false alarms", "d′", "c", "β"], points),
            replace(estimates_table(thresholds, self.n_trials), title="Thresholds"),
            self._categories(),
        ]

    def _categories(self) -> Table:
        """So that a code for "no answer" cannot pass for a rating unseen."""
        found = self.categories
        rows = [[f"{c.response:g}", str(c.n_noise), str(c.n_signal)] for c in found]
        if len(rows) > _MOST_CATEGORIES_SHOWN:
            rows[3:-3] = [[f"{len(rows) - 6} more", "…", "…"]]
        return Table(
            "Responses that were found", ["response", "noise trials", "signal trials"], rows
        )

    def _methods(self) -> str:
        sentences = []
        if self.points:
            sentences.append(
                "d′ = z(H) − z(F) and c = −(z(H) + z(F))/2 were computed for each signal level and "
                "criterion block."
            )
        if any(point.corrected for point in self.points):
            sentences.append(
                "Where a rate was 0 or 1, two trials were added, shared between noise and signal "
                "in proportion to their numbers and evenly between the responses."
            )
        if any(roc.lapsing for roc in self.rocs):
            sentences.append(
                "Gaussian ROCs were fitted with equal variances for d′, and where possible with "
                "unequal ones for A_z."
            )
        if any(not roc.lapsing for roc in self.rocs):
            sentences.append(
                "Gaussian ROCs with no lapses were fitted by maximum likelihood, with equal and, "
                "where possible, unequal variances. Their intervals are 95% Wald intervals."
            )
        area = (
            "the method of DeLong, DeLong & Clarke-Pearson (1988)"
            if self.format == "rating"
            else "the delta method"
        )
        sentences.append(f"The interval of the trapezoid area is by {area}.")
        if self.thresholds:
            sentences.append(
                "The threshold at d′ = 1 is from an equal-variance model of all levels in a "
                "criterion block, with one criterion. d′ was a power of the distance from the "
                "level of the noise trials, with a term that lets it bend."
            )
        sentences += map(engine_methods, self.inferences[:1])
        return " ".join(sentences)


def _p(p: float) -> str:
    return f"{p:.2g}" if p >= 0.001 else "under 0.001"


def _short(estimate: Estimate) -> str:
    return str(estimate if estimate.value is None else replace(estimate, reason=None))


def _in_block(name: str, block: str | None) -> str:
    return f"{name} (block {block})" if block else name
