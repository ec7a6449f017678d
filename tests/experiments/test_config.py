import json
import re
from pathlib import Path

import pytest
import rig

from psybooth.analysis.errors import InputError
from psybooth.experiments.config import load_experiment, presets
from psybooth.experiments.schema import generated_files
from psybooth.experiments.showing.displayable import check_displayable
from psybooth.runner.profiles import monitor_for

GOOD = """\
blocks:
  - task: mlds
    stimulus:
      kind: plane
    levels: [0, 20, 40, 60]
    repeats: 2
"""
EXPERIMENTS = sorted(set(presets()) - {"monitor"})


def load(tmp_path, text):
    path = tmp_path / "slant.yaml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_experiment(path)


def complaints(tmp_path, text):
    with pytest.raises(InputError) as caught:
        load(tmp_path, text)
    return str(caught.value).replace(f"{tmp_path}/", "").splitlines()


def test_all_mistakes_come_at_once_with_file_line_value_and_mend(tmp_path):
    text = GOOD.replace("60]", "95]") + (
        "    break_evry: 5\n    timing: {gap_ms: fast}\n    repeats: 3\n"
        "    keys: {first: a, second: a}\n"
    )
    levels, unknown, wrong_type, duplicate, keys = complaints(tmp_path, text)
    assert re.match(r"slant.yaml:5: blocks\[0\].levels: .*95°.*stay within ±85", levels)
    assert unknown == 'slant.yaml:7: blocks[0].break_evry: unknown key; did you mean "break_every"?'
    assert re.match(
        r'slant.yaml:8: blocks\[0\].timing.gap_ms: got "fast"; it must be a number', wrong_type
    )
    assert duplicate == "slant.yaml:9: blocks[0].repeats: duplicate key, also on line 6; keep one"
    assert re.match(r'slant.yaml:10: blocks\[0\].keys: .* both on the key "a"; give each', keys)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("repeats: 2", "repeets: 2", ':6: blocks[0].repeets: unknown key; did you mean "repeats"?'),
        ("repeats: 2", "repeats: 0", ":6: blocks[0].repeats: got 0; it must be greater"),
        (
            "repeats: 2",
            "repeats: true",
            ":6: blocks[0].repeats: got True; it must be a whole number",
        ),
        ("repeats: 2", "repeats: 50000", "a session holds at most 100,000"),
        (
            "task: mlds",
            "task: mdls",
            ':2: blocks[0].task: "mdls" is not a choice; did you mean "mlds"?',
        ),
        (
            "kind: plane",
            "kind: plane\n      dot_dgr: 1",
            ':5: blocks[0].stimulus.dot_dgr: unknown key; did you mean "dot_deg"?',
        ),
        ("kind: plane", "kind: plane\n      dot_deg: .nan", "finite"),
        ("kind: plane", "kind: plane\n      dot_deg: 0,5", "decimal point"),
        ("kind: plane", "kind: plane\n      coverage: 0.6", "keep coverage under 0.43"),
        ("[0, 20, 40, 60]", "[0, 20, 20, 60]", "20 is listed twice"),
        ("[0, 20, 40, 60]", "[1,5, 20,7, 40]", "is 1,5 one number?"),
        ("[0, 20, 40, 60]", "[0, 20, 40]", "at least 4 levels"),
        ("[0, 20, 40, 60]", "{from: 0, to: 70, step: 15}", "must end on `to`"),
        ("[0, 20, 40, 60]", "{from: 0, to: 70, stp: 10}", 'did you mean "step"?'),
        ("[0, 20, 40, 60]", "{from: 0, to: 70, step: 1e-9}", "more than 500 levels"),
        ("    repeats", "\trepeats", ":6: not valid YAML"),
        ("repeats: 2", "repeats: 2\n    name: =1+1", "begin a name with a letter"),
        ("repeats: 2", "repeats: 2\n    keys: {first: escape}", "neither can answer"),
        (
            "repeats: 2",
            "repeats: 2\n    conditions: {dot_dg: [1]}",
            ":7: blocks[0].conditions.dot_dg: unknown key",
        ),
        (
            "repeats: 2",
            "repeats: 2\n    instructions: !!python/object/apply:os.getcwd []",
            "not valid YAML",
        ),
    ],
)
def test_one_mistake_gives_one_line(tmp_path, old, new, expected):
    (line,) = complaints(tmp_path, GOOD.replace(old, new))
    assert expected in line


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_yaml_saved_by_notepad_gives_the_clean_result(tmp_path, encoding):
    text = GOOD + "    instructions: |\n      Drücke 8.3°\n      zwei\n"
    notepad = load(tmp_path, text.replace("\n", "\r\n").encode(encoding))
    assert notepad.resolved() == load(tmp_path, text).resolved()


def test_ansi_text_is_refused_with_the_mend(tmp_path):
    assert "save it as UTF-8" in complaints(tmp_path, (GOOD + "# 8.3°\n").encode("cp1252"))[0]


