"""Arguments that several commands share."""

from __future__ import annotations

from typing import Annotated

import typer

Config = Annotated[str, typer.Argument(help="A YAML file, or a preset's name.", metavar="CONFIG")]
MonitorName = Annotated[
    str, typer.Argument(help="A profile's YAML file, or its name.", metavar="MONITOR")
]
MonitorOption = Annotated[
    str | None, typer.Option("--monitor", help="The monitor profile: a YAML file, or its name.")
]
Jobs = Annotated[
    int | None,
    typer.Option(min=1, max=256, help="How many processes to use. Default: one for each core."),
]
StudySeed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
AllowCode = Annotated[
    bool, typer.Option("--allow-code", help="Run the Python file that the config names.")
]
