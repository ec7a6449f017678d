"""Tables in, results out.

Each name is imported when first used, so that importing the package loads no pandas.
"""

from importlib import import_module
from typing import Any

_NAMES = {
    "errors": ["InputError"],
    "results": ["Estimate", "Result"],
    "grouped": ["Grouped"],
    "methods": ["fit_mlds", "fit_psychometric", "fit_indecision", "fit_sdt"],
    "fitting": ["read_session"],
    "report.run": ["analyse"],
    "comparison.thresholds": ["compare_thresholds"],
    "indecision.fit": ["fit_joint"],
    "psychometric.difference": ["difference"],
    "psychometric.discrimination": ["fit_discrimination"],
    "sdt.forced_choice": ["compare_with_forced_choice"],
    "sdt.conversions": [
        "area_from_dprime",
        "dprime_from_area",
        "proportion_correct_from_dprime",
        "dprime_from_proportion_correct",
    ],
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = list(_MODULES)  # pyright: ignore[reportUnsupportedDunderAll]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])
