import json

import numpy as np
import pytest
import rig

from psybooth.analysis import fit_indecision, read_session
from psybooth.runner.record import record_simulated


def test_a_joint_fit_is_the_same_from_a_log_and_from_another_programs_table(tmp_path):
    session = record_simulated("contrast-discrimination", subject="01", data=tmp_path, seed=0)
    trials = read_session(session).query("practice == 0")
    table = trials[["test_position", "response"]].join(np.log10(trials[["standard", "level"]]))
    table.to_csv(tmp_path / "theirs.csv", index=False)
    words = ["fit", "indecision", tmp_path / "theirs.csv", "--joint", "--bootstrap", 0, "--json"]
    theirs = json.loads(rig.psybooth(*words).stdout)
    ours = fit_indecision(session, joint=True, bootstrap=0).to_dict()
    assert len(ours["by_standard"]) == 2
    assert ours["minus2_loglik"] == pytest.approx(theirs["minus2_loglik"])
    assert ours["beta"]["value"] == pytest.approx(0.08, rel=0.2)
