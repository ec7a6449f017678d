"""Results of different methods, set against each other."""
