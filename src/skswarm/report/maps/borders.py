"""In words: which of a map's borders are gaps, and which only cut through continuous data."""

from typing import Any

from skswarm.maps.landscape.passes import DIP, GAP, joined_below

_MOST_NAMED, _MOST_SETS = 12, 4


def border_sentences(model: Any) -> list[str]:
    """No sentence for one cluster, or for a map whose heights do not measure gaps."""
    fitted = model.fitted_map_
    if not fitted.shows_gaps:
        return []
    uncut, touching = joined_below(fitted, DIP), joined_below(fitted, GAP)
    cuts = [clusters for clusters in uncut if len(clusters) > 1]
    dips = [clusters for clusters in touching if clusters not in uncut]
    sentences = []
    if cuts:
        what = "their borders are only cuts"
        if [len(clusters) for clusters in cuts] == [2]:
            what = "their border is only a cut"
        sentences.append(f"There is no gap {_between(cuts)}: {what} through continuous data.")
    if dips:
        has_cuts = any(cut[0] in clusters for cut in cuts for clusters in dips)
        where = _between(dips, "at the other borders " * has_cuts)
        sentences.append(f"The rows thin out {where}, but leave no clear gap.")
    if len(touching) > 1:
        which = "Every other border" if sentences else "Every border between clusters"
        sentences.append(f"{which} is a gap, with few or no rows in it.")
    return sentences


def _between(sets: list[list[int]], prefix: str = "") -> str:
    phrases = [f"between clusters {_named(clusters)}" for clusters in sets[:_MOST_SETS]]
    if len(sets) > _MOST_SETS:
        phrases.append(f"within {len(sets) - _MOST_SETS:,} more such sets")
    return prefix + ", and likewise ".join(phrases)


def _named(clusters: list[int]) -> str:
    *first, last = map(str, clusters)
    if len(clusters) > _MOST_NAMED:
        first, last = first[: _MOST_NAMED - 1], f"{len(clusters) - _MOST_NAMED + 1:,} more"
    return f"{', '.join(first)} and {last}"
