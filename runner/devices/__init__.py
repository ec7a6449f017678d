"""The booth's hardware: window, keyboard and photometers."""
