"""Constrained clustering: partial labels, must-links, cannot-links and bounds on sizes."""
