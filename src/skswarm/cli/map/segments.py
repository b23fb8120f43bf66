"""What ``skswarm map`` says of each cluster, and the rules that it exports for them."""

from pathlib import Path

from skswarm.cli.shared.console import note, print_message, progress_bar
from skswarm.cli.shared.fitting.steps import noting_compilation
from skswarm.evaluation.map_study import MapStudy
from skswarm.io.model_file.document import dumps
from skswarm.report.maps.assignment import ClusterAssignment, assign
from skswarm.report.maps.profiles import largest_clusters, profiles, telling_columns
from skswarm.report.wording import count, percent

_MOST_CLUSTERS, _MOST_TRAITS = 12, 3


def print_profiles(study: MapStudy) -> None:
    """On standard error, since the rows may be on standard output."""
    labels, table = study.model.labels_, study.table
    clusters = largest_clusters(labels, _MOST_CLUSTERS)
    if len(clusters) < 2 or not table.columns:
        return
    found = profiles(table, labels, telling_columns(table, labels, clusters))
    for cluster, profile in zip(clusters, found, strict=True):
        inside = labels == cluster
        traits = [*map(str, profile[:_MOST_TRAITS])] or ["No one column sets it apart."]
        size = f"{count(inside.sum(), 'row')} ({percent(inside.mean())})"
        print_message(f"Cluster {cluster}", "\n  ".join([size, *traits]))
    if len(largest_clusters(labels, _MOST_CLUSTERS + 1)) > _MOST_CLUSTERS:
        note(f"These are the {_MOST_CLUSTERS} largest clusters. --report describes the others too.")


def learn_rules(study: MapStudy, seed: int, n_jobs: int) -> ClusterAssignment:
    """On the columns that count for the map."""
    counting = {column.name for column in study.model.space_.columns}
    table = study.table.select(name for name in study.table.names if name in counting)
    if not table.columns:
        raise ValueError("--rules needs a map of numbers, dates or categories, and this has none.")
    with noting_compilation(), progress_bar("Learning the rules") as advance:
        assignment = assign(table, study.model.labels_, seed, n_jobs, advance)
    note(" ".join(assignment.sentences()))
    return assignment


def rules_file(assignment: ClusterAssignment, path: Path) -> str:
    """SQL or rule text, with the agreement in comments, or else a model file."""
    if path.suffix.lower() == ".sql":
        comments = [f"-- {sentence}\n" for sentence in assignment.sentences()]
        return "".join([*comments, assignment.rules.to_sql().rstrip("\n"), "\n"])
    return f"{assignment}\n" if path.suffix.lower() == ".txt" else dumps(assignment.rules)
