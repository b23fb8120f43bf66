"""Fuzzy and hierarchical rules: their meaning by hand, and text, SQL, Python and files agree."""

import json
import pickle
import re
import sqlite3
from contextlib import closing
from datetime import datetime
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pytest

import skswarm
from skswarm.core.data.table import Column
from skswarm.rules import RuleList
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.consequents import ClassConsequent
from skswarm.rules.model.fuzzy_rule_set import FuzzyRuleSet
from skswarm.rules.model.fuzzy_terms import FuzzyCondition, Partition
from skswarm.rules.model.hierarchical_rules import HierarchicalRules, Voter
from skswarm.rules.model.rule_list import Rule
from skswarm.rules.model.taxonomy import Taxonomy

SAVED = Path(__file__).parents[2] / "io" / "saved_models"
AGE = Partition(Column("age", "numeric"), ("young", "middle", "old"), (20.0, 40.0, 70.0))
# Columns named like the subqueries' own, and text that tries to leave its quotes.
NASTY = '\'); DROP TABLE t;--\n"""\\'
PARTITIONS = [
    Partition(Column("Degree", "numeric"), ("a", "b", "c", "d"), (-0.3, 0.1, 0.7, 2.7)),
    Partition(Column("rule_number", "numeric"), ("low", NASTY), (1.0, 4.0)),
    Partition(Column(NASTY, "numeric"), ("a", "b", "c"), (-2.0, 0.0, 1.5)),
]
WEIGHT = Column("weight", "nominal", ("x", NASTY))
CRISP = [
    Condition(WEIGHT, "==", NASTY),
    Condition(WEIGHT, "!=", "x"),
    Condition(Column("child", "date"), "<", datetime(2020, 1, 2)),
    Condition(PARTITIONS[0].column, ">", 0.4),
]
PATHS = [("a",), ("a", "a1"), ("a", "a2", "a21"), ("a", "a2", NASTY), ("b", "b1"), ("c",)]


def rule_set(cls, classes, *pairs):
    shares = np.eye(len(classes)).tolist()
    rules = [
        Rule(tuple(tests), ClassConsequent(tuple(shares[classes.index(then)]), (0,) * len(classes)))
        for tests, then in pairs
    ]
    return cls(rules, np.array(classes))


def ages():
    return rule_set(
        FuzzyRuleSet,
        ["a", "b", "c"],
        ([FuzzyCondition(AGE, (0, 2))], "a"),
        (
            [
                FuzzyCondition(AGE, (0,), True),
                Condition(Column("job", "nominal", ("cook",)), "==", "cook"),
            ],
            "b",
        ),
        ([], "c"),
    )


def animals():
    parse = RuleList.parse
    voters = [
        Voter((), parse("if x > 5 then pet else wild"), (0.5, 0.3)),
        Voter((), parse("if x > 7 then wild if x > 3 then dog else cat"), (0.5, 0.4, -0.2)),
        Voter(("pet",), parse("if z > 0 then dog else cat"), (1.0, 1.0)),
    ]
    paths = [("pet", "cat"), ("pet", "dog"), ("wild",)]
    return HierarchicalRules(voters, paths, np.array(["cat", "dog", "wild"]))


def test_fuzzy_rules_by_hand():
    rows = pl.DataFrame(
        {"age": [25, 30, 50, 40, None, 99], "job": [*["cook"] * 3, "", "cook", "x"]}
    )
    expected = [[0.75, 0.25], [0.5, 0.5], [0.3333, 1], [0, 0], [0, 0], [1, 0]]
    assert ages().degrees(rows).tolist() == expected
    assert ages().predict(rows).tolist() == list("aabcca")
    assert [line for line in str(ages()).splitlines() if line[0] != "#"] == [
        "0  IF age is (young or old) THEN a",
        "1  IF age is not young AND job = cook THEN b",
        "2  ELSE c",
        "TERMS age: young up to 20, middle at 40, old from 70",
    ]


