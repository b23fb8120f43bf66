"""How often a network's sure edges are true links, and its decided directions true ones."""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from networks import HELD_OUT, SAMPLED, Edges, draw, edges_of, true_network

from skswarm.bayes import ACOB
from skswarm.bayes.exports import SURE

Case = tuple[str, pd.DataFrame, Edges]


def generated(n_columns: int, n_rows: int, n_classes: int, seed: int) -> tuple[pd.DataFrame, Edges]:
    """Up to three parents each, with weights of 0.3 to 1 of either sign and normal noise. With
    classes, every third column is a category that is drawn by a softmax of its parents."""
    rng, shape = np.random.default_rng(seed), np.random.default_rng(n_columns)
    columns, effects, edges = {}, [], []
    for y in range(n_columns):
        parents = shape.permutation(y)[: shape.integers(4)]
        weights = shape.uniform(0.3, 1, len(parents)) * shape.choice([-1, 1], len(parents))
        mean = sum(
            (w * effects[x] for w, x in zip(weights, parents, strict=True)), np.zeros(n_rows)
        )
        if n_classes and y % 3 == 2:
            logits = np.outer(mean, np.arange(n_classes)) + rng.gumbel(size=(n_rows, n_classes))
            values = logits.argmax(axis=1)
            columns[f"v{y}"] = [f"s{k}" for k in values]
        else:
            columns[f"v{y}"] = values = mean + rng.normal(size=n_rows)
        effects.append((values - values.mean()) / values.std())
        edges += [(f"v{x}", f"v{y}") for x in parents]
    return pd.DataFrame(columns).sample(frac=1, axis=1, random_state=seed), edges


def cases(folder: Path, group: str, n_rows: int, seed: int) -> Iterator[Case]:
    if group in ("linear", "mixed"):
        for n in (20, 50) if group == "linear" else (15, 24):
            yield f"{group} {n}", *generated(n, n_rows, 3 * (group == "mixed"), seed)
        return
    for name in SAMPLED if group == "discrete" else HELD_OUT:
        network = true_network(folder, name)
        yield name, draw(network, n_rows, seed), edges_of(network)


def tally(X: pd.DataFrame, truth: Edges, seed: int) -> dict[str, float]:
    started = time.process_time()
    model = ACOB(random_state=seed, n_jobs=1).fit(X)
    seconds, links = time.process_time() - started, {*truth, *(edge[::-1] for edge in truth)}
    sure = {edge for edge, share in model.edge_confidence_.items() if share >= SURE}
    directed = set(model.edges_) - set(model.reversible_edges_)
    decided = {edge for edge in directed if model.direction_confidence_[edge] >= SURE}
    counts = {"links": len(truth)}
    for name, found, right in [
        ("edges", set(model.edges_), links),
        ("sure", sure, links),
        ("directed", directed, set(truth)),
        ("decided", decided, set(truth)),
    ]:
        counts |= {name: len(found), f"true {name}": len(found & right)}
    return counts | {"CPU s": seconds}


def main() -> None:
    groups = ["discrete", "held-out", "linear", "mixed"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="as for networks.py")
    parser.add_argument("--groups", nargs="+", choices=groups, default=groups)
    parser.add_argument("--rows", nargs="+", type=int, default=[150, 500, 1500, 5000])
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    table = pd.DataFrame(
        {"group": group, "network": name, "rows": n_rows, **tally(X, truth, given.seed)}
        for group in given.groups
        for n_rows in given.rows
        for name, X, truth in cases(given.data, group, n_rows, given.seed + n_rows)
    )
    for keys in ["network"], ["group", "rows"], ["group"]:
        sums = table.groupby(keys, sort=False)[table.columns[3:]].sum()
        for name in "edges", "sure", "directed", "decided":
            sums[f"true {name}"] = 100 * sums[f"true {name}"] / sums[name]
        print(sums.rename(columns=lambda name: name.replace("true", "% true")).round(1).to_string())


if __name__ == "__main__":
    main()
