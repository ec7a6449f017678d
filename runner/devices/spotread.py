"""A conversation with ArgyllCMS's `spotread`, which drives USB colorimeters and spectrometers.

One process serves all the readings. Asked for a single reading (`-O`), it would take any dark
calibration that is due at once, with no cap on, and store it for later readings.
"""

from __future__ import annotations

import os
import queue
import re
import shutil
import subprocess
import threading
from contextlib import suppress

from ...analysis.errors import InputError
from .virtual_screen import end_with_parent

_READY = re.compile(r"to take a reading: $")
_WANTS_CALIBRATION = re.compile(r"([^\n]+(?:\n[^\n]+)*)\n or hit Esc or Q to abort[^\n]*: $")
_GIVES_UP = re.compile(r"to retry(, or Esc or Q to abort)?:\s*$")
_REASON = re.compile(r"^.*(Diagnostic|failed|[Ee]rror|No instrument).*(\n\(.*)?", re.MULTILINE)
_LEAVE_S = 5


class NoSpectraError(OSError):
    """Spectra were asked of a colorimeter."""


class Spotread:
    """`options` come after `-e`, which asks for an emissive display's light in cd/m²."""

    def __init__(self, options: list[str], longest_s: float) -> None:
        if not (program := shutil.which("spotread")):
            raise InputError(
                "this photometer needs the program spotread. Install ArgyllCMS (on Debian: "
                "apt install argyll), and put its folder on the PATH"
            )
        self._process = subprocess.Popen(
            [program, "-e", *options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            env=os.environ | {"ARGYLL_NOT_INTERACTIVE": "1"},
            preexec_fn=end_with_parent(),
        )
        self._longest_s, self._output = longest_s, queue.SimpleQueue[bytes]()
        threading.Thread(target=self._listen, daemon=True).start()
        self.request: str | None = None
        """What must be done to the instrument before it can calibrate itself, if that is due."""
        self._until_prompt()

    def go_on(self) -> str:
        """Calibrate, if there is a `request`, or else take a reading. Gives all that is printed."""
        assert self._process.stdin
        with suppress(OSError):  # If it has ended, its last words say why.
            self._process.stdin.write(b" \n")
        return self._until_prompt()

    def close(self) -> None:
        # It takes the end of its input for a key, so that stays open until it has gone.
        self._process.terminate()
        try:
            self._process.wait(_LEAVE_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
        assert self._process.stdin
        self._process.stdin.close()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as output:
            while chunk := output.read(4096):
                self._output.put(chunk)
        self._output.put(b"")

    def _until_prompt(self) -> str:
        text = ""
        with suppress(queue.Empty):
            while part := self._output.get(timeout=self._longest_s):
                text += part.decode(errors="replace").replace("\r", "")
                if wanted := _WANTS_CALIBRATION.search(text):
                    self.request = " ".join(wanted[1].split(" and then hit")[0].split()).strip(",")
                    return text
                if _READY.search(text):
                    self.request = None
                    return text
                if _GIVES_UP.search(text):
                    break
        self.close()
        raise (NoSpectraError if "Need spectral" in text else OSError)(failure(text))


def failure(text: str) -> str:
    found = _REASON.search(text)
    return f'spotread said "{" ".join(found[0].split())}"' if found else "spotread did not reply"
