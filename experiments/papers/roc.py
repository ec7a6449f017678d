"""A lesson on ROC analysis: d′ across criteria, the area theorem and Weibull thresholds."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, ndtri

from ...analysis.plotting import BLUE, GREY, VERMILION
from ...analysis.psychometric.reference.counts import Counts
from ...analysis.psychometric.reference.estimation import fit_ml
from ...analysis.psychometric.reference.model import SigmoidFamily
from ...analysis.psychometric.sigmoids import SIGMOIDS
from ...analysis.results import Chart
from ...analysis.sdt.conversions import area_from_dprime, dprime_from_area
from ...analysis.sdt.roc import roc_of, trapezoid_area
from ..observer import ModelObserver, PowerScale
from ..planning.study import ReproducedValue, StudyResult, Workers

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RUNS = 1000
CRITERIA = np.linspace(-4, 6, 51)
TRIALS_OF_EACH_KIND = 50
FORCED_CHOICE_TRIALS = 100
COHERENCES = 0.01 * 2.0 ** np.arange(7)
REPEATS = 10
GAIN = 5
THRESHOLD_PROPORTION = 0.5 ** (1 / 3)
WEIBULL = SigmoidFamily(SIGMOIDS["weibull"], lapse=0.0, guess=0.5, overdispersion=0.0)
# Its levels are values of d′.
_OBSERVER = ModelObserver(scale=PowerScale(exponent=1), correlation=0, guess_first=0.5, lapse=0)
_YES_RATES = np.array(
    [_OBSERVER.p_one_presentation(0, level, CRITERIA[:, None])[:, 1] for level in (0.0, 1.0)]
)


def proportion_correct(coherence: ArrayLike) -> NDArray:
    """2AFC performance of the lesson's observer, whose d′ is 5 z((coherence + 1)/2)."""
    return _forced_choice(GAIN * ndtri(np.add(coherence, 1) / 2))


def weibull_thresholds(n_correct: NDArray, n_trials: int = REPEATS) -> NDArray:
    """Maximum-likelihood thresholds at 79.4% correct of (experiment, coherence) counts."""
    fits = fit_ml(WEIBULL, Counts.of(WEIBULL.sigmoid, COHERENCES, n_correct, n_trials))
    return np.exp(WEIBULL.position(2 * THRESHOLD_PROPORTION - 1, fits))[:, 0]


def run(*, runs: int | None = None, seed: int = 0, workers: Workers = Workers()) -> StudyResult:  # noqa: B008
    runs = runs or RUNS
    chunks = workers.spread(_simulate, runs=runs, chunk=250, seed=seed, label="ROC lesson")
    rates, fitted, correct, thresholds = map(np.concatenate, zip(*chunks, strict=True))
    with np.errstate(invalid="ignore"):
        dprimes = np.ma.masked_invalid(ndtri(rates[:, 1]) - ndtri(rates[:, 0]))
    true_threshold = float(2 * ndtr(dprime_from_area(THRESHOLD_PROPORTION) / GAIN) - 1)
    areas = trapezoid_area(rates[:, 0], rates[:, 1])
    return StudyResult(
        "ROC analysis: the lesson's simulations",
        f"{runs:,} simulated runs of each experiment. An equal-variance observer with d′ = 1 "
        "answers 50 noise and 50 signal trials at each of 51 criteria, and 100 2AFC trials. "
        "Another answers 10 2AFC trials at each of seven coherences, fitted by a maximum-"
        "likelihood Weibull with no lapses. The lesson prints single runs, so a figure of that "
        "kind agrees if it lies within the middle 95% of ours.",
        [
            *_roc_findings(dprimes, areas, fitted, correct),
            *_threshold_findings(thresholds, true_threshold),
        ],
        [
            Chart(
                "roc",
                "Left: d′ from the first run, and its mean over runs where it is finite. Right: "
                "the first run's ROC, and the true one.",
                partial(_draw_roc, dprimes, rates[0]),
                (7.0, 3.3),
            ),
            Chart(
                "thresholds",
                "Weibull thresholds from 70 trials each, with their middle 95% and the true value.",
                partial(_draw_thresholds, thresholds, true_threshold),
            ),
        ],
    )


def _forced_choice(dprime: ArrayLike) -> NDArray:
    return _OBSERVER.p_two_presentations(0.0, dprime, 2, "2afc")[..., 1]


def _simulate(runs: int, rng: np.random.Generator) -> tuple[NDArray, ...]:
    yes = rng.binomial(TRIALS_OF_EACH_KIND, _YES_RATES, (runs, *_YES_RATES.shape))
    tables = np.stack([TRIALS_OF_EACH_KIND - yes, yes], axis=-1).astype(float)
    fitted = np.array([roc_of(None, None, table).az.value for table in tables])
    correct = rng.binomial(FORCED_CHOICE_TRIALS, _forced_choice(1.0), runs)
    counts = rng.binomial(REPEATS, proportion_correct(COHERENCES), (runs, len(COHERENCES)))
    rates = yes / TRIALS_OF_EACH_KIND
    return rates, fitted, correct / FORCED_CHOICE_TRIALS, weibull_thresholds(counts)


