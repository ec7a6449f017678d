"""Cue combination: how an observer weights texture and disparity in judging slant."""
