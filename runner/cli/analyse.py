"""`psybooth analyse` and `psybooth sessions`."""

import json
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from .console import track
from .options import Jobs
from .tables import print_text

Paths = Annotated[
    list[Path],
    typer.Argument(help="Folders of sessions, subjects or data sets.", metavar="PATH"),
]


class FigureFormat(StrEnum):
    SVG = "svg"
    PDF = "pdf"
    PNG = "png"


def analyse(
    paths: Paths,
    figures: Annotated[
        FigureFormat | None, typer.Option(help="Also save each chart as a file of this kind.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="The folder for the results. Default: the data set's derivatives/psybooth.",
        ),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A further factor: session, a logged column, or a column of participants.tsv.",
        ),
    ] = None,
    reference: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Compare the other conditions with this one."),
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Fit sessions and write their report. The estimates go to CSV and JSON files too."""
    analyse_and_print(
        paths,
        figure_format=figures and figures.value,
        output=output,
        by=by or (),
        reference=reference,
        jobs=jobs or -1,
    )


def analyse_and_print(paths: Sequence[Path], **options: Any) -> None:
    """Write the reports, and print their key results and where they are."""
    from ...analysis.report import run

    print_text(repr(run.analyse(paths, track=track, **options)))


def sessions(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Data sets. Default: data.", metavar="PATH")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """List who has done what."""
    from dataclasses import replace

    from ...analysis.logs.sessions import find_sessions, read_place
    from ...analysis.report.provenance import session_table

    places = find_sessions(paths or [Path("data")])
    by_root = {place.root: [] for place in places}
    for place in track(places, len(places), "Reading"):
        by_root[place.root].append(read_place(place))
    if as_json:
        rows = [{"data_set": str(r), **s.to_dict()} for r, found in by_root.items() for s in found]
        typer.echo(json.dumps(rows, indent=1))
        return
    for root, found in by_root.items():
        print_text(str(replace(session_table(found), title=str(root))))
        for session in found:
            for problem in (
                session.problems
                if session.discarded is None
                else [f"discarded ({session.discarded})"]
            ):
                print_text(f"{session.name}: {problem}")
