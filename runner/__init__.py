"""The outside world: window, keyboard, photometer, trial log, command line."""
