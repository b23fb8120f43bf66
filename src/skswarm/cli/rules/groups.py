"""What --group changes in the search."""

from typing import Any

from skswarm.cli.shared.console import note
from skswarm.evaluation.grouped_rows import fitting_complexity, moulton_factor
from skswarm.evaluation.sample import Sample, ValueSample

# The prices were tuned on real tables, whose rows are somewhat alike too. So it is for copies.
_MOST_COMPLEXITY = 0.5


def allow_for_groups(model: Any, sample: Sample | ValueSample) -> None:
    """At the usual prices, a search would learn groups of like rows by heart."""
    if not hasattr(model, "complexity") or sample.aside.groups is None:
        return
    factor = moulton_factor(sample)
    if (complexity := fitting_complexity(sample, factor)) < _MOST_COMPLEXITY:
        model.set_params(complexity=complexity)
        note(
            f"A group's rows are much alike: about {factor:.0f} say as much as one independent "
            f"row. So the search runs with complexity={complexity:g}; --set overrules that."
        )
