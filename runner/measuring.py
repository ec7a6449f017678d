"""Find the estimates that a block's measured values follow, in this session or an earlier one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..analysis.errors import InputError
from ..analysis.logs.catalogue import Place
from ..analysis.logs.format import Measurement
from ..analysis.logs.upgrade import must_agree
from ..analysis.results import Estimate
from ..experiments.config import Experiment
from ..experiments.design.measured import Measured
from ..experiments.design.sequence import Sequence as TrialSequence
from ..experiments.design.sources import estimate_from, objection, source_of
from ..experiments.stopping import as_session
from .storage.trial_log import TrialLog

if TYPE_CHECKING:
    from pandas import DataFrame


class Measurer:
    def __init__(
        self, experiment: Experiment, log: TrialLog, others: Sequence[Place], eye: str | None
    ) -> None:
        """`others` are the subject's other sessions, the newest first."""
        self._experiment, self._log, self._others, self._eye = experiment, log, others, eye

    def supply(self, sequence: TrialSequence) -> None:
        """If the block that is due waits for estimates, give them, and note them in the sidecar."""
        if (number := sequence.unmeasured) is None:
            return
        measured = self._experiment.blocks[number - 1].measured
        found = [self._measured(number, uses) for uses in measured.by_column.values()]
        estimates = {each["name"]: None if each["unused"] else each["value"] for each in found}
        try:
            sequence.supply(estimates)
        except ValueError as error:
            raise InputError(f"block {number} cannot be run with {estimates}: {error}") from error
        for each in found:
            each["values"] = [
                {"place": ".".join(map(str, where)), "times": use.times, "plus": use.plus}
                | {"value": use.value(estimates)}
                for where, use in measured.uses.items()
                if use.column == each["name"]
            ]
        self._log.note(number, found)

    def _measured(self, number: int, uses: list[Measured]) -> Measurement:
        from ..analysis.logs.sessions import used

        use = uses[0]
        source, variant = source_of(use, self._experiment.blocks, number)
        here, session, count = source < number, None, 0
        with_eye = f" with --eye {self._eye}" if self._eye else ""
        estimate = Estimate.missing(
            f"no earlier session of this subject{with_eye} has the block {use.block}"
        )
        for session, trials in (self._here if here else self._earlier)(source, variant):  # noqa: B007
            count = int(used(trials).sum())
            estimate = estimate_from(trials, use.quantity)
            break
        # Six digits are logged, and what is shown must follow from the log.
        value = None if estimate.value is None else float(f"{estimate.value:.6g}")
        unused = objection(Estimate(value, estimate.ci, estimate.reason), uses)
        if unused and any(each.otherwise is None for each in uses):
            raise InputError(_advice(number, use, unused, session, here))
        return Measurement(
            config_block=number,
            name=use.column,
            value=value,
            ci=list(estimate.ci),
            session=session,
            trials=count,
            unused=unused and f"it {unused}",
            values=[],
        )

    def _here(self, source: int, variant: int) -> Iterator[tuple[str, DataFrame]]:
        experiment, block = self._experiment, self._experiment.blocks[source - 1]
        name = experiment.condition_name(source, variant)
        rows = [r for r in self._log.rows if (r["config_block"], r["condition"]) == (source, name)]
        if rows:
            trials = as_session(block.kind, experiment.conditions(block.label), rows)
            yield self._log.record["session"], trials

    def _earlier(self, source: int, variant: int) -> Iterator[tuple[str, DataFrame]]:
        """A block of that name counts only if it showed the same, in this mode and to this eye."""
        from ..analysis.logs.sessions import described_trials, read_place

        experiment, record = self._experiment, self._log.record
        name = experiment.condition_name(source, variant)
        wanted = must_agree(experiment.conditions(experiment.blocks[source - 1].label)[name])
        own = (p for p in self._others if p.counts and p.subject == record["subject"])
        for place in own:
            for log in read_place(place).logs:
                stored = log.record["conditions"].get(name)
                eyes = {self._eye, *(each["eye"] for each in log.record["sittings"])} - {None}
                if log.record["mode"] != record["mode"] or len(eyes) > 1 or not stored:
                    continue
                trials = described_trials(log, record["subject"], place.label)
                trials = trials.loc[(trials["condition"] == name) & (trials["practice"] == 0)]
                if must_agree(stored) == wanted and len(trials):
                    yield (
                        place.label,
                        trials.loc[trials["config_block"] == max(trials["config_block"])],
                    )


def _advice(number: int, use: Measured, objection: str, session: str | None, here: bool) -> str:
    mend = f"measure {use.block} again with --new-session, with more trials or other levels"
    if session is None:
        mend = f"run a config that begins with {use.block}, or give the value an `otherwise`"
    elif "not within" in objection:
        mend = f"widen `within` and run the same command again, or {mend}"
    source = "" if here or session is None else f", from ses-{session},"
    return (
        f"the run has stopped before block {number}, with every answer saved: {use.column}{source} "
        f"{objection}.\nTo go on, {mend}."
    )
