"""A data set on disk: its sessions, their trial logs and sidecars."""
