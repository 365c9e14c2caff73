"""Whether the likelihood has one finite maximum, and if not, which variables lose it."""
