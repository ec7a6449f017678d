"""What holds for every registered method."""

import inspect
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import rig
import typer

import psybooth.analysis
from psybooth.analysis import InputError, analyse
from psybooth.analysis.logs.tasks import format_named
from psybooth.analysis.methods import METHODS
from psybooth.analysis.plotting import save
from psybooth.experiments.config import load_experiment, presets
from psybooth.experiments.planning.precision import simulate_block
from psybooth.experiments.planning.study import Workers
from psybooth.runner.cli.fit import app
from psybooth.runner.record import record_simulated

pytestmark = pytest.mark.pictures
OWN_CONFIGS = {
    "settings": rig.adjust(repeats=10),
    "confidence": rig.two_intervals(
        levels=[0.1], repeats=200, then=[{"name": "confidence", "scale": 4}]
    ),
}
"""For methods whose presets have several conditions or blocks."""


@pytest.fixture(scope="module", params=[n for n, each in METHODS.items() if not each.plan_log])
def method(request):
    return METHODS[request.param]


@pytest.fixture(scope="module")
def function(method):
    return getattr(psybooth.analysis, f"fit_{method.name}")


@pytest.fixture(scope="module")
def every_preset():
    return list(map(load_experiment, sorted(presets().keys() - {"monitor"})))


@pytest.fixture(scope="module")
def config(method, every_preset):
    """The shortest preset of one condition that has this method as its default."""
    if method.name in OWN_CONFIGS:
        return rig.experiment(OWN_CONFIGS[method.name])
    suited = [
        config
        for config in every_preset
        if [format_named(block.format).methods[0] for block in config.blocks] == [method.name]
        and len(config.blocks[0].variants) == 1
        and config.blocks[0].trials_per_condition() >= 100
    ]
    return min(suited, key=lambda config: config.blocks[0].trials_per_condition())


@pytest.fixture(scope="module")
def session(config, tmp_path_factory):
    return record_simulated(config, subject="01", data=tmp_path_factory.mktemp("data"), seed=1)


@pytest.fixture(scope="module")
def result(function, session):
    return function(session)


def test_each_option_is_a_keyword_and_a_flag_with_help(method, function):
    flags = {p.name: p for p in typer.main.get_command(app).commands[method.name].params}
    keywords = inspect.signature(function).parameters
    for name, field in method.options.model_fields.items():
        assert keywords[name].default == field.default
        assert field.description and flags[name].help.startswith(field.description)
    assert "Result | Grouped" in inspect.signature(function).return_annotation


def test_the_result_is_json_and_has_a_main_quantity(result):
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()
    assert any(q.main and q.estimate.value is not None for q in result.quantities())
    assert result.summary().title in repr(result) and result.summary().methods


def test_each_estimate_is_listed_once_and_lies_on_its_scale(result):
    quantities = result.quantities()
    assert len({(q.name, q.level, q.performance) for q in quantities}) == len(quantities)
    for q in quantities:
        numbers = [n for n in (q.estimate.value, *q.estimate.ci) if n is not None]
        if q.kind.scale != "linear":
            assert all(n >= 0 for n in numbers) or q.kind.scale == "level", q
        if q.kind.scale == "bounded":
            assert all(n <= 1 for n in numbers), q


def test_every_chart_draws(result):
    assert result.charts()
    for chart in result.charts():
        save(chart, drawn := io.BytesIO(), "svg")
        assert b"<path" in drawn.getvalue() and chart.caption


def test_the_report_and_its_csv_hold_the_fit(session, result):
    analysis = analyse(session)
    page = analysis.path.read_text("utf-8")
    assert "fault in psybooth" not in page and "was not drawn" not in page
    tables = pd.concat(pd.read_csv(path) for path in analysis.path.parent.glob("*.csv"))
    for q in result.quantities():
        if q.estimate.value is not None:
            assert (tables["value"] - q.estimate.value).abs().min() < 1e-9, q


def test_bad_input_is_named(method, function, session):
    with pytest.raises(InputError, match="no option sed; did you mean seed"):
        function(session, sed=1)
    with pytest.raises(InputError, match=r"seed must be .*not -1"):
        function(session, seed=-1)
    with pytest.raises(InputError, match="apples: 1, 2"):
        function(pd.DataFrame({"apples": [1, 2]}))
    for layout in method.roles.layouts:
        for cells in ([], ["banana"] * 3):
            with pytest.raises(InputError):
                function(pd.DataFrame(dict.fromkeys(layout, cells)))


def test_simulate_finds_something_to_measure(config):
    (block,) = config.blocks
    observer = config.model_observer(block)
    found = simulate_block(block, [observer], name="a", runs=1, seed=[0], workers=Workers(1))
    assert any(precision.failed[-1] == 0 for precision in found.precisions)


def test_a_method_of_one_file_gets_its_command(tmp_path):
    (tmp_path / "t.csv").write_text("response\n0\n0\n1\n1\n1\n0\n")
    code = "import toy_method; from psybooth.runner.cli.main import main; main()"
    words = ["fit", "share", tmp_path / "t.csv", "--skip", "2", "--json"]
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1] / "support")}
    printed = subprocess.check_output([sys.executable, "-c", code, *words], env=env)
    assert json.loads(printed)["share"]["value"] == 0.75
