"""Every stimulus that a config can name. A new one is added here."""

from typing import Annotated

from pydantic import Field

from .dots import Dots
from .function import Function
from .gabor import Gabor
from .images import Images
from .noise import Noise
from .plane import Plane
from .shape import Shape

AnyStimulus = Annotated[
    Plane | Gabor | Noise | Dots | Shape | Images | Function, Field(discriminator="kind")
]
