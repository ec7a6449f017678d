"""`python -m benchmarks.validation.sdt [STUDY ...]`: coverage of the signal detection intervals."""

from __future__ import annotations

import sys

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr

from psybooth.analysis.inference.result import many_lapses
from psybooth.analysis.jobs import Pool
from psybooth.analysis.numerics.dprime import halfway_dprime
from psybooth.analysis.psychometric.method import PSYCHOMETRIC
from psybooth.analysis.results import Estimate, Table
from psybooth.analysis.sdt.conversions import area_from_dprime
from psybooth.analysis.sdt.fit import fit as fit_sdt
from psybooth.analysis.sdt.options import SdtOptions
from psybooth.analysis.sdt.roc import roc_of, trapezoid_area
from psybooth.analysis.sdt.thresholds import detection_thresholds
from psybooth.analysis.sdt.trials import read_trials
from psybooth.analysis.sdt.yes_no import operating_point

RUNS = 2000


def _probabilities(criteria: ArrayLike, mu: float, sigma: float) -> NDArray:
    below = ndtr([criteria, np.subtract(criteria, mu) / sigma])
    return np.diff(below, prepend=0, append=1)


def _coverage(estimates: list[Estimate], true: float) -> str:
    ends = np.array([e.ci for e in estimates if e.value is not None], float)
    return f"{np.mean(~((ends[:, 0] > true) | (ends[:, 1] < true))):.1%}"


def yes_no(rng: np.random.Generator) -> Table:
    rows = []
    for trials in 20, 100:
        for dprime, c in (0.5, 0), (1, 0.5), (2, 0), (3, 0.5):
            p = _probabilities([dprime / 2 + c], dprime, 1)
            points = [operating_point(None, None, k) for k in rng.multinomial(trials, p, (RUNS, 2))]
            true = {"dprime": dprime, "criterion": c, "beta": np.exp(c * dprime)}
            covered = [_coverage([getattr(p, name) for p in points], true[name]) for name in true]
            rows.append([str(trials), f"{dprime:g}", f"{c:g}", *covered])
    return Table(
        "Yes/no coverage", ["trials of each kind", "true d′", "true c", "d′", "c", "β"], rows
    )


def rocs(rng: np.random.Generator) -> Table:
    rows = []
    designs = ("6 ratings", [[-0.5, 0.1, 0.6, 1.1, 1.7]]), ("3 blocks", [[0], [0.6], [1.2]])
    for name, criteria in designs:
        for trials in 50, 200:
            for sigma in 1, 1.5:
                p = _probabilities(criteria, 1.2, sigma)
                tables = rng.multinomial(trials, p, (RUNS, *p.shape[:-1]))
                found = [roc_of(None, None, table.astype(float)) for table in tables]
                az = float(area_from_dprime(1.2 * np.sqrt(2 / (1 + sigma**2))))
                trapezoid = float(trapezoid_area(*1 - p.cumsum(-1)[..., :-1].reshape(2, -1)))
                rejected = np.mean([(roc.equal_variance_p or 1) < 0.05 for roc in found])
                covered = (
                    _coverage([r.az for r in found], az),
                    _coverage([r.auc for r in found], trapezoid),
                )
                rows.append([name, str(trials), f"{sigma:g}", *covered, f"{rejected:.1%}"])
    header = ["design", "trials of each kind", "signal SD", "A_z", "trapezoid", "SD = 1 rejected"]
    return Table("ROC coverage, with the signal's mean at 1.2", header, rows)


def lapses(rng: np.random.Generator) -> Table:
    """Each trial's evidence is drawn and rated, so the observer shares no code with the fit."""
    rows, runs, trials = [], RUNS // 5, 200
    for dprime in 1, 2.5:
        criteria = np.linspace(-0.5, dprime + 0.5, 5)
        for lapse in 0, 0.02, 0.05:
            rating = np.digitize(rng.normal([[0], [dprime]], 1, (runs, 2, trials)), criteria)
            random = rng.random(rating.shape) < lapse
            rating[random] = rng.integers(6, size=random.sum())
            signal = np.repeat([0, 1], trials)
            tables = [pd.DataFrame({"signal": signal, "response": r.ravel()}) for r in rating]
            ours, ml = ([fit_sdt(t, method=m).rocs[0] for t in tables] for m in ("bayes", "ml"))
            rows.append(
                [
                    f"{dprime:g}",
                    f"{lapse:.0%}",
                    *(f"{np.mean([r.dprime.value or 0 for r in x]):.2f}" for x in (ours, ml)),
                    *(_coverage([r.dprime for r in x], dprime) for x in (ours, ml)),
                    _coverage([r.az for r in ours], float(ndtr(dprime / np.sqrt(2)))),
                    f"{np.mean([(r.p or 1) < 0.01 for r in ours]):.1%}",
                    f"{np.mean(np.array([r.equal_variance_p for r in ours], float) < 0.05):.1%}",
                ]
            )
    header = ["true d′", "lapses", "mean d′", "by ML", "d′ covered", "by ML", "A_z covered"]
    return Table("6 ratings, 200 trials of each kind", [*header, "poor fit", "SD ≠ 1"], rows)


