"""Each page's examples run, in order, in an empty folder."""

import re
import shlex
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from psybooth.analysis.logs.tasks import TASKS, columns
from psybooth.runner.cli.main import app

pytestmark = pytest.mark.pictures
ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def commands(text, prompt):
    lines = text.replace("\\\n", " ").splitlines()
    found = (re.match(rf"{prompt}(?:psybooth|\./booth) (?!test)(.*)", line) for line in lines)
    return [shlex.split(match[1], comments=True) for match in found if match]


def name(page):
    return page.relative_to(ROOT).as_posix()


RUNNABLE = [
    page for page in PAGES if any(kind in ("python", "console") for kind, _ in blocks(page))
]


@pytest.mark.parametrize("page", RUNNABLE, ids=name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for kind, text in blocks(page):
        if file := re.match(r"# ([\w.-]+\.(?:yaml|csv|py))\n", text):
            Path(file[1]).write_text(text[file.end() :], "utf-8")
        elif kind == "python":
            exec(compile(text, name(page), "exec"), names)
        elif kind == "console":
            assert commands(text, r"\$ "), text
            for words in commands(text, r"\$ "):
                done = CliRunner().invoke(app, words, catch_exceptions=False)
                assert done.exit_code == 0, (words, done.output)


def test_commands_that_need_a_booth_or_minutes_name_real_options():
    texts = [text for page in PAGES for kind, text in blocks(page) if kind in ("text", "sh")]
    listed = [words for text in texts for words in commands(text, r"(?:\$ )?")]
    assert len(listed) > 8
    for words in listed:
        command = typer.main.get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {option for parameter in command.params for option in parameter.opts}
        assert {word for word in words if re.match("--?[a-z]", word)} <= known, words


def test_every_link_leads_somewhere_and_every_page_is_linked():
    linked = set()
    for page in PAGES:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page, target)
            linked.add((page.parent / target).resolve())
    assert set(PAGES[1:]) <= linked


@pytest.mark.parametrize("task", TASKS)
def test_every_log_column_is_documented(task):
    page = (ROOT / "docs/data.md").read_text("utf-8")
    assert [column for column in columns(task) if f"| `{column}` |" not in page] == []
