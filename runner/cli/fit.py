"""`psybooth fit METHOD FILE...`. Each method's flags are made from the fields of its options."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from ...analysis.contract import Method
from ...analysis.errors import InputError
from ...analysis.methods import METHODS
from ...analysis.options import Metavar, fields_in_order
from .console import track, working
from .tables import print_text

app = typer.Typer(
    help="Fit psybooth's logs or other programs' tables.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


def add_command(method: Method) -> None:
    options: Any = method.options
    flags = {name: _Flag(name, field) for name, field in fields_in_order(options).items()}

    def command(
        files: Annotated[
            list[Path],
            typer.Argument(
                help="Text, .xlsx, .json, .mat or R data files, or sessions.", metavar="FILE"
            ),
        ],
        *,
        as_json: Annotated[
            bool, typer.Option("--json", help="Print the whole result as JSON.")
        ] = False,
        plot: Annotated[
            Path | None, typer.Option(metavar="FILE", help="Save a chart as .png, .svg or .pdf.")
        ] = None,
        chart: Annotated[
            str | None,
            typer.Option(metavar="NAME", help="Which chart to save. Default: the main one."),
        ] = None,
        **texts: Any,
    ) -> None:
        given = {name: flags[name].value(text) for name, text in texts.items() if text is not None}
        _fit(method, files, options.checked(given), as_json, plot, chart)

    files, *output, _ = signature(command).parameters.values()
    parameters = [files, *(flag.parameter() for flag in flags.values()), *output]
    shown: Any = command
    shown.__signature__ = signature(command).replace(parameters=parameters)
    shown.__annotations__ = {each.name: each.annotation for each in parameters}
    app.command(method.name, help=method.about, short_help=method.about)(command)


class _Flag:
    """One option on the command line. Its text is checked by the option's own type."""

    def __init__(self, name: str, field: FieldInfo) -> None:
        self.name, self.field, self.flag = name, field, "--" + name.replace("_", "-")
        self.parts = [*field.metadata, *_parts(field.annotation)]
        origins = [get_origin(part) for part in self.parts]
        self.repeated = Mapping in origins or Iterable in origins
        self.numeric = float in self.parts and (Mapping in origins or Sequence in origins)

    def parameter(self) -> Parameter:
        default, text = self.field.default, self.field.description or ""
        choices = [get_args(part) for part in self.parts if get_origin(part) is Literal]
        shown = [part.text for part in self.parts if isinstance(part, Metavar)]
        shown += ["|".join(each) for each in choices]
        shown.append("N" if int in self.parts else "X" if float in self.parts else "TEXT")
        kind = bool if bool in self.parts else list[str] if self.repeated else str
        if self.field.is_required():
            text += " Required."
        elif default not in (None, (), "") and kind is str:
            listed = default if isinstance(default, tuple) else [default]
            text += f" Default: {','.join(map(str, listed))}."
        metavar = None if kind is bool else shown[0]
        option = typer.Option(self.flag, metavar=metavar, help=text, show_default=False)
        return Parameter(
            self.name,
            Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[kind | None, option],
        )

    def value(self, text: Any) -> Any:
        if not self.numeric:
            return text
        if not self.repeated:
            return _numbers(self.flag, text)
        pairs = (each.partition("=") for each in text)
        lists = {key.strip(): _numbers(f"{self.flag} {key}=", rest) for key, _, rest in pairs}
        return {key: found[0] if len(found) == 1 else found for key, found in lists.items()}


def _parts(annotation: Any) -> Iterator[Any]:
    """A type and all that it is made of, the outermost first."""
    yield annotation
    for part in get_args(annotation):
        yield from _parts(part)


def _numbers(flag: str, text: str) -> list[float]:
    try:
        return [float(part) for part in re.split(r"\s*,\s*|\s+", text.strip())]
    except ValueError:
        raise InputError(f"{flag} takes numbers with commas between, not {text!r}") from None


def _fit(
    method: Method,
    files: list[Path],
    options: Any,
    as_json: bool,
    plot: Path | None,
    chart: str | None,
) -> None:
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"--plot needs a name that ends in .png, .svg or .pdf, not {plot}")
    if chart and not plot:
        raise InputError("--chart needs --plot FILE")
    with ExitStack() as spinner:
        spinner.enter_context(working("Fitting"))
        from ...analysis.fitting import fit
        from ...analysis.tables.layouts import MissingColumnsError

        def bar(groups: Iterable, total: int, label: str) -> Iterable:
            spinner.close()
            return track(groups, total, label)

        try:
            result = fit(method, files, options, bar)
        except MissingColumnsError as error:
            output = {"--plot": plot, "--chart": chart}
            words = [word for flag, value in output.items() if value for word in (flag, str(value))]
            error.words = [*error.words, *words, *["--json"] * as_json]
            raise
        text = json.dumps(result.to_dict(), indent=1, allow_nan=False) if as_json else repr(result)
    print_text(text)
    if plot:
        from ...analysis.plotting import drawings
        from ...analysis.report.files import write

        kind = plot.suffix[1:].lower()
        write(plot, drawings(result.chart(chart), [kind])[kind])


for each in METHODS.values():
    add_command(each)
