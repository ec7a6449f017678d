"""A stimulus drawn by the user's own Python function."""

from __future__ import annotations

import copy
import inspect
import math
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, JsonValue

from ...analysis.errors import InputError
from ...analysis.logs.format import Axis
from ...stimuli.envelopes import frame_count
from ...stimuli.geometry import NotDisplayableError, Position, Screen
from ...stimuli.layers import Layer
from ..config.measure import axis_named
from ..config.settings import File
from .base import Degrees, Draw, check_film_size
from .own import OwnStimulus

PERIOD_OFF = 0.005
"""How far a period may be from whole frames, as a share. It lets 59.94 Hz pass for 60."""


class Function(OwnStimulus):
    """Calls `function(level, x_deg, y_deg, rng, **parameters)` for luminances in cd/m².

    A function that also takes `t_s` is called for each frame.
    """

    label: ClassVar[str] = "custom"

    kind: Literal["function"]
    file: File
    """A Python file. It runs only when the command has `--allow-code`."""
    function: str
    """The function's name in that file."""
    height_deg: Degrees | None = None
    """The width, if not given."""
    parameters: dict[str, JsonValue] = {}
    """Further keywords for the function. Each one's name is a path."""
    period_s: float | None = Field(None, gt=0, le=600)
    """For a function that takes `t_s`: its motion repeats after this long, so only so much is
    prepared."""

    def files(self) -> Sequence[str]:
        return [self.file]

    def axis_of(self, path: str) -> Axis:
        name = path.removeprefix("parameters.")
        return axis_named(name) if name in self.parameters else super().axis_of(path)

    def further_paths(self) -> list[str]:
        return [*self.parameters, *super().further_paths()]

    def is_linear_in(self, setting: str) -> bool:
        return False

    @property
    def interpolated_over(self) -> int:
        return 2 if self.holds else 0

    def layer(self, screen: Screen, position_deg: Position, draw: Draw) -> Layer:
        layer = self._layer(screen, position_deg, draw)
        if screen.shift_px:
            # The picture fills its box, whose sides must move by the fraction of a pixel too.
            layer.images_cd_m2[..., [0, -1]] *= [1 - screen.shift_px % 1, screen.shift_px % 1]
        return layer

    def _layer(self, screen: Screen, position_deg: Position, draw: Draw) -> Layer:
        if not self._context.get("allow_code"):
            raise InputError(
                f"this experiment runs the Python file {self.path(self.file)}; "
                "if you trust that file, add --allow-code"
            )
        height_deg = self.height_deg or self.width_deg
        box, x_deg, y_deg = screen.visual_angles(position_deg, self.width_deg, height_deg)
        with self._failures_explained():
            moves = "t_s" in inspect.signature(self._load()).parameters
        if not moves or "t_s" in self.parameters:
            if self.period_s:
                raise NotDisplayableError(f"{self.function} takes no t_s; remove period_s")
            return Layer(box, self._added(x_deg, y_deg, draw.rng)[None])
        if draw.only is not None:
            t_s = draw.only / draw.refresh_hz % (self.period_s or math.inf)
            return Layer(box, self._added(x_deg, y_deg, draw.rng, t_s=t_s)[None], is_of_a_film=True)
        frames = self._film_frames(draw)
        check_film_size(frames * math.prod(self._shape(x_deg)))
        film = np.empty((frames, *self._shape(x_deg)), np.float32)
        for frame in range(frames):
            film[frame] = self._added(
                x_deg, y_deg, copy.deepcopy(draw.rng), t_s=frame / draw.refresh_hz
            )
        return Layer(box, film)

    def _film_frames(self, draw: Draw) -> int:
        if self.period_s is None:
            if draw.frames is None:
                raise NotDisplayableError(
                    f"{self.function} moves, and the stimulus has no end; set stimulus_ms, "
                    "deadline_ms or period_s"
                )
            return draw.frames
        frames = frame_count(1000 * self.period_s, draw.refresh_hz)
        if abs(frames / (self.period_s * draw.refresh_hz) - 1) > PERIOD_OFF:
            raise NotDisplayableError(
                f"period_s of {self.period_s:g} is not whole frames at {draw.refresh_hz:g} Hz; "
                "give the length of several periods"
            )
        return min(frames, draw.frames or frames)

    def _shape(self, x_deg: NDArray) -> tuple[int, ...]:
        return (*x_deg.shape, 3) if self.holds else x_deg.shape

    def _added(
        self, x_deg: NDArray, y_deg: NDArray, rng: np.random.Generator, **time: float
    ) -> NDArray:
        with self._failures_explained():
            # Copies, because a function may change its arguments.
            drawn = self._load()(
                self.level, x_deg.copy(), y_deg.copy(), rng, **self.parameters, **time
            )
            luminance = np.array(drawn, dtype=float)
        if luminance.shape != self._shape(x_deg) or not np.isfinite(luminance).all():
            what = "values, three for each place" if self.holds else "luminances"
            raise NotDisplayableError(
                f"{self.function} must return finite {what} in the shape of x_deg, "
                f"{self._shape(x_deg)}; at level {self.level:g} its shape was {luminance.shape}"
            )
        return luminance if self.holds else luminance - self.background_cd_m2

    @contextmanager
    def _failures_explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [f":{f.lineno}" for f in frames if f.filename == str(self.path(self.file))]
            raise NotDisplayableError(
                f"{self.file}{lines[-1] if lines else ''}: {self.function} failed at level "
                f"{self.level:g}: {type(error).__name__}: {error}"
            ) from error

    def full_path(self, path: str) -> str:
        return f"parameters.{path}" if path in self.parameters else path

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
