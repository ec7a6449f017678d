"""An experiment, as its YAML file describes it."""

from __future__ import annotations

import itertools
from functools import cached_property
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    Field,
    PrivateAttr,
    ValidationError,
    field_validator,
    model_validator,
)

from ...analysis.errors import InputError
from ...analysis.logs.format import Condition
from ...analysis.logs.upgrade import must_agree
from ..design.answerable import check_shared_questions
from ..design.columns import setting_columns
from ..design.conditions import Variant
from ..design.covering import check_block, check_shared_timings, covering_trials
from ..design.definition import definition
from ..design.measured import Estimates
from ..design.paths import Setup
from ..design.reporting import check_reporting
from ..design.sources import check_sources
from ..design.trial import Trial
from ..design.trial_list import TrialList
from ..keys import CLICK, MOUSE_BUTTONS
from ..observer import ModelObserver
from ..showing.tones import Tone
from ..stereo.observer import combining_cues
from ..stimulus_settings.sound import Sound
from ..tasks.block import MAX_TRIALS, Block, Row
from ..tasks.registry import AnyBlock
from .mistakes import Mistake, did_you_mean
from .settings import File, Settings, SettingsWithFiles, Text
from .yaml_file import load_settings


class Texts(Settings):
    """Every other word that the observer sees, to translate or reword."""

    go_on: Text = "Press space to go on."
    """Ends each screen that waits."""
    example_first: Text = "Example: here the left pair differs more, so you would press {first}."
    """Under a worked example whose answer is the first pair."""
    example_second: Text = "Example: here the right pair differs more, so you would press {second}."
    """Under a worked example whose answer is the second pair."""
    practice: Text = "First, some practice."
    """Before practice trials."""
    practice_over: Text = "That was the practice. The experiment begins now."
    """After them."""
    pause: Text = "Block {block} of {blocks} is done ({percent}%).\nRest as long as you like."
    """Between blocks."""
    adaptation: Text = "Keep looking at the screen. The trials will begin by themselves."
    """During the adaptation period."""
    correct: Text = "Correct"
    """Feedback."""
    wrong: Text = "Wrong"
    """Feedback."""
    too_slow: Text = "Too slow"
    """After a missed deadline."""
    too_early: Text = "Too early"
    """After a press before the target, in a speeded task."""
    surely_not: Text = "surely not"
    """At the low end of the scale of a `rating` block."""
    surely_there: Text = "surely there"
    """At its high end."""
    adjust: Text = "{less} {more} adjust      {done} done"
    """Under an adjustment."""
    adjust_with_mouse: Text = "Move the mouse to adjust, then click."
    """Under an adjustment with the mouse."""
    align: Text = "Use the arrow keys until the four lines form a straight cross. Then press space."
    """Under the nonius lines, on a profile with `stereo`."""
    score: Text = "Score: {score}"
    """After each trial that has payoffs."""
    still_there: Text = "Several trials have passed with no answer."
    """A pause after missed deadlines in a row."""
    confirm_stop: Text = "Stop now? Every answer so far is saved.\n\nY stops. Space goes on."
    """After Escape."""
    sitting_over: Text = "That is enough for today. Thank you."
    """When `sitting_limit_min` is reached."""
    finished: Text = "That was the last trial. Thank you."
    """At the end."""


