"""The log format, and the readers of our logs and of other programs' tables."""
