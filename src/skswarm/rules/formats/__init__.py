"""The languages that rules are written in. They know columns and literals, but no model."""
