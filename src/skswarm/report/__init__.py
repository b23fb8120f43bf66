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

__all__ = [
    "Monitoring",
    "animate_sorting",
    "cluster_rules",
    "describe_clusters",
    "monitor",
    "plot_accuracy_size",
    "plot_columns",
    "plot_critical_difference",
    "plot_landscape",
    "plot_network",
]

__getattr__, __dir__ = lazy_names(__name__)
