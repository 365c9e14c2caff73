"""Exact fits over the table of all 2^d cells. Variable v is bit v of a cell's index."""
