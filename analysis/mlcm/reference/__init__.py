"""The procedure of R's MLCM package: maximum likelihood, its tests and its bootstrap."""
