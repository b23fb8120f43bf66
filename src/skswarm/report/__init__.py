"""Printouts, plots and HTML reports. Only the modules that draw or render import the libraries."""

from typing import TYPE_CHECKING

from skswarm.core.lazy import lazy_names

if TYPE_CHECKING:
    from skswarm.report.comparisons.plots import plot_accuracy_size, plot_critical_difference
    from skswarm.report.maps.assignment import cluster_rules
    from skswarm.report.maps.descriptions import describe_clusters
    from skswarm.report.maps.plots import animate_sorting, plot_columns, plot_landscape
    from skswarm.report.monitoring.frames import monitor
    from skswarm.report.monitoring.result import Monitoring
    from skswarm.report.networks.plot import plot_network
    from skswarm.report.validation.cutting import with_cutoff
    from skswarm.report.validation.results import Validation, validate
    from skswarm.report.writing import write_report

__all__ = [
    "Monitoring",
    "Validation",
    "animate_sorting",
    "cluster_rules",
    "describe_clusters",
    "monitor",
    "plot_accuracy_size",
    "plot_columns",
    "plot_critical_difference",
    "plot_landscape",
    "plot_network",
    "validate",
    "with_cutoff",
    "write_report",
]

__getattr__, __dir__ = lazy_names(__name__)
