"""The page of association rules."""
