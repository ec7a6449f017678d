"""The options of a signal detection analysis."""

from ..options import Count, TableOptions


class SdtOptions(TableOptions):
    diagnostics: Count = 500
    """Simulations for the goodness-of-fit check of psychometric functions; 0 for none."""
