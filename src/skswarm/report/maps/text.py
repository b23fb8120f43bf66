"""A fitted map in words, for the terminal and the page."""

from typing import Any

import numpy as np

from skswarm.core.data.table import SECONDS_PER_DAY
from skswarm.core.messages import listing
from skswarm.evaluation.map_study import MapStudy
from skswarm.maps.space import Warp
from skswarm.report.maps.borders import border_sentences
from skswarm.report.maps.scores import cluster_trust, trust_sentences, unusual_lines
from skswarm.report.wording import count, percent

_NOUNS = {"partial_labels": "label", "must_link": "must-link", "cannot_link": "cannot-link"}
_METHODS = {
    "valleys": "The clusters were found by the valleys in the rows' density.",
    "mixture": "The clusters were found by a mixture, which needs no gaps between them.",
    "centroids": "The clusters were found by centroids, round which the rows gather.",
}
_MOST_NAMED = 5


def map_text(model: Any) -> str:
    """What ``skswarm show`` prints."""
    outliers, *sizes = cluster_sizes(model).tolist()
    classes = {cluster: f", {label!r}" for cluster, label in cluster_classes(model).items()}
    trust = {cluster: f", {phrase}" for cluster, phrase in cluster_trust(model).items()}
    named = [
        (f"Cluster {c}{classes.get(c, '')}", size, trust.get(c, ""))
        for c, size in enumerate(sizes)
        if size
    ]
    named += [("Outliers", outliers, "")] * bool(outliers)
    lines = [f"{type(model).__name__} on {grid_phrase(model)}.", findings(model)]
    lines += filter(None, [method_sentence(model)])
    lines += [*border_sentences(model), *trust_sentences(model), *constraint_sentences(model), ""]
    for name, size, more in named:
        share = percent(size / (outliers + sum(sizes)))
        lines.append(f"{name}: {count(size, 'row')} ({share}){more}")
    if words := word_sentences(model):
        lines += ["", *words]
    lines += [*unusual_lines(model), "", scaling(model), *column_sentences(model)]
    lines += [f"{name!r}: {treatment}" for name, treatment in treatments(model)]
    return "\n".join(lines)


def grid_phrase(model: Any) -> str:
    grid = model.grid_
    kind = ("toroidal" if grid.toroidal else "planar") + " hexagonal" * grid.hexagonal
    return f"a {kind} grid of {grid.n_rows} × {grid.n_columns} cells"


def findings(model: Any) -> str:
    sizes = cluster_sizes(model)
    n_clusters, n_outliers = int(np.count_nonzero(sizes[1:])), sizes[0]
    outliers = count(n_outliers, "outlier") if n_outliers else "no outliers"
    found = f"Found {count(n_clusters, 'cluster')} and {outliers} in {count(sizes.sum(), 'row')}."
    return f"{found} {changes(model)}".rstrip()


def method_sentence(model: Any) -> str | None:
    """What found the clusters, for a map that chooses."""
    method = getattr(model, "method_", None)
    return _METHODS[method] if method and model.n_clusters_ > 1 else None


def changes(model: Any) -> str:
    """What the latest batch of a stream did to the map; nothing after a fit."""
    if getattr(model, "n_batches_", 1) == 1:
        return ""
    events = [
        f"{word}: cluster{'s' * (len(numbers) > 1)} {listing(numbers.tolist())}."
        for word, numbers in (("New", model.new_clusters_), ("Vanished", model.vanished_clusters_))
        if len(numbers)
    ]
    return (
        f"After this batch, number {model.n_batches_:,} of the stream, the map has "
        f"{count(model.n_clusters_, 'cluster')} and remembers {count(model.n_remembered_, 'row')}. "
        + (" ".join(events) or "No cluster is new, and none has vanished.")
    )


