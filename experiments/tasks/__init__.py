"""The tasks that a config can name: their settings, designs and timelines."""
