"""Which trials of a pilot stand for each condition of a planned block."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...analysis.curves.method import plan_curves
from ...analysis.errors import InputError
from ...analysis.jobs import Fit, Pool
from ...analysis.logs.format import PLACED_BY_CURVE, Condition, Record
from ...analysis.logs.pooling import pools
from ...analysis.logs.sessions import DEFINITION, Session, all_trials
from ...analysis.logs.sessions import definition as identity
from ...analysis.logs.upgrade import must_agree
from ..design.conditions import Variant
from ..design.definition import definition
from ..observer import ModelObserver
from ..tasks.block import Block
from ..tasks.mlcm import MlcmBlock
from .fitted_observer import conjoint_observer_like, observer_like, observer_on_curve
from .truth import listed_levels


@dataclass(frozen=True)
class _Source:
    """One of the pilot's conditions, with the curve that it lies on or else its own trials."""

    condition: Condition
    pool: Pool
    curve: Fit | None = None


class Pilot:
    def __init__(self, sessions: Sequence[Session]) -> None:
        self._sessions = sessions
        self.notes: list[str] = []
        """What had to be assumed for the observers so far."""

    def observer(self, block: Block, variant: Variant) -> ModelObserver:
        return block.as_observed(self._fitted(block, variant))

    def _fitted(self, block: Block, variant: Variant) -> ModelObserver:
        planned, levels = definition(block, variant), listed_levels(block)
        source = self._likest(planned)
        if source.curve:
            curve = source.condition.get("curve") or {}
            at = _settings(source.condition)[curve["over"]]
            return observer_on_curve(source.curve, at, levels)
        if isinstance(block, MlcmBlock):
            return conjoint_observer_like(source.pool, block)
        observer = observer_like(source.pool, levels)
        if _agree(planned, source.condition, "standard_stimulus"):
            return observer
        if planned["standard_stimulus"]:
            self.notes.append(
                f"The pilot did not compare the test of {variant.name} with this standard, so the "
                "PSE is assumed to lie at the standard."
            )
        return observer.model_copy(update={"standard_shift": 0.0})

    def _likest(self, planned: Condition) -> _Source:
        """It has the same stimulus. Conditions may differ in anything else, even in name alone."""

        def likeness(source: _Source) -> tuple:
            own = source.condition
            shown = own["presentation"]
            return (
                _agree(planned, own, "standard_stimulus"),
                _agree(planned, own, "format"),
                sum(shown.get(name) == value for name, value in planned["presentation"].items()),
                own.get("settings") == planned.get("settings"),
                own.get("block") == planned.get("block"),
                len(source.pool.rows),
            )

        if not (same := [s for s in self._sources if _agree(planned, s.condition, "stimulus")]):
            raise InputError(
                "the pilot has no trials with this stimulus, so it cannot say how it is seen: "
                + planned["description"].partition(". ")[0]
            )
        return max(same, key=likeness)

    @cached_property
    def _sources(self) -> list[_Source]:
        every, found = pools(all_trials(self._sessions)), []
        for job in plan_curves([pool for pool in every if pool.format != "classify"]):
            fit, first = job.attempt(), job.sources[0]
            # Where a curve placed the trials, a condition has too few of its own, or none.
            sparse = "track" in first.rows and set(first.rows["track"]) == {PLACED_BY_CURVE}
            if job.pool and (sparse or (fit.result and fit.result.summary().trusted)):
                every = [pool for pool in every if pool not in job.sources]
                found += [
                    _Source(each, job.pool, fit)
                    for each in record_of(first, self._sessions)["conditions"].values()
                    if each.get("curve") and _settings(each).items() >= job.pool.settings.items()
                ]
        for pool in every:
            conditions = record_of(pool, self._sessions)["conditions"]
            found.append(_Source(conditions[pool.group["condition"]], pool))
        return found


def record_of(pool: Pool, sessions: Sequence[Session]) -> Record:
    """The sidecar of a pool's last trial."""
    last, name = pool.rows.iloc[-1], pool.group["condition"]
    return next(
        log.record
        for session in sessions
        if (session.label, session.mode) == (last["session"], last["mode"])
        for log in session.logs
        if name in log.record["conditions"]
        and identity(log.record["conditions"][name]) == tuple(last[DEFINITION])
    )


def _settings(condition: Condition) -> dict[str, Any]:
    """In the form of `Pool.settings`."""
    return {"condition": condition.get("block"), **condition.get("settings", {})}


def _agree(first: Condition, second: Condition, key: str) -> bool:
    return must_agree(first)[key] == must_agree(second)[key]
