import json

import numpy as np
import pandas as pd
import pytest

from psybooth.analysis.indecision.fit import fit
from psybooth.analysis.indecision.likelihood import IndecisionDesign
from psybooth.analysis.indecision.model import level_with_effect, psychophysical_function


@pytest.fixture(scope="module")
def expected(reference):
    return json.loads((reference / "indecision" / "expected.json").read_text())


def refits(reference, expected, use_as, **options):
    for name, data_set in expected["datasets"].items():
        table = pd.read_csv(reference / "indecision" / name)
        for known in data_set["fits"]:
            if known["use_as"] == use_as:
                result = fit(
                    table,
                    format=known["format"].removesuffix("_nowidth").replace("_", "-"),
                    never_undecided=known["format"].endswith("_nowidth"),
                    detection=data_set["standard"] is None,
                    standard=data_set["standard"],
                    free_pse=known["kind"] == "diff",
                    errors="full" if known["misreported"] else "none",
                    bootstrap=0,
                    **options,
                )
                yield name, known, result.to_dict()


def test_probabilities_match_the_reference_table(reference, expected):
    given = expected["probability_table"]
    table = pd.read_csv(reference / "indecision" / "probability_table.csv")
    anchor = psychophysical_function(given["standard"], given["alpha_s"], given["beta_s"])
    pse = level_with_effect(anchor, given["alpha_t"], given["beta_t"])
    assert len(table) == 60
    for row in table.itertuples():
        format = row.format.replace("_", "-")
        standard = np.array([np.nan if row.task == "detection" else pse])
        design = IndecisionDesign(
            format, np.full((2, 1), row.level), standard, np.zeros((2, 1), int)
        )
        width = given["delta2"] - given["delta1"]
        theta = [given["alpha_t"], 1 / given["beta_t"], 0, given["delta1"], width, 0, 0]
        for order in "12":
            for pair in ("FU", "UF", "SF"):
                epsilon, kappa = given[f"eps_{pair[0]}{order}"], given[f"kappa_{pair}{order}"]
                if format == "ternary":
                    theta += [epsilon * kappa, epsilon * (1 - kappa) / (0.5 - epsilon * kappa)]
                else:
                    theta += [kappa if (format, pair) == ("2afc", "UF") else epsilon]
        known = np.array([row.p_first, row.p_undecided, row.p_second])
        known = known[{"ternary": [0, 1, 2], "2afc": [0, 2], "same-different": [1, 2]}[format]]
        p = design.probabilities(np.array([theta]))[0, row.test_position - 1, :, 0]
        assert p == pytest.approx(known, abs=1e-10)


def test_exact_references_are_matched(reference, expected):
    fits = list(refits(reference, expected, "exact"))
    assert len(fits) == 20
    for name, known, ours in fits:
        assert ours["minus2_loglik"] == pytest.approx(known["m2logL"], abs=1e-3), name
        goodness = ours["goodness_of_fit"]
        assert (ours["parameters"], goodness["df"]) == (known["k"], known["df"]), name
        assert goodness["g2"] == pytest.approx(known["G2"], abs=1e-3), name
        # A cell that expects 10⁻⁶ responses makes X² hang on the last digits of the estimates.
        assert np.log(goodness["x2"]) == pytest.approx(np.log(known["X2"]), abs=0.02), name
        bic = known["m2logL"] + known["k"] * np.log(known["n_nonzero_cells"])
        assert ours["bic_nonzero_cells"] == pytest.approx(bic, abs=1e-3), name
        for key, value in known["estimates"].items():
            assert ours[key]["value"] == pytest.approx(value, rel=2e-3, abs=1e-3), (name, key)


def test_upper_bound_references_are_not_better_within_their_limits(reference, expected):
    fits = list(
        refits(reference, expected, "upper_bound", bounds={"epsilon": (0, 1)}, shape="auto")
    )
    assert len(fits) == 20
    for name, known, ours in fits:
        assert ours["minus2_loglik"] < known["m2logL"] + 1e-3, name


def test_real_data_that_misfit_are_called_so(reference):
    table = pd.read_csv(reference / "indecision" / "real_samediff_luminance_d1.csv")
    result = fit(table, standard=3.273364, errors="none")
    assert not result.summary().trusted
    assert "fits poorly" in result.dl.reason


def test_the_lifted_weights_give_no_dl_once_indecision_is_allowed(reference):
    table = pd.read_csv(reference / "indecision" / "real_2afc_heaviness.csv")
    assert fit(table, standard=100, bootstrap=0).dl.ci[0] is None
    assert "δ1 = δ2" in fit(table, standard=100, never_undecided=True, bootstrap=0).dl.reason


def test_a_step_like_optimum_of_real_2afc_data_gives_no_threshold(reference):
    table = pd.read_csv(reference / "indecision" / "real_2afc_plaid.csv")
    assert "no sign of indecision" in fit(table, detection=True, bootstrap=0).threshold.reason
    assert None not in fit(table, detection=True, never_undecided=True, bootstrap=0).threshold.ci
