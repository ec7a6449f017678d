"""One frame after another: when each appeared, and whether it came on the refresh that was due."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from .devices.display import Display

EARLY_SHARE = 0.25
"""A time stamp is taken after its refresh, so it can be late, but hardly early. One that is up to
this share of a frame early still belongs to that refresh."""
SLOWEST_SHARE = 1.03
"""A frame can be this much longer than the profile says, and still pass the refresh check."""
STEADY_FLIPS = 3
"""After a late stamp, the next can be as late and seem on time. So many in a row settle it."""


@dataclass(frozen=True)
class Flip:
    time: float
    missed: int
    """By how many refreshes it was not the one after the flip before."""
    in_doubt: bool
    """The picture may have come a refresh before its time stamp. A driver's stamps never are."""


class Flipper:
    """With `synchronised`, the monitor paces the flips. Otherwise, as in pilots, the clock does."""

    def __init__(self, display: Display, refresh_hz: float, synchronised: bool) -> None:
        self._display, self._frame_s, self._synchronised = display, 1 / refresh_hz, synchronised
        self._time, self._due = display.now(), 0.0
        self._count: int | None = None
        self._on_time = STEADY_FLIPS

    def flip(self, loaded: Any, frame: int = 0) -> Flip:
        if not self._synchronised:
            self._wait_until_due()
        time, count = self._display.flip(loaded, frame), self._display.refresh_count
        elapsed = (time - self._time) / self._frame_s
        if not self._synchronised:
            refreshes = round(elapsed)
        elif count is not None and self._count is not None:
            refreshes = count - self._count
        else:
            # Keep to the refreshes' own beat. Were each stamp compared only with the one before,
            # a run of ever later stamps would hide a missed refresh.
            refreshes = math.floor(elapsed + EARLY_SHARE)
            time = min(time, self._time + max(refreshes, 1) * SLOWEST_SHARE * self._frame_s)
        self._time, self._count = time, count
        self._on_time = self._on_time + 1 if refreshes == 1 else 0
        in_doubt = self._synchronised and count is None and self._on_time < STEADY_FLIPS
        return Flip(time, abs(refreshes - 1), in_doubt)

    def steady(self, loaded: Any) -> None:
        """Go on showing a still scene, for a few frames at most, until the next can be trusted."""
        for _ in range(3 * STEADY_FLIPS):
            if not self._synchronised or self._on_time >= STEADY_FLIPS - 1:
                return
            self.flip(loaded)

    def _wait_until_due(self) -> None:
        early = self._due - self._display.now()
        self._display.sleep(max(early, 0))
        # After a late frame, start afresh: catching up would shorten the next ones.
        start = self._due if early > -0.5 * self._frame_s else self._display.now()
        self._due = start + self._frame_s
