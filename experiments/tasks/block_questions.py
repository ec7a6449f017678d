"""The part of a block that says what it asks, and how answers are given and scored."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property

from pydantic import Field

from ..config.mistakes import located
from ..config.settings import Text
from ..design.conditions import Variant
from ..design.dial import Dial
from ..design.questions import FIRST, AnswerOptions, FurtherQuestion, Places, Question
from ..showing.tones import Tones
from .block_design import BlockDesign, Row


class BlockQuestions(BlockDesign):
    instructions: Text | None = None
    """Shown first. An answer's name in braces, such as {first}, becomes its key."""
    then: list[FurtherQuestion] = Field([], max_length=10)
    """Further questions, asked in this order after the task's own."""
    tones: Tones | None = None

    @property
    @abstractmethod
    def answer_keys(self) -> dict[str, str]:
        """The key of each answer, by the answer's name."""

    @abstractmethod
    def default_instructions(self) -> str: ...

    @property
    def responses(self) -> Sequence[int | str]:
        """What the log records for each answer, in the order of `answer_keys`."""
        return self.log.formats[self.format].answers or list(self.answer_keys)

    def correct(self, fields: Row, response: int | str) -> int | None:
        return None

    def points(self, fields: Row, response: int | str) -> float | None:
        return None

    def worked_examples(self) -> list[tuple[Row, str]]:
        """Trials to show first, each with the name of its answer."""
        return []

    def gives_feedback(self, practice: bool) -> bool:
        if practice:
            return self.practice is not None and self.practice.feedback
        return getattr(self, "feedback", False)

    def places(self, variant: Variant) -> Places:
        return {}

    def own_input(self) -> AnswerOptions | Dial:
        return AnswerOptions(self.answer_keys, self.responses)

    @cached_property
    def questions(self) -> list[Question]:
        """The task's own comes first."""
        found = [Question(FIRST, self.own_input())]
        for index, further in enumerate(self.then):
            with located("then", index):
                found.append(further.question(self.setup))
        return found

    @cached_property
    def dials(self) -> list[Dial]:
        return [question.dial for question in self.questions if question.dial]

    @property
    def key_sets(self) -> list[list[str]]:
        """The keys of each question."""
        return [list(question.input.keys.values()) for question in self.questions]
