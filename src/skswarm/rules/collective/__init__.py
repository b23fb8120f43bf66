"""Learning from rows that are linked: a local model, a relational one and collective inference."""
