"""No process outlives the command that started it."""

import subprocess
import sys
import time

import psutil
import pytest

FOR_ANALYSES = """
from psybooth.analysis.processes import in_processes
list(in_processes([int, int], 2))
"""
FOR_STOPPING = """
from types import SimpleNamespace
from psybooth.runner.precision_tests import BackgroundTests
tests = BackgroundTests(SimpleNamespace(series=None))
tests._process.submit(int).result()
"""


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("start", [FOR_ANALYSES, FOR_STOPPING], ids=["analyse", "stop"])
def test_workers_end_when_their_command_is_killed(start):
    words = [sys.executable, "-c", f"{start}print(flush=True); input()"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(words, **pipes) as command:
        command.stdout.readline()
        workers = psutil.Process(command.pid).children(recursive=True)
        command.kill()
        deadline = time.monotonic() + 60
        while (left := list(filter(is_alive, workers))) and time.monotonic() < deadline:
            time.sleep(0.05)
    for process in left:
        process.kill()
    assert workers and not left
