"""Planning an observer's time: `simulate` and `follow-up`."""
