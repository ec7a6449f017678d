"""A conjoint measurement result in words and tables."""

from __future__ import annotations

from ..numerics.lapses import OFTEN_WRONG
from ..results import Summary, Table
from .result import MlcmResult

# A report has other checks too, and all share a false-alarm rate of 10%.
_DRIFT_P = 0.01


def summarise(result: MlcmResult) -> Summary:
    concerns = [result.unusable] if result.unusable else _concerns(result)
    doubt = f"The scales are doubtful: {'; '.join(concerns)}."
    return Summary(
        "Conjoint measurement (MLCM)",
        result.headline(),
        doubt if concerns else _finding(result),
        not concerns,
        [_scale_table(result), _model_table(result), _test_table(result)],
        _methods(result),
    )


def _concerns(result: MlcmResult) -> list[str]:
    swapped = f"{result.options.judged} was judged, but its scale falls, as when keys are swapped"
    found = {
        swapped: result.judged_falls,
        OFTEN_WRONG: result.additive.random,
        "the answers are too few or too consistent to limit them": result.additive.separated,
        "the two halves of the trials give different scales": result.split_half.p < _DRIFT_P,
    }
    return [text for text, holds in found.items() if holds]


def _finding(result: MlcmResult) -> str:
    others = [n for n, test in result.effects.items() if n != result.main and test.p < 0.05]
    text = f"The answers depend most on {result.main}, and "
    text += f"also on {' and '.join(others)}." if others else "on no other dimension at p < 0.05."
    if result.interaction and result.interaction.p < 0.05:
        return f"{text} The dimensions interact, so the additive scales are only averages."
    return f"{text} There is no evidence that the dimensions interact." if result.full else text


def _scale_table(result: MlcmResult) -> Table:
    rows = [
        [name, f"{level:g}", estimate.figures]
        for name, scale in result.by_dimension(result.estimates(result.additive)).items()
        for level, estimate in zip(result.levels[name], scale, strict=True)
    ]
    return Table("Additive scales", ["Dimension", "Level", "ψ (noise 1)"], rows)


def _model_table(result: MlcmResult) -> Table:
    models = {f"Independent ({name} alone)": model for name, model in result.alone.items()}
    models |= {"Additive": result.additive} | ({"Full": result.full} if result.full else {})
    header = ["Model", "Free values", "Log-likelihood", "Lapse rate"]
    rows = [
        [n, str(len(m.peak) - 1), f"{m.loglik:.2f}", m.lapse.figures] for n, m in models.items()
    ]
    width = 3 if result.options.method == "ml" else 4
    return Table("Models", header[:width], [row[:width] for row in rows])


def _test_table(result: MlcmResult) -> Table:
    tests = {f"Does {name} matter?": test for name, test in result.effects.items()}
    tests |= {"Do the dimensions interact?": result.interaction} if result.interaction else {}
    tests["Do the halves of the trials differ?"] = result.split_half
    rows = [[name, f"{t.statistic:.1f}", str(t.df), f"{t.p:.2g}"] for name, t in tests.items()]
    return Table("Tests", ["Question", "χ²", "df", "p"], rows)


def _methods(result: MlcmResult) -> str:
    options, shape = result.options, " × ".join(map(str, result.pairs.grid.shape))
    text = (
        f"Conjoint measurement models (Ho, Landy & Maloney, 2008) of {shape} levels were fitted to "
        f"{result.n_trials:,} paired comparisons with a {options.link} link"
    )
    if options.method == "bayes":
        return (
            f"{text} and a free lapse rate. Estimates are posterior medians with 95% credible "
            "intervals, by importance sampling under weak priors. The full model's "
            "interactions were shrunk by an estimated amount. Nested models were compared by score "
            "tests."
        )
    text += ", by maximum likelihood, and compared by likelihood-ratio tests."
    if not result.bootstrap:
        return text
    kind = "BCa" if options.scale_interval == "bca" else "percentile"
    samples = f"{result.bootstrap:,} parametric bootstrap samples"
    return f"{text} The 95% intervals are {kind} intervals from {samples}."
