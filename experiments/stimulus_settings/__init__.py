"""The stimuli that a config can name: their settings, limits and pictures."""
