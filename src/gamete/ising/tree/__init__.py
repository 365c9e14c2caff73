"""Exact fits on graphs of any size and small treewidth, by a junction tree."""
