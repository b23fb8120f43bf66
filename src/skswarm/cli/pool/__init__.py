"""``skswarm pool``."""