def word_sentences(model: Any) -> list[str]:
    """What each cluster of a map of texts is about."""
    clusters = getattr(model, "cluster_words_", [])
    if len(clusters) == 1:
        return [f"The commonest words: {', '.join(clusters[0])}"]
    return [
        f"Words of cluster {cluster}: {', '.join(words) or '(none sets it apart)'}"
        for cluster, words in enumerate(clusters)
    ]


def agreement_sentence(study: MapStudy) -> str | None:
    if study.label is None or (agreement := study.agreement) is None:
        return None
    return (
        f"Agreement with {study.label[0].name!r}: adjusted Rand index "
        f"{agreement.adjusted_rand:.3f}, purity {percent(agreement.purity)}."
    )


def scaling(model: Any) -> str:
    """How rows were compared, why, and the option that changes it."""
    space = model.space_
    if space.metric == "precomputed":
        return "The dissimilarities are used as given."
    if space.from_table and not space.columns:
        return "No column tells the rows apart."
    if space.texts:
        names = listing([text.name for text in space.texts])
        others = len(space.columns) > len(space.texts)
        rest = ", which count as much as the other columns together" if others else ""
        return f"Rows are compared by the topics of their words in {names}{rest}."
    if space.metric == "gower":
        mixed = [column.name for column in space.columns if column.kind != "numeric"]
        reason = f", because of the categories or dates in {listing(mixed, 3)}" if mixed else ""
        return (
            f"Rows are compared by Gower's dissimilarity{reason}: each column counts from 0 to 1, "
            "a number or date by its share of the range and a category as equal or not."
        )
    how = {
        None: "are not scaled",
        "standard": "are standardised to mean 0 and standard deviation 1",
        "range": "are scaled to run from 0 to 1",
    }[space.scale]
    if space.is_learned:
        return _learned_scaling(model)
    if model.scale == "auto" and space.metric == "euclidean" and space.from_table:
        how += (
            ", because their ranges differ (--set scale=None keeps their units)"
            if space.scale
            else ", because their ranges are alike (--set scale=standard gives them equal weight)"
        )
    distance = "cosine" if space.metric == "cosine" else "Euclidean"
    return f"Columns {how}. Rows are compared by {distance} distance."


def _learned_scaling(model: Any) -> str:
    space, sentences = model.space_, []
    if space.offsets and space.scale is None:
        reason = ", as their ranges are alike (--set scale=standard evens them out)"
        sentences.append(f"Numbers keep their units{reason * (model.scale == 'auto')}.")
    elif space.offsets:
        how = "standardised" if space.scale == "standard" else "scaled by their ranges"
        pairs = zip(space.columns, space.warps, strict=False)
        logged = [column.name for column, warp in pairs if warp.log is not None]
        after = f", after taking logarithms of {listing(logged, _MOST_NAMED)}" if logged else ""
        sentences.append(f"Numbers are {how}{after} (--set scale=None keeps their units).")
    if space.scale is not None or space.indicators:
        sentences.append("Each column counts as far as it goes with the others.")
    return " ".join(sentences)


def column_sentences(model: Any) -> list[str]:
    """Which columns count most in a learned space, and which dropped out."""
    shares = _column_shares(model)
    if len(shares) < 2:
        return []
    counting = {column.name for column in model.space_.columns}
    ranked = sorted((name for name in shares if name in counting), key=lambda name: -shares[name])
    named = ", ".join(f"{name!r} {shares[name]:.0%}" for name in ranked[:_MOST_NAMED])
    more = f", and {len(ranked) - _MOST_NAMED:,} more" * (len(ranked) > _MOST_NAMED)
    sentences = [f"Columns that count, by their share of the distances: {named}{more}."]
    if idle := [name for name in shares if name not in counting]:
        sentences.append(
            f"Dropped out, as they show no groups and go with no other column: {listing(idle)}."
        )
    return sentences


def _column_shares(model: Any) -> dict[str, float]:
    if not model.space_.is_learned or not hasattr(model, "feature_importances_"):
        return {}
    names = (column.name for column in model.columns_)
    return dict(zip(names, model.feature_importances_.tolist(), strict=True))


