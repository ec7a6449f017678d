"""`psybooth fit METHOD FILE...`. An option that is not given takes the fit's own default."""

import json
import re
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...analysis.errors import InputError
from .console import track, working
from .tables import print_text

if TYPE_CHECKING:
    from ...analysis.results import Result
    from ...analysis.tables.layouts import Method

app = typer.Typer(
    help="Fit psybooth's logs or other programs' tables.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


def _option(flag: str, metavar: str | None, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, show_default=False)


Text = str | None
Texts = list[str] | None
Count = int | None
Files = Annotated[
    list[Path],
    typer.Argument(help="CSV, TSV, text or .xlsx files, or sessions.", metavar="FILE"),
]
Json = Annotated[bool, _option("--json", None, "Print the whole result as JSON.")]
Plot = Annotated[Path | None, _option("--plot", "FILE", "Save a chart as .png, .svg or .pdf.")]
ChartName = Annotated[
    Text, _option("--chart", "NAME", "Which chart to save. Default: the main one.")
]
Column = Annotated[Texts, _option("--column", "ROLE=NAME", "Take a role from this column.")]
Map = Annotated[Texts, _option("--map", "ROLE:OLD=NEW", "Say what a value means.")]
Where = Annotated[Texts, _option("--where", "NAME=VALUE", "Keep only these rows.")]
By = Annotated[Texts, _option("--by", "NAME", "Fit each value of this column apart.")]
Decimal = Annotated[Text, _option("--decimal", "MARK", "Point or comma, where 1,250 is unclear.")]
Levels = Annotated[Text, _option("--levels", "A,B,…", "The values of levels given as ranks.")]
AxisLabel = Annotated[
    Text, _option("--axis-label", "TEXT", "The levels' name and unit, for charts.")
]
Seed = Annotated[Count, _option("--seed", "N", "Of the simulations. Default: 0.")]
Diagnostics = Annotated[
    Count, _option("--diagnostics", "N", "Goodness-of-fit simulations; 0: none.")
]
Bootstrap = Annotated[Count, _option("--bootstrap", "N", "Bootstrap draws; 0: none.")]
Dprimes = Annotated[Text, _option("--dprimes", "A,B,…", "Give thresholds at these d′.")]

_LISTS = ("levels", "standards", "dprimes", "percent_correct", "level_range")
_NAMED_LISTS = ("fixed", "bounds", "starts")


@app.command()
def mlds(
    files: Files,
    standards: Annotated[
        Text, _option("--standards", "A,B,…", "Give thresholds at these levels.")
    ] = None,
    dprimes: Dprimes = None,
    link: Annotated[Text, _option("--link", "NAME", "probit (default), logit or cauchit.")] = None,
    factor: Annotated[
        float | None, _option("--factor", "X", "d′ per unit of scale. Default: 2.")
    ] = None,
    scale_interval: Annotated[
        Text, _option("--scale-interval", "NAME", "bca (default) or percentile.")
    ] = None,
    threshold_interval: Annotated[
        Text, _option("--threshold-interval", "NAME", "inversion (default), bca or percentile.")
    ] = None,
    bootstrap: Bootstrap = None,
    diagnostics: Diagnostics = None,
    seed: Seed = None,
    column: Column = None,
    map: Map = None,
    levels: Levels = None,
    where: Where = None,
    by: By = None,
    decimal: Decimal = None,
    axis_label: AxisLabel = None,
    as_json: Json = False,
    plot: Plot = None,
    chart: ChartName = None,
) -> None:
    """A difference scale, from s1, s2, s3[, s4] and response (1: the second pair differs more)."""
    _fit("mlds", **locals())


@app.command()
def psychometric(
    files: Files,
    afc: Annotated[Count, _option("--afc", "N", "Forced choice among N alternatives.")] = None,
    yes_no: Annotated[bool, _option("--yes-no", None, "The lower asymptote is free.")] = False,
    equal_asymptotes: Annotated[
        bool, _option("--equal-asymptotes", None, "For comparisons with a standard.")
    ] = False,
    sigmoid: Annotated[
        Text,
        _option(
            "--sigmoid",
            "NAME",
            "normal (default), weibull, log-normal, logistic, gumbel, reversed-gumbel, student-t.",
        ),
    ] = None,
    direction: Annotated[
        Text, _option("--direction", "NAME", "auto (default), rising or falling.")
    ] = None,
    method: Annotated[Text, _option("--method", "NAME", "bayes (default) or ml.")] = None,
    fixed: Annotated[
        Texts,
        _option("--fixed", "NAME=X", "Hold threshold, width, lapse, guess or overdispersion."),
    ] = None,
    percent_correct: Annotated[
        Text, _option("--percent-correct", "A,B,…", "Give thresholds at these.")
    ] = None,
    dprimes: Dprimes = None,
    level_range: Annotated[
        Text, _option("--level-range", "LOW,HIGH", "The range that sets the priors.")
    ] = None,
    bootstrap: Bootstrap = None,
    diagnostics: Diagnostics = None,
    seed: Seed = None,
    column: Column = None,
    map: Map = None,
    levels: Levels = None,
    where: Where = None,
    by: By = None,
    decimal: Decimal = None,
    axis_label: AxisLabel = None,
    as_json: Json = False,
    plot: Plot = None,
    chart: ChartName = None,
) -> None:
    """A psychometric function, from level with correct, or with n_correct and n_trials."""
    _fit("psychometric", **locals())


@app.command()
def indecision(
    files: Files,
    format: Annotated[Text, _option("--format", "NAME", "ternary, 2afc or same-different.")] = None,
    detection: Annotated[
        bool, _option("--detection", None, "The test was shown against a blank.")
    ] = False,
    standard: Annotated[float | None, _option("--standard", "X", "The standard's level.")] = None,
    free_pse: Annotated[
        bool, _option("--free-pse", None, "Test and standard differ in more than level.")
    ] = False,
    joint: Annotated[
        bool, _option("--joint", None, "One μ for detection and all standards.")
    ] = False,
    never_undecided: Annotated[
        bool, _option("--never-undecided", None, "In 2AFC, assume δ1 = δ2.")
    ] = False,
    errors: Annotated[
        Text,
        _option(
            "--errors",
            "RULE",
            "auto (default), none, common, common-decided, full, best-bic, best-likelihood or I,J.",
        ),
    ] = None,
    shape: Annotated[
        Text, _option("--shape", "NAME", "Of μ: auto (default), linear or curved.")
    ] = None,
    bounds: Annotated[Texts, _option("--bounds", "NAME=LOW,HIGH", "Limit a parameter.")] = None,
    starts: Annotated[
        Texts, _option("--starts", "NAME=A,B,…", "Also start the search here.")
    ] = None,
    bootstrap: Bootstrap = None,
    seed: Seed = None,
    column: Column = None,
    map: Map = None,
    levels: Levels = None,
    where: Where = None,
    by: By = None,
    decimal: Decimal = None,
    axis_label: AxisLabel = None,
    as_json: Json = False,
    plot: Plot = None,
    chart: ChartName = None,
) -> None:
    """The indecision model, from level, test_position, and response or its three counts."""
    _fit("indecision", **locals())


@app.command()
def sdt(
    files: Files,
    diagnostics: Diagnostics = None,
    seed: Seed = None,
    column: Column = None,
    map: Map = None,
    levels: Levels = None,
    where: Where = None,
    by: By = None,
    decimal: Decimal = None,
    axis_label: AxisLabel = None,
    as_json: Json = False,
    plot: Plot = None,
    chart: ChartName = None,
) -> None:
    """d′, criteria and the ROC, from signal and response, or rating, n_noise and n_signal."""
    _fit("sdt", **locals())


def _fit(
    kind: "Method", files: list[Path], as_json: bool, plot: Path | None, chart: Text, **given: Any
) -> None:
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"--plot needs a name that ends in .png, .svg or .pdf, not {plot}")
    if chart and not plot:
        raise InputError("--chart needs --plot FILE")
    options = {
        name: _parsed(name, value)
        for name, value in given.items()
        if value is not None and value is not False
    }
    with ExitStack() as spinner:
        spinner.enter_context(working("Fitting"))
        from ...analysis.fitting import fit

        def bar(groups: Iterable, total: int, label: str) -> Iterable:
            spinner.close()
            return track(groups, total, label)

        result = fit(kind, files, track=bar, **options)
        text = json.dumps(result.to_dict(), indent=1, allow_nan=False) if as_json else repr(result)
    print_text(text)
    if plot:
        _save(result, chart, plot)


def _parsed(name: str, value: Any) -> Any:
    if name in _LISTS:
        return _numbers(name, value)
    if name in _NAMED_LISTS:
        pairs = (text.partition("=") for text in value)
        lists = {key.strip(): _numbers(f"{name} {key}=", rest) for key, _, rest in pairs}
        return {key: found[0] if len(found) == 1 else found for key, found in lists.items()}
    return value


def _numbers(name: str, text: str) -> list[float]:
    try:
        return [float(part) for part in re.split(r"\s*,\s*|\s+", text.strip())]
    except ValueError:
        flag = name.replace("_", "-")
        raise InputError(f"--{flag} takes numbers with commas between, not {text!r}") from None


def _save(result: "Result", name: Text, path: Path) -> None:
    from ...analysis.report.files import write
    from ...analysis.report.page import drawing

    charts = result.charts()
    if not (named := [chart for chart in charts if name in (None, chart.name)]):
        names = ", ".join(chart.name for chart in charts) or "none"
        raise InputError(f"no chart {name or 'to save'}; this result has: {names}")
    write(path, drawing(named[0], path.suffix[1:].lower()))