class Experiment(SettingsWithFiles):
    """Instructions, then blocks in order."""

    instructions: Text | None = None
    """Shown at the start of every sitting."""
    blocks: list[Annotated[AnyBlock, AfterValidator(check_block)]] = Field(
        min_length=1, max_length=200
    )
    """Any mix of tasks and stimuli."""
    observer: ModelObserver | None = None
    sitting_limit_min: float | None = Field(None, gt=0, le=1440)
    """Stop after this long. The same command carries on another day."""
    attempts: int = Field(3, ge=1, le=10)
    """How often a trial is tried, if a dropped frame or a missed deadline spoils it."""
    spoiled_in_a_row: int = Field(5, ge=1, le=100)
    """So many trials with dropped frames stop the run; so many missed deadlines pause it."""
    font: File | None = None
    """A TrueType or OpenType file, for scripts that DejaVu Sans lacks."""
    texts: Texts = Texts()
    _earlier: int = PrivateAttr(0)

    @field_validator("blocks")
    @classmethod
    def _agree(cls, blocks: list[Block]) -> list[Block]:
        if (count := sum(block.trial_count() for block in blocks)) > MAX_TRIALS:
            raise ValueError(f"these make {count:,} trials; a session holds at most {MAX_TRIALS:,}")
        check_reporting(blocks)
        check_shared_timings(blocks)
        check_shared_questions(blocks)
        check_sources(blocks)
        return blocks

    @model_validator(mode="after")
    def _model_observers_can_be_changed(self) -> Self:
        for index, block in enumerate(self.blocks):
            trials = (trial for each in block.variants for trial in covering_trials(block, each))
            try:
                for trial in trials:
                    observer = block.observer or self.observer or ModelObserver()
                    observer.varied(trial.setups[0][0].observer)
            except ValidationError as error:
                raise Mistake.of(error, ("blocks", index, "observer")) from None
        return self

    @property
    def tones(self) -> list[Tone]:
        """Those of feedback and intervals, and one for each condition that has its own."""
        tones = [tone for block in self.blocks if block.tones for tone in block.tones.played]
        for block in self.blocks:
            for setup in (variant.setup for variant in block.variants):
                sounds = [each for each in setup.stimuli.values() if isinstance(each, Sound)]
                tones += [Tone(each.frequency_hz, 100, each.volume) for each in sounds[:1]]
        return tones

    @property
    def uses_mouse(self) -> bool:
        keys = (key for block in self.blocks for keys in block.key_sets for key in keys)
        return any(key in MOUSE_BUTTONS or key.startswith(f"{CLICK}:") for key in keys)

    def columns(self, label: str) -> dict[str, dict[str, Any]]:
        """The columns that the config adds to one task's log, as its sidecar stores them."""
        found = setting_columns([block for block in self.blocks if block.label == label])
        return {name: column.to_json() for name, column in found.items()}

    def resolved(self) -> dict[str, Any]:
        """Every setting, defaults included, as JSON data."""
        return self.model_dump(mode="json", by_alias=True)

    def trial_lists(self) -> dict[str, TrialList]:
        return {each.name: each for block in self.blocks if (each := block.trial_list)}

    def file_hashes(self) -> dict[str, str]:
        return {name: each.sha256 for name, each in self.trial_lists().items()} | {
            file: stimulus.sha256(file)
            for block in self.blocks
            for variant in block.variants
            for trial in covering_trials(block, variant)
            for setup in itertools.chain(*trial.setups)
            for stimulus in setup.stimuli.values()
            for file in stimulus.files()
        }

    def model_observer(
        self, block: Block, shown: Variant | Setup | None = None, variant: Variant | None = None
    ) -> ModelObserver:
        """As a condition or a trial changes it. By default, that of the first condition."""
        observer = block.observer or self.observer
        if observer is None:
            raise InputError(
                "this config has no model observer to answer in a simulation. Add a line such as "
                "`observer: {sensory_sd: 0.02}` above `blocks`; the number is the observer's "
                "noise, in linear levels"
            )
        shown = shown or block.variants[0]
        setup = shown.setup if isinstance(shown, Variant) else shown
        pedestal = setup.stimulus.base_level if block.varies_own_axis else 0
        observer = observer.varied(setup.observer)
        if variant := shown if isinstance(shown, Variant) else variant:
            observer = combining_cues(observer, block, variant)
        return block.as_observed(observer.after(self._earlier).above(pedestal))

    def after(self, sessions: int) -> Experiment:
        """With model observers who have had the practice of so many sessions."""
        copy = self.model_copy()
        copy._earlier = sessions
        return copy

    def logged_trial(self, row: Row, seed: int) -> Trial:
        """The trial that a row of the log records, from which any of its frames can be redrawn."""
        fields = {name: None if cell != cell else cell for name, cell in row.items()}  # NaN is n/a.
        number, block = row["config_block"], self.blocks[row["config_block"] - 1].given(fields)
        named = {self.condition_name(number, i): each for i, each in enumerate(block.variants)}
        return Trial(block, named[row["condition"]], seed, fields)

    def given(self, config_block: int, estimates: Estimates) -> Experiment:
        """With one block's measured levels and starts. Its conditions stay what they were."""
        blocks = list(self.blocks)
        blocks[config_block - 1] = blocks[config_block - 1].given(estimates)
        copy = self.model_copy(update={"blocks": blocks})
        vars(copy)["_named"] = self._named
        return copy

    def conditions(self, label: str) -> dict[str, Condition]:
        """The conditions in one task's log."""
        return self._named[0][label]

    def condition_name(self, config_block: int, variant: int) -> str:
        return self._named[1][config_block, variant]

    @cached_property
    def _named(self) -> tuple[dict[str, dict[str, Condition]], dict[tuple[int, int], str]]:
        """Number conditions that would share a name though they differ, so that none are pooled."""
        by_label: dict[str, dict[str, Condition]] = {}
        names = {}
        for config_block, block in enumerate(self.blocks, 1):
            known, own, highest = by_label.setdefault(block.label, {}), [], 1
            for index, variant in enumerate(block.variants):
                condition, name, number = definition(block, variant), variant.name, 1
                while must_agree(known.setdefault(name, condition)) != must_agree(condition):
                    number += 1
                    name = f"{variant.name} {number}"
                names[config_block, index] = name
                if known[name] is condition:
                    own.append(condition)
                    highest = max(highest, number)
                known[name].setdefault("parts", {}).update(block.part_names())
            # The whole block is then another, with those of its conditions that have no namesake.
            for condition in own if highest > 1 else ():
                condition["block"] = f"{block.title} {highest}"
        return by_label, names


def presets() -> dict[str, Path]:
    """The files that ship with psybooth, by name."""
    folder = Path(str(resources.files("psybooth.configs")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def find_config(config: str | Path) -> Path:
    """A YAML file's path, or a preset's."""
    if Path(config).is_file():
        return Path(config)
    if str(config) in presets():
        return presets()[str(config)]
    hint = did_you_mean(str(config), presets()) or "`psybooth new` lists the presets"
    raise InputError(f"{config}: no such file or preset; {hint}")


def load_experiment(config: str | Path, *, allow_code: bool = False) -> Experiment:
    """Read a YAML file or a preset. Reading never runs code; drawing does, if allowed."""
    return load_settings(Experiment, find_config(config), allow_code=allow_code)
