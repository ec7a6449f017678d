"""What every stimulus provides. A stimulus varies along one axis, its level."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field

from ...analysis.logs.format import Axis
from ...stimuli.geometry import Patch, Position, Screen
from ..settings import SettingsWithFiles

Degrees = Annotated[float, Field(gt=0, le=120)]
Luminance = Annotated[float, Field(ge=0, le=10_000)]


@dataclass(frozen=True)
class Draw:
    """All that makes one picture differ from another at the same level."""

    session_seed: int
    sample: int | None
    rng: np.random.Generator


class Stimulus(SettingsWithFiles):
    label: ClassVar[str]
    """Begins the task's label in file names."""

    position_deg: list[Annotated[float, Field(ge=-80, le=80)]] = Field(
        [0.0, 0.0], min_length=2, max_length=2
    )
    """Degrees right of and above the screen's centre."""

    @property
    @abstractmethod
    def background(self) -> float:
        """The luminance of the rest of the screen, in cd/m²."""

    @property
    @abstractmethod
    def extent_deg(self) -> float:
        """The width that one stimulus takes up."""

    @property
    @abstractmethod
    def axis(self) -> Axis: ...

    @abstractmethod
    def picture(self, level: float, screen: Screen, position_deg: Position, draw: Draw) -> Patch:
        """The stimulus at full contrast."""

    @abstractmethod
    def describe(self) -> str:
        """What completes "Stimuli were …" in a paper's methods section."""

    @property
    def base_level(self) -> float:
        """Added to every level on the screen, so a model observer sees it too."""
        return 0.0

    def backdrop(self, screen: Screen, position_deg: Position) -> Patch | None:
        """What stays on screen when the time envelope is at zero, if not the background."""
        return None

    def check_level(self, level: float) -> None:
        """Raise ValueError, with the mend, for a level that no monitor could show."""

    def nearest_level(self, level: float) -> float:
        """Where a staircase lands, for stimuli that exist only at some levels."""
        return level

    def versions(self, level: float) -> Sequence[object]:
        """The ready-made samples of this level. A trial avoids using one twice."""
        return ()

    def files(self) -> Sequence[str]:
        return ()

    def definition(self) -> dict[str, Any]:
        """Everything that tells this stimulus from another."""
        hashes = {file: self.sha256(file) for file in self.files()}
        return self.model_dump(mode="json") | ({"sha256": hashes} if hashes else {})

    def varied(self, changes: Mapping[str, Any]) -> Self:
        if not changes:
            return self
        return self.model_validate(
            self._changed(self.model_dump(), changes), strict=True, context=self._context
        )

    def _changed(self, settings: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
        return settings | dict(changes)
