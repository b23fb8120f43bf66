"""Probabilities of rows of which some cells are unknown."""
