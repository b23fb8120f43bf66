"""A rule model: conditions, consequents and a policy."""
