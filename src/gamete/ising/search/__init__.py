"""Which edges: posterior probabilities over graphs. `edges.py` leads in."""
