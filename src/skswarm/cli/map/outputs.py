"""The pictures that ``skswarm map`` writes. Their libraries are imported only when asked for."""

from skswarm.cli.console import progress_bar
from skswarm.cli.fitting import noting_compilation
from skswarm.core.files import drafted
from skswarm.evaluation.map_study import MapStudy


def report_page(study: MapStudy, seed: int, jobs: int) -> str:
    from skswarm.report.maps.page import map_page

    with noting_compilation(), progress_bar("Describing the clusters") as advance:
        return map_page(study, seed, jobs, advance)


def animation_gif(study: MapStudy) -> bytes:
    from matplotlib.figure import Figure

    from skswarm.report.maps.colours import by_column
    from skswarm.report.maps.plots import animate_sorting

    color = None if study.label is None else by_column(*study.label)
    ax = Figure(figsize=(8.2, 6.4), layout="constrained").add_subplot()
    return drafted(".gif", lambda path: animate_sorting(study.model, color, path=path, ax=ax))
