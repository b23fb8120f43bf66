"""One file, so that one test process compiles the search."""

import itertools
import math
import pickle
from collections import defaultdict
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyagrum as gum
import pytest
from scipy.special import gammaln
from sklearn.utils.estimator_checks import parametrize_with_checks

from skswarm.bayes import ACOB, ACOE
from skswarm.bayes.search import ant as ants
from skswarm.bayes.search.class_moves import list_class_moves, make_class_move
from skswarm.bayes.search.family_scores import DiscreteScores
from skswarm.bayes.search.graphs import PARENTS, arcs_of, equivalence_class, graph_of
from skswarm.bayes.search.rows import distinct_rows
from skswarm.bayes.search.scores import MAX_CELLS, SCORINGS, Scoring
from skswarm.bayes.search.sets import as_masks, as_sets
from skswarm.bayes.search.terms import BDEU
from skswarm.bayes.search.walker import Problem, Walker
from skswarm.core.progress import Monitor

both = pytest.mark.parametrize("kind", [ACOB, ACOE])
LAWN = {("rain", "wet"), ("sprinkler", "wet"), ("wet", "slippery")}


def fit(kind, X, **settings):
    return kind(**{"max_iter": 10, "random_state": 0, **settings}).fit(X)


def codes_of(X):
    return np.column_stack([pd.factorize(X[name])[0] for name in X]).astype(np.uint8)


def plain_score(codes, child, parents, scoring="bdeu", prior=1.0):
    family = [*parents, child]
    counts = np.zeros(codes.max(axis=0)[family].astype(int) + 1)
    np.add.at(counts, tuple(codes[:, family].T), 1)
    counts = counts.reshape(-1, counts.shape[-1])
    (q, r), totals = counts.shape, counts.sum(axis=1, keepdims=True)
    if scoring == "bic":
        fit = np.sum(counts * np.log(np.maximum(counts, 1) / np.maximum(totals, 1)))
        return fit - q * (r - 1) * math.log(len(codes)) / 2
    a = 1.0 if scoring == "k2" else prior / (q * r)
    return np.sum(gammaln(counts + a) - gammaln(a)) - np.sum(
        gammaln(totals + r * a) - gammaln(r * a)
    )


def walker_of(codes, scoring):
    n = codes.shape[1]
    rows = distinct_rows(codes, (codes.max(axis=0).astype(int) + 1).tolist())
    everything = np.ones((n, n), bool)
    space = ants.Space(True, as_sets(everything), as_sets(~everything), False, -np.inf)
    return Walker(Problem(DiscreteScores(rows, scoring), space, Monitor(1, None, None, 0), 1), 0)


def classes_of(n):
    """Every class's DAGs: those with one skeleton and one set of v-structures."""
    pairs, found = list(itertools.combinations(range(n), 2)), defaultdict(list)
    for ways in itertools.product(range(3), repeat=len(pairs)):
        dag = np.zeros((n, n), bool)
        for (x, y), way in zip(pairs, ways, strict=True):
            dag[x, y], dag[y, x] = way == 1, way == 2
        if not np.linalg.matrix_power(dag, n).any():
            found[signature(dag)].append(dag)
    return found


def signature(graph):
    skeleton, arrows = graph | graph.T, graph & ~graph.T
    colliders = arrows[:, None] & arrows[None] & np.triu(~skeleton, 1)[..., None]
    return skeleton.tobytes() + colliders.tobytes()


