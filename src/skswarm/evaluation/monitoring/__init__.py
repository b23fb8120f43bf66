"""Comparing new rows with a model's profile of its training table."""
