"""From the sampler's draws to loci, pairs, probabilities and tables."""
