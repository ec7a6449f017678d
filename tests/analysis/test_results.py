"""Estimates and headlines as they are printed."""

import numpy as np
import pytest

from psybooth.analysis.results import DPRIME, THRESHOLD, Estimate, Quantity, quantity_tables


@pytest.mark.parametrize(
    ("numbers", "text"),
    [
        ((13.51, 11.26, 15.59), "13.5 [11.3, 15.6]"),
        ((0.1481, 0.1283, 0.1776), "0.148 [0.128, 0.178]"),
        ((1000.1234, 1000.1201, 1000.1267), "1000.1234 [1000.1201, 1000.1267]"),
        ((1520.3, 1211.7, 1900.2), "1520 [1212, 1900]"),
        ((-5e-17, -0.2, 0.2), "0.00 [-0.20, 0.20]"),
        ((0, 0, 0.187), "0.00 [0.00, 0.19]"),
        ((0.008, 0.0011, 0.3), "0.008 [0.001, 0.300]"),
        ((2.345, 1.9, None), "2.35 [1.90, unbounded]"),
        ((0.5, None, None), "0.5"),
        ((2.3456, None, None), "2.35"),
    ],
)
def test_an_estimate_has_the_digits_that_its_interval_supports(numbers, text):
    assert str(Estimate.of(*numbers)) == text


def test_rounding_moves_no_number_by_more_than_a_twentieth_of_its_interval():
    rng = np.random.default_rng(0)
    for value, below, above in 10 ** rng.uniform(-5, 5, (500, 3)):
        text = str(Estimate.of(value, value - below, value + above))
        printed = [float(word.strip("[],")) for word in text.split()]
        wanted = [value, value - below, value + above]
        assert printed == pytest.approx(wanted, abs=(below + above) / 20)


def test_a_headline_has_units_in_its_header_and_reasons_in_its_notes():
    found, weak = Estimate.of(30.12, 28.3, 31.9), Estimate.missing("too weak")
    rows = [
        ({}, Quantity(THRESHOLD, weak, 26, "d′ −1"), ""),
        ({}, Quantity(THRESHOLD, found, 26, "d′ +1"), "doubtful"),
        ({}, Quantity(DPRIME, Estimate(2)), ""),
    ]
    thresholds, rest = quantity_tables("", rows, "Slant (deg)")
    assert thresholds.header[::2] == ["standard", "Threshold (d′ +1), Slant (deg)"]
    assert thresholds.rows == [["26", "none (note 1)", "30.1 [28.3, 31.9] (doubtful)"]]
    assert thresholds.notes == ["Note 1: too weak."] and rest.rows == [["2"]]
