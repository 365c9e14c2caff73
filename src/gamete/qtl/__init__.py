"""QTL mapping in experimental crosses."""
