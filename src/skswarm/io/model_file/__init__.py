"""Model files: versioned JSON that holds only data."""
