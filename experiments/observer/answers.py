"""A model observer's settings, ratings and response times."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr, ndtri

from .model import ModelObserver

RESPONSE_TIME_LOG_SD = 0.3
SHORTEST_MS = 1.0
SUREST_SD = 2.0
"""Ratings divide the evidence for an answer, from none to this, into equal parts."""


def setting(
    observer: ModelObserver, mean: float, in_ratios: bool, rng: np.random.Generator
) -> float | None:
    """`None` is a lapse. On a dial of equal ratios the noise is log-normal, with the same SD near
    the mean."""
    noise = rng.normal(0, observer.sensory_sd)
    if rng.random() < observer.lapse:
        return None
    if in_ratios and mean > 0:
        return mean * math.exp(min(noise / mean, 700))
    return mean + noise


def rating(
    observer: ModelObserver, chance: float, answers: int, ratings: int, rng: np.random.Generator
) -> int:
    """From 1, for an answer that had this `chance` among so many.

    Its evidence is a normal draw that passed the criterion, which is signal detection theory where
    there are two answers. After a lapse it may be on either side.
    """
    lapsing = observer.lapse / answers
    attentive = np.clip((chance - lapsing) / max(1 - observer.lapse, 1e-9), 1e-9, 1 - 1e-9)
    mean, share = ndtri(attentive), 1 - rng.random()
    lapsed = rng.random() * chance < lapsing
    evidence = mean - ndtri(share * (1 if lapsed else ndtr(mean)))
    evidence += rng.normal(0, observer.confidence_sd)
    return int(np.clip(np.ceil(evidence / SUREST_SD * ratings), 1, ratings))


def response_time_s(
    observer: ModelObserver,
    rng: np.random.Generator,
    level: float = 0,
    chances: Sequence[float] = (),
) -> float:
    """The time to decide falls with the evidence z as tanh(z)/z, as in a diffusion to a bound."""
    median_ms = observer.response_time_ms + observer.response_time_slope_ms * level
    if observer.decision_time_ms and chances:
        z = max(float(ndtri(np.clip(max(chances), 0.5, 1 - 1e-9))), 1e-9)
        median_ms += observer.decision_time_ms * math.tanh(z) / z
    return max(median_ms, SHORTEST_MS) / 1000 * math.exp(rng.normal(0, RESPONSE_TIME_LOG_SD))
