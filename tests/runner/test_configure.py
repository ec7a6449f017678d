"""`new`, `check` and the lists of commands."""

import re

import pytest
import rig
from typer.testing import CliRunner

from psybooth.experiments.config import presets
from psybooth.runner.cli.main import app


def said(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).output


@pytest.mark.parametrize("group", [[], ["fit"]])
def test_no_description_of_a_command_is_cut_short(group):
    commands = said(*group, "--help").partition("Commands:")[2]
    assert commands and "..." not in commands


def test_new_lists_each_preset_apart_from_a_whole_sentence_about_it():
    lines = [re.fullmatch(r"(\S+)  +\S.*[.?]", line) for line in said("new").splitlines()]
    assert [line and line[1] for line in lines] == sorted(presets())


def test_check_calls_a_block_by_the_name_that_the_user_gave(tmp_path):
    blocks = [rig.classify(name="near vertical"), rig.classify()]
    output = said("check", rig.write_yaml(tmp_path / "two.yaml", {"blocks": blocks}))
    assert "Block 1, near vertical (classify)" in output
    assert "Block 2, orientation (classify)" in output


def test_check_points_out_a_word_in_braces_that_names_no_key(tmp_path):
    block = rig.classify(instructions="Press {left} or {more}.")
    output = said("check", rig.write_yaml(tmp_path / "typo.yaml", {"blocks": [block]}))
    assert "will show {left} as typed" in output and "show {more}" not in output


def test_checks_minutes_count_the_long_adaptor_after_each_pause(tmp_path):
    adaptor = {"stimulus": rig.GABOR | {"contrast": 0.5}, "duration_ms": 50}
    adaptor |= {"first_duration_ms": 120_000}
    block = rig.classify(repeats=5, break_every=4, before={"adaptor": adaptor})
    output = said("check", rig.write_yaml(tmp_path / "adapt.yaml", {"blocks": [block]}))
    assert "20 trials, about 10 min" in output


def test_check_names_a_result_that_the_design_cannot_give(tmp_path):
    asked = [{"measure": "dprime", "by": ["level"], "label": "Apart"}, {"measure": "dprime"}]
    block = rig.yes_no(levels=[0.1, 0.2], repeats=20, analyse=asked)
    output = said("check", rig.write_yaml(tmp_path / "apart.yaml", {"blocks": [block]}))
    assert output.count("cannot be fitted") == 1 and "“Apart”" in output and "no noise" in output
