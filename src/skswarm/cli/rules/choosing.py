"""Keeping another of the models that one search gives, or giving them another cut-off."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from skswarm.cli.shared.console import note
from skswarm.core.messages import listing
from skswarm.evaluation.choice import Choice
from skswarm.evaluation.cutoffs import Decision
from skswarm.evaluation.monitoring.samples import with_new_predictions
from skswarm.report.wording import count
from skswarm.rules.model.path import lacking, restate_others
from skswarm.rules.swarm.resampling import note_stability


def choice_flag(choice: Choice) -> str | None:
    if choice.alternative is not None and choice.size is not None:
        raise ValueError("Give --alternative or --size, not both.")
    if choice.alternative is not None:
        return "--alternative"
    return None if choice.size is None else "--size"


@contextmanager
def fitting_path(model: Any, is_needed: bool) -> Iterator[None]:
    """A scorecard's learner fits other sizes only if asked. The saved model is as it was."""
    was = getattr(model, "fit_path", None)
    if was is not None:
        model.fit_path = was or is_needed
    yield
    if was is not None:
        model.fit_path = was


def restate(model: Any, stated: Callable[[Any], Any]) -> None:
    """Change how each of a fit's models is stated."""
    model.rules_ = stated(model.rules_)
    restate_others(model, stated)


def keep(model: Any, choice: Choice) -> None:
    """Make the chosen model the learner's own, or else tell of the alternatives."""
    alternatives = getattr(model, "alternatives_", ())
    if (choice.alternative or 0) > len(alternatives):
        found = count(len(alternatives), "alternative") if alternatives else "no alternative"
        raise ValueError(f"--alternative {choice.alternative}: this search found {found}.")
    chosen = choice.of(model)
    if choice.size is not None and chosen.size > choice.size:
        raise ValueError(f"--size {choice.size}: the smallest size found is {chosen.size}.")
    if chosen != model.rules_:
        model.rules_ = chosen
        # These were measured for the learner's own model.
        note_stability(model, None)
        if hasattr(model, "fidelity_"):
            model.fidelity_ = None
    if alternatives and choice_flag(choice) is None:
        offers = (
            f"--alternative {number} {_difference(model.rules_, other)}"
            for number, other in enumerate(alternatives, 1)
        )
        note(f"Other rules fit about as well: {'; '.join(offers)}.")


def cut(model: Any, decision: Decision, rows: Any) -> None:
    """Give each of a fit's models the cut-off. Only the kept one is worth a pass over a cluster."""
    if not decision.has_cutoff:
        return
    own, rules = model.rules_, decision.applied(model.rules_, rows.scores)
    if own.profile is not None:
        rules = with_new_predictions(rules, own.profile, rows.scores(rules))
    restate(model, lambda other: rules if other == own else decision.applied(other, rows.sample))
    if rules != own and hasattr(model, "fidelity_"):
        model.fidelity_ = None


def _difference(own: Any, other: Any) -> str:
    added = f" and adds {listing(names)}" if (names := lacking(other, own)) else ""
    return f"does without {listing(lacking(own, other))}{added}"
