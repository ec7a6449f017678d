"""Psychometric functions, Bayesian and by maximum likelihood."""
