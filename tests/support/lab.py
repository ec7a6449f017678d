"""A lab's data sets, and what people do to them by hand."""

import json
import os
import re
import shlex
import subprocess
import warnings
from pathlib import Path

import rig
from typer.testing import CliRunner

from psybooth.analysis import read_session
from psybooth.runner.cli.main import app
from psybooth.runner.record import Request, record

CONFIG = rig.experiment(rig.triads(break_every=4), rig.yes_no(), sitting_limit_min=0.025)
TRIALS = 18


def sit(data, subject="01", config=CONFIG, **options):
    """One sitting, which the time limit ends after about a third of the trials."""
    return record(Request(config, subject, "simulated", data=data, window=False, **options))


def finish(data, subject="01", **options):
    while not (outcome := sit(data, subject, **options)).finished:
        pass
    return outcome.folder


def psybooth(*words, **options):
    """A command, in this process. Gives what it printed."""
    done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False, **options)
    assert done.exit_code == 0, done.output
    return done.output


def words(command):
    """As this system's shell splits it. On Windows, a backslash is part of a path."""
    return shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)


def advised(text):
    """The words of each command that a message advises."""
    return [words(found) for found in re.findall(r"`psybooth (.*?)`", str(text))]


def counted(path):
    """Each subject's number of rows, and all that is said about them."""
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        trials = read_session(path)
    return trials["subject"].value_counts().to_dict(), "\n".join(str(w.message) for w in said)


def files(folder):
    return {
        path.relative_to(folder): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and "sourcedata" not in path.relative_to(folder).parts
    }


def stored(folder):
    return json.loads(min(folder.rglob("*_events.json")).read_text("utf-8"))["psybooth"]


def rename_by_hand(folder, old, new):
    """Rename a subject's folder and every file in it."""
    for file in list((folder / f"sub-{old}").rglob("sub-*_events.*")):
        file.rename(file.with_name(file.name.replace(f"sub-{old}", f"sub-{new}")))
    return (folder / f"sub-{old}").rename(folder / f"sub-{new}")


def bids_issues(folder):
    import bids_validator_deno
    import deno

    # Run as its launcher does, but with no permission to use the network.
    (bundle,) = Path(bids_validator_deno.__file__).parent.glob("*.js")
    command = [deno.find_deno_bin(), "run", "--allow-read", "--allow-env", "--deny-net", bundle]
    done = subprocess.run(
        [*command, folder, "--json"],
        capture_output=True,
        text=True,
        env=os.environ | {"DENO_NO_UPDATE_CHECK": "1"},
    )
    report = json.loads(done.stdout)
    assert report["summary"]["totalFiles"] > 10
    return report["issues"]["issues"]
