"""Names, units and lists of numbers, as words for readers."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from numpy.typing import NDArray

from .logs.format import UNITS


def with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def split_unit(label: str) -> tuple[str, str]:
    """The reverse of `with_unit`."""
    found = re.fullmatch(r"(.+) \(([^()]+)\)", label)
    return (found[1], found[2]) if found else (label, "")


def left_out_in_words(counts: Mapping[str, int]) -> str:
    return f"Trials left out: {'; '.join(f'{count:,} {why}' for why, count in counts.items())}."


def label_of(name: str) -> str:
    """As "Surround orientation (deg)" for `surround.orientation_deg`."""
    end = next((end for end in UNITS if name.endswith(end)), "")
    words = " ".join(re.sub(r"_|(?<![0-9])\.", " ", name.removesuffix(end)).split()) or name
    return with_unit(words[:1].upper() + words[1:], UNITS.get(end, ""))


def list_numbers(numbers: NDArray | Sequence[float], most: int = 8) -> str:
    return ", ".join(f"{number:g}" for number in numbers[:most]) + ", …" * (len(numbers) > most)
