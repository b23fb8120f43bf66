"""The parameters that bound and steer a search for a whole list."""

from collections.abc import Collection
from typing import Any

from skswarm.core.parameters import number, of_type, one_of, optional, whole
from skswarm.rules.base import MAX_RULES, as_rows
from skswarm.rules.constraints import Constraints
from skswarm.rules.swarm.lists.classes.objective import Limits

MAX_RULE_LENGTH = 12

LIST_PARAMETERS = {
    "complexity": number(above=0),
    "max_rules": optional(whole(1)),
    "max_conditions": optional(whole(0, 2**31)),
    "max_rule_length": optional(whole(1)),
    "monotonic_cst": optional(of_type("a dict or a list", Collection)),
    "forbidden_conditions": optional(of_type("a list of conditions", Collection)),
    "monotonic_mode": one_of("hard", "soft"),
    "keep_initial_rules": one_of(True, False),
}


def list_limits(learner: Any, constraints: Constraints, total_weight: float) -> Limits:
    lengths = [len(antecedent) for antecedent in constraints.antecedents]
    needed = {
        "max_rules": (len(lengths) + 1, learner.max_rules),
        "max_conditions": (sum(lengths), learner.max_conditions),
        "max_rule_length": (max(lengths, default=0), learner.max_rule_length),
    }
    for name, (count, most) in needed.items():
        if most is not None and count > most:
            raise ValueError(f"initial_rules needs {name}={count} or more, but it is {most}.")
    return Limits(
        max_rules=int(max(len(lengths) + 1, min(learner.max_rules or MAX_RULES, MAX_RULES))),
        max_conditions=int(2**31 if learner.max_conditions is None else learner.max_conditions),
        max_rule_length=int(min(learner.max_rule_length or MAX_RULE_LENGTH, MAX_RULE_LENGTH)),
        min_samples_rule=as_rows(learner.min_samples_rule, total_weight),
        n_fixed=constraints.n_kept,
    )
