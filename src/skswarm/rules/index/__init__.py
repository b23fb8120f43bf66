"""The conditions that a search may use on a table, and their bitsets."""
