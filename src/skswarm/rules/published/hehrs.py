"""HEHRS: ensembles of rule sets for a hierarchy of classes, weighted by a particle swarm."""

from dataclasses import KW_ONLY, dataclass, replace
from itertools import islice
from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone

from skswarm.core.jit.random import root_seed
from skswarm.core.parameters import PROPER_SHARE, Allowed, one_of, optional, whole
from skswarm.core.progress import Monitor
from skswarm.metrics.hierarchies import Hierarchy, class_paths
from skswarm.optimize.training import CONTINUOUS_OPTIMIZER, TRAINING_PARAMETERS, train
from skswarm.rules.base import BaseRuleClassifier
from skswarm.rules.model.base import Rule
from skswarm.rules.model.consequents import class_consequents, class_probabilities
from skswarm.rules.model.hierarchical_rules import UNIT, HierarchicalRules, Voter
from skswarm.rules.model.rule_list import RuleList
from skswarm.rules.model.taxonomy import Branch, Taxonomy
from skswarm.rules.parameters import ClassifierParameters
from skswarm.rules.published.hehrs_votes import QUALITIES, fitness, node_votes
from skswarm.rules.swarm.lists.classifier import SwarmRuleClassifier
from skswarm.rules.training import ClassificationData


@dataclass(eq=False, repr=False)
class HEHRS(ClassifierParameters, BaseRuleClassifier):
    """Rules for classes that form a tree, such as ``enzyme/hydrolase/esterase``.

    This is the hierarchical ensemble of hierarchical rule sets (Holden and Freitas 2009,
    "Hierarchical classification of protein function with ensembles of rules and particle swarm
    optimisation"). Each inner node has a rule set for every level below it. A rule that fires
    votes for the child above its class, and a row goes down from the top. A particle swarm tunes
    the rules' weights on held-out rows.

    Parameters
    ----------
    estimator : rule learner, optional
        Any of this library's; the default is ``SwarmRuleClassifier()``. Its copies take their
        seeds, threads, costs and class weights from here, and a share of ``max_time``.
    hierarchy : str or dict, default="/"
        The separator in the labels, or a mapping from a class to its parent. A class without a
        parent is at the top. Branches may differ in depth, and a class may be a parent too.
    max_levels : int, optional
        The most rule sets at a node. With 1, this is plain top-down classification.
    weighting : {"swarm", "confidence", "equal"}, default="swarm"
        The last two hold no rows out, and weigh a rule by its class's probability, or by one.
    negative_weights : bool, default=True
        Let the swarm search from -1 to 1, and not from 0 to 1.
    quality : {"sensitivity_specificity", "accuracy"}, default="sensitivity_specificity"
        What the swarm maximises, as a mean over the nodes by their held-out rows.
    validation_fraction : float, default=0.33
        The share of each class that is held out. A class keeps at least one row.
    optimizer : str or optimiser, default="ldpso"
        Any optimiser of real numbers from ``skswarm.optimize``.
    n_particles : int, optional
        The default is the optimiser's own.
    max_iter : int, default=100
        The swarm's iterations. With 0, rows are held out but the confidences stay the weights.
    callback : callable, optional
        Called after each of those iterations. Returning True stops the swarm.
    costs, class_weight, weights_are_counts, categorical_features, max_time, random_state
    n_jobs, verbose
        As for ``SwarmRuleClassifier``.

    Attributes
    ----------
    rules_ : HierarchicalRules
    history_ : ndarray
        One minus the best held-out quality, by each iteration. It is empty if there was nothing
        to weigh, as with flat classes: the model is then the estimator's own.
    classes_, columns_, n_iter_, n_evals_, stop_reason_
        As for ``SwarmRuleClassifier``.

    Notes
    -----
    The method follows descriptions of the paper, and the defaults are ours. Departures:

    - The rule sets come from ``estimator``, not from RIPPER.
    - A child for which no rule votes cannot win, so a rule stands behind every prediction.
    - A node with one rule set has nothing to weigh, and learns from all of its rows.
    - One particle starts at the rules' confidences, and a rule that fires on no held-out row keeps
      its confidence. Weights have three decimals.

    Examples
    --------
    >>> from skswarm.rules import HEHRS
    >>> X = [[size] for size in [*range(20), *range(40, 60), *range(80, 100)]]
    >>> y = ["bird"] * 20 + ["mammal/cat"] * 20 + ["mammal/dog"] * 20
    >>> HEHRS(random_state=0).fit(X, y).predict([[10], [90]]).tolist()
    ['bird', 'mammal/dog']
    """

    _PARAMETERS: ClassVar = {
        "estimator": optional(
            Allowed(
                "one of this library's rule learners for flat classes",
                lambda v: isinstance(v, BaseRuleClassifier) and not isinstance(v, HEHRS),
            )
        ),
        "max_levels": optional(whole(1)),
        "weighting": one_of("swarm", "confidence", "equal"),
        "negative_weights": one_of(True, False),
        "quality": one_of(*QUALITIES),
        "validation_fraction": PROPER_SHARE,
        "optimizer": CONTINUOUS_OPTIMIZER,
        "n_particles": TRAINING_PARAMETERS["n_particles"],
    }

    estimator: BaseRuleClassifier | None = None
    _: KW_ONLY
    hierarchy: Hierarchy = "/"
    max_levels: int | None = None
    weighting: str = "swarm"
    negative_weights: bool = True
    quality: str = "sensitivity_specificity"
    validation_fraction: float = 0.33
    optimizer: Any = "ldpso"
    n_particles: int | None = None
    max_iter: int = 100

    def _learn(
        self, data: ClassificationData, classes: np.ndarray, target: str | None, monitor: Monitor
    ) -> HierarchicalRules:
        paths = [tuple(map(str, path)) for path in class_paths(classes.tolist(), self.hierarchy)]
        taxonomy = Taxonomy(paths)
        seeds, splitting, swarming = np.random.default_rng(root_seed(self.random_state)).spawn(3)
        weights = np.ones(len(data.table)) if data.weights is None else data.weights
        share = self.validation_fraction if self.weighting == "swarm" else 0
        held_out = _held_out(data.labels, share, splitting)

        jobs = []
        for branch in taxonomy.decisions():
            levels = list(islice(taxonomy.levels(branch), self.max_levels))
            rows = np.flatnonzero(np.isin(data.labels, branch.members))
            rows = rows[~held_out[rows]] if len(levels) > 1 else rows
            jobs += [(branch.node, groups, rows) for groups in levels if len(rows)]
        voters, was_cut = [], False
        for done, (node, groups, rows) in enumerate(jobs):
            seconds = self.max_time and (self.max_time - monitor.seconds) / (len(jobs) - done + 0.5)
            seed = int(seeds.integers(2**31))
            rules, trust, is_cut = self._rule_set(data, weights, groups, rows, seed, seconds)
            trust = [1] * len(rules) if self.weighting == "equal" else trust
            voters.append(Voter(node, rules, _rounded(trust)))
            was_cut |= is_cut

        model = HierarchicalRules(voters, paths, classes, target)
        if held_out.any() and self.max_iter:
            weighted_counts = weights * data.class_weight[data.labels]
            validation = data.table.take(held_out), data.labels[held_out], weighted_counts[held_out]
            voters = self._tuned(model, node_votes(model, *validation), monitor, swarming)
            model = HierarchicalRules(voters, paths, classes, target)
        monitor.stop_reason = "max_time" if was_cut else monitor.stop_reason
        return model.fitted_to(
            data.table, data.labels, weights, data.class_weight, data.probabilities
        )

    def _rule_set(
        self,
        data: ClassificationData,
        weights: np.ndarray,
        groups: list[Branch],
        rows: np.ndarray,
        seed: int,
        seconds: float | None,
    ) -> tuple[RuleList, list[float], bool]:
        """Rules that tell these groups apart, their confidences, and whether time ran out."""
        group_of = np.zeros(len(data.class_weight), np.intp)
        for position, group in enumerate(groups):
            group_of[list(group.members)] = position
        labels, weights = data.labels[rows], weights[rows]
        present, codes = np.unique(group_of[labels], return_inverse=True)
        names = np.array([groups[position].node[-1] for position in present], object)
        totals = np.bincount(codes, weights)
        weighted_counts, tilts = (
            np.bincount(codes, weights * each[labels]) / totals
            for each in (data.class_weight, data.without_costs(data.class_weight))
        )
        costs = None if data.costs is None else (weighted_counts / tilts).tolist()
        if seconds is not None and seconds <= 0:
            rates, cheapest = (
                class_probabilities(totals[None], tilts),
                (totals * weighted_counts).argmax(),
            )
            [default] = class_consequents(rates, totals[None], [int(cheapest)])
            return RuleList([Rule((), default)], names), [default.standing(costs)], True

        own = self.estimator
        learner = SwarmRuleClassifier(n_resamples=0) if own is None else clone(own)
        learner.set_params(random_state=seed, weights_are_counts=data.reliability == 1)
        if "n_jobs" in learner.get_params():
            learner.set_params(n_jobs=self.n_jobs)
        if self.class_weight is not None:
            learner.set_params(class_weight=dict(zip(names, tilts.tolist(), strict=True)))
        if costs is not None:
            learner.set_params(costs=dict(zip(names, costs, strict=True)))
        if seconds is not None:
            learner.set_params(max_time=min(seconds, learner.max_time or seconds))
        learner.fit(data.table.take(rows), names[codes], None if data.weights is None else weights)
        by_class = costs and [learner.costs[name] for name in learner.classes_]
        trust = [rule.consequent.standing(by_class) for rule in learner.rules_]
        return learner.rules_, trust, learner.stop_reason_ == "max_time"

    def _tuned(
        self, model: HierarchicalRules, found: list[Any], monitor: Monitor, rng: np.random.Generator
    ) -> list[Voter]:
        if not found:
            return list(model.voters)
        weights = np.concatenate([voter.weights for voter in model.voters])
        free = np.unique(np.concatenate([node.fired.ravel() for node in found]))

        def cost(points: np.ndarray, members: np.ndarray) -> np.ndarray:
            candidates = np.tile(weights, (len(points), 1))
            candidates[:, free] = points
            return 1 - fitness(found, candidates, QUALITIES[self.quality])

        bounds = [(-1 if self.negative_weights else 0, 1)] * len(free)
        search = train(self, self.optimizer, bounds, cost, weights[free], monitor=monitor, rng=rng)
        weights[free] = search.best_x
        tuned = iter(_rounded(weights))
        return [replace(v, weights=tuple(islice(tuned, len(v.rules)))) for v in model.voters]


def _rounded(weights: Any) -> tuple[float, ...]:
    return tuple((np.rint(np.multiply(weights, UNIT)) / UNIT + 0.0).tolist())


def _held_out(labels: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """A mask of the same share of each class, which leaves it at least one row."""
    order = np.lexsort((rng.random(len(labels)), labels))
    sizes = np.bincount(labels)
    rank = np.arange(len(labels)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    held_out = np.empty(len(labels), bool)
    held_out[order] = rank < np.repeat(np.minimum(np.rint(share * sizes), sizes - 1), sizes)
    return held_out
