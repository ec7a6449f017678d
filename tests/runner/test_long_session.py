import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import rig


def test_2000_trials_in_a_window_grow_neither_in_memory_nor_in_work_per_trial(tmp_path, outsider):
    script = Path(rig.__file__).with_name("long_session.py")
    done = subprocess.run(
        [sys.executable, script, tmp_path, "2000"],
        env=outsider(128, 96).env,
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout.splitlines()[-1])
    memory_mb, cpu_s = np.transpose(result["marks"])
    assert result["rows"] == 2000
    # The rows themselves take about 450 bytes each.
    assert (memory_mb[-1] - memory_mb[1]) * 1e6 / 1600 < 625
    # Work that grew with the log would make the last tenths several times the first.
    assert np.diff(cpu_s)[-3:].min() < 1.5 * np.diff(cpu_s)[:3].max()
