"""Every registered task does all that a task must. A new one needs an example here."""

import json
from typing import get_args

import numpy as np
import pytest
import rig

from psybooth.analysis import InputError, analyse, read_session
from psybooth.analysis.logs.tasks import TASKS
from psybooth.experiments.config.settings import models_in
from psybooth.experiments.design.sequence import Sequence
from psybooth.experiments.planning.precision import simulate_block
from psybooth.experiments.planning.study import Workers
from psybooth.experiments.showing.displayable import check_displayable
from psybooth.experiments.tasks.registry import AnyBlock
from psybooth.runner.record import record_simulated

EXAMPLES = {
    "mlds": rig.triads(stimulus={"kind": "plane", "aperture_deg": 3, "dot_cd_m2": 5}, repeats=8),
    "two-presentation": rig.two_intervals(levels=[0.03, 0.1, 0.2, 0.4], repeats=20),
    "yes-no": rig.yes_no(repeats=30),
    "rating": rig.rating(repeats=40),
    "classify": rig.classify(repeats=20),
    "choice": rig.choice(repeats=21),
    "adjust": rig.adjust(repeats=12),
    "mlcm": {
        "task": "mlcm",
        "stimulus": rig.classify()["stimulus"],
        "dimensions": {"orientation_deg": [-2, 0, 2], "phase_deg": [0, 90]},
        "repeats": 6,
        "timing": rig.classify()["timing"],
    },
}
FLASH = {"kind": "gabor", "contrast": 0.05, "phase_deg": {"uniform": [0, 360]}}
EXTRAS = {
    "before": {"cue": {"stimulus": FLASH, "duration_ms": 50, "follow_target": True}},
    "with": {"veil": {"stimulus": FLASH}},
    "after": {"mask": {"stimulus": FLASH, "duration_ms": 50}},
    "conditions": [{"name": "near"}, {"name": "late", "set": {"mask.blank_ms": 50}}],
    "practice": {"trials": 2},
}
every_task = pytest.mark.parametrize("task", EXAMPLES)


def test_every_task_has_a_record_and_an_example():
    blocks = {get_args(b.model_fields["task"].annotation)[0]: b for b in models_in(AnyBlock)}
    assert (
        set(blocks) == set(EXAMPLES) == {block.log.name for block in blocks.values()} <= set(TASKS)
    )


@every_task
def test_a_session_with_companions_and_conditions_can_be_shown_resumed_and_reported(
    task, load, tmp_path
):
    block = EXAMPLES[task] | EXTRAS | {"timing": EXAMPLES[task]["timing"] | {"stimulus_ms": 50}}
    block["with"] = EXAMPLES[task].get("with", {}) | EXTRAS["with"]
    config = load(block, sitting_limit_min=0.25)
    check_displayable(config, rig.monitor())
    folder = record_simulated(config, subject="01", data=tmp_path / "resumed", seed=1)
    whole = load(block)
    unbroken = record_simulated(whole, subject="01", data=tmp_path / "unbroken", seed=1)
    assert rig.rows(folder, rig.MEASURED) == rig.rows(unbroken, rig.MEASURED)

    trials = read_session(folder)
    assert trials["sitting"].max() > 1 and len(trials) == config.blocks[0].trial_count()
    assert set(trials["mask.blank_ms"]) == {0, 50} and trials["cue.phase_deg"].nunique() > 10
    analysis = analyse(folder, jobs=1)
    results = json.loads(json.dumps(analysis.to_dict(), allow_nan=False))["results"]
    assert {"near", "late"} <= {each["group"]["condition"] for each in results}
    assert not [each["error"] for each in results if "error" in each]
    assert "<img" in analysis.path.read_text("utf-8")

    (table,) = folder.rglob("*.tsv")
    header, *rows = (line.split("\t") for line in table.read_text("utf-8").splitlines())
    rows[-1][header.index("response")] = "n/a"
    table.write_text("".join("\t".join(row) + "\n" for row in [header, *rows]), "utf-8")
    with pytest.raises(InputError, match="response"):
        read_session(folder)


@pytest.mark.parametrize("task", sorted(EXAMPLES.keys() - {"adjust"}))
def test_each_key_has_a_response_and_the_model_observer_a_chance_for_each(task, load):
    config = load(EXAMPLES[task])
    (block,), sequence = config.blocks, Sequence(config, 0)
    trial = sequence.next_trial()
    chances = block.probabilities(config.model_observer(block), trial.fields)
    responses = [sequence.row(trial, key)["response"] for key in block.answer_keys.values()]
    assert responses == list(block.responses) and len(chances) == len(set(responses))
    assert sum(chances) == pytest.approx(1) and min(chances) >= 0


@every_task
def test_simulate_knows_the_truth_of_something_that_it_estimates(task, load):
    config = load(EXAMPLES[task])
    (block,) = config.blocks
    found = simulate_block(
        block, [config.model_observer(block)], name=task, runs=1, seed=[0], workers=Workers(1)
    )
    assert any(np.isfinite(each.bias[-1]) for each in found.precisions)


@every_task
@pytest.mark.parametrize("change", [{"repeets": 2}, {"repeats": 0}, {"vary": "nothing"}])
def test_bad_input_names_its_line_and_key(task, refusal, change):
    (line,) = refusal(EXAMPLES[task] | change).splitlines()
    assert f"blocks[0].{next(iter(change))}: " in line
