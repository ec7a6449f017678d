"""Commands that a message advises."""

import os
import shlex
import subprocess
from pathlib import Path


def command(*words: Path | str) -> str:
    """A psybooth command, to be typed on this system."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return f"`{join(['psybooth', *map(str, words)])}`"
