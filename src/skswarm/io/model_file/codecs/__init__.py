"""Each kind of model as the plain data of a model file, and back."""
