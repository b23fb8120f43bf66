"""A network in the formats of other programs."""

import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from skswarm.bayes.network import MAX_TABLE_CELLS, Confidence, Network
from skswarm.core.messages import listing

# From this share of resamples on, an edge or a direction counts as sure.
SURE = 0.8
_BIF_KEYWORDS = {
    "network",
    "variable",
    "probability",
    "property",
    "type",
    "discrete",
    "default",
    "table",
}
# Graphviz stops at a NUL, and copies the others into an SVG that then does not open.
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_SIGNS = {"<=": "le_", ">=": "ge_", "<": "lt_", ">": "gt_", ", ": "_to_", "+": "_plus_"}


def bif(network: Network) -> str:
    if wide := [node.variable.name for node in network.nodes if node.untabled]:
        warnings.warn(
            f"BIF leaves out the weakest edges into {listing(wide)}, since a table has at most "
            f"{MAX_TABLE_CELLS:,} cells. Fit with fewer bins or parents to keep them all.",
            stacklevel=3,
        )
    names = _words(network.names)
    # pyAgrum wants two states, so a constant gets a second that never occurs.
    spare = [int(len(node.variable.states) == 1) for node in network.nodes]
    states = [
        _words([*node.variable.states, *["never"] * n], "s")
        for node, n in zip(network.nodes, spare, strict=True)
    ]
    lines = ["network learnt {", "}"]
    for name, own in zip(names, states, strict=True):
        lines += [
            f"variable {name} {{",
            f"  type discrete [ {len(own)} ] {{ {', '.join(own)} }};",
            "}",
        ]
    for child, node in enumerate(network.nodes):
        given = " | " + ", ".join(names[x] for x in node.tabled) if node.tabled else ""
        lines.append(f"probability ( {names[child]}{given} ) {{")
        table = np.pad(
            network.table(child), [*((0, spare[x]) for x in node.tabled), (0, 0)], "edge"
        )
        table = np.pad(table, [*[(0, 0)] * len(node.tabled), (0, spare[child])])
        for cell in np.ndindex(table.shape[:-1]):
            when = ", ".join(states[x][k] for x, k in zip(node.tabled, cell, strict=True))
            probabilities = ", ".join(map(repr, table[cell].tolist()))
            lines.append(f"  ({when}) {probabilities};" if when else f"  table {probabilities};")
        lines.append("}")
    return "\n".join(lines) + "\n"


def _words(labels: Iterable[Any], prefix: str = "v") -> list[str]:
    """BIF has no quoting, so each label becomes a distinct word that every reader takes."""
    texts = list(map(str, labels))
    words = [_word(text, prefix) for text in texts]
    # pgmpy ignores the letter case of variables, though not of states.
    key = str.lower if prefix == "v" else str
    # A label that is a word already keeps it.
    taken = {key(word): i for i, word in reversed(list(enumerate(words))) if word == texts[i]}
    for i, word in enumerate(words):
        copy = 1
        while taken.setdefault(key(words[i]), i) != i:
            copy += 1
            words[i] = f"{word}_{copy}"
    return words


def _word(text: str, prefix: str) -> str:
    if prefix == "s" and re.fullmatch(r"0|[1-9][0-9]{0,8}", text):
        return text
    if not re.fullmatch(r"\w+", text, re.ASCII):
        text = re.sub(r"(?<!\w)-(?=\d)", "minus_", unicodedata.normalize("NFKD", text))
        text = re.sub(r"<=|>=|[<>+]|(?<=\d), (?=\d|minus)", lambda m: _SIGNS[m[0]], text)
        text = re.sub(r"[^A-Za-z0-9]+", "_", text.encode("ascii", "ignore").decode()).strip("_")
    if prefix == "v":  # pgmpy takes this for a keyword and a number, even inside a name.
        text = re.sub(r"(table|default)(?=[0-9eE])", lambda m: m[0].capitalize(), text)
    return (
        text if text[:1].isalpha() and text not in _BIF_KEYWORDS else f"{prefix}_{text}".rstrip("_")
    )


def dot(network: Network) -> str:
    """An edge is labelled with its confidence, grey if unsure, and dashed if its direction is."""
    lines = ["digraph network {"]
    for x, name in enumerate(network.names):
        # In a label, Graphviz reads a backslash as an escape and an ampersand as an entity.
        text = name.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
        label = "\\n".join(_CONTROL.sub("\ufffd", line) for line in text.splitlines())
        lines.append(f'  n{x} [label="{label}"];')
    shares = confidences(network)
    for x, y, _, reversible in edges(network):
        own = shares.get((x, y))
        looks = ["style=dashed"] * (direction(reversible, own) in ("undecided", "unsure"))
        if own is not None:
            looks += [f'label="{share_text(own.joined)}"', *["color=grey"] * (own.joined < SURE)]
        lines.append(f"  n{x} -> n{y}" + f" [{', '.join(looks)}]" * bool(looks) + ";")
    return "\n".join([*lines, "}"]) + "\n"


def networkx_graph(network: Network) -> Any:
    import networkx as nx

    graph, names = nx.DiGraph(), network.names
    graph.add_nodes_from((n.variable.name, {"states": n.variable.states}) for n in network.nodes)
    shares = confidences(network)
    for x, y, strength, reversible in edges(network):
        own = shares.get((x, y))
        data = {"strength": strength, "reversible": reversible}
        if own is not None:
            data |= {"confidence": own.joined, "direction_confidence": own.forward}
        graph.add_edge(names[x], names[y], direction=direction(reversible, own), **data)
    return graph


def confidences(network: Network) -> dict[tuple[int, int], Confidence]:
    """By parent and child. There are none if the rows were not resampled."""
    return {
        (x, y): own
        for y, node in enumerate(network.nodes)
        for x, own in zip(node.parents, node.confidence, strict=False)
    }


def direction(reversible: bool, confidence: Confidence | None) -> str:
    if reversible:
        return "undecided"
    if confidence is None:
        return "untested"
    return "decided" if confidence.forward >= SURE else "unsure"


def share_text(share: float) -> str:
    """Rounded down, so that a share below ``SURE`` never reads as it."""
    return f"{int(100 * share + 1e-9)}%"


def edges(network: Network) -> Iterator[tuple[int, int, float, bool]]:
    """Each edge's parent, child and strength, and whether it is reversible."""
    for y, node in enumerate(network.nodes):
        for x, strength, reversible in zip(
            node.parents, node.strengths, node.reversible, strict=True
        ):
            yield x, y, strength, reversible
