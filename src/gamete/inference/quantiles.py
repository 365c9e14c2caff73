"""The quantiles that a summary reports."""

QUANTILES = {"q2.5": 0.025, "q50": 0.5, "q97.5": 0.975}
LEVELS = tuple(QUANTILES.values())
