"""2-IFC discrimination around standards: one joint model, or a function on each side."""

from .fit import fit_discrimination

__all__ = ["fit_discrimination"]
