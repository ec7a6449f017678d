import hashlib
import json

import numpy as np
import pytest
import rig
from PIL import Image

from psybooth.analysis.errors import InputError
from psybooth.experiments.config import load_experiment
from psybooth.experiments.showing.displayable import check_displayable

FUNCTION = """
from pathlib import Path
import numpy as np
Path(__file__).with_name("ran").touch()

def noise(level, x_deg, y_deg, rng, mean=30):
    return mean + 10 * level + rng.uniform(-1, 1, x_deg.shape)
"""
LEVELS = [1, 2, 3, 4]


def load(tmp_path, stimulus, allow_code=True, **changes):
    shared = {"stimulus": stimulus | {"width_deg": 4}, "levels": LEVELS} | changes
    blocks = [task(**shared) for task in (rig.triads, rig.two_intervals, rig.yes_no, rig.rating)]
    path = rig.write_yaml(tmp_path / "own.yaml", {"blocks": blocks, "observer": rig.OBSERVER})
    return load_experiment(path, allow_code=allow_code)


@pytest.fixture
def images(tmp_path):
    files = {level: [f"{level}_{i}.png" for i in range(2)] for level in [0, *LEVELS]}
    for level, names in files.items():
        for index, name in enumerate(names):
            Image.new("RGB", (40, 20), (60 * level, 188, 255 * index)).save(tmp_path / name)
    return {"kind": "images", "images": files, "black_cd_m2": 1, "white_cd_m2": 101}


@pytest.fixture
def function(tmp_path):
    (tmp_path / "mine.py").write_text(FUNCTION)
    return {"kind": "function", "file": "mine.py", "function": "noise", "parameters": {"mean": 30}}


def pictures_and_rows(config, data):
    display = rig.FakeDisplay()
    outcome = rig.record_on(display, config, data)
    pictures = dict.fromkeys(
        p for kind, scene, _ in display.events if kind == "flip" for p in scene.pictures
    )
    logged = []
    for row in rig.rows(outcome.folder):
        levels = [row["s1"], row["s2"], row["s3"]] if "s1" in row else [row["level"]]
        if "test_position" in row:
            levels.insert(row["test_position"] == "1", "0")
        samples = row["samples"].split("|")
        logged += [(float(level), samples[i % len(samples)]) for i, level in enumerate(levels)]
    assert len(pictures) == len(logged) > 50
    sidecars = [json.loads(path.read_text())["psybooth"] for path in outcome.folder.rglob("*.json")]
    assert len(sidecars) == 4
    return list(zip(pictures, logged, strict=True)), sidecars[0]


def test_images_work_in_every_task_decoded_once_in_colour_and_as_logged(tmp_path, images):
    pairs, record = pictures_and_rows(load(tmp_path, images), tmp_path / "data")
    red = [0, 0.04519, 0.18782, 0.45641, 0.87137]  # sRGB 0, 60, 120, 180 and 240.
    for picture, (level, sample) in pairs:
        assert (picture.box.width, picture.box.height) == (67, 34)
        expected = 1 + 100 * np.array([red[int(level)], 0.50289, int(sample) - 1])
        np.testing.assert_allclose(20 + picture.at(0)[10, 10], expected, atol=0.01)
    assert (
        record["file_hashes"]["1_0.png"]
        == hashlib.sha256((tmp_path / "1_0.png").read_bytes()).hexdigest()
    )
    assert record["conditions"]["image"]["stimulus"]["colour"] == "uncalibrated"


def test_a_function_works_in_every_task_and_analysis_never_runs_it(tmp_path, function):
    pairs, record = pictures_and_rows(load(tmp_path, function), tmp_path / "data")
    for picture, (level, _) in pairs:
        assert 20 + picture.at(0).mean() == pytest.approx(30 + 10 * level, abs=0.05)
    assert len({picture.at(0)[0, 0] for picture, _ in pairs}) == len(pairs)
    assert record["file_hashes"] == {"mine.py": hashlib.sha256(FUNCTION.encode()).hexdigest()}
    (tmp_path / "ran").unlink(missing_ok=True)
    rig.psybooth("analyse", tmp_path / "data", cwd=tmp_path, check=False)
    assert list((tmp_path / "data").rglob("report.html"))
    assert not (tmp_path / "ran").exists()


def test_code_runs_only_when_it_is_allowed(tmp_path, function):
    with pytest.raises(InputError, match="--allow-code"):
        check_displayable(load(tmp_path, function, allow_code=False), rig.monitor())
    assert not (tmp_path / "ran").exists()


def test_conditions_vary_a_functions_parameters_and_too_much_light_is_refused(tmp_path, function):
    with pytest.raises(InputError, match=r"needs 2.* cd/m²"):
        check_displayable(load(tmp_path, function, conditions={"mean": [30, 200]}), rig.monitor())


def test_a_failing_function_is_reported_with_its_line(tmp_path, function):
    (tmp_path / "mine.py").write_text("def noise(*args, **keys):\n    return 1 / 0\n")
    with pytest.raises(InputError, match=r"mine.py:2: noise failed at level \d: ZeroDivisionError"):
        check_displayable(load(tmp_path, function), rig.monitor())


def test_an_image_that_changes_during_a_session_stops_it(tmp_path, images):
    def swap(scene, frame):
        if scene.pictures:
            for level in LEVELS:
                Image.new("RGB", (40, 20)).save(tmp_path / f"{level}_0.png")
        return 0

    with pytest.raises(InputError, match="changed while the session was running"):
        rig.record_on(rig.FakeDisplay(drops=swap), load(tmp_path, images), tmp_path / "data")
    with pytest.raises(InputError, match=r"file_hashes\.1_0\.png: was"):
        rig.record_on(rig.FakeDisplay(), load(tmp_path, images), tmp_path / "data")


def test_missing_unreadable_and_oversized_images_are_all_named(tmp_path, images):
    (tmp_path / "1_0.png").unlink()
    (tmp_path / "2_0.png").write_text("not a picture")
    Image.new("1", (9000, 2)).save(tmp_path / "3_0.png")
    with pytest.raises(InputError, match=r"(?s)no such file.*not an image.*at most 8192 pixels"):
        load(tmp_path, images)
