"""Ising models: which two-valued variables depend on each other directly."""
