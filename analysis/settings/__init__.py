"""Settings that an observer made: their bias, their SD and their lapses."""
