"""Printouts and pages of rule models."""
