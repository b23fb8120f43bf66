"""The binned rows, and the kernels that cover, cut, score and prune on them for every search."""
