"""Which key a name in a config means, on the keyboard layout that is in use.

A letter, digit or sign is the key that types it, as is printed on that key. Keyboards for other
alphabets also carry the US letters, so on those a name keeps its US place.
"""

from __future__ import annotations

import string
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...analysis.errors import InputError

CHARACTERS = {each: each for each in string.ascii_lowercase + string.digits} | {
    "comma": ",",
    "period": ".",
    "slash": "/",
    "semicolon": ";",
    "minus": "-",
    "equal": "=",
    "bracketleft": "[",
    "bracketright": "]",
}
"""The names that a layout can move, and what each types."""
_ALSO = {f"num_{digit}": digit for digit in string.digits} | {
    "num_enter": "return",
    "num_decimal": "period",
}
"""The keypad's digits count as digits, unless they have answers of their own."""


@dataclass(frozen=True)
class KeyLayout:
    name: str
    names: Mapping[int, Sequence[str]]
    """By a key's code, all that it can answer to. A German 7 is also the slash."""
    places: Mapping[int, str]
    """By a key's code, the name of the key at that place on a US keyboard."""

    @classmethod
    def of(
        cls,
        name: str,
        typed: Mapping[int, Sequence[str]],
        usual: Mapping[int, str],
        places: Mapping[int, str] | None = None,
    ) -> KeyLayout:
        """`typed` has each key's characters: alone, with Shift, and with AltGr or Option.
        `usual` has each code's name on a US layout."""
        letters = {levels[0] for levels in typed.values()} & set(string.ascii_lowercase)
        is_latin = len(letters) > len(string.ascii_lowercase) / 2
        names = {
            code: [each, *([_ALSO[each]] if each in _ALSO else [])]
            for code, each in usual.items()
            if not (is_latin and each in CHARACTERS)
        }
        unplaced = {character: each for each, character in CHARACTERS.items()}
        for at_level in zip(*typed.values(), strict=True):
            for code, character in zip(typed, at_level, strict=True):
                if character in unplaced:
                    names.setdefault(code, []).append(unplaced[character])
            unplaced = {key: each for key, each in unplaced.items() if key not in at_level}
        return cls(name, names, places or usual)

    def key(self, code: int, wanted: Collection[str]) -> str | None:
        """Which of `wanted` this key gives."""
        return next((name for name in self.names.get(code, ()) if name in wanted), None)

    def moved(self, key_sets: Iterable[Collection[str]]) -> dict[str, str]:
        """The US place of each answer key that is not at its own. Each set is one block's keys,
        and is refused unless every answer in it has a key to itself."""
        moved = {}
        for keys in key_sets:
            for name in filter(CHARACTERS.__contains__, keys):
                places = [
                    self.places.get(code, f"key {code}")
                    for code, (first, *_) in self.names.items()
                    if first not in _ALSO and self.key(code, keys) == name
                ]
                if not places:
                    raise InputError(
                        f'on the keyboard layout "{self.name}", "{name}" has no key, or shares one '
                        "with another answer. Choose another key in the config, or another layout"
                    )
                if name not in places:
                    moved[name] = places[0]
        return moved

    def facts(self, key_sets: Iterable[Collection[str]]) -> dict[str, Any]:
        """For a sitting's `display`."""
        return {"keyboard_layout": self.name, "moved_keys": self.moved(key_sets)}


def check_same_keys(earlier: Sequence[Mapping[str, Any]], sitting: Mapping[str, Any]) -> None:
    """Refuse to resume with an answer under another finger."""
    now = sitting.get("display", {})
    if "moved_keys" not in now or not earlier or not earlier[-1]["monitor"]:
        return
    before = earlier[-1].get("display", {})
    # A sitting that names no layout read keys by their US places, or on Windows by the layout.
    if "moved_keys" not in before and earlier[-1]["software"]["system"].startswith("Windows"):
        return
    was, is_now = before.get("moved_keys", {}), now["moved_keys"]
    changed = [
        f'  "{name}": was at the place of a US keyboard\'s "{was.get(name, name)}", is now at '
        f'that of its "{is_now.get(name, name)}"\n'
        for name in sorted(was | is_now)
        if was.get(name) != is_now.get(name)
    ]
    if changed:
        raise InputError(
            "this session was begun with another set-up. Its answer keys have moved:\n"
            f"{''.join(changed)}To resume with the same keys, change the keyboard layout from "
            f'"{now["keyboard_layout"]}" to "{before.get("keyboard_layout", "English (US)")}". To '
            "resume with the keys as they are now, tell the observer, and add --new-setup."
        )
