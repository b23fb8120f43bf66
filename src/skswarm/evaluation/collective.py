"""How well a model of linked rows does on rows whose labels are hidden from all of its parts."""

from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone

from skswarm.core.data.table import MISSING_CODE, Table
from skswarm.core.partitions import summed
from skswarm.evaluation import estimates
from skswarm.evaluation.audit import audited, planned
from skswarm.evaluation.baselines import baselines
from skswarm.evaluation.choice import OWN, Choice
from skswarm.evaluation.cutoffs import AS_LEARNED, Decision
from skswarm.evaluation.estimates import Estimate, Progress
from skswarm.evaluation.folds import Fold, forward_folds, grouped_folds, stratified_folds
from skswarm.evaluation.measures import ClassScores
from skswarm.evaluation.sample import Sample
from skswarm.rules.collective.classifier import CollectiveClassifier, fitted_on_known
from skswarm.rules.collective.inference import class_pairs, memberships
from skswarm.rules.collective.network import Network


@dataclass(frozen=True)
class LinkFindings:
    """A network, the model's parts, and what simpler ways score on the estimate's rows.

    ``alike`` is the share of the links between known rows that join rows of one class, and
    ``alike_by_chance`` what it would be if classes had no say in them.
    """

    model: CollectiveClassifier
    n_rows: int
    n_links: int
    n_unlinked: int
    alike: float | None
    alike_by_chance: float | None
    columns_alone: ClassScores | None = None
    vote: ClassScores | None = None

    @staticmethod
    def of(model: CollectiveClassifier, network: Network, codes: np.ndarray) -> "LinkFindings":
        pairs = class_pairs(network, codes, len(model.classes_))
        alike = chance = None
        if total := pairs.sum():
            alike, chance = pairs.trace() / total, np.sum((pairs.sum(axis=1) / total) ** 2)
        n_unlinked = int((network.degrees == 0).sum())
        return LinkFindings(model, network.n_rows, network.n_links, n_unlinked, alike, chance)


def estimate_with_links(
    model: CollectiveClassifier,
    sample: Sample,
    network: Network,
    progress: Progress = lambda done, total: None,
    choice: Choice = OWN,
    decision: Decision = AS_LEARNED,
) -> tuple[Estimate, LinkFindings]:
    """Fit again with each fold's labels hidden. Its rows stay in the network, as unknown rows do.

    ``sample`` has the rows of the model's fit that have a label, in their order.
    """
    table, codes = model._fitted_rows()
    findings = LinkFindings.of(model, network, codes)
    if len(sample) < 2:
        return estimates.score(model.rules_, sample, None, decision.label), findings
    own, known = table.select(c.name for c in model.columns_), np.flatnonzero(codes >= 0)
    weights = None
    if sample.weights is not None:
        weights = np.zeros(len(codes))
        weights[known] = sample.weights
    learner, audits = estimates.for_part(model.estimator_), planned(sample.aside.audited)
    is_holdout = sample.aside.roles.time is None and estimates.is_large(sample)
    folds = _folds(sample, learner.random_state)[: 1 if is_holdout else None]
    linear = baselines(learner, replace(sample, X=own), len(sample), False).get("baseline")

    def judge(fold: Fold) -> tuple[list[Any], Any]:
        visible = codes.copy()
        visible[known[~fold.training]] = MISSING_CODE
        fitted = model._hiding(learner, own, network, visible, weights)
        rows = replace(sample, X=fitted._fitted_rows()[0].take(known))
        seen, unseen = rows.take(fold.training), rows.take(fold.test)
        rules = decision.applied(choice.of(fitted.estimator_), seen)

        def on_columns(other: Any) -> ClassScores:
            fitted_on_known(other := clone(other), own, model.classes_, visible, weights)
            sides = [replace(side, X=side.X.select(own.names)) for side in (seen, unseen)]
            return ClassScores.of(decision.applied(OWN.of(other), sides[0]), sides[1])

        others = [
            estimates.unless_failing(partial(on_columns, other)) if own.columns and other else None
            for other in (linear, learner)
        ]
        vote = _Vote(model.classes_, network, visible, known[fold.test])
        scores = [ClassScores.of(rules, unseen), *others, ClassScores.of(vote, unseen)]
        return scores, audited(audits, rules, unseen, decision.label)

    judged = []
    for fold in folds:
        judged.append(judge(fold))
        progress(len(judged), len(folds))
    time = sample.aside.roles.time
    by_model = zip(*(scores for scores, _ in judged), strict=True)
    scores, baseline, alone, vote = (estimates.pooled(each, time is not None) for each in by_model)
    found = Estimate(
        *("holdout" if is_holdout else "cross-validation", scores, len(folds), time),
        baseline=baseline,
        group=sample.aside.roles.group,
        audits=summed(each for _, each in judged),
    )
    return found, replace(findings, columns_alone=alone, vote=vote)


def _folds(sample: Sample, random_state: Any) -> list[Fold]:
    """Rows with equal cells are still different members of the network, and are no copies."""
    sample.aside.check_splits()
    seed = int(random_state) if isinstance(random_state, Integral) else 0
    n_folds = min(estimates.N_FOLDS, len(sample))
    if (time := sample.aside.roles.time) is not None:
        return forward_folds(sample, time, estimates.N_FOLDS, seed)
    if sample.aside.groups is not None:
        return grouped_folds(sample, n_folds, seed)
    numbers = stratified_folds(sample.y, n_folds, seed)
    return [Fold(numbers != fold, numbers == fold) for fold in range(n_folds)]


class _Vote:
    """Some rows' known neighbours vote, by weight. The classes' shares settle a tie."""

    def __init__(
        self, classes: np.ndarray, network: Network, codes: np.ndarray, rows: np.ndarray
    ) -> None:
        members = memberships(codes, len(classes))
        votes = (network.both @ members)[rows].astype(float)
        votes += 1e-6 * members.mean(axis=0) * network.both.data.min(initial=1)
        self.classes_, self._shares = classes, votes / votes.sum(axis=1, keepdims=True)

    def predict(self, X: Table) -> np.ndarray:
        return self.classes_[self._shares.argmax(axis=1)]

    def predict_proba(self, X: Table) -> np.ndarray:
        return self._shares
