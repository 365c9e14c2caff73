"""Estimators of the marginal likelihood of a sampled model."""
