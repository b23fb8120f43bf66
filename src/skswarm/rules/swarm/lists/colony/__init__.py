"""The colony that searches whole lists, whether they predict classes or numbers."""
