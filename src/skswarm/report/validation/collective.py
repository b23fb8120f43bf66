"""From a fitted ``CollectiveClassifier`` and a user's network to its page."""

from dataclasses import replace
from typing import Any

import numpy as np

from skswarm.core.data.validation import check_weights, known_labels
from skswarm.evaluation import estimates
from skswarm.evaluation.collective import LinkFindings, estimate_with_links
from skswarm.evaluation.cutoffs import Decision
from skswarm.evaluation.rule_study import RuleStudy, teaching
from skswarm.evaluation.sample import Sample
from skswarm.report.rules.page import rule_page
from skswarm.report.validation.cutting import positive_label
from skswarm.report.validation.judging import rules_page
from skswarm.report.wording import parameter_lines


def page_of_rows(
    model: Any, X: Any, y: Any, name: str, *, links: Any = None, ids: Any = None, **options: Any
) -> str:
    """The rows of the fit are judged by new fits, and any others by the model as it stands."""
    if y is None or isinstance(y, str):
        raise ValueError("Judging this model needs y: the labels, with None for an unknown one.")
    own, network, codes = model._read(X, y, links, ids)
    if network is None:
        cells, known = known_labels(y)
        return rules_page(model.estimator_, own.take(known), cells[known], name, **options)
    weights, pos_label = options.pop("sample_weight", None), options.pop("pos_label", None)
    if options:
        raise ValueError(f"With links, write_report takes no {next(iter(options))}.")
    if weights is not None:
        codes[(weights := check_weights(weights, len(codes))) == 0] = -1
    if not (known := codes >= 0).any():
        raise ValueError("No row has a label to judge the model by.")
    table = model._with_link_columns(own, network, codes)
    if searched := _is_of_fit(model, table, codes):
        table = model._fitted_rows()[0]
    sample = Sample(table, codes, model.classes_, weights).take(known)
    learner = model.estimator_
    decision = Decision(positive_label(learner, pos_label, sample.class_totals))
    if searched:
        estimate, findings = estimate_with_links(model, sample, network, decision=decision)
    else:
        estimate = estimates.score(model.rules_, sample, None, decision.label)
        findings = LinkFindings.of(model, network, codes)
    classes = model.classes_.tolist()
    study = RuleStudy(
        rules=model.rules_,
        sample=sample,
        estimate=estimate,
        links=findings,
        classes=classes,
        positive=None if decision.label is None else classes.index(decision.label),
        costs=learner.costs or {},
        reweighted=learner.class_weight is not None,
        decision=decision,
        data_name=name,
        searched=searched,
        stability=tuple(getattr(learner, "rule_stability_", ())),
        settings=parameter_lines(model),
        in_python=True,
    )
    return rule_page(replace(study, **teaching(learner)) if searched else study)


def _is_of_fit(model: Any, table: Any, codes: np.ndarray) -> bool:
    """By the labels, the own columns, and the columns of direct neighbours."""
    if not hasattr(model, "_training") or not np.array_equal(model._fitted_rows()[1], codes):
        return False
    n_columns = len(model.columns_) + len(replace(model._links, walks=False).columns)
    pairs = zip(model._fitted_rows()[0].arrays[:n_columns], table.arrays, strict=False)
    return all(np.array_equal(*pair, equal_nan=True) for pair in pairs)
