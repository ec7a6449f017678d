"""Sessions that an earlier release stored open, resume and pool, whatever has changed since."""

import json
import shutil
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import rig

from psybooth.analysis import InputError, analyse, read_session
from psybooth.analysis.logs import added_settings
from psybooth.analysis.logs.catalogue import catalogue
from psybooth.analysis.logs.pooling import pools
from psybooth.analysis.logs.upgrade import comparable
from psybooth.experiments.adaptive.quest import QuestPlus
from psybooth.experiments.adaptive.staircase import RATIOS
from psybooth.experiments.adaptive.triads import AdaptiveTriads
from psybooth.experiments.config import Experiment, Texts, load_experiment, presets
from psybooth.experiments.design.schedule import plan_runs
from psybooth.experiments.design.sequence import Sequence
from psybooth.experiments.simulation import model_answer
from psybooth.experiments.stimulus_settings.gabor import Gabor
from psybooth.runner.presenter import StopSitting
from psybooth.runner.record import Request, record
from psybooth.runner.storage.resuming import Wanted, differences

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
STORED = sorted(Path(__file__).parent.glob("format_*"))
CASES = sorted(path.stem for folder in STORED for path in folder.glob("*.yaml"))


@pytest.fixture
def lab(tmp_path):
    for folder in STORED:
        with zipfile.ZipFile(folder / "sessions.zip") as archive:
            archive.extractall(tmp_path)
        shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    return tmp_path


def run(lab, case, subject):
    config = load_experiment(lab / f"{case}.yaml", allow_code=True)
    if case == "two_intervals":
        options = {"subject": subject, "seed": None, "eye": "left"}
        return rig.record_on(rig.FakeDisplay(), config, lab / case, **options)
    return record(Request(config, subject, "simulated", data=lab / case, window=False))


def design(folder):
    """How often each run between two pauses has each kind of trial."""
    trials = read_session(folder).query("practice == 0").drop_duplicates("trial_id")
    cells = Counter()
    for row in trials.astype(object).where(trials.notna(), None).to_dict("records"):
        levels = (row.get("level"), frozenset(row.get(f"s{i}") for i in range(1, 5)))
        if row.get("track") or folder.parents[1].name == "adaptive_triads":
            levels = None
        kind = ("block", "condition", "standard", "test_position", "signal", "criterion_block")
        # A curve chooses the condition of each trial.
        row["condition"] = None if row.get("track") == "curve" else row["condition"]
        cells[*map(row.get, kind), row.get("track"), levels] += 1
    # Observers meet blocked conditions in different orders.
    if folder.parents[1].name == "quadruples":
        return Counter(cell[1:] for cell in cells.elements())
    return cells


def check_resumes_and_pools(lab, case):
    finished, unfinished = (lab / case / subject / "ses-01" for subject in ("sub-01", "sub-02"))
    before = {path: path.read_bytes() for path in unfinished.rglob("*.tsv")}
    assert len(read_session(unfinished)) == len(rig.rows(unfinished)) > 0
    outcome = run(lab, case, "02")
    assert (outcome.folder, outcome.finished) == (unfinished, True)
    assert all(path.read_bytes().startswith(content) for path, content in before.items())
    assert design(unfinished) == design(finished)

    assert run(lab, case, "01").folder.name == "ses-02"
    found = pools(read_session(finished.parent))
    assert found and all(set(pool.rows["session"]) == {"01", "02"} for pool in found)
    return found


@pytest.mark.parametrize("case", CASES)
def test_every_setting_added_since_has_its_entry(lab, case):
    sidecar = next((lab / case).rglob("*_events.json"))
    stored = json.loads(sidecar.read_text("utf-8"))["psybooth"]["config"]
    then, now = (
        comparable(config | {"texts": None}, "experiment")
        for config in (stored, load_experiment(lab / f"{case}.yaml").resolved())
    )
    assert list(differences(then, now)) == [], "add these to analysis/logs/added_settings.py"


@pytest.mark.parametrize("case", CASES)
def test_a_stored_session_opens_resumes_and_pools(lab, case):
    check_resumes_and_pools(lab, case)


@pytest.mark.parametrize("case", sorted(p.stem for old in STORED[:2] for p in old.glob("*.yaml")))
def test_a_released_session_goes_on_in_the_order_that_its_seed_gave_it(lab, case):
    (place,) = catalogue([lab / case / "sub-01"])
    stored, config = place.record, load_experiment(lab / f"{case}.yaml", allow_code=True)
    begun = Wanted(config, stored["mode"], None).as_begun(stored)
    trials = read_session(place.path).drop_duplicates("trial_id").set_index("trial_id", drop=False)
    runs = plan_runs(begun, stored["seed"], stored["counterbalance"])
    planned = {slot.fields["trial_id"]: slot.fields for run in runs for slot in run}
    # After a block that has stopped early, the trials are numbered afresh.
    for _, row in trials[trials["config_block"] == 1].iterrows():
        fields = {name: cell for name, cell in planned[row["trial_id"]].items() if cell is not None}
        assert fields == {name: row[name] for name in fields}


@pytest.mark.parametrize(("folder", "count"), [(STORED[0], 10), (STORED[1], 28)])
def test_a_session_of_each_released_preset_resumes_with_its_own_observer(
    tmp_path, monkeypatch, folder, count
):
    zipfile.ZipFile(folder / "presets.zip").extractall(tmp_path)
    observers = []

    def first_trial(presenter, trial):
        observers.append(presenter._experiment.observer.model_dump(mode="json"))
        raise StopSitting("enough")

    monkeypatch.setattr("psybooth.runner.model_responder.NoWindow.trial", first_trial)
    for data in tmp_path.iterdir():
        request = Request(load_experiment(data.name), "01", "simulated", data=data, window=False)
        assert record(request).done == 3
        stored = json.loads(min(data.rglob("*_events.json")).read_bytes())["psybooth"]["config"]
        assert comparable(observers[-1], "observer") == comparable(stored["observer"], "observer")
    assert len(observers) == count


