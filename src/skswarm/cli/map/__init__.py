"""``skswarm map``."""
