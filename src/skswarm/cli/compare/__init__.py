"""``skswarm compare``."""
