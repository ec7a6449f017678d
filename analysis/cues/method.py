"""When reports fit cue combination: wherever slants were compared with two cues to them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..jobs import Fit, FitKind, Job, Pool, distinguishing, per_standard
from ..logs.cues import SLANTS, slants
from ..psychometric.logged import logged_table
from ..results import Result

if TYPE_CHECKING:
    from .fit import CueCondition

    Study = dict[Pool, CueCondition]

_OF_THE_CUES = {*SLANTS, "eye", "vary"}
_OF_THE_TEXTURE = ("texture", "dot_", "coverage", "spacing", "noise_", "plaid_", "samples")
"""How the names of its settings begin. Random dots serve any texture as its disparity alone."""
_OF_THE_DEPTH = ("behind_mm", "disparity_deg")
"""One eye alone cannot see them."""


def _fit(conditions: Sequence[CueCondition], **options: Any) -> Result:
    from .fit import fit_cues

    return fit_cues(conditions, **options)


CUES = FitKind("cue-combination", "Cue combination", "cues", _fit)


def plan_cues(pools: Sequence[Pool], _fits: Sequence[Fit] = ()) -> Iterator[Job]:
    """One fit for each standard, and for each stimulus that differs in more than its cues."""
    own = [pool for pool in pools if pool.format == "2afc" and pool.reporting.get("cues")]
    if not own:
        return
    from .fit import CueCondition
    from .model import BOTH, DISPARITY, TEXTURE

    found: dict[float, dict[Pool, CueCondition]] = {}
    for pool in own:
        for standard, rows in per_standard(pool.discrimination, {}):
            if standard is None or (differences := _differences(pool, standard)) is None:
                continue
            texture, disparity = np.isfinite(differences[:, 0])
            cues = BOTH if texture and disparity else TEXTURE if texture else DISPARITY
            table = logged_table(pool, rows, scored=False)
            condition = CueCondition(pool.name, cues, np.nan_to_num(differences), table)
            found.setdefault(standard, {})[pool] = condition
    ignored = {TEXTURE: _OF_THE_DEPTH, DISPARITY: _OF_THE_TEXTURE, BOTH: ()}
    for standard, conditions in found.items():
        firsts = {_rest(p): p for p in reversed(conditions) if conditions[p].cues == BOTH}
        for first in reversed(firsts.values()):
            members = {
                pool: each
                for pool, each in conditions.items()
                if _rest(pool, ignored[each.cues]) == _rest(first, ignored[each.cues])
            }
            studies = list(filter(_is_a_study, _repetitions(members)))
            planes = [_without_cues(pool) for pool in firsts.values()]
            labels = distinguishing(planes)[[*firsts.values()].index(first)] if planes[1:] else {}
            names = [_blocks(study) for study in studies]
            for number, (name, study) in enumerate(zip(names, studies, strict=True), 1):
                own = {"repetition": number} if names.count(name) > 1 else {}
                variant, *others = {pool.group.get("variant") for pool in study}
                own = {"variant": variant} if variant and not others else own
                yield _job(study, {"condition": name, **labels, **own}, standard)


def _repetitions(members: Study) -> list[Study]:
    """A study may span several blocks. But where the same cues recur under another name or
    presentation, as before and after training, each time is a study of its own."""
    times: dict[str, dict[tuple, int]] = {}
    places = {}
    for pool, each in members.items():
        own = times.setdefault(repr((each.cues, each.differences.tolist())), {})
        places[pool] = own, own.setdefault((_blocks([pool]), pool.presentation_id), len(own))
    return [
        {pool: members[pool] for pool, (own, at) in places.items() if at == time or len(own) == 1}
        for time in range(max(map(len, times.values())))
    ]


def _is_a_study(members: Study) -> bool:
    from .model import BOTH

    together = [each.differences for each in members.values() if each.cues == BOTH]
    in_conflict = any((texture != disparity).any() for texture, disparity in together)
    return in_conflict or len({each.cues for each in members.values()}) == 3


def _blocks(pools: Iterable[Pool]) -> str:
    return " and ".join(dict.fromkeys(str(pool.settings["condition"]) for pool in pools))


def _job(members: Study, settings: dict[str, Any], standard: float) -> Job:
    first = next(iter(members))
    name = " ".join(str(v) if k == "condition" else f"{k}={v}" for k, v in settings.items())
    group = {key: value for key, value in first.group.items() if key != "variant"}
    whole = replace(first, group=group | {"condition": name}, settings=settings)
    job = whole.job(CUES, list(members.values()), {"standard": standard}, standard=standard)
    return replace(job, sources=list(members))


def _differences(pool: Pool, standard: float) -> np.ndarray | None:
    """As `CueModel` takes them, with NaN for a missing cue. Both planes must have the same cues."""
    about = pool.reporting["cues"]

    def at(plane: dict[str, Any], level: float) -> np.ndarray:
        set_by_level = {path: level * factor for path, factor in about["factors"].items()}
        return np.array(slants(plane | set_by_level), float)

    test, other = about["planes"]
    start, compared = at(test, 0), at(other, standard)
    if (np.isnan(start) != np.isnan(compared)).any() or np.isnan(start).all():
        return None
    return np.column_stack([start - compared, at(test, 1) - start])


def _without_cues(pool: Pool) -> dict[str, Any]:
    about = pool.reporting["cues"]
    plane = {name: v for name, v in about["planes"][0].items() if name not in _OF_THE_CUES}
    return plane | about["timing"]


def _rest(pool: Pool, ignored: tuple[str, ...] = ()) -> str:
    """All that the conditions of one fit must share."""
    shared = {
        name: value for name, value in _without_cues(pool).items() if not name.startswith(ignored)
    }
    return json.dumps([pool.group["mode"], shared], sort_keys=True)
