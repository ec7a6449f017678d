"""The methods section of a paper, written from what the sidecars and logs record."""
