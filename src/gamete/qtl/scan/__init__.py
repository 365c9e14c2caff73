"""The classical genome scans: LOD curves, permutation thresholds, peaks and pairs."""
