"""Numerical routines that several methods share. Each takes a batch of data sets."""
