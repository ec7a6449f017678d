"""A whole task in one file, written by following docs/architecture.md."""

from typing import ClassVar, Literal

from psybooth.analysis.logs.format import LEVEL, Column
from psybooth.analysis.logs.tasks import DURATION, Format, LoggedTask, needed, register
from psybooth.experiments.design.levels import Levels
from psybooth.experiments.tasks.block import Block, Count

LIKING = register(
    LoggedTask(
        "liking",
        {
            "level": needed(Column(float, "Level shown.", LEVEL)),
            "response": needed(Column(int, "1 if the observer liked it, else 0.")),
            "stimulus_duration": DURATION,
        },
        {"liking": Format((0, 1), ["share"])},
        marks=["level"],
    )
)


class LikingBlock(Block):
    """Does the observer like it?"""

    log: ClassVar[LoggedTask] = LIKING

    task: Literal["liking"]
    levels: Levels
    repeats: Count

    @property
    def answer_keys(self):
        return {"no": "n", "yes": "y"}

    def default_instructions(self):
        return "Press {yes} if you like it, and {no} if not."

    def trials_per_condition(self):
        return len(self.levels) * self.repeats

    def constant_pass(self, part, rng):
        return [{"level": self.logged(level)} for level in self.levels]

    def passes(self, part, rng):
        yield self.constant_pass(part, rng) * self.repeats

    def probabilities(self, observer, fields):
        return 1 - observer.p_more(fields["level"]), observer.p_more(fields["level"])
