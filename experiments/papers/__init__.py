"""Published simulation studies, reproduced."""
