"""Generators: the synthetic problems of the papers, and a table of loans."""

from skswarm.datasets.credit import make_credit
from skswarm.datasets.fcps import FCPS_NAMES, make_fcps
from skswarm.datasets.planted import make_four_gaussians, make_planted_graph, make_square
from skswarm.datasets.subspaces import make_subspace_clusters

__all__ = [
    "FCPS_NAMES",
    "make_credit",
    "make_fcps",
    "make_four_gaussians",
    "make_planted_graph",
    "make_square",
    "make_subspace_clusters",
]
