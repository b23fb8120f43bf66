"""One idea has one name, and a public name stays.

After adding a public name or a parameter, record it with ``python tests/test_parameters.py``.
"""

import inspect
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import skswarm

RECORD = Path(__file__).with_name("public_names.txt")
PAGE = Path(__file__).parent.parent / "docs" / "glossary.md"

# Each shared name, and the names that its idea must not take.
VOCABULARY = {
    "n_ants": "ants num_ants colony_size n_agents",
    "n_particles": "particles swarm_size population_size pop_size",
    "max_iter": "iterations n_iterations max_iterations n_epochs epochs n_generations",
    "max_time": "timeout time_limit max_seconds",
    "patience": "n_iter_no_change n_rules_no_change stagnation",
    "evaporation": "rho evaporation_rate evaporation_factor persistence",
    "greediness": "greed q0 exploitation",
    "optimizer": "optimiser solver",
    "complexity": "penalty_weight regularization parsimony",
    "min_samples_rule": "min_cases min_cases_per_rule min_coverage min_samples_leaf",
    "max_rules": "n_rules",
    "max_rule_length": "max_rule_len max_rule_size",
    "max_uncovered": "max_uncovered_cases",
    "costs": "class_costs cost_matrix misclassification_costs",
    "class_weight": "class_weights",
    "categorical_features": "categorical_columns cat_features",
    "n_clusters": "k n_centers",
    "n_neighbors": "n_neighbours",
    "grid_shape": "grid_size map_size",
    "metric": "distance dissimilarity affinity",
    "scale": "scaling standardize",
    "memory_size": "memory window_size buffer_size",
    "callback": "callbacks",
    "random_state": "seed random_seed",
    "n_jobs": "jobs n_threads n_workers",
    "verbose": "verbosity",
}
SYNONYMS = {synonym for synonyms in VOCABULARY.values() for synonym in synonyms.split()}
BRITISH = ("centre", "neighbour", "colour", "normalis", "discretis", "optimis")

# What every estimator takes, and those that have no use for it.
NO_SEARCH = {"ProximalSVC", "UStarC"}
SHARED = {
    "random_state": set(),
    "categorical_features": {"ESOM", "SequenceRuleMiner"},  # only numbers; only events
    "n_jobs": {"ProximalSVC"},
    "max_iter": NO_SEARCH | {"RuleMiner"},  # its search, which is a part, has it
    "max_time": NO_SEARCH,
    "callback": NO_SEARCH,
    "verbose": NO_SEARCH,
}
SHARED_DEFAULTS = {
    "random_state": None,
    "categorical_features": None,
    "costs": None,
    "class_weight": None,
    "weights_are_counts": "auto",
    "complexity": 1.0,
    "max_time": None,
    "callback": None,
    "verbose": 0,
}


def public_objects():
    packages = sorted(
        path.parent.name for path in Path(skswarm.__file__).parent.glob("*/__init__.py")
    )
    modules = ["skswarm", *(f"skswarm.{name}" for name in [*packages, "rules.parts"])]
    return {
        f"{module.__name__}.{name}": getattr(module, name)
        for module in map(import_module, modules)
        for name in module.__all__
    }


def parameters_of(value):
    is_warning = isinstance(value, type) and issubclass(value, Warning)  # which has no signature
    return inspect.signature(value).parameters if callable(value) and not is_warning else {}


def call_of(value):
    """The parameters that may be given by position, and those that must be named."""
    parameters = parameters_of(value).values()
    named = sorted(p.name for p in parameters if p.kind is p.KEYWORD_ONLY)
    return [p.name for p in parameters if p.name not in named], named


def recorded():
    lines = (line.partition(":") for line in RECORD.read_text(encoding="utf-8").splitlines())
    calls = {name: call.partition("*") for name, _, call in lines}
    return {name: [call[0].split(), sorted(call[2].split())] for name, call in calls.items()}


PUBLIC = public_objects()
ESTIMATORS = {
    cls.__name__: cls
    for cls in PUBLIC.values()
    if hasattr(cls, "fit") and hasattr(cls, "get_params")
}


def test_no_parameter_is_a_synonym_of_a_shared_one():
    found = {
        (name, p) for name, value in PUBLIC.items() for p in parameters_of(value) if p in SYNONYMS
    }
    assert found == set()


def test_names_are_spelled_as_in_scikit_learn():
    names = {*PUBLIC, *(p for value in PUBLIC.values() for p in parameters_of(value))}
    assert {name for name in names if any(stem in name.lower() for stem in BRITISH)} == set()


@pytest.mark.parametrize("parameter", SHARED)
def test_every_estimator_takes(parameter):
    lacking = {name for name, cls in ESTIMATORS.items() if parameter not in parameters_of(cls)}
    assert lacking == SHARED[parameter]


@pytest.mark.parametrize("parameter", SHARED_DEFAULTS)
def test_estimators_agree_on_the_default_of(parameter):
    settings = [cls().get_params(deep=False) for cls in ESTIMATORS.values()]
    assert {s[parameter] for s in settings if parameter in s} == {SHARED_DEFAULTS[parameter]}


@pytest.mark.parametrize("name", sorted(ESTIMATORS.keys() - NO_SEARCH))
def test_a_search_stops_at_a_callback_s_word_and_leaves_its_record(name):
    X = np.random.default_rng(0).normal(size=(60, 3))
    y = np.digitize(X[:, 0] + X[:, 1] ** 2, [0.3, 1.2])
    seen = []
    model = ESTIMATORS[name](callback=lambda at: seen.append(at) or True, random_state=0, n_jobs=1)
    model.fit(X, np.array(["a/1", "a/2", "b"])[y] if name == "HEHRS" else y)
    assert len(seen) == len(model.history_) == model.n_iter_ == 1
    assert model.n_evals_ == seen[0].n_evals
    assert model.stop_reason_ == ("converged" if name == "PSOSVC" else "callback")  # it needs one
    if "evaporation" in model.get_params() or "AntMiner" in name:
        assert hasattr(model, "pheromone_")


def test_each_shared_name_is_in_use_and_in_the_manual():
    used = {p for cls in ESTIMATORS.values() for p in parameters_of(cls)}
    page = PAGE.read_text(encoding="utf-8")
    assert {name for name in VOCABULARY if name not in used or f"`{name}`" not in page} == set()


def test_calls_that_worked_still_do():
    record = recorded()
    assert set(record) - set(PUBLIC) == set()
    for name, (old_positional, old_named) in record.items():
        positional, named = call_of(PUBLIC[name])
        assert positional[: len(old_positional)] == old_positional, name
        assert set(old_named) <= {*positional, *named}, name


def test_every_public_name_and_parameter_is_on_record():
    current = {name: list(call_of(value)) for name, value in PUBLIC.items()}
    assert current == recorded(), "Run python tests/test_parameters.py."


if __name__ == "__main__":
    test_calls_that_worked_still_do()  # the record only grows
    with RECORD.open("w", encoding="utf-8") as file:
        for name, (positional, named) in ((n, call_of(v)) for n, v in sorted(PUBLIC.items())):
            print(f"{name}:", *positional, *(["*", *named] if named else []), file=file)
