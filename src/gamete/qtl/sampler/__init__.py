"""The multi-QTL sampler, on plain arrays. docs/qtl-method.md gives the mathematics."""
