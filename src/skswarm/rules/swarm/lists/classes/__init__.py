"""The search behind ``SwarmRuleClassifier``: a colony of ants that each improve a whole list."""
