import os
from pathlib import Path

import pytest

os.environ.setdefault("MPLBACKEND", "Agg")


@pytest.fixture(scope="session")
def reference():
    """The folder of public data and peers' results, which may not be copied into the project."""
    folder = os.environ.get("PSYBOOTH_REFERENCE")
    if not folder:
        pytest.skip("PSYBOOTH_REFERENCE does not name the folder of reference data")
    return Path(folder).resolve()
