"""Scores for tables that hold numbers, and the local search that ends their learning."""
