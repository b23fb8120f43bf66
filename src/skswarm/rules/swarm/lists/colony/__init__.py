"""The colony, and the kernels of its ants that know no objective."""
