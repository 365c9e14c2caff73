"""A result's tables and figures, rendered for the terminal, notebooks and HTML."""
