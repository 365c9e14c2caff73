"""Maximum pseudo-likelihood, for graphs too wide for an exact engine."""