def test_hierarchical_rules_by_hand():
    # 0.3 beats -0.2; 0.4 for a dog beats 0.3 and may end as a cat; a tie goes to the first rule.
    rows = pl.DataFrame({"x": [0, 4, 6, 8], "z": [0, 0, 1, 1]})
    assert animals().predict(rows).tolist() == ["wild", "cat", "dog", "dog"]
    assert animals().apply(rows).tolist() == [1, 6, 5, 5]
    assert (len(animals()), animals().n_conditions) == (7, 4)
    assert [line.split("  #")[0].strip() for line in str(animals()).splitlines()[2:]] == [
        *("AT THE TOP", "SET 1 OF 2", "0  IF x > 5 THEN pet, VOTE 0.5", "1  ELSE wild, VOTE 0.3"),
        *("SET 2 OF 2", "2  IF x > 7 THEN wild, VOTE 0.5"),
        *("3  ELSE IF x > 3 THEN dog, VOTE 0.4 FOR pet", "4  ELSE cat, VOTE -0.2 FOR pet"),
        *("AT pet", "5  IF z > 0 THEN dog", "6  ELSE cat"),
    ]
    frame = animals().recount(rows, ["wild", "cat", "dog", "wild"]).to_frame()
    assert list(frame["votes_for"]) == ["pet", "wild", "wild", "pet", "pet", "dog", "cat"]
    assert list(frame["coverage"]) == [0, 1, 0, 0, 0, 2, 1]


def random_rows(rng, n_rows=150):
    def cells(values):
        return [values[i] for i in rng.integers(len(values), size=n_rows)]

    # Tenths make ties between columns, and the last value lies on half a ten-thousandth.
    numbers = [*(np.arange(-25, 45) / 10).tolist(), *[None, np.nan] * 4, 1e300, 0.7001]
    return pl.DataFrame(
        {
            **{p.column.name: pl.Series(cells(numbers), dtype=pl.Float64) for p in PARTITIONS},
            "weight": cells(["x", NASTY, "unseen", "", None]),
            "child": cells([datetime(2020, 1, 1), datetime(2020, 1, 2), None]),
        }
    )


def random_rules(rng, classes, cls=FuzzyRuleSet):
    def condition():
        if cls is RuleList or rng.random() < 0.2:
            return CRISP[rng.integers(len(CRISP))]
        partition = PARTITIONS[rng.integers(3)]
        terms = np.unique(rng.integers(len(partition.names), size=rng.integers(1, 4))).tolist()
        return FuzzyCondition(partition, tuple(terms), bool(rng.random() < 0.4))

    lengths = [*rng.integers(1, 4, rng.integers(5)), 0]
    pairs = [([condition() for _ in range(n)], rng.choice(classes)) for n in lengths]
    return rule_set(cls, classes, *pairs)


def random_hierarchy(rng):
    taxonomy, voters = Taxonomy(PATHS), []
    for branch in taxonomy.decisions():
        for groups in taxonomy.levels(branch):
            names = [group.node[-1] for group in groups]
            rules = random_rules(rng, names, [RuleList, FuzzyRuleSet][rng.integers(2)])
            weights = rng.choice([-0.1, 0, 0.1, 0.2, 0.3], len(rules)).tolist()
            voters.append(Voter(branch.node, rules, tuple(weights)))
    return HierarchicalRules(voters, PATHS, np.array([path[-1] for path in PATHS]))


def by_the_book(rules, rows):
    """The deciding rules, from the printed peaks and exact decimal arithmetic."""

    def degree(test, position):
        if isinstance(test, Condition):
            return (
                10_000 * (rule_set(RuleList, [0], ([test], 0), ([], 0)).apply(rows) == 0)[position]
            )
        if (cell := rows[test.column.name][position]) is None or cell != cell:
            return 0
        peaks = [Fraction(str(peak)) for peak in test.partition.peaks]
        x = min(max(Fraction(str(cell)), peaks[0]), peaks[-1])
        rises = [1, *((x - a) / (b - a) for a, b in pairwise(peaks)), 0]
        rises = [int(min(max(rise, 0), 1) * 10_000 + Fraction(1, 2)) for rise in rises]
        held = max(min(rises[term], 10_000 - rises[term + 1]) for term in test.terms)
        return 10_000 - held if test.negated else held

    return [
        np.argmax([*(min(degree(t, i) for t in rule.conditions) for rule in rules[:-1]), 0.5])
        for i in range(len(rows))
    ]


@pytest.mark.parametrize("seed", range(6))
def test_fuzzy_degrees_are_those_of_exact_arithmetic(seed):
    rng = np.random.default_rng(seed)
    rules, rows = random_rules(rng, ["a", "b"]), random_rows(rng, 60)
    assert rules.apply(rows).tolist() == by_the_book(rules, rows)


