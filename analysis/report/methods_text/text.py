"""The whole text: apparatus, observers, a paragraph for each task and analysis, and references."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ...effects.families import Estimates
from ...jobs import condition_title
from ...logs.pooling import exclusions
from ...logs.sessions import Session, used
from ...logs.upgrade import comparable
from ...tables.selection import counted
from ..provenance import versions
from ..quality import FLIP_TIMERS, calibration, precision_outcome, sittings
from . import block as shown
from . import tasks
from .block import StoredBlock
from .colour import primaries_in_words
from .facts import joined, sentences, series, words
from .references import cited_in
from .stereo import observers_eyes, stereoscope

_MOST_NAMED = 6
_UNLIKE_SHARES = 0.05


@dataclass(frozen=True)
class MethodsText:
    paragraphs: Sequence[tuple[str, str]]
    """Each with its heading."""
    references: Sequence[str]

    def __str__(self) -> str:
        references = "\n".join(["References", *self.references]) if self.references else ""
        return joined(
            [*(f"{heading}. {text}" for heading, text in self.paragraphs), references], "\n\n"
        )


@dataclass
class _Task:
    """One block of a config, over all the sessions that ran it alike."""

    block: StoredBlock
    name: str
    rows: list[pd.DataFrame] = field(default_factory=list)
    refresh_hz: set[float] = field(default_factory=set)


def methods_text(
    sessions: Sequence[Session],
    trials: pd.DataFrame,
    fits: Sequence[Estimates],
    more: Sequence[str] = (),
) -> MethodsText:
    """`more` are sentences on what was done with the fits' estimates."""
    run, orders = _tasks(sessions, trials)
    paragraphs = [("Apparatus", _apparatus(sessions)), ("Sessions", _sessions(sessions, orders))]
    for number, task in enumerate(run, 1):
        rows = pd.concat(task.rows)
        scored = "correct" in rows and bool(rows["correct"].notna().to_numpy().any())
        heading = f"Task{f' {number}' * (len(run) > 1)}: {tasks.title(task.block.settings)}"
        rounding = [shown.in_whole_frames(task.block, hz) for hz in sorted(task.refresh_hz)]
        parts = tasks.paragraph(task.block, scored), sentences(rounding), _outcome(rows)
        text = joined(parts, " ")
        paragraphs.append((f"{heading} ({task.name})", text))
    software = series(f"{name} {number}" for name, number in versions().items())
    paragraphs += _analyses(fits)
    paragraphs += [("Statistics", " ".join(more))] if more else []
    paragraphs.append(("Software", f"The analyses were made with {software}."))
    return MethodsText(paragraphs, cited_in(" ".join(text for _, text in paragraphs)))


def variant_description(
    sessions: Sequence[Session], trials: pd.DataFrame, group: Mapping[str, Any]
) -> list[str]:
    """What a condition was, where others of its name were run with other settings."""
    if "variant" not in group:
        return []
    labels = ["condition", "format", "variant"]
    rows = trials.loc[(trials[labels] == [group[label] for label in labels]).all(axis=1)]
    lead = "conditions of this name were run with different settings, and are not pooled"
    blocks = [task.block for task in _tasks(sessions, rows)[0][:1]]
    return [
        sentences([lead, *shown.stimuli(b), *shown.timing(b, b.take("layout") == "sequential")])
        for b in blocks
    ]


