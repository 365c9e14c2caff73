"""The report of a genome scan."""
