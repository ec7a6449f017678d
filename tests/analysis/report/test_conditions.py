"""Reports on several conditions, and results that are in doubt."""

import html
import re

import pandas as pd
import pytest
import rig

from psybooth.analysis import analyse
from psybooth.runner.record import record_simulated

YES_NO = rig.yes_no(repeats=40)


def simulate(root, *blocks, subject="01", seed=1):
    return record_simulated(rig.experiment(*blocks), subject=subject, data=root, seed=seed)


def text_of(analysis):
    return html.unescape(
        re.sub(r"<style>.*</style>|<[^>]*>", "", analysis.path.read_text("utf-8"), flags=re.S)
    )


def test_numeric_conditions_are_numbers_in_order_on_the_page_and_in_the_files(tmp_path):
    analysis = analyse(simulate(tmp_path, YES_NO | {"conditions": {"sd_deg": [0.1, 0.05, 0.2]}}))
    dprimes = pd.read_csv(analysis.path.with_name("sdt.csv")).query("quantity == 'dprime'")
    assert dprimes["sd_deg"].tolist() == [0.05, 0.1, 0.2]
    titles = re.findall("<h2>(.*?)</h2>", analysis.path.read_text("utf-8"))
    assert re.findall(r"sd_deg (\S+)", " ".join(titles)) == ["0.05", "0.1", "0.2"]
    assert len(set(titles)) == len(titles)
    effect = pd.read_csv(analysis.path.with_name("contrasts.csv")).iloc[0]
    assert (effect["condition"], effect["reference"]) == ("sd_deg 0.1", "sd_deg 0.05")
    assert effect["value"] == pytest.approx(dprimes["value"].diff().iloc[1])


def test_a_page_has_the_users_names_and_no_python(tmp_path):
    flankers = [None, {"contrast": 0.4, "distance_deg": 0.75}]
    criteria = [{"name": "lax", "signal_probability": 0.7}, {"name": "strict"}]
    block = YES_NO | {"conditions": {"flankers": flankers}, "criteria": criteria}
    text = text_of(analyse(simulate(tmp_path, block)))
    assert "flankers none" in text and "flankers (contrast 0.4, distance_deg 0.75)" in text
    assert "block lax" in text and not re.search(r"lax-\w{4}|[{}]|=None|contrastyesno", text)


def test_a_doubtful_fit_is_marked_wherever_a_result_depends_on_it(tmp_path):
    block = YES_NO | {"conditions": {"sd_deg": [0.1, 0.2]}}
    for seed, top in enumerate([0.2, 0.2, -0.2]):
        scale = {"kind": "table", "points": {0: 0, 1: 3 / top}}
        simulate(tmp_path, block | {"observer": {"scale": scale}}, subject=f"{seed}", seed=seed)
    alone, group = analyse(tmp_path / "sub-2"), analyse(tmp_path)
    assert not any(row["trusted"] for row in alone.to_dict()["contrasts"])
    assert repr(alone).count("(doubtful") == 6
    assert repr(group).count("(1 doubtful)") == 4
    # There is no effect, with that observer or without.
    assert all(row["trusted"] for row in group.to_dict()["contrasts"])