def _tasks(sessions: Sequence[Session], trials: pd.DataFrame) -> tuple[list[_Task], set[tuple]]:
    """The blocks that have trials, and each order in which a session ran them, by their numbers."""
    found: dict[str, _Task] = {}
    orders = set()
    where = trials.groupby(["subject", "session", "config_block"]).indices
    for session in sessions:
        blocks: dict[int, Any] = {}
        for log in session.logs:
            firsts = log.trials.drop_duplicates("config_block")
            for number, name in zip(firsts["config_block"], firsts["condition"], strict=True):
                if (session.subject, session.label, number) in where:
                    blocks[int(number)] = log.record, log.record["conditions"][name]
        order = []
        for number, (record, condition) in sorted(blocks.items()):
            settings = record["config"]["blocks"][number - 1]
            lines = record.get("trial_lists", {}).get(settings.get("trials"), ())
            listed = [name for header in lines[:1] for name in header.split("\t")]
            rows = trials.iloc[where[session.subject, session.label, number]]
            logged = set(rows.columns[rows.notna().any()])
            version = record["format_version"]
            block = StoredBlock(settings, condition["axis"], version, listed, logged)
            # One kind of staircase has changed since format 1, though its settings have not.
            rule = version > 1 if settings.get("adaptive") else None
            key = json.dumps(
                [comparable(settings | {"observer": None}, "blocks"), rule], sort_keys=True
            )
            name = (
                condition.get("block") or settings.get("name") or condition["axis"]["name"].lower()
            )
            task = found.setdefault(key, _Task(block, name))
            task.rows.append(rows)
            monitors = filter(None, (sitting["monitor"] for sitting in session.sittings))
            task.refresh_hz |= {monitor["refresh_hz"] for monitor in monitors}
            order.append(list(found).index(key) + 1)
        orders.add(tuple(order))
    return list(found.values()), orders


def _outcome(rows: pd.DataFrame) -> str:
    texts = []
    timed = rows.loc[used(rows) & rows["dropped_frames"].notna()]
    if "stimulus_duration" in rows and len(ms := timed["stimulus_duration"].dropna() * 1000):
        texts.append(
            f"measured between flips, the stimuli lasted a median of {ms.median():.1f} ms "
            f"({ms.min():.1f} to {ms.max():.1f})"
        )
    if "signal" in rows and len(judged := rows.loc[used(rows)].dropna(subset="signal")):
        # A list may give each condition a share of its own.
        shares: Any = judged["signal"].astype(float).groupby(judged["condition"], sort=False).mean()
        if shares.max() - shares.min() > _UNLIKE_SHARES:
            each = series(f"{share:.0%} in “{name}”" for name, share in shares.items())
            texts.append(f"the share of signal trials was {each}")
    left, observers = exclusions(rows), len(set(rows["subject"]))
    size = f"{counted(int(used(rows).sum()), 'trial')} of {counted(observers, 'observer')}"
    leaving = f", leaving out {series(left)}" if left else ", and left none out"
    return sentences([precision_outcome(rows), *texts, f"the analysis used {size}{leaving}"])


def _by_session(said: Iterable[tuple[Session, str]]) -> Iterator[str]:
    """Where sessions differ, each sentence names its own."""
    names: dict[str, dict[str, None]] = {}
    for session, text in said:
        names.setdefault(text, {})[session.name] = None
    for text, own in names.items():
        which = series(own) if len(own) <= _MOST_NAMED else counted(len(own), "session")
        yield text if len(names) == 1 or not text else f"in {which}, {text}"


def _apparatus(sessions: Sequence[Session]) -> str:
    every = sittings(sessions)
    return sentences(
        [
            *_by_session((s, _display(sitting["monitor"])) for s, sitting in every),
            *_by_session((s, primaries_in_words(sitting["monitor"])) for s, sitting in every),
            *_by_session((s, stereoscope(sitting)) for s, sitting in every),
            *observers_eyes([sitting for _, sitting in every]),
            *_by_session((s, _frame_times(sitting)) for s, sitting in every),
            *_by_session((s, _eye(sitting["eye"])) for s, sitting in every),
            *_by_session((s, _software(sitting["software"])) for s, sitting in every),
        ]
    )


def _display(monitor: dict[str, Any] | None) -> str:
    if not monitor:
        return "no display was used"
    keys = "name", "width_mm", "height_mm", "width_px", "height_px", "refresh_hz", "distance_mm"
    values = (round(v, 2) if isinstance(v := monitor.get(key), float) else v for key in keys)
    display = "“{}” ({} × {} mm, {} × {} pixels, {} Hz), viewed from {} mm".format(
        *map(words, values)
    )
    return (
        f"stimuli were shown on the display {display}, whose luminance was {calibration(monitor)}"
    )


