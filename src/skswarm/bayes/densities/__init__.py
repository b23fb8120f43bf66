"""The distribution of one column given its parents, in real values."""
