"""``skswarm associate``."""
