"""Simulations too long for the tests. Each module is a command."""
