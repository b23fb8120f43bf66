"""The studies of docs/benchmarks.md: a rule miner's parts, ACO against PSO, and the clusterers.

Needs pandas. Each table is printed as Markdown.
"""

import argparse
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from optimizers import STANDARD, UNSEEN, problems
from sklearn.cluster import HDBSCAN, AgglomerativeClustering, KMeans
from sklearn.preprocessing import scale
from tables import indexed, small_names

from skswarm.cluster import ACODF, FuzzyAnts
from skswarm.evaluation.folds import stratified_folds
from skswarm.maps import A4C, ATTA, EmergentACC, LumerFaieta, PreyModel, SwarmMap
from skswarm.models import PSOCentroidClassifier, SwarmMLPClassifier
from skswarm.optimize import Choice, optimizer
from skswarm.report import plot_accuracy_size, plot_critical_difference
from skswarm.rules import RuleMiner, SwarmRuleClassifier, parts
from skswarm.study import Comparison, compare, compare_optimizers, vary

# Every search builds 1,000 rules for each that it keeps.
COLONY = {"n_ants": 25, "max_iter": 40, "patience": None}
SWARM = {"n_particles": 25, "max_iter": 40, "patience": None}
ANTS = parts.AntColony(**COLONY)
BASE = RuleMiner(search=ANTS)
SEARCHES = {
    "ants without pheromone": replace(ANTS, choice=Choice(alpha=0.0, beta=1.0)),
    "random rules": replace(ANTS, choice=Choice(alpha=0.0, beta=0.0)),
    "ArchiveColony": parts.ArchiveColony(**COLONY),
    "SwarmSearch": parts.SwarmSearch(**SWARM),
    "PheromoneSwarm": parts.PheromoneSwarm(**SWARM),
}
CHANGES = {
    "search": SEARCHES,
    "discretizer": [parts.EqualFrequency(), parts.MDLCuts(), parts.EntropyCuts()],
    "pruner": [parts.NoPruner()],
    "local_search": [parts.HillClimbing()],
}
QUALITIES = [
    *(parts.Confidence(), parts.Laplace(), parts.MEstimate(), parts.Klosgen()),
    *(parts.ConfidenceCoverage(), parts.FMeasure(), parts.RuleAccuracy()),
]
SWARMS = ["pso", "cpso", "ldpso", "fips", "clpso", "frankenstein"]
MEASURED = "breast-w", "glass", "ionosphere", "iris", "segment", "vehicle", "wine"
MOST_POINTS = 1000


@dataclass
class PlainFolds:
    """Stratified folds that may part copies of a row, as in the papers that use these sets."""

    n_folds: int
    random_state: int | None = None

    def split(self, X, y, groups):
        folds = stratified_folds(y, self.n_folds, self.random_state)
        return [(folds != fold, folds == fold) for fold in range(self.n_folds)]


def tables(options, names=None):
    folder = options.data / "classification"
    sets = (indexed(folder, name) for name in names or small_names(folder))
    return {data.name: (data.X, data.y) for data in sets}


def run(options, study, *arguments, **settings):
    return study(*arguments, checkpoint=options.checkpoint, n_jobs=options.jobs, **settings)


def show(title, comparison, control=None):
    print(f"\n## {title}\n\n{comparison.summary(control, markdown=True)}", flush=True)


def draw(options, name, plot, comparison):
    if options.figures:
        plot(comparison).figure.savefig(options.figures / f"study-{name}.png", dpi=90)


def rule_parts(options):
    """Twice, as a part that matters little under one quality measure may matter under another."""
    first = run(
        options,
        compare,
        vary(BASE, quality=QUALITIES, **CHANGES),
        tables(options),
        cv=PlainFolds(10),
    )
    show("From Ant-Miner's measure", first, "base")
    draw(options, "parts", plot_accuracy_size, first)
    other = RuleMiner(search=ANTS, quality=parts.MEstimate())
    second = run(options, compare, vary(other, **CHANGES), tables(options), cv=PlainFolds(10))
    show("From the m-estimate", second, "base")
    together = RuleMiner(
        search=ANTS,
        quality=parts.FMeasure(),
        discretizer=parts.EntropyCuts(),
        local_search=parts.HillClimbing(),
    )
    methods = {**vary(BASE), "together": together, "SwarmRuleClassifier": SwarmRuleClassifier()}
    show(
        "The best parts together",
        run(options, compare, methods, tables(options), cv=PlainFolds(10)),
        "together",
    )


