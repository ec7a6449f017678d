"""The methods and comparisons that there are. Each is declared in its package's `method.py`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Concatenate

from .comparison.method import plan_threshold_comparisons
from .confidence.method import CONFIDENCE
from .contract import Across, Comparison, Method, P, R
from .cues.method import plan_cues
from .curves.method import CURVE, plan_curves
from .indecision.method import INDECISION
from .means.method import MEANS
from .mlcm.method import MLCM
from .mlds.method import MLDS
from .options import TableOptions, takes
from .psychometric.method import PSYCHOMETRIC, plan_differences
from .sdt.method import SDT, plan_area_comparisons
from .settings.method import SETTINGS

if TYPE_CHECKING:
    from .grouped import Grouped

METHODS: dict[str, Method] = {}
ACROSS: list[Across] = [plan_curves, plan_cues]
COMPARISONS: list[Comparison] = [
    plan_differences,
    plan_threshold_comparisons,
    plan_area_comparisons,
]
QUANTITIES = {
    "psychometric": "threshold pse jnd width slope lapse dprime proportion_correct interval_bias",
    "sdt": "threshold dprime criterion hit_rate false_alarm_rate auc az d_a",
    "indecision": "threshold pse dl alpha beta delta1 delta2",
    "mlds": "threshold sigma power_exponent scale_normalised scale_dprime",
    "mlcm": "contribution additive_scale",
    "settings": "bias sd mean lapse",
    "confidence": "dprime meta_dprime m_ratio",
}
"""Those of each method that a block's `analyse:` may name. `check` must know them before a fit."""
_DATA = """`data` is a DataFrame, a file, a session's folder, or a list of these. Several groups,
conditions or standards give a `Grouped` result."""


def register(method: Method[P, R]) -> Callable[Concatenate[Any, P], R | Grouped]:
    """Make a method known to every command, and return its Python function."""
    METHODS[method.name] = method

    def fit_method(data: Any, options: TableOptions) -> R | Grouped:
        from .fitting import fit

        return fit(method, data, options)

    options: Any = method.options
    described = (f"{name}: {field.description}" for name, field in options.model_fields.items())
    fit_method.__doc__ = "\n\n".join([method.about, _DATA, "\n".join(described)])
    fit_method.__name__ = fit_method.__qualname__ = f"fit_{method.name}"
    result = method.result.__annotations__.get("return", "Result")
    fit_method.__annotations__["return"] = f"{result} | Grouped"
    return takes(method.options)(fit_method)


fit_curve = register(CURVE)
fit_means = register(MEANS)
fit_mlds = register(MLDS)
fit_mlcm = register(MLCM)
fit_psychometric = register(PSYCHOMETRIC)
fit_indecision = register(INDECISION)
fit_sdt = register(SDT)
fit_settings = register(SETTINGS)
fit_confidence = register(CONFIDENCE)
