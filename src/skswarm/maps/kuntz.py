"""A graph's vertices as items for a map."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

MAX_VERTICES = 20_000
_BLOCK_ROWS = 256


def kuntz_dissimilarity(adjacency: Any) -> np.ndarray:
    """How differently each two vertices are connected, for a map with ``metric="precomputed"``.

    With N(i) the set of vertex i and its neighbours, this is the size of the symmetric difference
    of N(i) and N(j) over the sum of their sizes (Kuntz, Layzell and Snyers 1997).

    Parameters
    ----------
    adjacency : array or sparse matrix of shape (n_vertices, n_vertices)
        Anything but zero is an edge; weights and directions are ignored. The result is dense, so
        the limit is 20,000 vertices.

    Returns
    -------
    ndarray of shape (n_vertices, n_vertices)
        From 0, for the same neighbourhood, to 1, for no vertex in common.

    Examples
    --------
    >>> from skswarm.maps import kuntz_dissimilarity
    >>> kuntz_dissimilarity([[0, 1, 0], [1, 0, 1], [0, 1, 0]])[0].round(2).tolist()
    [0.0, 0.2, 0.5]
    """
    matrix = check_array(adjacency, accept_sparse="csr", input_name="adjacency")
    count = matrix.shape[0]
    if matrix.shape[1] != count:
        raise ValueError(f"An adjacency matrix must be square, but its shape is {matrix.shape}.")
    if count > MAX_VERTICES:
        raise ValueError(f"The graph has {count:,} vertices; the limit is {MAX_VERTICES:,}.")
    edges = sparse.csr_array(matrix != 0)
    members = (edges + edges.T + sparse.eye_array(count, dtype=bool)).astype(np.float64).tocsr()
    sizes, result = members.sum(axis=1), np.empty((count, count))
    for start in range(0, count, _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        result[rows] = 1 - 2 * (members[rows] @ members).toarray() / (sizes[rows, None] + sizes)
    return result
