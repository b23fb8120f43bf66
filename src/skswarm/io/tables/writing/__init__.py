"""Writing tables and classes to files."""
