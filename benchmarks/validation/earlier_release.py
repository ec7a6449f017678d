"""Do the main estimates of an earlier release's sessions stay within that release's intervals?

python benchmarks/validation/earlier_release.py record FOLDER [SESSIONS OF EACH PRESET]
python benchmarks/validation/earlier_release.py compare FOLDER

Run the first with the earlier release installed, and the second with this one.
"""

from __future__ import annotations

import json
import sys
from collections import Counter
from pathlib import Path

from psybooth.analysis import read_session
from psybooth.analysis.jobs import untracked
from psybooth.analysis.report.fits import observer_fits
from psybooth.experiments.config import load_experiment, presets
from psybooth.runner.record import Request, record


def main_estimates(subject: Path) -> dict[str, list[float | None]]:
    """Each one's value and the ends of its interval."""
    trials = read_session(subject)
    presentations = {name: {} for name in trials["presentation_id"].unique()}
    written = list(dict.fromkeys(trials["condition"]))
    found = {}
    for fit in observer_fits(trials, presentations, written, untracked, "brief"):
        group = [fit.job.group.get(key) for key in ("condition", "standard")]
        for q in fit.quantities():
            if q.main and not fit.job.supporting:
                found[str([fit.job.kind.name, *group, *q.key])] = [q.estimate.value, *q.estimate.ci]
    return found


def record_presets(folder: Path, sessions: int = 3) -> None:
    for name in presets():
        for seed in range(sessions * (name != "monitor")):
            config, data = load_experiment(name), folder / name
            request = Request(config, f"{seed:02}", "simulated", data=data, seed=seed, window=False)
            subject = record(request).folder.parent
            subject.with_suffix(".json").write_text(json.dumps(main_estimates(subject)))


def compare(folder: Path) -> None:
    outcomes = Counter()
    for stored in sorted(folder.rglob("sub-??.json")):
        now = main_estimates(stored.with_suffix(""))
        for key, (earlier, low, high) in json.loads(stored.read_text()).items():
            if earlier is None:
                continue
            if (value := now.get(key, [None])[0]) is None:
                outcome = "not given"
            elif (low is None or low <= value) and (high is None or value <= high):
                outcome = "within"
            else:
                outcome = "beyond"
            outcomes[outcome] += 1
            if outcome != "within":
                print(stored.relative_to(folder), key, f"{earlier} ({low}, {high}), now {value}")
    print(dict(outcomes))


if __name__ == "__main__":
    step, place, *count = sys.argv[1:]
    {"record": record_presets, "compare": compare}[step](Path(place), *map(int, count))
