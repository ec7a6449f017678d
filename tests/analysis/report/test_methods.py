"""The methods paragraph and the checks say what was really run."""

import rig

from psybooth.analysis import analyse


def test_methods_give_the_manipulated_variables_once_and_the_measured_duration(tmp_path):
    conditions = {"frequency_cpd": [1, 2], "position_deg": [[0, 0], [5, 0]]}
    timing = rig.QUICK | {"stimulus_ms": 110}
    block = rig.two_intervals(conditions=conditions, condition_order="blocked", timing=timing)
    rig.record_on(rig.FakeDisplay(), rig.experiment(block), tmp_path)
    methods = analyse(tmp_path / "sub-01").to_dict()["methods"]
    once = ["1 or 2 cycles/deg", "centred 0 or 5° right", "3 levels from 0.05 to 0.2", "in blocks"]
    once += ["nominally 110 ms lasted a median of 116.7 ms"]
    assert [methods.count(words) for words in once] == [1] * 5


def test_a_change_of_display_between_sittings_is_a_concern(tmp_path):
    config = rig.experiment(rig.yes_no(repeats=20), sitting_limit_min=0.01)
    for distance_mm in (600, 900):
        rig.record_on(
            rig.FakeDisplay(), config, tmp_path, profile=rig.monitor(distance_mm=distance_mm)
        )
    warnings = analyse(tmp_path / "sub-01").to_dict()["warnings"]
    assert any("different displays" in text and "from 900" in text for text in warnings)
