"""The part of a block that says how a model observer does its task."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from ...analysis.results import Quantity
from ..observer import ModelObserver
from .block_design import Row


class BlockObserver:
    @abstractmethod
    def probabilities(self, observer: ModelObserver, fields: Row) -> Sequence[float]:
        """A model observer's chance of each of `responses`."""

    def as_observed(self, observer: ModelObserver) -> ModelObserver:
        """The model observer, as this block's trials make it."""
        return observer

    def true_value(self, observer: ModelObserver, quantity: Quantity) -> float:
        """What the fit should find for a quantity that only this task has, or NaN."""
        return np.nan

    def mean_setting(self, observer: ModelObserver, fields: Row) -> float:
        """Where a model observer puts the task's own dial, before noise."""
        return observer.pse
