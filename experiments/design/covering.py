"""Few trials that stand for all of a block's, and what they tell before any is shown."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from ..config.mistakes import Mistake
from ..config.settings import is_within
from ..showing.companions import Before
from ..stimulus_settings.array import Array
from ..tasks.block import Block, Target
from .answerable import check_answerable, check_questions
from .conditions import Variant
from .paths import STIMULUS, Setup
from .questions import checked
from .random_settings import Random
from .trial import Trial

RANDOM_TRIALS = 16
"""Tried for each condition that has random settings, besides their extremes."""
_BETWEEN = "timing.between_ms"
_SHARED = {"presentation": "stimuli side by side", "trial": "all the presentations of a trial"}


def covering_trials(block: Block, variant: Variant, seed: int = 0) -> Iterator[Trial]:
    """Every listed level and alternative, and the extremes of all that is drawn at random."""
    if seed not in variant.kept:
        trials = [
            Trial(block, variant, seed, {**fields, "trial_id": number, "attempt": 0}, pinned=pinned)
            for number, (fields, pinned) in enumerate(block.covering_rows(variant), 1)
        ]
        # Each dial's ends, with each level's and each random setting's.
        ends = [{dial.path: dial.spread(2)[end] for dial in block.dials} for end in (0, 1)]
        turned = [replace(t, pinned={**t.pinned, **end}) for t in trials for end in ends if end]
        trials += turned
        if "after_pause" in trials[0].settings():
            trials.insert(1, replace(trials[0], after_pause=True))
        variant.kept[seed] = trials
    return iter(variant.kept[seed])


def at_random(trials: list[Trial]) -> Iterator[Trial]:
    """The worst case may lie between a setting's extremes, as when a turning bar meets another."""
    # The lowest and the highest level come with many extremes each, so they are tried most.
    drawn = [trial for trial in trials if trial.pinned]
    for number in range(RANDOM_TRIALS if drawn else 0):
        trial = drawn[number * len(drawn) // RANDOM_TRIALS]
        yield replace(trial, pinned={}, fields={**trial.fields, "attempt": number + 1})


def check_block(block: Block) -> Block:
    """Refuse settings that are each valid, but that make no trial together."""
    _check_order(block)
    check_questions(block)
    _check_all_apply(block)
    _check_none_is_replaced(block)
    _check_shared_draws(block)
    for variant in block.variants:
        origin = ""
        try:
            for trial in covering_trials(block, variant):
                origin = trial.origin
                _check_trial(trial)
        except Mistake as mistake:
            which = f" (in the condition {variant.name})" if block.conditions else ""
            raise Mistake(f"{origin}{mistake}{which}", *block.place_of(*mistake.where)) from None
        for trial in covering_trials(block, variant):
            check_answerable(trial)
    _check_measured_bounds(block)
    return block


def _check_order(block: Block) -> None:
    if block.blocked_by and block.conditions:
        if checked(block.setup, block.blocked_by, "blocked_by") not in block.condition_paths:
            raise Mistake(f"name one of {', '.join(block.condition_paths)}", "blocked_by")
        if len(block.together) < 2:
            raise Mistake("every condition has the same value of this", "blocked_by")
    weighted = max(block.weights) > 1
    if block.chooses_conditions and (weighted or block.listed or len(block.together) > 1):
        mend = "one curve chooses among the conditions, so they take no weights, order or list"
        raise Mistake(mend, "adaptive")
    if not block.listed:
        return
    if weighted:
        raise Mistake(
            "with a list of `trials`, its rows are the weights; remove these", "conditions"
        )
    adaptive = getattr(block, "adaptive", None)
    if adaptive and adaptive.trials != len(block.listed.list):
        raise Mistake("the list gives the number of trials; remove this", "adaptive", "trials")
    others = [*block.condition_paths, *block.varied_paths, *block.alternative_paths]
    others += [*map(block.setup.checked_path, block.standard_changes()), *block.setup.random]
    for path in block.listed_paths:
        if any(is_within(path, other) or is_within(other, path) for other in others):
            what = "the level, a condition, an alternative or a random draw"
            raise Mistake(f"{block.trials}: {path} is set by {what} too; remove one", "trials")
    block.listed.check()


def _check_measured_bounds(block: Block) -> None:
    for where in block.measured.of_the_task:
        if where[0] in ("levels", "standards") and block.takes_listed_levels_only:
            path = block.varied_paths[0]
            mend = f"a measured value would lie between the levels of {path} that can be shown"
            if path.endswith("_ms"):
                mend += (
                    f"; write it as {path}, which is rounded to frames, and vary another setting"
                )
            raise Mistake(mend, *where)
    try:
        for each in block.at_bounds():
            check_block(each)
    except ValueError as error:
        mistake = Mistake.of(error) if isinstance(error, ValidationError) else error
        where = (*block.measured.of_the_task[0], "within")
        raise Mistake(f"at one of these bounds: {mistake}", *where) from None


def _check_all_apply(block: Block) -> None:
    unused, level = block.unused(), block.varied_paths
    changed = [*block.condition_paths, *block.alternative_paths]
    changed += map(block.setup.checked_path, block.standard_changes())
    for setting, reason in unused.items():
        if setting in (*changed, *level) or (setting != _BETWEEN and _is_written(block, setting)):
            raise Mistake(f"cannot apply, because {reason}; remove it", *setting.split("."))
    for path in level:
        drawn = [p for each in block.variants for p in each.setup.random]
        # A setting of which the level sets a part may be changed in its other parts.
        if any(is_within(path, outer) for outer in changed):
            values = {repr(target.setup.value(path)) for target in _covering_targets(block)}
            changed += [path] * (len(values) > 1)
        if path in changed or any(is_within(path, p) for p in drawn) or _is_fixed(block, path):
            if any(dial.path == path for dial in block.dials):
                mend = "the observer adjusts this; remove it, or write it as `adjust.start`"
                raise Mistake(mend, *block.place_of(path))
            raise Mistake(
                "the level sets this, so nothing else can; remove it, or `vary` another setting",
                *(["vary"] if path in changed else block.place_of(path)),
            )


def _check_none_is_replaced(block: Block) -> None:
    """A condition's value or a random setting must reach some trial, or it would be lost unseen."""
    alternatives = [dict(block.setup.one_by_one(a.set)) for a in getattr(block, "alternatives", ())]
    for path in block.condition_paths if alternatives else ():
        if all(any(is_within(path, block.setup.checked_path(p)) for p in a) for a in alternatives):
            raise Mistake(f"every alternative sets {path}, so no condition can", "conditions")
    undrawn = dict(block.setup.random)
    for target in _covering_targets(block) if undrawn else ():
        undrawn = {p: r for p, r in undrawn.items() if target.setup.random.get(p) is not r}
    for path in undrawn:
        mend = "every condition or alternative overrides this random value; write it in their `set`"
        raise Mistake(mend, *block.place_of(path))
    for variant in block.variants:
        for path, random in variant.setup.random.items():
            other = variant.standard_setup.random.get(path, random)
            if other != random and "trial" in (other.per, random.per):
                mend = f"test and standard draw {path} differently, so neither can be `per: trial`"
                if not isinstance(other, Random) or not isinstance(random, Random):
                    mend = f"test and standard must share one measured value of {path}"
                raise Mistake(mend, "standard_stimulus")


def _check_shared_draws(block: Block) -> None:
    """A mistyped name would leave two draws independent, and nothing would show it."""
    forms: dict[str, dict[str, set[str]]] = {}
    for target in _covering_targets(block):
        setup = target.setup.changed(target.changes)
        for path, random in setup.random.items():
            if not (isinstance(random, Random) and random.shared):
                continue
            form = random.form
            if path not in setup.undecided:
                form += f" for each element of {setup.split(path)[0] or 'the stimulus'}"
            elif random.per != "trial":
                mend = "a shared draw is made once for each trial; add `per: trial`"
                raise Mistake(mend, *block.place_of(path))
            forms.setdefault(random.shared, {}).setdefault(path, set()).add(form)
    for name, by_path in forms.items():
        where, found = block.place_of(next(iter(by_path))), sorted(set().union(*by_path.values()))
        if len(by_path) == 1:
            raise Mistake(f"no other setting has `shared: {name}`; check its spelling", *where)
        if len(found) > 1:
            mend = f"the settings that share {name} are {' and '.join(found)}; make them alike"
            raise Mistake(mend, *where)


def _covering_targets(block: Block) -> Iterator[Target]:
    for variant in block.variants:
        for fields, _ in block.covering_rows(variant):
            yield from itertools.chain(*block.targets(variant, fields))


def check_shared_timings(blocks: list[Block]) -> None:
    """Blocks may share one `timing` through a YAML alias, if all of it applies in one of them."""
    for index, block in enumerate(blocks):
        sharing = (other for other in blocks if other.timing == block.timing)
        if _is_written(block, _BETWEEN) and all(_BETWEEN in other.unused() for other in sharing):
            mend = f"cannot apply, because {block.unused()[_BETWEEN]}; remove it"
            raise Mistake(mend, index, *_BETWEEN.split("."))


def _is_written(section: Any, path: str) -> bool:
    """Whether the user gave a setting a value, other than one that turns it off."""
    for name in path.split("."):
        if name not in getattr(section, "model_fields_set", ()):
            return False
        section = getattr(section, name)
    return bool(section) and section not in ("interleaved", "shuffled")


def _is_fixed(block: Block, path: str) -> bool:
    """Whether the stimulus has a value for a setting, although it is valid without one."""
    setting = type(block.stimulus).model_fields.get(path)
    if setting is None or setting.is_required() or block.setup.value(path) == setting.default:
        return False
    try:
        return bool(block.setup.changed({path: setting.default}))
    except Mistake:
        return False


def _check_trial(trial: Trial) -> None:
    for name, companion in trial.variant.setup.companions.items():
        changing = [
            *trial.task.varied_paths,
            *trial.task.alternative_paths,
            *trial.task.listed_paths,
        ]
        changing += [*trial.variant.setup.random, *(dial.path for dial in trial.task.dials)]
        for path in changing if getattr(companion, "during", None) == "block" else ():
            if is_within(path, name):
                raise Mistake(
                    "this lasts through the block, so only a condition can change it", path
                )
    for setup in (setup for interval in trial.setups for setup in interval):
        for owner, stimulus in setup.stimuli.items():
            try:
                stimulus.check_complete()
            except ValueError as error:
                (setting,) = getattr(error, "where", ["kind"])
                raise Mistake(str(error), f"{owner}.{setting}".removeprefix(".")) from None
            if stimulus.background != trial.variant.test.background:
                who = "the standard and every level" if owner == STIMULUS else "a companion"
                raise Mistake(f"{who} must have the test's background; only conditions can set it")
    _check_shared_arrays(trial)
    _check_followers(trial)
    timeline = trial.timeline()
    if sum(phase.duration_ms is None for phase in timeline) > len(trial.task.questions):
        raise Mistake("missing; two intervals, or a mask, need a duration", "timing.stimulus_ms")
    targets = [target for interval in trial.targets for target in interval]
    paths = {path for target in targets for path in target.changes}
    for path in sorted(paths | set(trial.task.standard_changes())):
        _check_shared(trial.setups, trial.variant.setup.checked_path(path))


def _check_followers(trial: Trial) -> None:
    """One that is shown once follows one presentation, and would say which that was."""
    setup = trial.variant.setup
    for name, companion in setup.companions.items() if trial.setups[1:] else ():
        lasts = getattr(companion, "during", "target") != "target"
        if not (companion.follow_target and (lasts or isinstance(companion, Before))):
            continue
        own = [path for interval in trial.targets for path in interval[0].changes]
        own += map(setup.checked_path, trial.task.standard_changes())
        differing = [p for p in own if len({repr(each[0].value(p)) for each in trial.setups}) > 1]
        drawn = (p for p, random in setup.undecided.items() if lasts and random.per != "trial")
        for path in (*differing, *drawn):
            if is_within(path, "position_deg") or is_within(path, name):
                mend = f"{path} differs between the intervals, and {name} is shown only once"
                raise Mistake(mend, f"{name}.follow_target")


def _check_shared_arrays(trial: Trial) -> None:
    """Their places would differ after a mistyped name, or with another count or layout."""
    by_name: dict[str, list[tuple[str, Array]]] = {}
    for setup in itertools.chain(*trial.setups):
        for owner, each in setup.stimuli.items():
            if isinstance(each, Array) and each.shared:
                path = f"{owner}.shared".removeprefix(".")
                by_name.setdefault(each.shared, []).append((path, each))
    for name, ((path, first), *others) in by_name.items():
        if not others:
            raise Mistake(f"no other array has `shared: {name}`; check its spelling", path)
        if any(each.placing != first.placing for _, each in others):
            raise Mistake(f"the arrays that share {name} need the same `count` and layouts", path)
        _check_drawn_alike(name, trial.variant.setup, [path, *(each for each, _ in others)])


def _check_drawn_alike(name: str, setup: Setup, arrays: list[str]) -> None:
    """What their elements draw once for each trial would differ, unless that is shared too."""
    first: dict[str, str | None] = {}
    for start in dict.fromkeys(path.removesuffix("shared") + "element." for path in arrays):
        for path, random in setup.undecided.items():
            if path.startswith(start) and isinstance(random, Random):
                setting = path.removeprefix(start)
                if setting in first and not (random.shared and first[setting]):
                    mend = "give both draws one `shared` name"
                    raise Mistake(f"the arrays of {name} would differ in this; {mend}", path)
                first[setting] = random.shared


def _check_shared(setups: list[list[Setup]], path: str) -> None:
    scope = setups[0][0].scope(path)
    groups = {"target": [], "presentation": setups, "trial": [list(itertools.chain(*setups))]}[
        scope
    ]
    if any(setup.value(path) != group[0].value(path) for group in groups for setup in group):
        raise Mistake(
            f"{_SHARED[scope]} share this setting, so it cannot differ between them; set it in "
            "`conditions`, or give a companion `follow_target: true`",
            path,
        )
