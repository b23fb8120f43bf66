"""skswarm monitor."""
