"""Measuring a monitor: its luminance curve, its size and its timing."""
