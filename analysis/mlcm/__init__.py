"""Maximum likelihood conjoint measurement: how several dimensions add up to one attribute."""
