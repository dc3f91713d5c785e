"""Experiments where the true risk is known."""
