"""Maximum likelihood difference scaling."""
