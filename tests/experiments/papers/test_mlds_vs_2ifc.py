import io

import numpy as np
import pytest

from psybooth.analysis.plotting import save
from psybooth.experiments.observer import ModelObserver, PowerScale
from psybooth.experiments.papers import slant_observer as slant
from psybooth.experiments.papers.mlds_vs_2ifc import run
from psybooth.experiments.planning.study import Workers

PAPER = slant.Experiments(ModelObserver(scale=PowerScale(), sensory_sd=0.07))


def test_true_thresholds_have_their_closed_form():
    squares = slant.STANDARDS[:, None] ** 2 + 0.07 * slant.DPRIMES
    expected = np.sqrt(np.where(squares < 0, np.nan, squares))
    assert PAPER.truth == pytest.approx(expected, abs=1e-5, nan_ok=True)


def test_simulated_two_ifc_thresholds_lie_on_their_own_side_near_the_truth():
    bands = PAPER.two_ifc_bands(8, np.random.default_rng(0))[:, 4:]
    assert np.nanmedian(bands[..., 0], axis=0) == pytest.approx(PAPER.truth[4:], abs=0.025)
    assert not ((bands[..., 1] > bands[..., 0]) | (bands[..., 0] > bands[..., 2])).any()


def test_a_small_study_shows_that_correlation_breaks_the_agreement():
    study = run(runs=4, workers=Workers(jobs=1))
    agreement = {row[0]: float(row[1]) for row in study.tables[0].rows}
    assert agreement["SD 0.07"] > 80 and agreement["SD 0.07, ρ 0.8"] < 40
    notes = {finding.quantity: finding.note for finding in study.findings}
    assert "partly cancel" in notes["Agreement, SD rising, ρ 0.8"]
    assert not notes["Coverage of BCa intervals, over standards and SDs"]
    assert [chart.name[7:] for chart in study.charts] == ["3a", "3b", "3c", "4", "5"]
    for chart in study.charts:
        save(chart, page := io.BytesIO(), "svg")
        assert b"<path" in page.getvalue()
