"""What the presenter needs of a screen, an observer and a speaker, apart from any one toolkit."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from numpy.typing import NDArray

from ...experiments.design.trial import Trial
from ...experiments.scene import Scene
from ...experiments.showing.tones import Tone


class Display(Protocol):
    @property
    def size_px(self) -> tuple[int, int]:
        """In physical pixels."""
        ...

    @property
    def refresh_count(self) -> int | None:
        """The driver's count at the last flip. `None` if the driver did not time that flip."""
        ...

    def set_curve(self, curve_cd_m2: NDArray) -> None:
        """Linearise by the luminance of each grey level, or by a column for each gun."""

    def load(self, scenes: Sequence[Scene]) -> list[Any]:
        """Make scenes ready to flip to, and forget all earlier ones."""
        ...

    def revise(self, loaded: Any, scene: Scene) -> Any:
        """Make ready, in its place, a scene that differs from a loaded one in its pictures."""
        ...

    def flip(self, loaded: Any, frame: int = 0) -> float:
        """Show one of a scene's frames, and give the time at which it appeared."""
        ...

    def now(self) -> float: ...

    def sleep(self, seconds: float) -> None: ...

    def reset_pointer(self, visible: bool) -> None:
        """Put the mouse's pointer at the centre."""


@dataclass(frozen=True)
class Press:
    key: str
    time: float
    position_px: tuple[float, float] | None = None
    """Of a click, from the top left."""


class Responder(Protocol):
    """A person at the keyboard, or a model observer."""

    def press(
        self, keys: Collection[str], since: float, now: float, trial: Trial | None = None
    ) -> Press | None:
        """The first of `keys` to go down at or after `since`, or Escape, whenever it did."""
        ...

    def turn(self, position: int, since: float, now: float, trial: Trial) -> int:
        """Where the dial of the trial's question is now. It is asked after each `press`."""
        ...


@dataclass
class Played:
    delay_ms: float | None = None
    """From `play` until its first sample left the device. It is known once the tone has begun."""


class Speaker(Protocol):
    name: str
    system: str
    """Such as ALSA or WASAPI."""
    delay_ms: float
    """From the stream to the device's output, as the sound system reports it."""

    def prepare(self, tones: Sequence[Tone]) -> None:
        """Make a trial's tones ready, in place of the last trial's."""

    def play(self, tone: Tone) -> Played:
        """Start it, and return at once."""
        ...