@pytest.mark.parametrize("seed", range(16))
def test_every_form_agrees(seed, tmp_path):
    rng = np.random.default_rng(seed)
    model = random_rules(rng, ["a", NASTY]) if seed % 4 else random_hierarchy(rng)
    rows = random_rows(rng)
    model = model.recount(rows, rng.choice(model.classes, len(rows)))
    label = model.classes.tolist()[0]
    expected = [model.predict(rows), model.apply(rows), model.predict_proba(rows)[:, 0]]
    expected = list(zip(*(each.tolist() for each in expected), strict=True))
    outputs = model.to_sql(), model.to_sql("rule"), model.to_sql("probability", label)
    query = f"SELECT {', '.join(outputs)} FROM t ORDER BY position"

    names = ", ".join('"{}" DOUBLE'.format(name.replace('"', '""')) for name in rows.columns[:3])
    typed = rows.with_row_index("position").with_columns(pl.col("child").dt.to_string("%F %T"))
    with closing(sqlite3.connect(":memory:")) as lite:
        lite.execute(f"CREATE TABLE t (position, {names}, weight TEXT, child TEXT)")
        lite.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?)", typed.rows())
        assert lite.execute(query).fetchall() == expected
    with duckdb.connect(config={"threads": 1}) as duck:
        duck.register("t", rows.with_row_index("position"))
        assert duck.execute(query).fetchall() == expected

    module = {}
    exec(model.to_python(), module)
    assert list(map(module["predict"], rows.to_dicts())) == model.predict(rows).tolist()
    skswarm.save(model, tmp_path / "model.json")
    assert skswarm.load(tmp_path / "model.json") == model == pickle.loads(pickle.dumps(model))
    assert not re.search(r'^"""', str(model), re.M)  # the line break in NASTY stays escaped


@pytest.mark.parametrize(
    ("name", "model"), [("fuzzy_rule_set_1", ages), ("hierarchical_rules_1", animals)]
)
def test_saved_files_keep_opening(name, model):
    loaded, built = skswarm.load(SAVED / f"{name}.json"), model()
    assert (str(loaded), loaded.to_sql()) == (str(built), built.to_sql())
    assert getattr(loaded, "voters", loaded) == getattr(built, "voters", built)


def leaves(node, path=()):
    yield path
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield from leaves(node[key], (*path, key))


def damaged(name, path, value, tmp_path):
    node = document = json.loads((SAVED / f"{name}.json").read_text())
    *parents, last = "model", *path
    for key in parents:
        node = node[key]
    node[last] = value
    (tmp_path / "damaged.json").write_text(json.dumps(document))
    return tmp_path / "damaged.json"


@pytest.mark.parametrize("name", ["fuzzy_rule_set_1", "hierarchical_rules_1"])
def test_every_field_is_checked(name, tmp_path):
    for path in leaves(json.loads((SAVED / f"{name}.json").read_text())["model"]):
        with pytest.raises(ValueError, match="damaged"):
            skswarm.load(damaged(name, path, [[{}]], tmp_path))


@pytest.mark.parametrize(
    ("name", "path", "value", "message"),
    [
        ("fuzzy_rule_set_1", ("terms", 0, "peaks", 0), 50, "peaks that ascend"),
        ("fuzzy_rule_set_1", ("terms", 0, "column"), "job", "numeric column"),
        ("fuzzy_rule_set_1", ("terms",), [], "one with terms"),
        ("fuzzy_rule_set_1", ("rules", 0, "if", 0, "value"), ["ancient"], "column's terms"),
        ("hierarchical_rules_1", ("sets", 0, "weights", 0), 0.1234, "three decimals"),
        ("hierarchical_rules_1", ("sets", 0, "weights"), [1], "needs a weight"),
        ("hierarchical_rules_1", ("sets", 0, "node"), ["pet"], "not below its node"),
        ("hierarchical_rules_1", ("sets", 2, "node"), [], "needs a rule set"),
        ("hierarchical_rules_1", ("paths", 2), ["cat"], "two places"),
        ("hierarchical_rules_1", ("outcomes", 6, "probabilities"), [0, 0, 1], "votes for"),
    ],
)
def test_a_file_that_contradicts_itself_is_refused(name, path, value, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        skswarm.load(damaged(name, path, value, tmp_path))
