"""What the answers show by themselves: no change with the level, a turn, or worse than chance."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, chdtrc, ndtr, ndtri, xlogy

from ..words import list_numbers
from .answers import Answers, Cells
from .model import Bias, Model, Reading, numbered, two_answers
from .observer import Observer
from .posterior import Draws

SWAPPED = "the keys or the coding of the answers may be swapped"
LOG_ODDS_RISING = 2.0
"""Most functions rise, and a short adaptive run of one often shows a slight fall by chance."""
# Each claim about a pattern is one of several that could be made, so it needs this much.
_CLEAR_P, _CLEAR_Z = 0.001, 3
# So many effective draws give a log evidence within 0.1. An interval's ends need far more.
_DRAWS_FOR_EVIDENCE = 150
# With a rate for each series, those take long to get. So few put it well within this margin.
_DRAWS_FOR_A_LOOK, _MARGIN = 30, 3


@dataclass(frozen=True)
class _Unchanging(Model):
    """An observer whose answers do not depend on the level. Each series may have its own rates."""

    answers: int
    series_count: int
    alternatives: int | None
    ordered: bool = True

    @property
    def size(self) -> int:
        return self.series_count * (self.answers - 1)

    def attentive(self, z: NDArray, stimuli: NDArray, bias: Bias) -> NDArray:
        own, series = z.reshape(self.series_count, self.answers - 1, -1), stimuli[:, 0].astype(int)
        if not self.ordered:
            return two_answers(0 * own[series, 0], bias)
        if self.alternatives:
            # Most such observers are at chance or at ceiling.
            wrong = (1 - 1 / self.alternatives) * ndtr(-2 * own[:, 0])
            return two_answers(-ndtri(wrong + 1e-15)[series], bias)
        # Each answer's share of the trials that got no lower one is uniform.
        higher = ndtr(own[series] if bias is None else own[series] + bias[:, None]).cumprod(1)
        return -np.diff(higher, axis=1, prepend=1, append=0)

    def readings(self, z: NDArray, lapse: NDArray) -> list[Reading]:
        return []


def evidence_of_change(draws: Draws, series: NDArray, enough: float) -> float:
    """ln Bayes factor against answers that ignore the level, or a bound if that is `enough`."""
    observer, answers = draws.observer, draws.observer.answers
    group = numbered(np.column_stack([series, answers.target, answers.previous]))[1]
    counts = np.column_stack([np.bincount(group, each) for each in answers.counts.T])
    best = xlogy(counts, counts / counts.sum(1, keepdims=True)).sum()
    # Scatter can raise a rival's evidence above its steady best, but not if the model needs none.
    steady = not draws.overdispersion[0]
    if steady and observer.errors is None and draws.log_evidence - best > enough + 1:
        return draws.log_evidence - best
    rivals = []
    for own in [0 * series, series][: 1 + series.any()]:
        kind = observer.model.alternatives, observer.model.ordered
        model = _Unchanging(counts.shape[1], own.max() + 1, *kind)
        rival = Observer(model, replace(answers, stimuli=own[:, None]), observer.held)
        look = Draws.of(rival, merges=True, enough=_DRAWS_FOR_A_LOOK) if own.any() else None
        if not look or draws.log_evidence - look.log_evidence < enough + _MARGIN:
            look = Draws.of(rival, merges=True, enough=_DRAWS_FOR_EVIDENCE)
        rivals.append(look.log_evidence)
    return draws.log_evidence - max(rivals)


def why_unchanging(model: Model, cells: Cells) -> str:
    tested = np.isfinite(cells.stimuli[:, 0])
    shares = cells.counts[tested].sum(0) / (trials := cells.trials[tested].sum())
    seen, z = f"{shares[-1]:.0%} of {trials:.0f} trials", overall_trend(cells)
    if model.alternatives and shares[-1] >= 0.9:
        return f"performance is at ceiling throughout, {seen}; test harder levels"
    if model.alternatives and shares[-1] <= 1 / model.alternatives + 0.1:
        return f"performance is at chance throughout, {seen}; test easier levels"
    if shares.max() >= 0.9:
        return f"one answer was given on {shares.max():.0%} of the trials; test other levels"
    if abs(z) > _CLEAR_Z:
        way = "rise" if z > 0 else "fall"
        return f"the responses {way} with the level, in a way that the model does not describe"
    if _differ(cells):
        return "the responses change with the level, in a way that the model does not describe"
    return (
        f"the answers seem flat, with no clear change over the levels in {trials:.0f} trials; "
        "run more trials, or test a wider range"
    )


def _differ(cells: Cells) -> bool:
    """Whether the cells of a series clearly differ in their shares of answers, by a χ² test."""
    statistic = df = 0.0
    for own in _each_series(cells):
        counts = cells.counts[own][:, cells.counts[own].any(0)]
        expected = np.outer(counts.sum(1), counts.sum(0)) / counts.sum()
        statistic += ((counts - expected) ** 2 / expected).sum()
        df += (len(counts) - 1) * (counts.shape[1] - 1)
    return bool(df and chdtrc(df, statistic) < _CLEAR_P)


def trend(k: NDArray, n: NDArray) -> float:
    """z of the rank correlation between level and response, for rows in order of level."""
    return float(_running_trend(k, n)[-1])


def overall_trend(cells: Cells) -> float:
    """The same for the highest answer, over all the series."""
    each = [trend(cells.counts[own, -1], cells.trials[own]) for own in _each_series(cells)]
    return sum(each) / np.sqrt(len(each))


def _running_trend(k: NDArray, n: NDArray) -> NDArray:
    """The same for the rows up to each row."""
    total, correct = n.cumsum(), k.cumsum()
    rank, rate = total - n / 2, correct / total
    squares = np.maximum((rank**2 * n).cumsum() - total**3 / 4, 0)
    return ((rank * k).cumsum() - correct * total / 2) / np.sqrt(rate * (1 - rate) * squares + 1e-6)


def turning_point(k: NDArray, n: NDArray) -> tuple[int, bool] | None:
    """A row with clear and opposite trends on its two sides, and whether it is a peak."""
    before, after = _running_trend(k, n), -_running_trend(k[::-1], n[::-1])[::-1]
    weaker, stronger = np.sort(np.abs([before, after]), axis=0)
    # A slight dip at one end of a rise is scatter, however many trials make it significant.
    turns = (before * after < 0) & (weaker > np.maximum(_CLEAR_Z, 0.4 * stronger))
    best = int(np.where(turns, weaker + stronger, 0).argmax())
    return (best, bool(before[best] > 0)) if turns.any() else None


def turn(model: Model, cells: Cells) -> str | None:
    """The reason why no function that only rises or falls can describe the answers."""
    for own in _each_series(cells) if model.monotonic else ():
        if found := turning_point(cells.counts[own, -1], cells.trials[own]):
            return turn_in_words(model.level(cells.stimuli[own])[found[0]], found[1])
    return None


def turn_in_words(level: float, peak: bool) -> str:
    return (
        f"the responses {'rise and then fall' if peak else 'fall and then rise'}, turning near "
        f"{level:.3g}; fit each side alone, or the distance from that level"
    )


def swapped_keys(correct: float, trials: float, chance: float) -> str | None:
    """The reason to give, if clearly fewer answers are correct than guessing would make."""
    if bdtr(int(correct), round(trials), chance) >= _CLEAR_P:
        return None
    return f"performance is below chance, {correct / trials:.0%} correct; {SWAPPED}"


def only_below_chance(model: Model, cells: Cells) -> str | None:
    """With swapped keys, no level is above chance. With reversed perception, strong ones are."""
    if not model.alternatives:
        return None
    chance, k, n = 1 / model.alternatives, cells.counts[:, 1], cells.trials
    above = (k - chance * n) / np.sqrt(n * chance * (1 - chance)) > _CLEAR_Z
    return None if above.any() else swapped_keys(k.sum(), n.sum(), chance)


def below_chance(model: Model, cells: Cells) -> NDArray:
    """Which cells of a forced choice lie in a run that is clearly worse than guessing."""
    found = np.zeros(len(cells.series), bool)
    if not model.alternatives:
        return found
    chance, k, n = 1 / model.alternatives, cells.counts[:, 1], cells.trials
    if not (low := k < chance * n).any():
        return found
    run = np.cumsum(np.append(True, (low[1:] != low[:-1]) | (np.diff(cells.series) != 0))) - 1
    p = bdtr(np.bincount(run, k), np.rint(np.bincount(run, n)).astype(np.int64), chance)
    return low & (p[run] < _CLEAR_P / len(k))


def at_chance(model: Model, answers: Answers, rows: NDArray) -> Answers:
    """The answers, as if the observer had guessed in these rows."""
    guessed = answers.trials[:, None] * model.random(2)
    return replace(answers, counts=np.where(rows[:, None], guessed, answers.counts), late=None)


def reversal_in_words(model: Model, cells: Cells, below: NDArray) -> str:
    levels = list_numbers([float(f"{x:.4g}") for x in model.level(cells.stimuli[below])])
    rate = cells.counts[below, 1].sum() / cells.trials[below].sum()
    return (
        f"Performance is below chance at {levels} ({rate:.0%} correct), as when a weak stimulus is "
        "seen reversed. The fit takes these levels to be at chance."
    )


def _each_series(cells: Cells) -> list[NDArray]:
    return np.split(np.arange(len(cells.series)), np.flatnonzero(np.diff(cells.series)) + 1)
