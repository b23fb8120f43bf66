"""Ant colonies, for tours and for a user's own discrete problem."""
