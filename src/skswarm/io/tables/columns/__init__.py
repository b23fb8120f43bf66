"""Turning the cells of a file into columns of one kind each."""
