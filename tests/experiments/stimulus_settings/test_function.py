import numpy as np
import pytest
import seen

from psybooth.stimuli.geometry import NotDisplayableError


@pytest.fixture
def moving(tmp_path):
    code = (
        "def ramp(level, x, y, rng, t_s):\n    x *= 0\n    return x + rng.random() + level * t_s\n"
    )
    (tmp_path / "mine.py").write_text(code)
    settings = {"kind": "function", "file": "mine.py", "function": "ramp", "width_deg": 1}
    return settings | {"level": 30, "context": {"folder": tmp_path, "allow_code": True}}


def test_each_frame_gets_its_time_and_the_same_random_numbers(moving):
    drawn = seen.layer(6, **moving)
    first = np.random.default_rng(0).random() - 20
    assert [drawn.at(n).mean() for n in range(6)] == pytest.approx(first + np.arange(6) / 2)


def test_motion_repeats_only_if_the_config_gives_its_period(moving):
    assert len(seen.layer(300, is_adaptor=True, **moving).images_cd_m2) == 300
    assert len(seen.layer(3000, **moving, period_s=0.5).images_cd_m2) == 30
    with pytest.raises(NotDisplayableError, match="has no end"):
        seen.layer(None, **moving)
    with pytest.raises(NotDisplayableError, match="not whole frames"):
        seen.layer(None, **moving, period_s=0.125)
