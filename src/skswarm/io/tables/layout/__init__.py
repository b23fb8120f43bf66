"""Finding the table in a sheet or a text file: its header, and which edge rows are data."""
