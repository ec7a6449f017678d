"""A stimulus drawn by the user's own Python function."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import JsonValue

from ...analysis.errors import InputError
from ...stimuli.geometry import NotDisplayableError, Patch, Position, Screen
from ..settings import File
from .base import Degrees, Draw
from .own import OwnStimulus


class Function(OwnStimulus):
    """Calls `function(level, x_deg, y_deg, rng, **parameters)` for luminances in cd/m²."""

    label: ClassVar[str] = "custom"

    kind: Literal["function"]
    file: File
    """A Python file. It runs only when the command has `--allow-code`."""
    function: str
    """The function's name in that file."""
    height_deg: Degrees | None = None
    """The width, if not given."""
    parameters: dict[str, JsonValue] = {}
    """Further keywords for the function. `conditions` may vary them by name."""

    def files(self) -> Sequence[str]:
        return [self.file]

    def picture(self, level: float, screen: Screen, position_deg: Position, draw: Draw) -> Patch:
        if not self._context.get("allow_code"):
            raise InputError(
                f"this experiment runs the Python file {self.path(self.file)}; "
                "if you trust that file, add --allow-code"
            )
        height_deg = self.height_deg or self.width_deg
        box, x_deg, y_deg = screen.visual_angles(position_deg, self.width_deg, height_deg)
        try:
            drawn = self._load()(level, x_deg, y_deg, draw.rng, **self.parameters)
            luminance = np.array(drawn, dtype=float)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [f":{f.lineno}" for f in frames if f.filename == str(self.path(self.file))]
            raise NotDisplayableError(
                f"{self.file}{lines[-1] if lines else ''}: {self.function} failed at level "
                f"{level:g}: {type(error).__name__}: {error}"
            ) from error
        if luminance.shape != x_deg.shape or not np.isfinite(luminance).all():
            raise NotDisplayableError(
                f"{self.function} must return finite luminances in the shape of x_deg, "
                f"{x_deg.shape}; at level {level:g} it did not (its shape was {luminance.shape})"
            )
        return Patch(box, luminance)

    def describe(self) -> str:
        return (
            f"pictures {self.width_deg:g}° wide on {self.background_cd_m2:g} cd/m², drawn by "
            f"the function {self.function} of {self.file}"
        )

    def _changed(self, settings: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
        own = {key: value for key, value in changes.items() if key in self.parameters}
        rest = {key: value for key, value in changes.items() if key not in own}
        return settings | {"parameters": self.parameters | own} | rest

    def _load(self) -> Callable[..., Any]:
        """Run the very bytes whose hash is recorded, once."""
        name = f"psybooth_stimulus_{self.sha256(self.file)}"
        if name not in sys.modules:
            module = sys.modules[name] = ModuleType(name)
            module.__file__ = str(self.path(self.file))
            try:
                exec(compile(self.read(self.file), module.__file__, "exec"), vars(module))
            except BaseException:
                del sys.modules[name]
                raise
        return getattr(sys.modules[name], self.function)
