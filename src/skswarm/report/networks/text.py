"""A fitted Bayesian network in words, for the terminal and the page."""

import re
from typing import Any

from skswarm.bayes import exports
from skswarm.bayes.network import Network
from skswarm.bayes.variables import MISSING, OTHER, Variable
from skswarm.report.wording import count

STRENGTH = "An edge's strength is the score that is lost if that edge alone is dropped."
NO_CAUSE = "An edge shows dependence, and is no proof of cause."
_SCORINGS = {"k2": "K2", "bdeu": "BDeu", "bic": "BIC"}
_WIDEST_ALIGNED = 32


def network_text(model: Any) -> str:
    """What ``skswarm network`` and ``skswarm show`` print."""
    network: Network = model._fitted()
    variables = [node.variable for node in network.nodes]
    lines = [
        f"{type(model).__name__} found {findings(network)}, from {count(n_rows(network), 'row')}.",
        f"Score: {model.score_:,.1f} ({scoring_phrase(model)}; natural log, higher is better)",
    ]
    if edges := list(exports.edges(network)):
        lines += ["", *_families(network), "", STRENGTH]
        if n_undecided := sum(reversible for *_, reversible in edges):
            lines.append(
                f"The data cannot decide the direction of the {count(n_undecided, 'edge')} "
                "marked undecided."
            )
        lines.append(NO_CAUSE)
    remarks = {
        "Columns with no edges": [variables[x] for x in isolated(network)],
        f"Missing is a state of its own, {MISSING}, in": [v for v in variables if v.has_missing],
        f"Rare categories share the state {OTHER} in": [v for v in variables if v.has_other],
    }
    for remark, concerned in remarks.items():
        if concerned:
            lines += ["", f"{remark}: {', '.join(_quoted(v.name) for v in concerned)}"]
    if binned := [variable for variable in variables if variable.bounds]:
        lines += ["", "Bins:", *(f"  {_quoted(v.name)}: {' | '.join(bins(v))}" for v in binned)]
    return "\n".join([*lines, ""])


def findings(network: Network) -> str:
    n_edges = sum(len(node.parents) for node in network.nodes)
    edges = count(n_edges, "edge") if n_edges else "no edges"
    return f"{edges} among {count(len(network.nodes), 'column')}"


def n_rows(network: Network) -> int:
    return int(network.nodes[0].counts.sum())


def scoring_phrase(model: Any) -> str:
    prior = f", equivalent sample size {model._fitted().equivalent_sample_size:g}"
    return _SCORINGS[model.scoring] + prior * (model.scoring == "bdeu")


def strength_text(strength: float) -> str:
    """One decimal, but never rounded to zero."""
    return f"{strength:,.1f}" if abs(strength) >= 0.1 else f"{strength + 0.0:.1g}"


def isolated(network: Network) -> list[int]:
    joined = {end for edge in exports.edges(network) for end in edge[:2]}
    return [x for x in range(len(network.nodes)) if x not in joined]


def bins(variable: Variable) -> list[str]:
    return [str(state) for state in variable.states[: len(variable.bounds) - 1]]


def _families(network: Network) -> list[str]:
    """A line for each edge, by its child, and the strongest first."""
    names, alone = list(map(_quoted, network.names)), set(isolated(network))
    rows = [("Column", "Parent", "Strength", "")]
    for y, node in enumerate(network.nodes):
        if y in alone:
            continue
        edges = zip(node.strengths, node.parents, node.reversible, strict=True)
        rows += [
            ("" if k else names[y], names[x], strength_text(strength), "undecided" * reversible)
            for k, (strength, x, reversible) in enumerate(sorted(edges, reverse=True))
        ] or [(names[y], "(none)", "", "")]
    child, parent, number = (min(max(len(r[k]) for r in rows), _WIDEST_ALIGNED) for k in range(3))
    return [f"{a:<{child}}  {b:<{parent}}  {c:>{number}}  {d}".rstrip() for a, b, c, d in rows]


def _quoted(name: str) -> str:
    """Quoting spells out control characters, and sets a name apart from its neighbours."""
    return name if re.fullmatch(r"[\w.-]+", name) else repr(name)
