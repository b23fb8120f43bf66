"""Rule models: rules, and a policy that turns those that hold for a row into an output."""
