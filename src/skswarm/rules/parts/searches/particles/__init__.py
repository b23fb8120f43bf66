"""Searches for a rule by particle swarms."""
