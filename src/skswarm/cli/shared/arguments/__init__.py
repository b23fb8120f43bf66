"""Declaring the common options, and reading and checking what the user typed."""