@pytest.mark.parametrize("scoring", SCORINGS)
@pytest.mark.parametrize("n_states", [(2, 3, 4, 2, 5, 3), (2,) * 70, (40, 3, 30, 2)])
def test_a_family_and_its_neighbours_score_as_the_formula(draw_table, scoring, n_states):
    codes, rng = codes_of(draw_table(n_states, 700, 1)), np.random.default_rng(0)
    n = len(n_states)
    walker = walker_of(codes, Scoring(SCORINGS.index(scoring), 2.5, len(codes), n))
    for size in (0, 1, 2, 3):
        child, *parents = rng.permutation(n)[: size + 1].tolist()
        own = plain_score(codes, child, parents, scoring, 2.5)
        expected = [
            plain_score(codes, child, sorted({*parents} ^ {x}), scoring, 2.5) - own
            for x in range(n)
        ]
        expected[child] = own
        assert walker.gains(child, np.isin(range(n), parents)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("scoring", SCORINGS)
def test_scores_agree_with_pyagrum(draw_table, scoring):
    # With these widths each prior count is whole hundredths. pyAgrum's BDeu is rough for others.
    X = draw_table((2, 5, 2, 2, 2), 500, 2)
    model, learner = fit(ACOB, X, scoring=scoring, max_parents=1), gum.BNLearner(X)
    {"k2": learner.useScoreK2, "bdeu": learner.useScoreBDeu, "bic": learner.useScoreBIC}[scoring]()
    learner.useNoPrior()
    bits = sum(learner.score(name, list(parents)) for name, parents in model.parents_.items())
    assert model.edges_
    assert model.score_ == pytest.approx(bits * math.log(2), abs=0.01)


def plain_moves(graph):
    """Chickering's definition: edit the completed graph, and keep what some DAG extends."""
    n, arrows, lines = len(graph), graph & ~graph.T, graph & graph.T
    for x, y in itertools.permutations(range(n), 2):
        edits = {}
        if arrows[x, y]:
            edits = {(ants.DELETE_ARC, -1): [(x, y)], (ants.REVERSE_ARC, -1): [(x, y), (y, x)]}
        elif lines[x, y] and x < y:
            edits = {(ants.DELETE_EDGE, -1): [(x, y), (y, x)]}
        elif not graph[x, y] and not graph[y, x]:
            if (arrows[:, x] != arrows[:, y]).any():
                edits = {(ants.INSERT_ARC, -1): [(x, y)]}
            elif x < y:
                edits = {(ants.INSERT_EDGE, -1): [(x, y), (y, x)]}
                for z in np.flatnonzero(lines[x] & lines[y]):
                    edits[ants.MAKE_V, z] = [(z, x), (z, y)]
        for (operator, z), flips in edits.items():
            edited = graph.copy()
            edited[tuple(zip(*flips, strict=True))] ^= True
            yield operator, x, y, z, edited


@pytest.mark.parametrize(("n", "n_classes", "step"), [(4, 185, 1), (5, 8782, 12)])
def test_the_six_moves_match_enumeration(draw_table, n, n_classes, step):
    classes, codes = classes_of(n), codes_of(draw_table((2, 3, 2, 3, 2)[:n], 300, 3))
    assert len(classes) == n_classes
    walker = walker_of(codes, Scoring(BDEU, 1.0, len(codes), n))
    ant, space, made = walker.ant, walker.problem.space, set()
    rule = ants.MoveRule(True, np.zeros((0, 0, 0)), 1.0, 1.0)
    families = {
        (y, mask): plain_score(codes, y, np.flatnonzero(mask))
        for y in range(n)
        for mask in itertools.product([False, True], repeat=n)
    }

    def score(dag):
        return sum(families[y, tuple(dag[:, y])] for y in range(n))

    for members in list(classes.values())[::step]:
        graph = np.any(members, axis=0)
        assert np.array_equal(equivalence_class(members[-1]), graph)
        ant.graph[:] = graph_of(graph)
        ant.gains[:] = [walker.gains(y, as_masks(ant.graph[PARENTS, y], n)) for y in range(n)]
        ant.lacks[:] = ants.NO_MOVES
        for y in range(n):
            list_class_moves(ant, space, rule, walker.scorer(), y)
            ant.lacks[y] = ants.FRESH
        best_colliders, best_v = ant.colliders.copy(), defaultdict(list)
        for operator, x, y, z, edited in plain_moves(graph):
            reached = classes.get(signature(edited), [])
            extensions = [dag for dag in reached if not (dag & ~edited).any()]
            ant.graph[:], ant.colliders[y, x] = graph_of(graph), z
            assert make_class_move(ant, space, operator, x, y) == bool(extensions)
            if not extensions:
                continue
            made.add(operator)
            assert np.array_equal(arcs_of(ant.graph), np.any(reached, axis=0))
            change = score(extensions[0]) - score(members[0])
            place = x + n * (operator in (ants.REVERSE_ARC, ants.MAKE_V))
            assert ant.operators[y, place] == operator
            if operator == ants.MAKE_V:
                best_v[y, place].append(change)
            if operator != ants.MAKE_V or z == best_colliders[y, x]:
                assert ant.changes[y, place] == pytest.approx(change, abs=1e-7)
        for at, changes in best_v.items():
            assert ant.changes[at] == pytest.approx(max(changes), abs=1e-7)
    assert made == set(range(6))


@both
@pytest.mark.parametrize("seed", [0, 1, 3, 7, 13, 37])
def test_it_finds_the_best_graph_that_meets_the_constraints(draw_table, kind, seed):
    X, rng = draw_table((3, 2, 3, 2), 400, seed), np.random.default_rng(seed)
    pairs = list(itertools.permutations(range(4), 2))
    required, *forbidden = (pairs[i] for i in rng.permutation(12)[:4])
    limit = 1 + seed % 2
    dags = [
        dag
        for members in classes_of(4).values()
        for dag in members
        if dag[required] and not any(dag[e] for e in forbidden) and dag.sum(axis=0).max() <= limit
    ]
    codes = codes_of(X)
    scores = {
        frozenset((f"v{x}", f"v{y}") for x, y in np.argwhere(dag)): sum(
            plain_score(codes, y, np.flatnonzero(dag[:, y])) for y in range(4)
        )
        for dag in dags
    }
    model = fit(kind, X, required_edges=[required], forbidden_edges=forbidden, max_parents=limit)
    assert model.score_ == pytest.approx(max(scores.values()))
    assert model.score_ == pytest.approx(scores[frozenset(model.edges_)])


@both
@pytest.mark.parametrize("n_rebuilds", [0, 10])
def test_it_recovers_a_collider_and_keeps_a_column_without_edges(lawn, kind, n_rebuilds):
    model = fit(kind, lawn, n_rebuilds=n_rebuilds)
    assert set(model.edges_) == LAWN
    assert model.reversible_edges_ == []
    assert set(model.to_networkx()) == set(lawn)
    assert model.n_evals_ == 10 * (10 + n_rebuilds)
    pair = fit(kind, lawn[["wet", "slippery"]])
    assert pair.reversible_edges_ == pair.edges_ != []


def test_a_strength_is_the_score_lost_without_the_edge(lawn):
    codes = codes_of(lawn)
    lost = plain_score(codes, 2, [0, 1]) - plain_score(codes, 2, [1])
    assert fit(ACOB, lawn).strengths_["rain", "wet"] == pytest.approx(lost)


@both
def test_one_seed_gives_one_network_on_any_threads(draw_table, kind):
    X = draw_table((2, 3) * 35, 700, 4)  # enough work for threads to be used
    one, three = (fit(kind, X, n_jobs=n_jobs, max_iter=4) for n_jobs in (1, 3))
    assert one.edges_ == three.edges_
    assert np.array_equal(one.pheromone_, three.pheromone_)
    assert nx.is_directed_acyclic_graph(one.to_networkx())
    assert one.direction_confidence_ == three.direction_confidence_
    assert one.history_[-1] == pytest.approx(one.score_, abs=1e-4)
    assert (np.diff(one.history_) >= 0).all()


@both
def test_a_search_stops_early_and_keeps_its_starting_graph(lawn, kind):
    stopped = fit(kind, lawn, max_time=1e-9, initial_edges=sorted(LAWN))
    assert (stopped.stop_reason_, set(stopped.edges_)) == ("max_time", LAWN)
    called = fit(kind, lawn, callback=lambda progress: progress.iteration == 2)
    assert (called.stop_reason_, called.n_iter_) == ("callback", 2)


def test_tables_conditionals_and_samples_follow_the_joint_distribution(lawn):
    model = pickle.loads(pickle.dumps(fit(ACOB, lawn)))
    rows = pd.DataFrame(itertools.product([False, True], repeat=5), columns=lawn.columns)
    joint = np.exp(model.score_samples(rows)).reshape((2,) * 5)
    assert joint.sum() == pytest.approx(1)
    assert model.score(rows) == pytest.approx(np.log(joint).mean())
    assert model.tables_["rain"][1] == pytest.approx((lawn.rain.sum() + 0.5) / (len(lawn) + 1))
    given = model.conditional(rows[["sprinkler", "wet"]][:16], "rain")
    assert given[:, 1] == pytest.approx((joint[1] / joint.sum(axis=0)).ravel())
    drawn = np.asarray(model.sample(40_000)).astype(bool) @ 2 ** np.arange(5)[::-1]
    assert np.bincount(drawn) / 40_000 == pytest.approx(joint.ravel(), abs=0.008)


def test_pyagrum_loads_the_bif_and_agrees_on_likelihoods(lawn, tmp_path):
    rng = np.random.default_rng(0)
    X = lawn.rename(columns={"rain": "rain {today}; é", "wet": "table"}).assign(
        **{"2 mm": lawn.rain * 3 + rng.normal(size=len(lawn))},
        sky=np.where(lawn.rain, rng.choice(["a/b", "a b", None], len(lawn)), "<5"),
    )
    model = fit(ACOB, X)
    (tmp_path / "n.bif").write_text(model.to_bif())
    network = gum.loadBN(str(tmp_path / "n.bif"))
    assert network.sizeArcs() == len(model.edges_) > 3
    cuts = model._network.nodes[5].variable.bounds[1:-1]
    # BIF holds the tables, which a network without its densities answers from.
    nodes = tuple(replace(node, density=None) for node in model._network.nodes)
    model._network = replace(model._network, nodes=nodes)
    for (_, row), ours in zip(X[:40].iterrows(), model.score_samples(X[:40]), strict=True):
        states = gum.Instantiation()
        for x, (name, value) in enumerate(row.fillna("(missing)").items()):
            states.add(network.variable(x))
            own = np.searchsorted(cuts, value) if x == 5 else model.states_[name].index(value)
            states.chgVal(x, int(own))
        assert math.log(network.jointProbability(states)) == pytest.approx(ours, abs=1e-4)


def test_bif_of_constants_and_of_names_that_pgmpy_would_misread(tmp_path):
    names = ["defaulted", "timetable1", "Age", "age"]
    X = pd.DataFrame(dict.fromkeys(names, ["a", "A"] * 20)).assign(land="never", year=2020)
    model = fit(ACOB, X, required_edges=[("land", "age"), ("age", "year")])
    (tmp_path / "n.bif").write_text(model.to_bif())
    network = gum.loadBN(str(tmp_path / "n.bif"))
    assert [network.variable(x).name() for x in range(4)] == [
        *("Defaulted", "timeTable1", "Age", "age_2")
    ]
    assert network.variable("Age").labels() == ("A", "a")
    assert network.variable("land").labels() == ("never", "never_2")
    assert gum.getPosterior(network, target="year", evs={}).tolist() == [1, 0]
    assert gum.getPosterior(network, target="age_2", evs={}).tolist() == pytest.approx([0.5, 0.5])


def test_a_failed_fit_leaves_no_network(lawn):
    model = fit(ACOB, lawn)
    with pytest.raises(ValueError, match="n_bins"):
        model.set_params(n_bins=0).fit(lawn)
    with pytest.raises(ValueError, match="not fitted"):
        model.to_bif()


def test_names_stay_text_in_dot():
    X = pd.DataFrame({'a"]; x -> y [\\': [0, 1] * 20, "b&\nc\0": [0, 1] * 20})
    lines = fit(ACOB, X).to_dot().splitlines()
    assert lines[1:3] == ['  n0 [label="a\\"]; x -> y [\\\\"];', '  n1 [label="b&amp;\\nc\ufffd"];']


def test_each_kind_of_column_gets_its_states():
    X = pl.DataFrame(
        {
            "text": ["None", "NA", None, "NA"] * 100,
            "code": [7, 3, 3, 7] * 100,
            "size": np.arange(400) / 4 + 0.1,
            "id": [f"row {i}" for i in range(400)],
            "empty": [None] * 400,
        }
    )
    model = fit(ACOE, X, n_bins=2)
    assert model.states_ == {
        "text": ("NA", "None", "(missing)"),
        "code": (3, 7),
        "size": ("<= 50", "> 50"),
        "id": ("(other)",),
        "empty": ("(missing)",),
    }
    assert np.isfinite(model.score(X.with_columns(size=1e9, id=pl.lit("new"))))
    with pytest.raises(ValueError, match="'code' has the state 4 in data row 1"):
        model.score(X.with_columns(code=4))
    assert model.score(X.with_columns(size=np.nan)) > model.score(X)


@both
def test_no_table_outgrows_the_limit(kind):
    a, b = np.random.default_rng(0).integers(150, size=(2, 30_000))
    X = np.column_stack([a, b, (a + b) % 150, a, b])
    model = fit(kind, X, categorical_features=range(5), max_iter=2)
    assert len(model.edges_) >= 2
    assert max(table.size for table in model.tables_.values()) <= MAX_CELLS
    with pytest.raises(ValueError, match="3,375,000 cells"):
        fit(kind, X, categorical_features=range(5), required_edges=[(0, 2), (1, 2)])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"required_edges": [("rain", "wet"), ("wet", "rain")]}, "cycle: 'rain' -> 'wet' -> 'r"),
        ({"forbidden_edges": [("snow", "wet")]}, "'snow'"),
        ({"required_edges": ["rain"]}, r"\(parent, child\) pairs"),
        ({"required_edges": [("rain", "wet")], "forbidden_edges": [(None, "wet")]}, "forbidden"),
        ({"initial_edges": sorted(LAWN), "max_parents": 1}, "'wet' more parents"),
        ({"scoring": "k2"}, "K2 gives the graphs of one class different scores"),
        ({"n_rebuilds": -1}, "n_rebuilds"),
    ],
)
def test_bad_settings_are_named(lawn, settings, message):
    with pytest.raises(ValueError, match=message):
        fit(ACOE, lawn, **settings)


@parametrize_with_checks([ACOB(max_iter=2), ACOE(max_iter=2)])
def test_scikit_learn(estimator, check):
    check(estimator)
