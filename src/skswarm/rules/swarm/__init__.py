"""Our own rule learners."""
