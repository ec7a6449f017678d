"""Our own log format: its columns, and reading, finding and pooling sessions."""
