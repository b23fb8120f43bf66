"""A reader for each file format. It gives names and cells, which are not yet typed."""
