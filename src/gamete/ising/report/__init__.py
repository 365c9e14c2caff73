"""The report of an Ising model."""