def treatments(model: Any) -> list[tuple[str, str]]:
    """Each column, and what is done to it."""
    space, found = model.space_, []
    warps = space.warps or [Warp()] * len(space.offsets)
    for column, offset, spread, warp in zip(
        space.columns, space.offsets, space.spreads, warps, strict=False
    ):
        shift = None if warp.log is None else warp.log[0]
        x = "x" if shift is None else f"ln(x + {shift:.6g})" if shift else "ln(x)"
        if column.kind == "ordinal":
            treatment = f"ordered categories; ranks are divided by {spread:.4g}"
        elif column.kind == "date":
            treatment = f"dates; differences are divided by {spread / SECONDS_PER_DAY:.4g} days"
        elif space.scale is None:
            treatment = "numbers, as given"
        else:
            treatment = (
                f"numbers, as ({x} {'+' if offset < 0 else '−'} {abs(offset):.6g}) / {spread:.6g}"
            )
        found.append((column.name, treatment + "; wild cells are drawn in" * bool(warp.fences)))
    nominal = space.columns[len(space.offsets) : len(space.columns) - len(space.texts)]
    for position, column in enumerate(nominal):
        n_told = len(space.indicators[position].categories) if space.indicators else 0
        pooled = 1 < n_told < len(column.categories) - 1
        how = f"of which the {n_told} commonest are told apart" if pooled else "equal or not"
        found.append((column.name, f"{len(column.categories):,} categories, {how}"))
    for text in space.texts:
        sizes = f"{count(len(text.vocabulary), 'word')} as {count(text.width, 'coordinate')}"
        found.append((text.name, f"free text; {sizes}"))
    if not (shares := _column_shares(model)):
        return found
    found.sort(key=lambda pair: -shares[pair[0]])
    said = {name: f"counts for {percent(shares[name])}; {how}" for name, how in found}
    return [*said.items(), *((name, "dropped out") for name in shares if name not in said)]


def cluster_classes(model: Any) -> dict[int, Any]:
    """The clusters that have a label."""
    classes = enumerate(getattr(model, "cluster_classes_", ()))
    return {cluster: label for cluster, label in classes if label is not None}


def cluster_sizes(model: Any) -> np.ndarray:
    """The number of outliers among the training rows, and then of rows in each cluster."""
    if hasattr(model, "hits_"):
        labels = model.fitted_map_.regions().ravel()
        return np.bincount(labels + 1, model.hits_.ravel(), 2).astype(np.int64)
    return np.bincount(model.labels_ + 1, minlength=2)


def constraint_sentences(model: Any) -> list[str]:
    """No sentence at all for a map that was told nothing."""
    sentences, sizes = [], np.trim_zeros(cluster_sizes(model)[1:], "b")
    if tally := getattr(model, "constraints_kept_", None):
        kept = [f"{n:,} of {count(given, _NOUNS[name])}" for name, (n, given) in tally.items()]
        listed = " and ".join(filter(None, [", ".join(kept[:-1]), kept[-1]]))
        sentences.append(f"Kept {listed}, as {model.constraints} constraints.")
    if named := cluster_classes(model):
        sentences.append(f"The clusters' labels are {listing(named.values(), 12)}.")
        if others := [cluster for cluster in range(len(sizes)) if cluster not in named]:
            subject = "Cluster {} has" if len(others) == 1 else "Clusters {} have"
            sentences.append(f"{subject.format(listing(others))} no label.")
    if (ratio := getattr(model, "max_size_ratio", None)) and len(sizes):
        least = f"{sizes.min():,} to " * bool(np.ptp(sizes))
        sentences.append(
            f"Clusters have {least}{count(sizes.max(), 'row')} each; "
            f"a ratio of at most {ratio:g} was asked for."
        )
    if separation := getattr(model, "min_separation", None):
        sentences.append(f"Rows of different clusters are at least {separation:g} apart.")
    return sentences
