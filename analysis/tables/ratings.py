"""Numbers that are not ratings: key codes, and codes for "no answer"."""

from __future__ import annotations

from collections.abc import Callable, Collection
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..words import list_numbers


def standing_apart(scale: NDArray) -> NDArray:
    """Which of these sorted values do not belong with the rest, as −1 or 99 beside 1 to 6."""
    # A scale has few such codes, and they lie at its ends.
    for low, high in sorted(product(range(3), repeat=2), key=sum, reverse=True)[:-1]:
        if len(rest := scale[low : len(scale) - high]) <= low + high:
            continue
        gaps = np.diff(scale)[[low - 1] * (low > 0) + [-high] * (high > 0)]
        # One rating that nobody used leaves a gap of two steps, and a slider's ends are sparse.
        if gaps.min() >= max(3 * np.diff(rest).max(), np.ptp(rest) / 2):
            return np.setdiff1d(scale, rest)
    # A scale with two sides has more than one negative value.
    return scale[:1] if len(scale) > 2 and scale[0] < 0 <= scale[1] else scale[:0]


def check_ratings(
    ratings: NDArray, role: str, explained: Collection[float | str], place: Callable[[int], str]
) -> None:
    """`explained` holds the values that --map gave, which the user has thereby confirmed."""
    scale = np.unique(ratings)
    apart = standing_apart(scale)
    if doubtful := [value for value in apart if value not in explained]:
        code, rows = f"{doubtful[0]:g}", np.flatnonzero(ratings == doubtful[0])
        raise InputError(
            f"{place(rows[0])}: the {role} {code} stands apart from the others"
            f" ({list_numbers(np.setdiff1d(scale, apart))}), as a code for no answer does. Leave"
            f" its {len(rows):,} rows out with --map {role}:{code}= or, if it is a rating, keep"
            f" them with --map {role}:{code}={code}."
        )
    if role == "response" and len(scale) == 2 and not {0, 1, *explained}.issuperset(scale):
        low, high = (f"{answer:g}" for answer in scale)
        raise InputError(
            f"{place(0)}: the responses are {low} and {high}, and either could mean yes."
            f" Say which, such as with --map response:{low}=1 --map response:{high}=0."
        )
