"""Presets, an example monitor profile, and their JSON Schemas."""
