"""``skswarm sequences``."""
