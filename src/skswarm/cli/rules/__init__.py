"""``skswarm rules``."""
