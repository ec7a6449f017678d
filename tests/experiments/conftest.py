import pytest
import rig

from psybooth.analysis import InputError, read_session
from psybooth.experiments.config import load_experiment
from psybooth.runner.record import record_simulated


@pytest.fixture
def load(tmp_path):
    """Blocks, as a user's YAML file would give them."""

    def load(*blocks, **settings):
        content = {"observer": rig.OBSERVER, "blocks": list(blocks), **settings}
        return load_experiment(rig.write_yaml(tmp_path / "trial.yaml", content), allow_code=True)

    return load


@pytest.fixture
def refusal(load):
    def refusal(*blocks):
        with pytest.raises(InputError) as caught:
            load(*blocks)
        return str(caught.value).partition("trial.yaml")[2]

    return refusal


@pytest.fixture
def logged(tmp_path):
    """The log of a simulated session."""

    def logged(config, seed=1):
        return read_session(record_simulated(config, subject="01", data=tmp_path / "d", seed=seed))

    return logged
