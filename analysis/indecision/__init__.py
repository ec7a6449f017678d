"""The indecision model of two-presentation tasks."""
