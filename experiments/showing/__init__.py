"""What a trial shows and when, with no window: its phases, the notices, and previews."""