def thresholds(rng: np.random.Generator) -> Table:
    """Each run has its own threshold and its own d′ function, of which only one is the model's."""
    shapes = [
        lambda x: x ** rng.uniform(1, 3),
        lambda x: 1.3 * x**2.4 / (1 + 0.3 * x**2),
        lambda x: np.log1p(x**3) / np.log(2),
    ]
    level = np.repeat([0, 0, 0, 0, 0, 0, 0.4, 0.6, 0.9, 1.35, 2, 3], 60)
    rows, runs = [], RUNS // 10
    for criterion in -0.5, 1, 2.5:
        for lapse in 0, 0.02, 0.05:
            found, poor = [], []
            for run in range(runs):
                true = np.exp(rng.uniform(-0.4, 0.4))
                yes = rng.normal(shapes[run % 3](level / true)) > criterion
                yes = np.where(rng.random(len(yes)) < lapse, rng.random(len(yes)) < 0.5, yes)
                table = pd.DataFrame({"level": level / true, "signal": level > 0, "response": yes})
                (fit,) = detection_thresholds(read_trials(table), SdtOptions())
                found.append(fit.threshold)
                poor.append(not fit.inference.fits or many_lapses(fit.lapse))
            values = [each.value for each in found if each.grade == "measured"]
            figures = f"{len(values) / runs:.1%}", f"{np.median(values) - 1:+.1%}"
            rows.append(
                [
                    f"{criterion:g}",
                    f"{lapse:.0%}",
                    *figures,
                    _coverage(found, 1),
                    f"{np.mean(poor):.1%}",
                ]
            )
    header = ["criterion", "lapses", "measured", "median error", "covered", "concern"]
    return Table("Yes/no threshold at d′ 1", header, rows)


def choices(rng: np.random.Generator) -> Table:
    """d′ is the level, and the first alternative has the bias. Lapses are 0, 2 and 5% in turn."""
    level, rows, runs = np.repeat([0.3, 0.6, 1, 1.5, 2.2, 3.2, 4.5], 96), [], 300
    for afc in 2, 4, 8:
        true = halfway_dprime(afc)
        for bias in 0, 0.5, 1, 1.5:
            found = []
            for run in range(runs):
                shown = rng.integers(afc, size=len(level))
                evidence = rng.normal(level[:, None] * np.eye(afc)[shown] + bias * np.eye(afc)[0])
                random = rng.random(len(level)) < (0, 0.02, 0.05)[run % 3]
                answer = np.where(random, rng.integers(afc, size=len(level)), evidence.argmax(1))
                table = pd.DataFrame({"level": level, "correct": answer == shown})
                table = table.assign(alternative=shown, response=answer, alternatives=afc)
                pool = Pool({"condition": ""}, table, "choice", "", "", False, "", True, {})
                (job,) = PSYCHOMETRIC.plan_pool(pool, {"diagnostics": 0})
                found.append(job.compute())
            named, given = np.mean([bool(f.favoured) for f in found]), [f.threshold for f in found]
            error = np.median([each.value or np.nan for each in given]) / true - 1
            figures = f"{named:.0%}", f"{error:+.1%}", _coverage(given, true)
            rows.append([str(afc), f"{bias:g}", *figures])
    header = ["alternatives", "bias", "named", "error", "covered"]
    return Table("A favoured alternative, in 672 choices", header, rows)


if __name__ == "__main__":
    for study in yes_no, rocs, lapses, thresholds, choices:
        if study.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(study(np.random.default_rng(0)), flush=True)
