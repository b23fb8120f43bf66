"""Fuzzy rules: linguistic terms, the rule model, and the colonies that learn it."""
