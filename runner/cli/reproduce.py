"""`psybooth reproduce`: a paper's simulations, beside its published figures."""

from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .console import track, working
from .options import Jobs, StudySeed

if TYPE_CHECKING:
    from ...experiments.planning.study import StudyResult


class Study(StrEnum):
    MLDS_VS_2IFC = "mlds-vs-2ifc"
    INDECISION = "indecision"
    ROC = "roc"


def reproduce(
    study: Annotated[Study, typer.Argument(metavar="STUDY", help="Which paper's study to run.")],
    runs: Annotated[
        int | None,
        typer.Option(
            min=2, max=100_000, help="How many sessions to simulate. Default: as in the paper."
        ),
    ] = None,
    seed: StudySeed = 0,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            file_okay=False,
            help="The folder for the results. Default: reproduce-STUDY.",
        ),
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Run a paper's simulations. Our values are set beside the published ones."""
    from ...analysis.report.files import make_folder
    from ...experiments.planning.study import Workers

    # An unwritable folder is found before the runs, not after them.
    folder = make_folder(output or Path(f"reproduce-{study}"))
    module = import_module(f"...experiments.papers.{study.name.lower()}", __package__)
    write_study(module.run(runs=runs, seed=seed, workers=Workers(jobs or -1, track)), folder)


def write_study(result: "StudyResult", folder: Path) -> None:
    """Write a study's page, figures and tables into a folder. Print its findings and answers."""
    from ...analysis.report.files import file_stem, write_csv
    from ...analysis.report.page import Figures, Page, Section
    from ...analysis.results import Table
    from .tables import print_table, print_text

    verdicts = {True: "yes", False: "NO", None: ""}
    rows = [[f.quantity, f.ours, f.published, verdicts[f.agrees], f.note] for f in result.findings]
    header = ["quantity", "ours", "published", "agrees", "note"]
    findings = [Table("Findings", header, rows)] * bool(rows)
    with working("Drawing figures"):
        figures = Figures(folder, ["png", "pdf"])
        section = Section(
            "Results",
            [result.description],
            pictures=[figures.picture(chart) for chart in result.charts],
            tables=[*findings, *result.tables],
            tables_first=True,
        )
        notices = ["Simulated data.", *result.warnings]
        page = Page(result.title, notices=notices, answers=result.answers, sections=[section])
        report = page.write(folder / "report.html")
        for number, table in enumerate(result.tables, 1):
            write_csv(
                folder / f"{file_stem(f'table {number}', table.title)}.csv",
                table.header,
                table.rows,
            )
        if findings:
            write_csv(folder / "findings.csv", header, rows)
    print_text(f"{result.title}\n{result.description}\n")
    # A terminal is too narrow for the notes to stand beside the figures.
    brief = [Table("Findings", header[:-1], [row[:-1] for row in rows])] * bool(rows)
    for table in brief:
        print_table(table)
    notes = [f"{finding.quantity}: {finding.note}" for finding in result.findings if finding.note]
    notes += [*(f"{answer}\n" for answer in result.answers), *result.warnings]
    print_text("\n".join([*notes, f"Figures and tables: {report}"]))
