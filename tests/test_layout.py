"""Who may import what, and what an installed copy holds."""

import ast
import importlib
import shutil
import subprocess
import sys
import time
import zipfile
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
import rig

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "stimuli": set(),
    "analysis": set(),
    "experiments": {"stimuli", "analysis"},
    "runner": {"stimuli", "analysis", "experiments"},
}
HARDWARE = ROOT / "runner" / "devices"
TOOLKITS = ("psychopy", "pyglet", "psychtoolbox")
UV = str(Path(sys.executable).with_name("uv"))


def imports(path):
    """Each imported module's full name, and whether it is imported at the top level."""
    tree, package = (
        ast.parse(path.read_text("utf-8")),
        ["psybooth", *path.relative_to(ROOT).parts[:-1]],
    )
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, node in tree.body) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else []
            for alias in node.names:
                yield ".".join([*base, *filter(None, [node.module]), alias.name]), node in tree.body


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_each_folder_imports_only_what_it_may(folder):
    paths = list((ROOT / folder).rglob("*.py"))
    assert len(paths) > 5
    for path in paths:
        for name, at_top in imports(path):
            if name.startswith("psybooth."):
                assert name.split(".")[1] in MAY_IMPORT[folder] | {folder}, (path, name)
            if name.startswith(TOOLKITS):
                assert path.is_relative_to(HARDWARE) and not at_top, (path, name)


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and for type checkers count too."""
    paths = [path for folder in MAY_IMPORT for path in (ROOT / folder).rglob("*.py")]
    modules = {".".join(["psybooth", *p.relative_to(ROOT).with_suffix("").parts]): p for p in paths}
    # A package stands for all that it exports.
    for package in ("config/__init__.pyi", "observer/__init__.py"):
        modules[f"psybooth.experiments.{Path(package).parent}"] = ROOT / "experiments" / package
    graph = {
        module: {n for name, _ in imports(path) for n in (name, name.rpartition(".")[0])}
        & modules.keys()
        for module, path in modules.items()
    }
    assert "psybooth.analysis.results" in graph["psybooth.analysis.jobs"]
    assert len(list(TopologicalSorter(graph).static_order())) == len(modules)


@pytest.mark.parametrize(
    "words",
    [
        ["--help"],
        ["fit", "mlds", "--help"],
        ["check", "slant-mlds-adaptive"],
        ["check", "contrast-yesno"],
    ],
)
def test_help_and_check_load_no_psychopy_matplotlib_or_pandas(words):
    code = "from psybooth.runner.cli.main import main; main()"
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", code, *words],
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "typer" in loaded and not loaded & {"matplotlib", "pandas", *TOOLKITS}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The files that git would hold, committed to a new repository."""
    folder = tmp_path_factory.mktemp("repository")
    for name in [*MAY_IMPORT, "configs"]:
        shutil.copytree(ROOT / name, folder / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "Test"]):
        subprocess.run(["git", *words], cwd=folder, check=True)
    return folder


def installed(target, folder):
    """The command of an environment that holds only this copy, with the libraries borrowed."""
    subprocess.run([UV, "venv", "-q", "--python", sys.executable, folder / "venv"], check=True)
    subprocess.run(
        [UV, "pip", "install", "-q", "--python", folder / "venv", "--no-deps", target], check=True
    )
    # A folder named in a .pth file does not bring in the checkout's own.
    (site,) = folder.glob("venv/lib/*/site-packages")
    (site / "libraries.pth").write_text(str(Path(pytest.__file__).parents[1]))
    return folder / "venv/bin/psybooth"


def test_from_the_wheel_the_demo_shows_trials_with_no_display(repository, tmp_path, monkeypatch):
    subprocess.run([UV, "build", "-q", "--wheel", "-o", tmp_path, repository], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    tracked = subprocess.check_output(["git", "ls-files", "*/*"], cwd=repository, text=True)
    assert {f"psybooth/{name}" for name in tracked.split()} <= set(
        zipfile.ZipFile(wheel).namelist()
    )
    monkeypatch.delenv("DISPLAY", raising=False)
    words = [installed(wheel, tmp_path), "demo", "--seed", "1"]
    with subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as demo:
        deadline = time.monotonic() + 60
        while len(rig.rows(tmp_path)) < 3 and demo.poll() is None and time.monotonic() < deadline:
            time.sleep(0.1)
        demo.terminate()
        said = demo.communicate()[0]
    assert "on a virtual screen" in said and "Stopped by SIGTERM" in said
    assert len(rig.rows(tmp_path)) >= 3


def test_installed_from_git_a_session_is_run_and_reported(repository, tmp_path):
    command = installed(f"git+{repository.as_uri()}", tmp_path)
    words = "run", "demo", "--subject", "01", "--simulate", "--no-window", "--seed", "1"
    done = subprocess.run([command, *words], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "All 60 trials are saved" in done.stdout, done.stderr
    assert list(tmp_path.glob("data/simulated/derivatives/psybooth/**/report.html"))


def test_no_analysis_packages_import_each_other_in_a_circle():
    graph = {}
    for path in (ROOT / "analysis").glob("*/**/*.py"):
        used = {name.split(".")[2] for name, _ in imports(path) if name.startswith("psybooth.")}
        package = path.relative_to(ROOT).parts[1]
        graph.setdefault(package, set()).update(used - {package})
    graph = {package: used & graph.keys() for package, used in graph.items()}
    assert graph["inference"] <= {"numerics", "logs"} and "inference" in graph["mlds"]
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)


def test_every_benchmark_and_validation_can_be_imported():
    paths = [path for path in (ROOT / "benchmarks").rglob("*.py") if path.stem != "__main__"]
    assert len(paths) > 30
    for path in paths:
        importlib.import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))


def test_a_class_name_means_one_thing():
    names = Counter(
        node.name
        for folder in MAY_IMPORT
        for path in (ROOT / folder).rglob("*.py")
        for node in ast.parse(path.read_text("utf-8")).body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    )
    assert len(names) > 100 and [name for name, count in names.items() if count > 1] == []
