"""Bayesian statistical genetics."""
