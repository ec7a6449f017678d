"""Which trials a session holds, what each one sets, and their order."""
