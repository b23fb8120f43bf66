"""Fuzzy rules and their linguistic terms."""
