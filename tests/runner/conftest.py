import os
from contextlib import ExitStack

import pytest
from rig import Outsider

from psybooth.runner.devices.virtual_screen import start_virtual_screen


@pytest.fixture(autouse=True)
def _not_wayland(monkeypatch):
    """The tests' screens are X servers, whatever desktop the tests are started from."""
    monkeypatch.delenv("XDG_SESSION_TYPE", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)


@pytest.fixture(scope="session")
def own_display():
    """One virtual screen for this process, which can connect to only one."""
    name, _ = start_virtual_screen(640, 400)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "DISPLAY", name)
        yield name


@pytest.fixture
def booth(own_display):
    from psybooth.runner.devices.booth import open_booth

    with open_booth(0) as opened:
        yield opened


@pytest.fixture
def outsider():
    """Gives a function that makes a screen of any size, and someone to sit at it."""
    with ExitStack() as stack:

        def sit(width_px, height_px, *options):
            name, server = start_virtual_screen(width_px, height_px, *options)
            stack.enter_context(server)
            stack.callback(server.terminate)
            person = Outsider(name)
            person.server = server
            stack.callback(lambda: hasattr(person, "process") and person.process.kill())
            return person

        yield sit
