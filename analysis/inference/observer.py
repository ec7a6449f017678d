"""A model's observer with the habits of a person: lapses, a favoured key and a repeated one.

    P(answer) = λ random(answer) + (1 − λ) attentive(answer, with the decision variable moved by b)

Each key has evidence of its own: what it is favoured by, and more if it was the last one pressed.
b is the target key's lead over the others. The habits' parameters follow the model's in `z`.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, ndtr

from ..results import LAPSE, Kind
from .answers import UNKNOWN, Answers
from .model import Bias, Model, Reading, numbered

INTERVAL_BIAS = Kind("interval_bias", "Bias towards the first presentation", "d′")
PREVIOUS_BIAS = Kind("previous_bias", "Bias towards the previous answer", "SD")
HABITS = LAPSE, INTERVAL_BIAS, PREVIOUS_BIAS
MOST_KEYS = 40
"""Among more alternatives, none gets enough answers to show that it is favoured."""

# The SDs of the priors, in SDs of the decision variable. The first is of all the keys' biases
# together. With wider priors, the doubt that a short run leaves about its biases would pass for
# noise in the answers, and lower every threshold.
_FAVOUR_SD, _PREVIOUS_SD = 0.5, 0.25
# Among the keys that are not the target, the log odds grow by this much for each SD of evidence.
_LOG_ODDS_PER_SD = 1.7
_TINY = 1e-12


def lapse_rate(z: NDArray, prior: tuple[float, float] = Model.lapse_prior) -> NDArray:
    """The share of random answers. For a standard normal z it has this Beta distribution."""
    return np.exp(np.interp(z, *_log_lapse_table(*prior)))


@cache
def _log_lapse_table(a: float, b: float) -> tuple[NDArray, NDArray]:
    z = np.linspace(-8, 8, 161)
    return z, np.log(betaincinv(a, b, ndtr(z)))


@dataclass(frozen=True, eq=False)
class Observer:
    """For the rows of one set of answers, which say what habits can be measured."""

    model: Model
    answers: Answers
    held: Mapping[str, float] = field(default_factory=dict)
    """Values of `lapse`, `interval_bias`, `previous_bias` or `overdispersion` that are known."""

    @cached_property
    def keys(self) -> int:
        return self.model.alternatives or 2

    @cached_property
    def favours(self) -> bool:
        target, none = self.answers.target, self.held.get("interval_bias") == 0
        return self.keys <= MOST_KEYS and bool(target.min() < target.max()) and not none

    @cached_property
    def repeats(self) -> bool:
        return self.keys <= MOST_KEYS and bool(self.answers.previous.max() > UNKNOWN)

    @cached_property
    def size(self) -> int:
        return self.model.size + 1 + self.repeats + self.favours * (self.keys - 1)

    def lapse(self, z: NDArray) -> NDArray:
        if "lapse" in self.held:
            return np.full(z.shape[1], self.held["lapse"])
        return lapse_rate(z[self.model.size], self.model.lapse_prior)

    def favour(self, z: NDArray) -> NDArray:
        """Each key's own evidence, (key, draw). It sums to 0."""
        if "interval_bias" in self.held or not self.favours:
            lead = self.held.get("interval_bias", 0) / np.sqrt(2)
            return np.resize([lead / 2, -lead / 2], self.keys)[:, None] * np.ones(z.shape[1])
        return _contrasts(self.keys) @ z[1 - self.keys :] * (_FAVOUR_SD / np.sqrt(self.keys))

    def repetition(self, z: NDArray) -> NDArray:
        """What the last key gains. Below 0, the observer alternates."""
        if "previous_bias" in self.held or not self.repeats:
            return np.full(z.shape[1], self.held.get("previous_bias", 0.0))
        return _PREVIOUS_SD * z[self.model.size + 1]

    def readings(self, z: NDArray) -> list[Reading]:
        habits = {LAPSE: (lapse := self.lapse(z))}
        if self.favours and self.keys == 2:
            habits[INTERVAL_BIAS] = 2 * np.sqrt(2) * self.favour(z)[0]
        if self.repeats:
            habits[PREVIOUS_BIAS] = self.repetition(z)
        own = (Reading.of(kind, self.held.get(kind.name, draws)) for kind, draws in habits.items())
        return [*self.model.readings(z[: self.model.size], lapse), *own]

    def probabilities(self, z: NDArray) -> NDArray:
        """(row, answer, draw)"""
        return self.with_lapses(z, self.answers.stimuli, self._bias(z))

    def log_probabilities(self, z: NDArray) -> NDArray:
        own, stimuli, bias = z[: self.model.size], self.answers.stimuli, self._bias(z)
        quick = self.model.quick_log_probabilities(own, stimuli, bias, self.lapse(z))
        return np.log(self.with_lapses(z, stimuli, bias)) if quick is None else quick

    def _bias(self, z: NDArray) -> Bias:
        return self._leads(z)[0][self._contexts[1]] if self.favours or self.repeats else None

    def with_lapses(self, z: NDArray, stimuli: NDArray, bias: Bias) -> NDArray:
        """The same for any stimuli."""
        own, lapse = z[: self.model.size], self.lapse(z)
        p = self.model.attentive(own, stimuli, bias)
        p *= 1 - lapse
        p += self.model.lapsing(own, p.shape[1]) * lapse + _TINY
        return p

    def typical_biases(self, z: NDArray) -> tuple[list[Bias], NDArray]:
        """The bias in each of the commonest contexts, and their numbers of trials."""
        if not (self.favours or self.repeats):
            return [None], np.ones(1)
        trials = np.bincount(self._contexts[1], self.answers.trials)
        common = trials.argsort()[-16:]
        return list(self._leads(z)[0][common, None]), trials[common]

    @cached_property
    def errors(self) -> NDArray | None:
        """(context, key): where the wrong answers went, if there were several wrong keys."""
        pressed, (first, context) = self.answers.pressed, self._contexts
        if pressed is None or self.keys == 2 or not (self.favours or self.repeats):
            return None
        counts = np.zeros((len(first), self.keys))
        np.add.at(counts[:, : pressed.shape[1]], context, pressed)
        counts[np.arange(len(first)), self.answers.target[first]] = 0
        return counts

    def error_shares(self, z: NDArray) -> NDArray:
        """The probabilities of `errors`, (context, key, draw)."""
        odds = self._leads(z)[1]
        return odds / odds.sum(1, keepdims=True) + _TINY

    @cached_property
    def _contexts(self) -> tuple[NDArray, NDArray]:
        """Rows that share a target and a previous key share their bias."""
        return numbered(np.column_stack([self.answers.target, self.answers.previous]))

    def _leads(self, z: NDArray) -> tuple[NDArray, NDArray]:
        """In each context: the target's lead, and the odds of each key but the target."""
        first = self._contexts[0]
        target, previous = self.answers.target[first], self.answers.previous[first]
        last = (previous[:, None] == np.arange(self.keys))[..., None]
        evidence = self.favour(z) + last * self.repetition(z)
        own = np.arange(len(first)), target
        if self.keys == 2:
            return 2 * evidence[own] - evidence.sum(1), evidence
        odds = np.exp(_LOG_ODDS_PER_SD * evidence.clip(-20, 20))
        odds[own] = 0
        return evidence[own] - np.log(odds.sum(1) / (self.keys - 1)) / _LOG_ODDS_PER_SD, odds


@cache
def _contrasts(keys: int) -> NDArray:
    """Orthonormal columns that each sum to 0 (Helmert's)."""
    j = np.arange(1, keys)
    return (np.triu(np.ones((keys, keys - 1))) - j * np.eye(keys, keys - 1, -1)) / np.sqrt(
        j * j + j
    )
