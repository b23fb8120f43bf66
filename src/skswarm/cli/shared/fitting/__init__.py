"""Fitting a model in view of the user, at once or as a stream of batches."""
