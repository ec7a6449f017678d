"""The options of the indecision model's fits."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from ..options import Count, Metavar, Numbers, Options, TableOptions


class JointOptions(Options):
    format: Annotated[
        Literal["ternary", "2afc", "same-different"] | None,
        BeforeValidator(lambda given: given and str(given).lower()),
    ] = None
    """The answers that were on offer. Default: as the responses suggest."""
    log10: bool = False
    """Fit the logarithms of the levels and standards, as for contrast."""
    method: Literal["bayes", "ml"] | None = None
    """The posterior, or maximum likelihood. Default: ml for 2AFC, and with errors, bounds or
    starts; otherwise bayes."""
    direction: Literal["auto", "rising", "falling", "either"] = "auto"
    """In detection: whether higher or lower levels are easier. auto lets the data decide, except in
    a same-different task, where swapped keys look the same; either lets them decide there too."""
    never_undecided: bool = False
    """In 2AFC, assume δ1 = δ2."""
    errors: Annotated[str | Sequence[int], Metavar("RULE")] = "auto"
    """auto, none, common, common-decided, full, best-bic, best-likelihood or I,J."""
    bounds: Annotated[Mapping[str, Numbers] | None, Metavar("NAME=LOW,HIGH")] = None
    """Limit alpha, beta, pse, delta1, width or epsilon."""
    starts: Annotated[Mapping[str, Numbers] | None, Metavar("NAME=A,B,…")] = None
    """Also start the search at these values of those parameters, or of kappa."""
    bootstrap: Count = 500
    """Data sets simulated for the goodness-of-fit check; 0 for none."""


class IndecisionOptions(JointOptions, TableOptions):
    detection: bool = False
    """The test was shown against a blank."""
    standard: Annotated[float, Field(allow_inf_nan=True)] | None = None
    """The standard's level."""
    free_pse: bool = False
    """Test and standard differ in more than level."""
    joint: bool = False
    """Fit one μ to detection and all standards."""
    shape: Literal["auto", "linear", "curved"] = "auto"
    """The shape of μ in discrimination."""
