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
