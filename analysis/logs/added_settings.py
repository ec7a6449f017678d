"""Settings that came after sessions were first stored. Every new setting needs a line here.

An entry may never change once it is released, even if the setting's default does.
"""

from __future__ import annotations

from typing import Any

AS_BEFORE: dict[str, Any] = {
    # Stimuli, such as "gabor.drift_hz": 0.0
    # Blocks, tasks, timing and adaptive rules
    # A condition's presentation
    # The model observer, and the experiment as a whole
}
"""For each "section.setting", the value with which things are as they were without the setting.

A section is named by its `kind`, `task` or `method` ("gabor", "mlds", "quest"), or else by the key
that it stands under ("stimulus", "blocks", "timing", "presentation", "observer", "experiment").
"""

FROM_BLOCK: tuple[str, ...] = ()
"""Settings of a block, such as "timing.gap_ms", that have since become part of `presentation`,
under their last name. An older session's conditions get them from its stored config."""
