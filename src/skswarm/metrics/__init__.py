"""Measures of maps, clusterings and class hierarchies that scikit-learn lacks."""

from skswarm.metrics.clusters import dunn_index, entropy, f_measure, inner_variance
from skswarm.metrics.codebooks import quantization_error, topographic_error
from skswarm.metrics.compression import bits_saved
from skswarm.metrics.hierarchies import (
    hierarchical_f_measure,
    hierarchical_precision,
    hierarchical_recall,
)
from skswarm.metrics.projections import continuity, minimal_path_length, trustworthiness
from skswarm.metrics.silhouettes import silhouette

__all__ = [
    "bits_saved",
    "continuity",
    "dunn_index",
    "entropy",
    "f_measure",
    "hierarchical_f_measure",
    "hierarchical_precision",
    "hierarchical_recall",
    "inner_variance",
    "minimal_path_length",
    "quantization_error",
    "silhouette",
    "topographic_error",
    "trustworthiness",
]
