"""Proven bounds on how wrong a model can be on new data."""