def functions(options):
    for form in ("shifted", "rotated"):
        for d in (10, 30):
            tasks = {
                title: (objective, bounds, args)
                for title, objective, args, bounds in problems(STANDARD | UNSEEN, [form], d)
            }
            settings = {"max_evals": 3000 * d, "target": 1e-8}
            found = run(options, compare_optimizers, ["acor", *SWARMS], tasks, **settings)
            show(f"{form}, {d} variables", found, "acor")
            if (form, d) == ("rotated", 30):
                draw(options, "optimizers", plot_critical_difference, found)


def learning(options):
    """The same optimisers where they fit a model. Nothing else differs, nor polishes the result."""
    learners = {
        "Rules": lambda name: RuleMiner(
            search=parts.SwarmSearch(name, **SWARM),
            quality=parts.MEstimate(),
            discretizer=parts.FineBins(),
        ),
        "Centroids": partial(trained, PSOCentroidClassifier),
    }
    small = {name: data for name, data in tables(options).items() if len(data[1]) <= 1000}
    for title, learner in learners.items():
        methods = {name: learner(name) for name in ("acor", "cpso", "clpso")}
        show(title, run(options, compare, methods, small, cv=PlainFolds(5)), "acor")
    # The network slows a named swarm down, and has settings of its own for the colony.
    optimizers = {"acor": "acor", "cpso": optimizer("cpso")}
    optimizers |= {"acor, suited": None, "cpso, suited": "cpso"}
    network = partial(trained, SwarmMLPClassifier, local_search=None, alpha=1.0)
    methods = {name: network(method) for name, method in optimizers.items()}
    show("Neural network", run(options, compare, methods, small, cv=PlainFolds(5)), "acor, suited")


def trained(cls, method, **settings):
    return cls(optimizer=method, n_particles=25, max_iter=200, **settings)


def told_k(cls, X, y, **settings):
    return cls(n_clusters=len(np.unique(y)), **settings)


def points(options):
    sets = {}
    for path in sorted([*options.data.glob("fcps/*.csv"), *options.data.glob("shapes/*.csv")]):
        frame = pd.read_csv(path)
        sets[path.stem] = frame.iloc[:, :-1].to_numpy(float), frame["class"].astype(str).to_numpy()
    del sets["golfball"]  # It has one class, where the index is not defined.
    for name, (X, y) in tables(options, MEASURED).items():
        sets[name] = scale(X.fillna(X.mean()).to_numpy(float)), y
    rng = np.random.default_rng(0)
    chosen = {name: rng.permutation(len(y))[:MOST_POINTS] for name, (_, y) in sets.items()}
    return {name: (X[chosen[name]], y[chosen[name]]) for name, (X, y) in sets.items()}


def clusterers(options):
    methods = {
        **{c.__name__: c() for c in (LumerFaieta, EmergentACC, ATTA, A4C, PreyModel)},
        **{c.__name__: c() for c in (ACODF, FuzzyAnts, SwarmMap)},
        "HDBSCAN": HDBSCAN(copy=True),
        "PreyModel, told k": partial(told_k, PreyModel),
        "k-means, told k": partial(told_k, KMeans, n_init=10),
        "Ward, told k": partial(told_k, AgglomerativeClustering),
    }
    found = run(options, compare, methods, points(options), n_repeats=3)
    show("Clusterers", found, "PreyModel")
    draw(options, "clusterers", plot_critical_difference, found)
    for title, wanted in (("Points in two or three dimensions", False), ("Measurements", True)):
        trials = [trial for trial in found.trials if (trial.dataset in MEASURED) == wanted]
        show(title, Comparison(trials, found.task, found.scoring), "PreyModel")


STUDIES = {
    "parts": rule_parts,
    "functions": functions,
    "learning": learning,
    "clusterers": clusterers,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="+", choices=STUDIES)
    parser.add_argument("--data", type=Path, help="holds classification/, fcps/ and shapes/")
    parser.add_argument("--checkpoint", type=Path, help="a folder to resume from")
    parser.add_argument("--figures", type=Path, help="a folder for the pictures")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    if options.data is None and set(options.studies) != {"functions"}:
        parser.error("these studies need --data")
    for name in options.studies:
        STUDIES[name](options)


if __name__ == "__main__":
    main()
