"""Posterior probabilities of subsets of regression terms. `search.py` is the way in."""
