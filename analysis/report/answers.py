"""Was the observer doing the task? Guessing, one key, swapped keys and the wrong rule.

Each check is a likelihood ratio of faulty observers against the best-fitting attentive one. An
attentive observer's ratio ever exceeds 1/α with a probability under α (Ville's inequality), so the
checks may be repeated after every trial. Only the last look for random answers is more lenient.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import logsumexp

from ..commands import command
from ..logs.sessions import Session, used
from ..logs.tasks import format_named
from ..tables.sheets import listing
from .attentive import ORDINARY_LAPSES, Attentive, attentive, strengths
from .check import SessionCheck
from .one_key import held_stretch
from .parts import Parts, blocked_parts

ALPHA = 0.02
"""That bound, for each check of a session. Nearly all stay far under it."""
MANY_LAPSES = {"graded": (0.3, 0.5, 0.7), "tracks": (0.5, 0.7)}
"""Shares of random answers. Fewer, or any number at one or two levels, look the same as a less
sensitive observer."""
TOPIC = "Answers"
SWAPPED, GUESSING, RANDOM = "swapped keys", "guessing", "random answers"

_RUN = ["session", "condition", "format"]
# Enough to settle any of these questions, and quick however long the session is.
_MOST_TRIALS = 5000
# With fewer, not even guessing could show.
_FEWEST_TRIALS = 10
# A part of a block is named only if it explains the answers this much better, in log likelihood.
_CLEARLY_SMALLER = 5
# Random answers leave less of a mark than the other faults. So at the end of a session, which is
# one look, they are compared with the mean of the attentive observers, and need only these odds.
_ODDS_AT_THE_END = 2
_MOST_NAMED = 8
_EXPLANATIONS = {
    SWAPPED: "The answers are the opposite of an attentive observer's. The keys were probably "
    "swapped, or the question was understood the wrong way round",
    "wrong rule": "The observer chose the pair with the {end} level, such as the {most} slanted "
    "surface, and not the pair that differs more",
    GUESSING: "The answers look like guessing. The observer pressed keys at random, or could "
    "not see even the largest differences",
    RANDOM: "Too many easy trials were answered wrongly. The observer often pressed a "
    "key at random, or even the easiest levels are too hard",
    "one key": "The observer held to one key",
}


@dataclass(frozen=True)
class AnswerFault:
    cause: str
    where: str
    session: str
    conditions: tuple[str, ...]
    format: str
    throughout: bool
    """Whether it spoils every trial of those conditions."""
    everywhere: bool
    """Whether those are all the conditions of its block."""
    unusable: bool
    highest: bool = True


def answer_checks(
    trials: pd.DataFrame, sessions: Sequence[Session] = (), running: bool = False
) -> list[SessionCheck]:
    """A failed check for each kind of fault in one observer's trials, or else one that passed.

    Given the sessions, a check advises a command. `running` means that it will be made again.
    """
    return _checks(faults(trials, running), sessions) or [_no_fault(trials)]


def faults(trials: pd.DataFrame, running: bool = False) -> list[AnswerFault]:
    """At most one for each block of a config, in each session."""
    # Settings are no keys. Their own fit says if they are guesses, or never left their start.
    trials = trials.loc[used(trials) & (trials["format"] != "adjust")]
    runs = [rows for _, rows in trials.groupby(["session", "config_block"], sort=False)]
    found = (_one_key(rows) or _wrong_answers(rows, len(runs), running) for rows in runs)
    return [fault for fault in found if fault]


def _checks(found: list[AnswerFault], sessions: Sequence[Session]) -> list[SessionCheck]:
    checks = []
    for cause, explanation in _EXPLANATIONS.items():
        if own := [fault for fault in found if fault.cause == cause]:
            end, most = ("highest", "most") if own[0].highest else ("lowest", "least")
            where = "; ".join(fault.where for fault in own[:_MOST_NAMED])
            where += f"; and {len(own) - _MOST_NAMED} more" * (len(own) > _MOST_NAMED)
            text = f"{explanation.format(end=end, most=most)}: {where}."
            check = SessionCheck(
                TOPIC,
                False,
                text,
                cause,
                advice=_advice(own[0], sessions),
                unusable=any(fault.unusable for fault in own),
                conditions=tuple(dict.fromkeys(name for fault in own for name in fault.conditions)),
            )
            checks.append(check)
    return checks


def _advice(fault: AnswerFault, sessions: Sequence[Session]) -> str | None:
    logs = (log for session in sessions if session.label == fault.session for log in session.logs)
    log = next((each for each in logs if fault.conditions[0] in each.record["conditions"]), None)
    if log is None:
        return None
    declared = format_named(fault.format)
    if fault.cause != SWAPPED or not fault.throughout:
        if not fault.everywhere:
            # Its levels may be ill chosen, and the session's other conditions are sound.
            return None
        session = log.path.parents[1] if log.path.parent.name == "beh" else log.path
        return command("discard", session, "--reason", fault.cause).strip("`")
    answers = declared.answers or sorted(log.trials["response"].dropna().unique().tolist())
    pairs = [(old, new) for old, new in zip(answers, answers[::-1], strict=True) if old != new]
    exchange = [word for old, new in pairs for word in ("--map", f"response:{old}={new}")]
    chosen = () if fault.everywhere else fault.conditions
    only = [word for name in chosen for word in ("--where", f"condition={name}")]
    return command("fit", declared.methods[0], log.path, *only, *exchange).strip("`")


def _no_fault(trials: pd.DataFrame) -> SessionCheck:
    right, total = easy_trials(trials)
    enough = used(trials).sum() >= _FEWEST_TRIALS
    text = "No sign of guessing, of one key held or of swapped keys."
    text = text if enough else "There are too few answers to check."
    text += f" {right} of {total} easy trials were right." if total else ""
    return SessionCheck(TOPIC, True if enough else None, text, "odd answers")


def easy_trials(trials: pd.DataFrame) -> tuple[int, int]:
    """How many of the easiest trials were answered as they should be, and how many there were.

    In MLDS, one pair of an easy trial spans at least five times as many levels as the other.
    """
    right = total = 0
    for _, rows in trials.loc[used(trials)].groupby(_RUN):
        format = rows["format"].iloc[0]
        if format in ("triads", "quadruples"):
            shown = rows[["s1", "s2", *(["s2", "s3"] if format == "triads" else ["s3", "s4"])]]
            rank = np.unique(shown.to_numpy(float), return_inverse=True)[1].reshape(-1, 2, 2)
            first, second = np.ptp(rank, axis=2).T
            easy = np.maximum(first, second) >= 5 * np.minimum(first, second)
            good = (rows["response"].to_numpy(float) == 1) == (second > first)
        elif "level" in rows and "correct" in rows and rows["correct"].notna().to_numpy().any():
            strength, _, levels = strengths(rows)
            easy, good = (strength == 1) & (levels >= 3), rows["correct"].to_numpy(float) == 1
        else:
            continue
        right, total = right + int((easy & good).sum()), total + int(easy.sum())
    return right, total


def _fault(
    cause: str, spoiled: pd.DataFrame, run: pd.DataFrame, unusable: bool, highest: bool = True
) -> AnswerFault:
    (session, _, format), conditions = spoiled[_RUN].iloc[0], tuple(spoiled["condition"].unique())
    throughout = len(spoiled) == np.count_nonzero(run["condition"].isin(conditions))
    everywhere = set(conditions) == set(run["condition"])
    unusable = unusable and everywhere
    when = f", from trial {spoiled['trial_id'].min()} to {spoiled['trial_id'].max()}"
    where = f"{listing(conditions, 3)} in session {session}{'' if throughout else when}"
    return AnswerFault(
        cause, where, session, conditions, format, throughout, everywhere, unusable, highest
    )


def _wrong_answers(rows: pd.DataFrame, runs: int, running: bool) -> AnswerFault | None:
    """The likeliest fault with enough evidence, in one of `runs`."""
    recent = rows.iloc[-_MOST_TRIALS:]
    models = [model for _, own in recent.groupby("condition") for model in attentive(own)]
    parts = Parts.of(recent)
    evidence: dict[tuple[str, bool], NDArray] = {}
    for model in models:
        for fault, each in _evidence(model, parts):
            evidence[fault] = evidence.get(fault, np.log(parts.prior)) + each
    found = []
    for (cause, highest), (against_best, against_mean) in evidence.items():
        lenient = parts.lasting & (cause == RANDOM and not running)
        excess = np.where(
            lenient, against_mean - np.log(_ODDS_AT_THE_END), against_best + np.log(ALPHA)
        )
        if excess.max() > np.log(runs):
            found.append((against_mean.max(), cause, highest, excess))
    if not found:
        return None
    _, cause, highest, excess = max(found, key=lambda each: each[0])
    part = int(np.argmax(excess > excess.max() - _CLEARLY_SMALLER))
    spoiled = recent.loc[recent["block"].isin(parts.blocks[parts.holds[part]])] if part else rows
    # With no easy trials, performance at chance may be the very finding.
    grave = cause != RANDOM and (cause != GUESSING or models[0].design == "graded")
    return _fault(cause, spoiled, rows, grave and not part, highest)


def _evidence(model: Attentive, parts: Parts) -> Iterator[tuple[tuple[str, bool], NDArray]]:
    """For each fault, its log likelihood ratios in each part, in two rows: against the best
    attentive observer, and against their mean."""
    by_block = np.zeros((len(parts.blocks), model.p.shape[1]))
    np.add.at(by_block, (parts.blocks.searchsorted(model.rows["block"]), model.outcome), 1)
    counts = parts.holds @ by_block

    def loglik(p: NDArray, lapses: tuple[float, ...]) -> NDArray:
        """(observer, part)"""
        shares = (model.counted * share / (1 - share + model.counted * share) for share in lapses)
        each = np.concatenate([np.log((1 - share) * p + share * model.chance) for share in shares])
        return each @ counts.T

    def log_mean(logs: NDArray) -> NDArray:
        return np.asarray(logsumexp(logs, axis=0)) - np.log(len(logs))

    ordinary = loglik(model.p, ORDINARY_LAPSES)
    useful = np.tile(model.useful, len(ORDINARY_LAPSES))
    for cause, highest, p, lapses in _faulty(model):
        # Weak observers lapse no more than others, but one too weak is as good as guessing.
        best = (ordinary[useful] if cause == GUESSING else ordinary).max(0)
        yield (cause, highest), log_mean(loglik(p, lapses)) - np.array([best, log_mean(ordinary)])


def _faulty(model: Attentive) -> Iterator[tuple[str, bool, NDArray, tuple[float, ...]]]:
    """Each fault's cause, and the observers and shares of random answers that stand for it."""
    yield GUESSING, True, model.p[:1], (1,)
    if model.design in MANY_LAPSES:
        yield RANDOM, True, model.p[model.useful], MANY_LAPSES[model.design]
    if model.can_swap:
        yield SWAPPED, True, 1 - model.p[model.useful], (0.05,)
    if model.chose_highest is not None:
        for highest in True, False:
            yield "wrong rule", highest, 1.0 * (model.chose_highest[None] == highest), (0.04, 0.25)


def _one_key(rows: pd.DataFrame) -> AnswerFault | None:
    # The usual answer may change with the criterion, and with a condition that is run by itself.
    for part in blocked_parts(rows):
        if stretch := held_stretch(part):
            held = part.iloc[stretch]
            return _fault("one key", held, rows, len(held) > len(rows) / 2)
    return None
