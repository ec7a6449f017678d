"""Every task that a config can name. A new one is added here."""

from typing import Annotated

from pydantic import Field

from .adjust import AdjustBlock
from .choice import ChoiceBlock
from .classify import ClassifyBlock
from .mlcm import MlcmBlock
from .mlds import MldsBlock
from .rating import RatingBlock
from .two_presentation import TwoPresentationBlock
from .yes_no import YesNoBlock

AnyBlock = Annotated[
    MldsBlock
    | TwoPresentationBlock
    | YesNoBlock
    | RatingBlock
    | ClassifyBlock
    | ChoiceBlock
    | MlcmBlock
    | AdjustBlock,
    Field(discriminator="task"),
]
