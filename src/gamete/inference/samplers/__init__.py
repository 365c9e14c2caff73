"""Samplers for any model that a user writes as functions."""
