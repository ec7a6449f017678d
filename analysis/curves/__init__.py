"""Thresholds as a curve over a numeric condition, fitted to the trials themselves."""
