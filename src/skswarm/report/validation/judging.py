"""From a fitted model and a user's rows to a study."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils.validation import check_is_fitted

from skswarm.core.data.weights import class_costs
from skswarm.evaluation import estimates
from skswarm.evaluation.baselines import baselines
from skswarm.evaluation.choice import OWN
from skswarm.evaluation.cutoffs import AS_LEARNED, Decision
from skswarm.evaluation.rule_study import RuleStudy, ValueStudy, teaching
from skswarm.evaluation.sample import Sample
from skswarm.report.validation.cutting import decision_of, positive_label
from skswarm.report.validation.inputs import Given, learned_from
from skswarm.report.wording import parameter_lines
from skswarm.rules.model.base import RuleModel


def study_of(
    model: Any,
    X: Any,
    y: Any,
    name: str,
    *,
    test: tuple[Any, Any] | None = None,
    unseen: bool = False,
    pos_label: Any = None,
    costs: Mapping[Any, float] | None = None,
    **columns: Any,
) -> RuleStudy | ValueStudy:
    """The arguments are those of ``validate``."""
    _check_model(model)
    rules, given = OWN.of(model), Given(**columns)
    sample, test_rows = given.sample(model, X, y), None
    if test is not None:
        if unseen or not (isinstance(test, tuple | list) and len(test) == 2):
            raise ValueError("Give test as a pair (X, y) beside the training rows, or unseen=True.")
        given.check_named(X)
        test_rows = given.sample(model, *test, known=getattr(sample, "classes", None))
    if (unseen or test is not None) and learned_from(model, test_rows or sample):
        raise ValueError("The rows that are given as unseen are those that the model learned from.")
    # A model file keeps neither a teacher nor a chosen size or cut-off, so it cannot be refitted.
    can_refit = hasattr(model, "history_") or hasattr(model, "encoding_")
    searched = can_refit and not unseen and learned_from(model, sample)
    if given.time is not None and not (searched or test is not None):
        raise ValueError(
            "time needs a learner and the rows that it was just fitted on, as it fits again on the "
            "earlier ones. For later rows of your own, leave it out and say unseen=True."
        )

    decision = AS_LEARNED
    if isinstance(sample, Sample):
        label = positive_label(model, pos_label, sample.class_totals)
        decision = decision_of(model) or Decision(label)
        if decision.label != label:
            raise ValueError(f"The model's cut-off is for {decision.label!r}, and not {label!r}.")
        class_costs(costs, sample.classes)
    elif pos_label is not None or costs is not None:
        raise ValueError("pos_label and costs are for classes, and this model predicts numbers.")
    if sample.weights is not None and searched and rules is model:
        raise ValueError(f"{type(model).__name__} learns without weights, so leave them out.")

    found: dict[str, Any] = {}
    if searched:
        with_sizes = hasattr(model, "rules_path_")
        others = baselines(model, sample, len(test_rows or sample), with_tree=False)
        estimate = estimates.estimate(
            model, sample, test_rows, with_sizes=with_sizes, decision=decision, **others
        )
        found["sizes"] = estimates.size_curve(model, estimate) if with_sizes else ()
        found["alternatives"] = getattr(model, "alternatives_", ())
    else:
        estimate = estimates.score(rules, sample, test_rows, decision.label)
        estimate = replace(estimate, source="unseen") if unseen else estimate
    found |= teaching(model) if searched else {}
    found |= {
        "rules": rules,
        "sample": sample,
        "estimate": estimate,
        "test": test_rows,
        "data_name": name,
        "searched": searched,
        "stability": tuple(getattr(model, "rule_stability_", ())),
        "settings": parameter_lines(model),
        "in_python": True,
    }
    if not isinstance(sample, Sample):
        return ValueStudy(**found)
    classes = (test_rows or sample).classes.tolist()  # type: ignore[union-attr]
    return RuleStudy(
        classes=classes,
        positive=None if decision.label is None else classes.index(decision.label),
        costs=costs or getattr(model, "costs", None) or {},
        reweighted=getattr(model, "class_weight", None) is not None,
        hierarchy=getattr(model, "hierarchy", None),
        decision=decision,
        **found,
    )


def rules_page(model: Any, X: Any, y: Any, name: str, **options: Any) -> str:
    from skswarm.report.rules.page import rule_page  # which imports Matplotlib

    return rule_page(study_of(model, X, y, name, **options))


def _check_model(model: Any) -> None:
    if isinstance(model, BaseEstimator):
        check_is_fitted(model)
    is_of_vectors = hasattr(model, "encoding_") and is_classifier(model)
    if not (isinstance(OWN.of(model), RuleModel) or is_of_vectors):
        raise TypeError(
            "Only rule models, their learners and the classifiers of skswarm.models are validated, "
            f"and no {type(model).__name__}."
        )
