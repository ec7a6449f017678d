"""The model observer's probabilities, against brute-force sensory draws."""

import numpy as np
import pytest

from psybooth.experiments.observer import ModelObserver, PowerScale

DRAWS = 200_000


@pytest.mark.parametrize("rule", ["signed", "absolute"])
@pytest.mark.parametrize(
    ("levels", "settings"),
    [
        ([0.1, 0.3, 0.5], {}),
        ([0.6, 0.4, 0.2], {"middle_draws": 1}),
        ([0.1, 0.5, 0.7], {"correlation": 0.8, "sensory_sd_at_top": 0.4}),
        ([0.3, 0.1, 0.5, 0.6], {"lapse": 0.2}),
    ],
)
def test_pair_judgments_match_simulated_draws(rule, levels, settings):
    observer = ModelObserver(scale=PowerScale(), sensory_sd=0.15, rule=rule, **settings)
    rng = np.random.default_rng(0)
    x = np.array(levels if len(levels) == 4 else [levels[0], levels[1], levels[1], levels[2]])
    own, shared = rng.normal(size=(DRAWS, 4)), rng.normal(size=(DRAWS, 1))
    if observer.middle_draws == 1:
        own[:, 2] = own[:, 1]
    sd = 0.15 + (settings.get("sensory_sd_at_top", 0.15) - 0.15) * x**2
    seen = x**2 + sd * (
        np.sqrt(1 - observer.correlation) * own + np.sqrt(observer.correlation) * shared
    )
    first, second = ((seen[:, i + 1] - seen[:, i]) * np.sign(x[i + 1] - x[i]) for i in (0, 2))
    chosen = second > first if rule == "signed" else abs(second) > abs(first)
    expected = (1 - observer.lapse) * chosen.mean() + observer.lapse / 2
    assert observer.p_second_pair(levels) == pytest.approx(expected, abs=0.005)


def test_two_presentation_and_rating_probabilities_match_simulated_draws():
    observer = ModelObserver(scale=PowerScale(exponent=1), delta1=-1, delta2=2, guess_first=0.8)
    rng = np.random.default_rng(0)
    test, standard = rng.normal([[1.5], [0.5]], 1, (2, DRAWS))
    first, unsure, second = np.bincount(np.digitize(standard - test, [-1, 2])) / DRAWS
    for answers, expected in {
        "ternary": [first, unsure, second],
        "2afc": [first + 0.8 * unsure, second + 0.2 * unsure],
        "same-different": [unsure, first + second],
    }.items():
        assert observer.p_two_presentations(0.5, 1.5, 1, answers) == pytest.approx(
            expected, abs=0.005
        )
    ratings = np.bincount(np.digitize(test, [0, 1, 2.5])) / DRAWS
    assert observer.p_one_presentation(0, 1.5, [0, 1, 2.5]) == pytest.approx(ratings, abs=0.005)
