"""Means and medians of any column, and their slopes."""
