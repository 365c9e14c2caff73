"""Posterior probabilities of subsets of regression terms. `search.py` and `exact.py` lead in."""
