"""``skswarm predict``."""
