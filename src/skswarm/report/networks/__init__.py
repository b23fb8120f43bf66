"""Printouts, pictures and pages of Bayesian networks."""
