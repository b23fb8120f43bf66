"""``skswarm network``."""
