import gc
import os
import random
import secrets
from pathlib import Path

import pytest

os.environ.setdefault("MPLBACKEND", "Agg")
# Each core already has a worker, and further threads would only wait for one another.
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LP_NUM_THREADS"):
    os.environ.setdefault(name, "1")
# As the command does, since a worker soon holds millions of objects.
gc.set_threshold(50_000)
# Waiting for the disk guards only against power cuts. Commands in their own processes still wait.
os.fsync = lambda descriptor: None


# A session with no seed takes a new one from the system. Here it follows from the name of the test
# or fixture, so that a test gives the same result on every run, alone or among others.
_seeds = random.Random(0)
secrets.randbits = _seeds.getrandbits


def _seed_by(name):
    _seeds.seed(name)
    # This one places the dither.
    random.seed(name)


@pytest.hookimpl(tryfirst=True)
def pytest_fixture_setup(fixturedef):
    _seed_by(fixturedef.argname)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item):
    _seed_by(item.name)


@pytest.fixture(scope="session")
def reference():
    """The folder of public data and peers' results, which may not be copied into the project."""
    folder = os.environ.get("PSYBOOTH_REFERENCE")
    if not folder:
        pytest.skip("PSYBOOTH_REFERENCE does not name the folder of reference data")
    return Path(folder).resolve()


@pytest.fixture(autouse=True, scope="session")
def own_state_folder(tmp_path_factory):
    """`run` remembers where its data folders were. Tests must not add to a user's list."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(autouse=True, scope="module")
def charts_without_pictures(request):
    """A report's charts are drawn in every test. But to lay them out and write them takes twice as
    long again, so that is left to the modules that have the mark `pictures`."""
    from matplotlib.figure import Figure

    from psybooth.analysis import plotting
    from psybooth.analysis.report import page

    def drawings(chart, formats):
        if set(formats) != {"svg"}:
            return plotting.drawings(chart, formats)
        chart.draw(Figure(chart.size_in, layout="constrained"))
        return {"svg": b"<svg/>"}

    with pytest.MonkeyPatch.context() as patch:
        if not request.node.get_closest_marker("pictures"):
            patch.setattr(page, "drawings", drawings)
        yield