def test_a_session_that_began_with_the_blanks_of_unshown_companions_ends_with_them(tmp_path):
    zipfile.ZipFile(STORED[1] / "lone_blanks.zip").extractall(tmp_path)
    config, data = load_experiment(tmp_path / "study.yaml"), tmp_path / "data"
    for subject, gaps_s, said in ("02", [0.7, 0.7], True), ("03", [0.5], False):
        folder = record(Request(config, subject, "simulated", data=data, window=False)).folder
        trials = read_session(folder)
        between = trials.eval("second_onset - onset - stimulus_duration").groupby(trials["sitting"])
        assert between.mean().tolist() == pytest.approx(gaps_s, abs=0.001)
        assert ("a blank of 200 ms" in analyse(folder, jobs=1).to_dict()["methods"]) == said


def test_a_stored_block_has_the_name_that_a_new_one_gets(lab):
    run(lab, "mask_level", "01")
    assert len(set(read_session(lab / "mask_level" / "sub-01")["settings"])) == 1


def test_the_model_observer_matters_only_to_a_simulated_session(lab):
    for case in ("two_intervals", "quest"):
        config = lab / f"{case}.yaml"
        config.write_text(config.read_text().replace("delta2: 0.8", "delta2: 0.9"))
    assert run(lab, "two_intervals", "02").folder.name == "ses-01"
    with pytest.raises(InputError, match=r"observer\.delta2"):
        run(lab, "quest", "02")


def test_another_sessions_table_is_noticed_without_a_checksum(lab):
    config, said = load_experiment(lab / "triads.yaml"), []
    request = Request(config, "02", "simulated", data=lab / "triads", window=False)
    other, own = sorted(lab.glob("triads/**/*.tsv"))
    rows = len(own.read_bytes().splitlines())
    own.write_bytes(other.read_bytes())
    with pytest.raises(InputError, match="belongs to another session"):
        record(request)
    own.write_bytes(b"".join(other.read_bytes().splitlines(keepends=True)[:rows]))
    record(request, say=said.append)
    assert "Check that this log belongs to this subject" in said[0]


def test_a_new_setting_strands_nothing_once_it_has_its_entry(lab, monkeypatch):
    resolved, definition = Experiment.resolved, Gabor.definition

    def with_new_setting(experiment):
        config = resolved(experiment)
        config["blocks"][0]["stimulus"]["wobble_hz"] = 0.0
        return config

    monkeypatch.setattr(Experiment, "resolved", with_new_setting)
    monkeypatch.setattr(Gabor, "definition", lambda self: definition(self) | {"wobble_hz": 0.0})
    with pytest.raises(InputError, match="wobble_hz"):
        run(lab, "quest", "02")
    monkeypatch.setitem(added_settings.AS_BEFORE, "gabor.wobble_hz", 0.0)
    check_resumes_and_pools(lab, "quest")


def test_blocks_are_told_apart_by_a_setting_that_must_now_agree(lab):
    found = check_resumes_and_pools(lab, "before_and_after")
    assert [set(pool.rows["config_block"]) for pool in found] == [{1}, {2}, {3}]


def test_a_reworded_default_text_strands_nothing(lab, monkeypatch):
    reworded = Texts.model_construct(set(), go_on="Press the space bar.")
    monkeypatch.setattr(
        f"{__name__}.load_experiment",
        lambda *args, load=load_experiment, **options: load(*args, **options).model_copy(
            update={"texts": reworded}
        ),
    )
    check_resumes_and_pools(lab, "criteria")


@pytest.mark.parametrize("case", ["triads", "quadruples", "two_intervals", "criteria", "quest"])
def test_a_changed_random_stream_strands_nothing(lab, monkeypatch, case):
    monkeypatch.setattr(
        np.random, "default_rng", lambda seed: np.random.Generator(np.random.Philox(seed))
    )
    check_resumes_and_pools(lab, case)


@pytest.mark.parametrize("preset", sorted(set(presets()) - {"monitor"}))
def test_every_preset_resumes_from_trials_that_another_stream_drew(preset):
    config, rows = load_experiment(preset), []
    begun = Sequence(config, seed=1)
    for _ in range(30):
        trial = begun.next_trial()
        rows.append(begun.row(trial, model_answer(config, trial)[0]))
        begun.update(rows[-1])
    assert Sequence(config, seed=2, logged=rows).next_trial().fields["trial_id"] == 31


@pytest.mark.parametrize("case", ["adaptive_triads", "ternary_staircase", "yes_no_tracks"])
def test_a_changed_adaptive_rule_strands_nothing(lab, monkeypatch, case):
    monkeypatch.setitem(RATIOS, 2, 0.9)
    monkeypatch.setattr(QuestPlus, "level", 0.2)
    monkeypatch.setattr(AdaptiveTriads, "propose", lambda self, rng: (0, 2, 4))
    check_resumes_and_pools(lab, case)


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("repeats: 3", "repeats: 4", r"blocks\[0\].repeats: was 3, is now 4"),
        ("kind: plane", "kind: plane, dot_deg: 0.4", "dot_deg: was 0.5, is now 0.4"),
        ("Vielen Dank.", "Danke.", "texts.finished"),
    ],
)
def test_a_config_that_was_really_changed_is_refused(lab, old, new, named):
    config = lab / "triads.yaml"
    config.write_text(config.read_text().replace(old, new))
    with pytest.raises(InputError, match=named):
        run(lab, "triads", "02")
