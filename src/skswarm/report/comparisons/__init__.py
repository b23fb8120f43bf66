"""Plots and pages of comparisons."""
