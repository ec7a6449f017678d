"""The procedure of R's MLDS package: maximum likelihood, its bootstrap and its diagnostics."""
