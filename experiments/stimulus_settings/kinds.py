"""Every stimulus that a config can name. A new one is added here."""

from typing import Annotated

from pydantic import Field

from .function import Function
from .gabor import Gabor
from .images import Images
from .plane import Plane

AnyStimulus = Annotated[Plane | Gabor | Images | Function, Field(discriminator="kind")]
