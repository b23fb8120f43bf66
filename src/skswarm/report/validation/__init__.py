"""Judging a fitted model from Python, as the commands judge theirs."""
