"""Every stimulus that can be an element of an array. A new one is added here."""

from typing import Annotated

from pydantic import Field

from .dots import Dots
from .function import Function
from .gabor import Gabor
from .images import Images
from .noise import Noise
from .plane import Plane
from .shape import Shape
from .stereogram import Stereogram

Single = Plane | Gabor | Noise | Dots | Shape | Stereogram | Images | Function
AnyElement = Annotated[Single, Field(discriminator="kind")]
