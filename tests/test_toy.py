"""docs/architecture.md is true: a task and a method are each one file and a line or two."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import rig

ROOT = Path(__file__).parents[1]
CONFIG = {
    "observer": {"pse": 0.3, "sensory_sd": 0.01},
    "blocks": [
        {
            "task": "liking",
            "stimulus": {"kind": "gabor", "phase_deg": {"uniform": [0, 360]}},
            "conditions": {"frequency_cpd": [1, 2]},
            "levels": [0.1, 0.4, 0.5, 0.6],
            "repeats": 5,
        }
    ],
}


def test_a_toy_task_and_a_toy_method_give_a_report(tmp_path):
    copy = tmp_path / "psybooth"
    for folder in ("stimuli", "analysis", "experiments", "runner", "configs"):
        shutil.copytree(ROOT / folder, copy / folder)
    (copy / "__init__.py").touch()
    shutil.copy(ROOT / "tests/support/toy_method.py", copy / "analysis")
    shutil.copy(ROOT / "tests/support/toy_task.py", copy / "experiments/tasks")
    with (copy / "analysis/methods.py").open("a") as registry:
        registry.write("from .toy_method import fit_share\n")
    registry = copy / "experiments/tasks/registry.py"
    text = registry.read_text().replace(
        "from .mlds", "from .toy_task import LikingBlock\nfrom .mlds"
    )
    registry.write_text(text.replace("| MlcmBlock", "| MlcmBlock | LikingBlock"))

    rig.write_yaml(tmp_path / "toy.yaml", CONFIG)
    command = [sys.executable, "-c", "from psybooth.runner.cli.main import main; main()"]
    command += ["run", "toy.yaml", "--subject", "01", "--simulate", "--no-window", "--seed", "1"]
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    (report,) = tmp_path.glob("data/**/ses-01/report.html")
    assert "Share of responses" in report.read_text("utf-8")
    results = json.loads(report.with_name("results.json").read_text("utf-8"))["results"]
    shares = [each["share"]["value"] for each in results if each["analysis"] == "share"]
    assert shares == pytest.approx([0.75, 0.75])
