"""Rules that place the next trial from the answers so far."""