def test_yes_and_no_stay_text_and_exponents_are_numbers(tmp_path):
    text = "blocks:\n- {task: yes-no, stimulus: {kind: gabor}, levels: [1e-3], repeats: 1, "
    text += "keys: {yes: y, no: n}}"
    (block,) = load(tmp_path, text).blocks
    assert (block.answer_keys, block.levels) == ({"no": "n", "yes": "y"}, [0.001])


def test_anchors_and_merges_share_settings_between_blocks(tmp_path):
    text = GOOD.replace("  - task", "  - &first\n    task") + "  - {<<: *first, repeats: 5}\n"
    assert [block.repeats for block in load(tmp_path, text).blocks] == [2, 5]


@pytest.mark.parametrize(
    "text",
    [
        "a0: &a0 [x, x]\n"
        + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}x]\n" for i in range(12)),
        "a: &a [*a]",
        "a: " + "[" * 5000,
        "#" * 600_000,
    ],
    ids=["aliases", "cycle", "depth", "size"],
)
def test_oversized_yaml_is_refused_by_a_stated_limit(tmp_path, text):
    assert "at most" in complaints(tmp_path, text)[0]


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_every_preset_can_be_shown_on_the_example_monitor(name):
    config = load_experiment(name)
    check_displayable(config, monitor_for(config, None))
    assert config.observer is not None


def test_the_slant_presets_have_the_papers_design():
    (scaling,), (forced,) = (load_experiment(n).blocks for n in ("slant-mlds", "slant-2ifc"))
    assert (scaling.trial_count(), scaling.break_every, scaling.levels) == (
        840,
        56,
        [*range(0, 80, 10)],
    )
    assert (forced.trial_count(), forced.break_every) == (640, 64)
    assert [(s.standard, len(s.levels)) for s in forced.standards] == [
        (x, 8) for x in (26, 37, 53, 64)
    ]
    assert scaling.stimulus.definition() == forced.stimulus.definition()


def test_the_published_schemas_and_reference_are_up_to_date():
    root = Path(__file__).parents[2]
    for path, text in generated_files().items():
        assert (root / path).read_text("utf-8") == text, "run python -m psybooth.experiments.schema"
    schema = json.loads((root / "configs/experiment.schema.json").read_text("utf-8"))
    assert schema["$defs"]["Plane"]["additionalProperties"] is False


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"stimulus": rig.GABOR | {"background_cd_m2": 100}}, "but the monitor gives 0.2 to 110"),
        ({"levels": [1.0], "stimulus": rig.GABOR | {"background_cd_m2": 58}}, "level 1 needs"),
        ({"stimulus": rig.GABOR | {"frequency_cpd": 9}}, "Nyquist"),
        ({"stimulus": rig.GABOR | {"position_deg": [17, 0]}}, "runs off the screen"),
        ({"stimulus": rig.GABOR | {"sd_deg": 100}}, "runs off the screen"),
        ({"layout": "side-by-side", "spacing_deg": 2}, "overlaps"),
        ({"timing": {"stimulus_ms": 25}}, "stimulus_ms of 25 would last 33.3 ms at 60 Hz"),
        ({"timing": {"stimulus_ms": 100, "ramp_ms": 5}}, "within one frame"),
        ({"instructions": "按"}, "has no 按"),
    ],
)
def test_what_a_monitor_cannot_show_is_refused(changes, expected):
    with pytest.raises(InputError, match=expected):
        check_displayable(rig.experiment(rig.two_intervals(**changes)), rig.monitor())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((f"%YAML {v}\n---\n{GOOD}", ":1: psybooth reads YAML 1.2") for v in ("1.1", "1.3")),
        (f"%YAML 2.0\n---\n{GOOD}", ":1: not valid YAML"),
        *(
            (GOOD + f"    name: {value}\n", ":7: ")
            for value in ("!!bool maybe", "!!int x", "!!float ''", "!!timestamp x", "2027-13-45")
        ),
        (GOOD.replace("[0, 20, 40, 60]", "[0, 12,5, 25.0, 37,6]"), "is 12,5 one number?"),
        (GOOD.replace("[0, 20, 40, 60]", "[0, 12,5, 25]"), "is 12,5 one number?"),
        (GOOD + "    observer: {scale: {kind: table, points: {0.5: 1, .5: 2, 1: 3}}}\n", "duplic"),
        (GOOD + "    observer: {scale: {kind: table, points: {0.5: 1, 5e-1: 2, 1: 3}}}\n", "dupl"),
        (GOOD.replace("kind: plane", "kind: plane\n      size_deg: 3"), "unknown key; use "),
    ],
)
def test_odd_yaml_gets_a_message_with_its_line(tmp_path, text, expected):
    assert expected in complaints(tmp_path, text)[0]


@pytest.mark.parametrize("levels", ["[0,20,40,60]", "[0,20,\n      40,60]", "[0.0,20, 40, 60]"])
def test_commas_that_can_only_divide_numbers_need_no_space(tmp_path, levels):
    text = "%YAML 1.2\n---\n" + GOOD.replace("[0, 20, 40, 60]", levels)
    assert load(tmp_path, text).blocks[0].levels == [0, 20, 40, 60]