def _exact(
    quantity: str, ours: ArrayLike, published: str, control: ArrayLike = np.nan, reason: str = ""
) -> ReproducedValue:
    """`control` is our value with a suspected cause removed. If it agrees, `reason` is given."""
    text, controlled = (f"{x:.{len(published.partition('.')[2])}f}" for x in (ours, control))
    explained = text != published == controlled
    return ReproducedValue(
        quantity, text, published, text == published, reason if explained else ""
    )


def _over_runs(
    quantity: str, ours: NDArray, published: float | None, note: str = ""
) -> ReproducedValue:
    low, high = np.quantile(ours, (0.025, 0.975))
    text = f"{ours.mean():.4f} (95% of runs: {low:.3f} to {high:.3f})"
    if published is None:
        return ReproducedValue(quantity, text, "not given", None, note)
    return ReproducedValue(quantity, text, f"{published:.4f}", bool(low <= published <= high), note)


def _roc_findings(
    dprimes: np.ma.MaskedArray, areas: NDArray, fitted: NDArray, correct: NDArray
) -> list[ReproducedValue]:
    bias = np.abs(CRITERIA - 0.5)
    middle, far = dprimes[:, bias < 1].compressed(), dprimes[:, bias > 1.8].compressed()
    # The lesson's trapezoid stops at the outermost points, short of (0, 0) and (1, 1).
    expected = dprime_from_area(-np.trapezoid(*_YES_RATES[::-1]))
    far_mean = far.mean() if len(far) else np.nan
    return [
        _exact("True area and 2AFC proportion correct", area_from_dprime(1), "0.7602"),
        _exact("d′ from the trapezoid under the 51 true points", expected, "0.9965"),
        _over_runs("Trapezoid area", areas, 0.7570),
        _over_runs("Fitted area A_z", fitted, None, "The lesson fits no ROC."),
        _over_runs("2AFC proportion correct", correct, 0.76, "From the lesson's d′ of 0.9989."),
        _over_runs("d′ from the trapezoid area", dprime_from_area(areas), 0.9853),
        ReproducedValue(
            "Mean finite d′ at extreme criteria (over 1.8 from neutral)",
            f"{far_mean:.2f}, against {middle.mean():.2f} within 1 of neutral",
            "usually too low",
            bool(far_mean < 1) if len(far) else None,
        ),
        ReproducedValue(
            "Criteria with a finite d′", f"{dprimes.count(1).mean():.1f} of 51", "not given", None
        ),
    ]


def _threshold_findings(thresholds: NDArray, true: float) -> list[ReproducedValue]:
    low, median, high = np.quantile(thresholds, (0.025, 0.5, 0.975))
    weibull = 1 - 0.5 * (2 - 2 * THRESHOLD_PROPORTION) ** (COHERENCES / true)
    unlimited = 10**4 * np.array([proportion_correct(COHERENCES), weibull])
    limit, limit_of_weibull = weibull_thresholds(unlimited, 10**4)
    return [
        _exact("True coherence threshold", true, "0.1833"),
        _exact("Proportion correct there", proportion_correct(true), "0.794"),
        _exact(
            "d′ at threshold",
            dprime_from_area(THRESHOLD_PROPORTION),
            "0.8193",
            ndtri(THRESHOLD_PROPORTION),
            f"The lesson's figure is z(Pc), which we get as {ndtri(THRESHOLD_PROPORTION):.4f}; "
            "d′ is √2 times that. Its next step puts the √2 back.",
        ),
        ReproducedValue(
            "Weibull threshold from 70 trials",
            f"median {median:.3f} (95% of runs: {low:.3f} to {high:.3f})",
            "a histogram only",
            None,
        ),
        _exact(
            "Weibull threshold with unlimited trials",
            limit,
            "0.1833",
            limit_of_weibull,
            "The function of the lesson's observer is not a Weibull. For a Weibull observer with "
            f"the same threshold, the fit gives {limit_of_weibull:.4f}.",
        ),
    ]


def _draw_roc(dprimes: np.ma.MaskedArray, rates: NDArray, figure: Figure) -> None:
    left, right = figure.subplots(1, 2)
    left.axhline(1, color=GREY, linestyle=":", label="true")
    left.plot(CRITERIA, dprimes[0], "o", color=BLUE, label="one run")
    left.plot(CRITERIA, dprimes.mean(0), color=VERMILION, label="mean")
    left.set(xlabel="Criterion (noise SDs)", ylabel="Estimated d′")
    left.legend(loc="lower center")
    right.plot(*_YES_RATES, color=GREY)
    right.plot(*rates, "o", color=BLUE, clip_on=False)
    right.set(
        xlabel="False-alarm rate", ylabel="Hit rate", xlim=(0, 1), ylim=(0, 1), aspect="equal"
    )


def _draw_thresholds(thresholds: NDArray, true: float, figure: Figure) -> None:
    axes = figure.subplots()
    axes.hist(thresholds.clip(max=0.6), 60, range=(0, 0.6), color=BLUE)
    axes.axvspan(
        *np.quantile(thresholds, (0.025, 0.975)),
        color=GREY,
        alpha=0.15,
        zorder=0,
        label="middle 95%",
    )
    axes.axvline(true, color=VERMILION, label="true threshold")
    axes.set(xlabel="Coherence at 79.4% correct (last bar: 0.6 and over)", ylabel="Experiments")
    axes.legend()
