"""The model observer, who answers trials in simulations."""

from .model import IndecisionScale, ModelObserver, PowerScale, SigmoidScale, TableScale

__all__ = ["IndecisionScale", "ModelObserver", "PowerScale", "SigmoidScale", "TableScale"]
