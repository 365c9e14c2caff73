"""The junction tree for two states and factors of pairs, where cliques can be far wider."""
