"""A fitted Bayesian network in words, for the terminal and the page."""

import re
from typing import Any

from skswarm.bayes import exports
from skswarm.bayes.network import Confidence, Network
from skswarm.bayes.variables import MISSING, OTHER, Variable
from skswarm.report.wording import count

STRENGTH = "An edge's strength is the score that is lost if that edge alone is dropped."
CONFIDENCE = (
    "An edge's confidence is the share of searches on random halves of the rows that join its ends."
)
SURE = exports.share_text(exports.SURE)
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
        lines += [*_sureness(network), NO_CAUSE]
    remarks = {
        "Columns with no edges": [variables[x] for x in isolated(network)],
        f"Missing is a state of its own, {MISSING}, in": [v for v in variables if v.has_missing],
        f"Rare categories share the state {OTHER} in": [v for v in variables if v.has_other],
    }
    for remark, concerned in remarks.items():
        if concerned:
            lines += ["", f"{remark}: {', '.join(_quoted(v.name) for v in concerned)}"]
    if binned := [variable for variable in variables if variable.bounds]:
        title = "Bins, for the tables and queries only:" if _scores_numbers(model) else "Bins:"
        lines += ["", title, *(f"  {_quoted(v.name)}: {' | '.join(bins(v))}" for v in binned)]
    return "\n".join([*lines, ""])


def findings(network: Network) -> str:
    n_edges = sum(len(node.parents) for node in network.nodes)
    edges = count(n_edges, "edge") if n_edges else "no edges"
    return f"{edges} among {count(len(network.nodes), 'column')}"


def n_rows(network: Network) -> int:
    return int(network.nodes[0].counts.sum())


def scoring_phrase(model: Any) -> str:
    if _scores_numbers(model):
        return "BIC of regressions, with a price for each edge"
    scoring = "bdeu" if model.scoring == "auto" else model.scoring
    prior = f", equivalent sample size {model._fitted().equivalent_sample_size:g}"
    return _SCORINGS[scoring] + prior * (scoring == "bdeu")


def _scores_numbers(model: Any) -> bool:
    return bool(model._scores_numbers([node.variable for node in model._fitted().nodes]))


def strength_text(strength: float) -> str:
    """One decimal, but never rounded to zero."""
    return f"{strength:,.1f}" if abs(strength) >= 0.1 else f"{strength + 0.0:.1g}"


def n_sure(network: Network) -> int:
    return sum(own.joined >= exports.SURE for own in exports.confidences(network).values())


def _sureness(network: Network) -> list[str]:
    if not (shares := exports.confidences(network)):
        return ["The rows were not resampled, so no edge or direction has a confidence."]
    return [
        CONFIDENCE,
        f"It is {SURE} or more for {n_sure(network):,} of {count(len(shares), 'edge')}. A "
        f"direction is decided if {SURE} of those searches give it.",
    ]


def _verdict(reversible: bool, own: Confidence | None) -> tuple[str, str]:
    """An edge's confidence and its direction."""
    if own is None:
        return "", "undecided" * reversible
    direction, share = exports.direction(reversible, own), exports.share_text
    if direction == "unsure":
        direction += f" ({share(own.forward)} this way, {share(own.backward)} the other)"
    return share(own.joined), direction


def isolated(network: Network) -> list[int]:
    joined = {end for edge in exports.edges(network) for end in edge[:2]}
    return [x for x in range(len(network.nodes)) if x not in joined]


def bins(variable: Variable) -> list[str]:
    return [str(state) for state in variable.states[: len(variable.bounds) - 1]]


def _families(network: Network) -> list[str]:
    """A line for each edge, by its child, and the strongest first."""
    names, alone = list(map(_quoted, network.names)), set(isolated(network))
    shares = exports.confidences(network)
    rows = [
        ("Column", "Parent", "Strength", *(("Confidence", "Direction") if shares else ("", "")))
    ]
    for y, node in enumerate(network.nodes):
        if y in alone:
            continue
        edges = zip(node.strengths, node.parents, node.reversible, strict=True)
        rows += [
            ("" if k else names[y], names[x], strength_text(strength), *verdict)
            for k, (strength, x, reversible) in enumerate(sorted(edges, reverse=True))
            for verdict in [_verdict(reversible, shares.get((x, y)))]
        ] or [(names[y], "(none)", "", "", "")]
    child, parent, number = (min(max(len(r[k]) for r in rows), _WIDEST_ALIGNED) for k in range(3))
    share = len(rows[0][3]) + 2 if shares else 0
    return [
        f"{a:<{child}}  {b:<{parent}}  {c:>{number}}{d:>{share}}  {e}".rstrip()
        for a, b, c, d, e in rows
    ]


def _quoted(name: str) -> str:
    """Quoting spells out control characters, and sets a name apart from its neighbours."""
    return name if re.fullmatch(r"[\w.-]+", name) else repr(name)
