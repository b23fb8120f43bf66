"""Networks made by hand, so that no search has to run."""

from dataclasses import replace

import numpy as np

from skswarm.bayes import ACOB
from skswarm.bayes.network import Confidence, Network, Node
from skswarm.bayes.variables import Variable
from skswarm.core.data.table import Column


def nominal(name, states=("no", "yes"), **more):
    return Variable(Column(name, "nominal", tuple(states)), **more)


def model_of(variables, edges, counts=None):
    """``edges`` holds a parent, a child, a strength and whether the edge is reversible."""
    families = [[] for _ in variables]
    for parent, child, *rest in edges:
        families[child].append((parent, *rest))
    nodes = []
    for y, (variable, family) in enumerate(zip(variables, families, strict=True)):
        parents, strengths, reversible = zip(*family, strict=True) if family else ((), (), ())
        shape = [len(variables[x].states) for x in (*parents, y)]
        own = np.array((counts or {}).get(y, np.ones(shape, int)))
        nodes.append(Node(variable, parents, own, strengths, reversible))
    model = ACOB(scoring="bdeu")
    model._network, model.score_ = Network(tuple(nodes), 1.0), -1234.56
    return model


def clinic():
    age = Variable(Column("age", "numeric"), (18.0, 40.0, 65.5, 90.0), has_missing=True)
    variables = [nominal("cough"), age, nominal("smokes"), nominal("flu"), nominal("eye colour")]
    edges = [(1, 2, 12.34, True), (2, 0, 0.004, False), (3, 0, 1500.0, False)]
    return model_of(variables, edges, {0: [[[9, 1], [2, 8]], [[0, 0], [5, 15]]]})


def resampled_clinic():
    """The faint edge is seldom found again, and the reversible one stays undecided."""
    model = clinic()
    nodes = list(model._network.nodes)
    nodes[0] = replace(nodes[0], confidence=(Confidence(0.35, 0.1, 0.2), Confidence(1, 0.8, 0)))
    nodes[2] = replace(nodes[2], confidence=(Confidence(0.8, 0.8, 0),))
    model._network = replace(model._network, nodes=tuple(nodes))
    return model


def random_model(n, most_parents, seed=0):
    rng = np.random.default_rng(seed)
    variables = [nominal("W" * rng.integers(30) + str(x)) for x in range(n)]
    edges = [
        (x, y, rng.exponential(50), rng.random() < 0.2)
        for y in range(n)
        for x in rng.permutation(y)[: rng.integers(most_parents + 1)].tolist()
    ]
    return model_of(variables, edges)
