"""Speed beside peers, and long validation runs."""
