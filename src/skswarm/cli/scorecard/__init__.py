"""``skswarm scorecard``."""
