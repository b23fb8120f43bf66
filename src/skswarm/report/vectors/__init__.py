"""Pages of the classifiers, the clusterers and the selector that compute on vectors."""