def _frame_times(sitting: Mapping[str, Any]) -> str:
    timer = FLIP_TIMERS.get(sitting.get("display", {}).get("flip_times"))
    return f"frames were timed by {timer}" if timer else ""


def _eye(eye: str | None) -> str:
    return f"viewing was with {'both eyes' if eye == 'both' else f'the {eye} eye'}" if eye else ""


def _software(software: Mapping[str, str]) -> str:
    return (
        f"the experiment ran on psybooth {software.get('psybooth')} with PsychoPy "
        f"{software.get('psychopy')} (Peirce et al., 2019)"
    )


def _sessions(sessions: Sequence[Session], orders: set[tuple]) -> str:
    read = [session for session in sessions if session.logs]
    modes, configs = {s.mode for s in read}, [s.logs[0].record["config"] for s in read]
    observers = counted(len({session.subject for session in read}), "observer")
    discarded = [session.discarded for session in sessions if session.discarded is not None]
    unusable = len(sessions) - len(read) - len(discarded)
    unfinished = sum(session.status == "unfinished" for session in read)

    def stated(name: str, sentence: str) -> Iterator[str]:
        """A setting of the whole config, for the sessions that had it."""
        texts = (" ".join(words(config.get(name) or "").split()) for config in configs)
        return _by_session(
            zip(read, (text and sentence.format(text) for text in texts), strict=True)
        )

    reasons = series(f"“{reason}”" for reason in dict.fromkeys(discarded))
    ran = series((", ".join(map(str, order)) for order in sorted(orders) if len(order) > 1), "or")
    # Only a recording holds its frames to the monitor's refresh.
    spoilers = ["a dropped frame that changed the timing"] if "recorded" in modes else []
    # A block's timing may set the deadline, and so may any of its conditions.
    if re.search('deadline_ms": (?!null)', json.dumps(configs)):
        spoilers.insert(0, "a missed deadline")
    again = f"a trial with {' or '.join(spoilers)} was left out, and tried up to {{}} times in all"
    return sentences(
        [
            "the responses were simulated with a model observer" * ("simulated" in modes),
            "these are pilot data" * ("pilot" in modes),
            f"the data are from {counted(len(read), 'session')} of {observers}"
            + (f", of which {unfinished} did not reach the end" if unfinished else ""),
            discarded and f"we discarded {counted(len(discarded), 'further session')}: {reasons}",
            unusable and f"{counted(unusable, 'further session')} could not be used",
            ran and f"within a session, the tasks ran in the order {ran}",
            *stated("sitting_limit_min", "a sitting lasted at most {} min"),
            *(stated("attempts", again) if spoilers else ()),
            "trials with a dropped frame were kept" * ("pilot" in modes),
            *stated("instructions", "each sitting began with: “{}”"),
        ]
    )


def _analyses(fits: Sequence[Estimates]) -> list[tuple[str, str]]:
    """Fits that were made alike share a paragraph, which names them."""
    alike: dict[tuple[str, str], list[Estimates]] = {}
    for fit in fits:
        if fit.methods:
            alike.setdefault((fit.kind.title, fit.methods), []).append(fit)
    paragraphs = []
    for (title, text), own in alike.items():
        names = list(dict.fromkeys(map(_name, own)))
        of = "; ".join(names) if len(names) <= _MOST_NAMED else counted(len(names), "condition")
        observers = list(dict.fromkeys(str(fit.observer) for fit in own))
        others = {fit.observer for fit in fits if _name(fit) in names}
        if len(observers) < len(others):
            of += f"; {'observers' if len(observers) > 1 else 'observer'} {series(observers)}"
        paragraphs.append((f"Analysis: {title} ({of})", text))
    return paragraphs


def _name(fit: Estimates) -> str:
    task = "detection" if fit.group.get("standard") is None else "discrimination"
    return joined([condition_title(fit.factors), task * ("standard" in fit.group)])
