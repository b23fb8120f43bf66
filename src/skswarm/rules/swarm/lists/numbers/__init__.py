"""The colony behind SwarmRuleRegressor."""
