"""`--method bic`: subsets of markers, weighed by BIC-delta."""
