"""participants.tsv: groups of observers, and the names that a config gives its results."""

import json

import pytest
import rig

from psybooth.analysis import InputError, analyse, fit_sdt
from psybooth.analysis.logs.participants import read_participants
from psybooth.runner.record import Request, record
from psybooth.runner.storage.export import export
from psybooth.runner.storage.tidying import discard, move

BLOCK = rig.yes_no(repeats=20) | {
    "conditions": {"orientation_deg": [0, 45, 90]},
    "labels": {"orientation_deg": {0: "upright", 90: "flat"}, "dprime": "Sensitivity"},
    "reference": {"orientation_deg": 90},
}


def run(data, subject, group=None, block=BLOCK):
    config = rig.experiment(block)
    seed = int(subject)
    return record(
        Request(config, subject, "simulated", data=data, seed=seed, window=False, group=group)
    )


def test_groups_are_a_factor_with_their_interactions(tmp_path):
    for subject, group in zip("1234", ["control", "patient"] * 2, strict=True):
        run(tmp_path, subject, group)
    analysis = analyse(tmp_path, jobs=1)
    results = analysis.to_dict()
    assert {m["group"]["group"] for m in results["means"]} == {"control", "patient"}
    assert {e["test"] for e in results["interactions"]} == {"mixed"}
    paired = {e["reference"] for e in results["contrasts"] if e["test"] == "paired"}
    assert paired == {f"orientation_deg 90, group {name}" for name in ("control", "patient")}
    assert all(word in repr(analysis) for word in ("upright", "Sensitivity", "more. Of those"))
    assert "was not drawn" not in analysis.path.read_text("utf-8")
    assert fit_sdt(tmp_path, by="group").to_dict()["contrasts"] == results["contrasts"]


def test_a_group_that_contradicts_the_file_is_refused_before_any_trial(tmp_path):
    run(tmp_path, "1", "control")
    with pytest.raises(InputError, match="in the group control, not patient"):
        run(tmp_path, "1", "patient")
    with pytest.raises(InputError, match="write it in that case"):
        run(tmp_path, "2", "Control")
    assert len(list(tmp_path.glob("sub-*/ses-*"))) == 1


def test_the_file_follows_a_move_and_an_export_shares_no_private_column(tmp_path):
    data = tmp_path / "data"
    first, second = (run(data, subject).folder for subject in "12")
    rows = "participant_id,Group,name,site\r\nsub-1,control,A. Name,north\r\n2,patient,B,south\r\n"
    (data / "participants.tsv").write_text("\ufeff" + rows, "utf-8")
    list(move(first, "7", None))
    assert read_participants(data)["7"]["name"] == "A. Name" and "1" not in read_participants(data)
    discard(second, "unwell")
    assert read_participants(data)["2"]["group"] == "patient"
    assert "Left out of participants.tsv: name" in "".join(
        export(data, tmp_path / "out", keep=["site"])
    )
    shared = read_participants(tmp_path / "out")
    assert list(shared) == ["7"] and list(shared["7"].values())[:2] == ["control", "north"]
    assert list(json.loads((tmp_path / "out/participants.json").read_text())) == list(shared["7"])


@pytest.mark.parametrize(
    "setting",
    [
        {"labels": {"orientaton_deg": "Tilt"}},
        {"reference": {"orientation_deg": 30}},
        {"reference": "a"},
    ],
)
def test_unknown_labels_and_references_are_refused(setting):
    with pytest.raises(ValueError, match="this block has no"):
        rig.experiment(BLOCK | setting)
