"""Several files as one table, and one file in parts."""
