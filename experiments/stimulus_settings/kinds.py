"""Every stimulus that a config can name."""

from typing import Annotated

from pydantic import Field

from .array import Array
from .elements import Single
from .sound import Sound

AnyStimulus = Annotated[Single | Array, Field(discriminator="kind")]
StimulusOrTone = Annotated[Single | Array | Sound, Field(discriminator="kind")]
