"""From the rules that a search found to a model in the table's units."""

import numpy as np

from skswarm.rules.model.consequents import class_consequents
from skswarm.rules.model.rule_list import Rule, RuleList
from skswarm.rules.model.rule_set import RuleSet
from skswarm.rules.parts.binned import scaled_weights
from skswarm.rules.parts.protocol import Mined
from skswarm.rules.parts.run import Run


def rule_model(run: Run, mined: Mined, target: str | None) -> tuple[RuleList, np.ndarray]:
    """The model, and each of its rules' pheromone by column.

    Rules keep the classes that the search gave them, and are counted on the whole table.
    """
    data, n_classes = run.data, len(run.classes)
    antecedents = [*(run.table.conditions(rule.terms) for rule in mined.rules), ()]
    labels = [*(rule.label for rule in mined.rules), mined.default]
    counts, undecided = np.zeros((len(labels), n_classes)), np.ones(len(data.table), bool)
    for row, conditions in zip(counts, antecedents, strict=True):
        covered = undecided.copy() if mined.ordered or not conditions else np.ones_like(undecided)
        for condition in conditions:
            covered &= condition.holds(data.table)
        undecided &= ~covered
        weights = None if data.weights is None else data.weights[covered]
        row[:] = np.bincount(data.labels[covered], weights, n_classes)
    if mined.ordered:
        rates = data.probabilities(counts)
    else:  # Laplace's estimate, which settles conflicts in the papers
        tilt = scaled_weights(data.without_costs(data.class_weight), data.class_totals)
        weighted = counts * tilt + (data.class_totals > 0)
        rates = weighted / weighted.sum(axis=1, keepdims=True)
    consequents = class_consequents(rates, counts, labels)
    rules = list(map(Rule, antecedents, consequents))
    if mined.ordered:
        model = RuleList(rules, run.classes, target)
    else:
        model = RuleSet(rules, run.classes, target, data.costs)
    # A set sorts its rules.
    trails = {id(rule): found.pheromone for rule, found in zip(rules, mined.rules, strict=False)}
    pheromone = np.zeros((len(mined.rules), len(run.table.bins)))
    for row, rule in zip(pheromone, model, strict=False):
        if trails[id(rule)] is not None:
            row[:] = trails[id(rule)]
    return model, pheromone
