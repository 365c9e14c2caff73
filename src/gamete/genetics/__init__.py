"""Genetic maps, cross designs and the genotype HMM."""
