"""Printouts, pictures and pages of maps."""
