"""One table with every way to store a column, and every kind of condition and model on it."""

import random
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from functools import cache

import numpy as np
import polars as pl

from skswarm.core.data.table import Column
from skswarm.io.model_file.document import _loads, dumps
from skswarm.rules import RuleList, ValueList
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.consequents import ClassConsequent, LinearTerm, ValueConsequent
from skswarm.rules.model.fuzzy_rule_set import FuzzyRuleSet
from skswarm.rules.model.fuzzy_terms import FuzzyCondition, Partition
from skswarm.rules.model.hierarchical_rules import HierarchicalRules, Voter
from skswarm.rules.model.policies import Rule
from skswarm.rules.model.rule_set import RuleSet
from skswarm.rules.model.rule_tree import RuleTree
from skswarm.rules.model.scorecard import ClassScorecard, Odds, Points, Slope, ValueScorecard
from skswarm.rules.model.taxonomy import Taxonomy

N_ROWS = 120
NAN = float("nan")
AWKWARD = [
    "clerk",
    "größe",
    "o'brien",
    "C:\\new\\",
    "\\'; --",
    "a\\\nb\r\n",
    "${x} $(y) &z %s",
    "😀",
]
LOOKALIKES = [
    "Clerk",
    "CLERK",
    "clérk",
    "clerk ",
    " clerk",
    "grösse",
    "obrien",
    "C:\new",
    "😁",
    "?",
]
MIDNIGHT, NOON = datetime(2024, 3, 1), datetime(2024, 3, 1, 12, 0, 0, 500_000)
TICK = timedelta(microseconds=1)
# A day that could be a month, an hour that Berlin skips, and years beyond Unix time.
MOMENTS = [MIDNIGHT, MIDNIGHT - TICK, NOON, NOON - TICK, NOON.replace(microsecond=0)]
MOMENTS += [datetime(2024, 1, 12), datetime(2024, 3, 31, 2, 30), datetime(2024, 3, 31, 3, 15)]
LIMITS = [MIDNIGHT, NOON, datetime(2024, 3, 31, 3)]
FAR = [datetime(1950, 12, 31), datetime(2099, 12, 31)]
ZONES = [UTC, timezone(timedelta(hours=5, minutes=30)), timezone(-timedelta(minutes=210))]


@dataclass(frozen=True)
class Stored:
    """A model's column, the kind of type that holds it, and the values that rules test.

    ``cells`` are what ``predict`` gets, and ``held`` the same in the database, if they differ.
    """

    column: Column
    storage: str
    values: list
    cells: list
    held: list | None = None

    def rows(self, in_database):
        cells = [*(self.held if in_database and self.held else self.cells), None]
        places = [position % len(cells) for position in range(N_ROWS)]
        random.Random(self.column.name).shuffle(places)
        return [cells[place] for place in places]

    def conditions(self):
        column, values = self.column, self.values
        operators = {"date": ["<", ">="], "nominal": ["==", "!="]}
        every = ["<", "<=", ">", ">=", "==", "!="]
        tests = [(o, value) for o in operators.get(column.kind, every) for value in values]
        tests += [("is missing", None), ("is not missing", None)]
        if column.is_categorical:
            tests += [("in", tuple(values)), ("not in", tuple(values))]
        return [Condition(column, *test) for test in tests]


def numbers(name, storage, values, cells, held=None, codes=()):
    return Stored(Column(name, "numeric", missing_codes=codes), storage, values, cells, held)


def categories(name, storage, values, others, held=None, codes=(), kind="nominal"):
    return Stored(Column(name, kind, tuple(values), codes), storage, values, values + others, held)


def dates(name, storage, cells, held=None):
    column = Column(name, "date", missing_codes=("2099-12-31",))
    return Stored(column, storage, LIMITS, cells, held)


def zoned(moments):
    return [m.replace(tzinfo=UTC).astimezone(zone) for m in moments for zone in ZONES]


NEAR = [2.45, *np.nextafter(2.45, [0, 3]).tolist(), 0.3, 0.1 + 0.2, -3.0, 0.0, 1e30]
SINGLE = np.float32([2.45, 0.3, 0.7, 99.9, 16777216]).tolist()
TYPED = ["3", "100", "0", "0.0", "-2.5", "1e1", ".5"]
BOTH = [True, False]
TABLE = [
    numbers("degree", "double", [2.45, 0.3], [*NEAR, NAN, -9.0, 99.9], codes=(-9, 99.9)),
    numbers("order", "single", [2.45, 0.3, 16777217], SINGLE, codes=(99.9,)),
    numbers("Debt %", "decimal", [2.45], [2.44, 2.45, 7.0], [*map(Decimal, ["2.44", "2.45", "7"])]),
    numbers("total_0", "integer", [2.5, -7], [-7, 0, 2, 3, 2**62]),
    numbers("typed", "text", [3, 0], TYPED),
    numbers("with gaps", "text", [3, 0], [*TYPED, "", "NA", "refused"], codes=("refused",)),
    numbers("infinite", "double", [2], [1.0, 3.0, np.inf, -np.inf], codes=("-inf", "inf")),
    *(
        numbers(f"flag as {storage}", storage, [0, 0.5], [1, 0], held)
        for storage, held in [("boolean", BOTH), ("integer", None), ("text", ["True", "f"])]
    ),
    categories(
        "it's `a` [jöb]\\", "text", AWKWARD, [*LOOKALIKES, "", "n/a", "N/A"], codes=("n/a",)
    ),
    categories('say "x"', "text", ["cook"], ["COOK", "vet"]),
    categories("child", "char", ["ab", "cd"], ["AB", ""]),
    categories("weight", "text", ["low", "mid", "high"], ["LOW", ""], kind="ordinal"),
    categories("code", "integer", [1, 5], [2, -9], codes=(-9,)),
    categories("code as text", "text", [1, 5], [2], ["1", "5", "2"]),
    categories("code as double", "double", [0.1, 5.0], [2.0, NAN, -9.0], codes=(-9,)),
    categories("code as single", "single", [0.1, 0.7], [0.2]),
    categories("account", "integer", [2**62, 2**62 + 2], [2**62 + 1]),
    *(
        categories(f"{name} as {storage}", storage, values, [], held)
        for name, values in [("truth", BOTH), ("word", ["True", "False"])]
        for storage, held in [("boolean", BOTH), ("integer", [1, 0]), ("bit", [1, 0])]
    ),
    categories("truth as text", "text", BOTH, [], ["TRUE", "false"]),
    categories("word as text", "text", ["True", "False"], ["true", "0"]),
    dates("day", "date", [date(2024, 2, 29), date(2024, 3, 1), *(m.date() for m in FAR)]),
    dates("time", "timestamp", MOMENTS + FAR),
    dates("zoned", "zoned", MOMENTS * 3, [m for zone in range(3) for m in zoned(MOMENTS)[zone::3]]),
    dates("iso", "text", ["2024-03-01", *(m.isoformat() for m in MOMENTS + FAR), "", "NA"]),
    dates(
        "iso zoned",
        "text",
        [*(m.isoformat() for m in zoned(MOMENTS + FAR)), "2024-03-01T12:00:00Z"],
    ),
]


@cache
def frame():
    return pl.DataFrame({each.column.name: each.rows(False) for each in TABLE})


def class_rules(cls, classes, antecedents, rng):
    rules = []
    for tests in [*antecedents, ()]:
        shares = np.array([rng.random() for _ in classes])
        then = ClassConsequent(tuple((shares / shares.sum()).tolist()), (0,) * len(classes))
        rules.append(Rule(tuple(tests), then))
    return cls(rules, np.array(classes))


@cache
def single_conditions(name):
    """Each as a model, and again as its file holds it, if that knows fewer categories."""
    [stored] = [each for each in TABLE if each.column.name == name]
    found = []
    for condition in stored.conditions():
        model = class_rules(RuleList, [0, 1], [[condition]], random.Random(0))
        found.append(model)
        if condition.tests_missing and condition.column.is_categorical:
            found.append(_loads(dumps(model).encode(), "model")[0])
    return found


def models(table, seed):
    """A model of each kind, on some of these columns."""
    rng = random.Random(seed)
    crisp = [condition for each in table for condition in each.conditions()]
    numeric = [each.column for each in table if each.column.kind == "numeric"]
    plain = [column for column in numeric if not column.name.startswith("flag")]
    peaks = [(-0.3, 0.7, 2.7) if column in plain else (0.0, 0.4, 1.0) for column in numeric]
    terms = [Partition(c, ("a", "b", "c"), p) for c, p in zip(numeric, peaks, strict=True)]
    graded = [
        FuzzyCondition(partition, chosen, negated)
        for partition in terms
        for chosen in [(0,), (1,), (0, 2), (1, 2)]
        for negated in BOTH
    ]

    def antecedents(n, among=crisp):
        return [tuple(rng.sample(among, rng.randint(1, 2))) for _ in range(n)]

    def fuzzy(classes, n):
        return class_rules(FuzzyRuleSet, classes, antecedents(n, graded + crisp[::9]), rng)

    def formula():
        terms = [LinearTerm(c, rng.choice([0.1, -3, 7]), 0.5) for c in rng.sample(numeric, 3)]
        return ValueConsequent(rng.choice([0.1, 2]), terms, rng.choice([None, (-5, 20.1)]))

    def card(n_totals, choices, n_slopes=0):
        def points():
            return tuple(rng.choice(choices) for _ in range(n_totals))

        rules = [Rule(tests, Points(points())) for tests in [(), *antecedents(5)]]
        for column in rng.sample(numeric, n_slopes):
            bounds = (0.2, 7.3, 3) if column in plain else (0, 1, 3)
            rules.append(Rule((), Points(points(), Slope(column, *bounds))))
        return rules

    def hierarchy():
        paths = [("a",), ("a", "a1"), ("a", "a2", "a21"), ("a", "a2", "a22"), ("b", "b1"), ("c",)]
        taxonomy, voters = Taxonomy(paths), []
        for branch in taxonomy.decisions():
            for groups in taxonomy.levels(branch):
                names = [group.node[-1] for group in groups]
                rules = class_rules(RuleList, names, antecedents(2), rng)
                rules = fuzzy(names, 2) if len(voters) == 1 else rules
                weights = tuple(rng.choice([-0.1, 0, 0.1, 0.2]) for _ in rules)
                voters.append(Voter(branch.node, rules, weights))
        return HierarchicalRules(voters, paths, np.array([path[-1] for path in paths]))

    root, left, right = rng.sample(crisp, 3)
    whole, fractions, three = [1, -1, 2, 0], [0.1, -0.3, 5, 0.2], np.array(sorted(AWKWARD[1:4]))
    yield class_rules(RuleList, sorted(AWKWARD), antecedents(8), rng)
    yield class_rules(RuleList, [False, True], antecedents(3), rng)
    yield class_rules(RuleList, ["only", "default"], [], rng)
    yield class_rules(RuleSet, [-1, 7], antecedents(4), rng)
    yield class_rules(RuleTree, ["a", "b"], [(root, left), (root,), (right,)], rng)
    yield fuzzy(["a", "b", "c"], 5)
    yield fuzzy(["a", "b"], seed % 2)
    yield hierarchy()
    yield ValueList([Rule(tests, formula()) for tests in [*antecedents(3), ()]])
    yield ClassScorecard(card(1, whole), three[:2], Odds(2, seed % 2))
    yield ClassScorecard.of(card(1, fractions, 2), three[:2], Odds(5, 1), (1, 3))
    yield ClassScorecard(card(1, [3e7, -3e7, 0.1], 1), three[:2], Odds(1, 0))
    yield ClassScorecard(card(3, whole), three, Odds(2, None))
    yield ClassScorecard.of(card(3, fractions, 1), three, Odds(2, None), (1, 2, 7))
    yield ValueScorecard(card(1, fractions, 2))
    yield ValueScorecard(card(1, [900, -900, 0.1], 1), log=True)
    # Totals of half a step, which some engines would round to even.
    halves = zip([(), *antecedents(2)], [5e-10, 2e-9, -5e-9], strict=True)
    yield ClassScorecard([Rule(t, Points((n,))) for t, n in halves], three[:2], Odds(2, 1))


def outputs(model):
    """The arguments of ``to_sql`` for each output, what it must give, and whether exactly."""
    X = frame()
    yield ("prediction",), model.predict(X), not getattr(model, "log", False)
    if hasattr(model, "apply"):
        yield ("rule",), model.apply(X), True
    if hasattr(model, "classes"):
        label = model.classes.tolist()[-1]
        yield ("probability", label), model.predict_proba(X)[:, -1], hasattr(model, "apply")
    if hasattr(model, "points"):
        points = model.points(X)
        yield (
            *((("points",), points) if points.ndim == 1 else (("points", label), points[:, -1])),
            True,
        )


def disagreements(asked, dialect, select):
    """For models and their ``outputs``, the first row of each on which the database is wrong."""
    answers = select([model.to_sql(*output[0], dialect=dialect) for model, output in asked])
    faults = []
    for (model, (arguments, expected, exactly)), found in zip(asked, answers, strict=True):
        for row, (a, b) in enumerate(zip(found, expected.tolist(), strict=True)):
            is_double = isinstance(a, float) == isinstance(b, float)
            if not is_double or (a != b if exactly else abs(a - b) > 1e-12 * b + 1e-300):
                cells = [frame()[column.name][row] for column in model.columns]
                faults.append(f"{model}\n{arguments} on {cells}: {a!r}, not {b!r}")
                break
    return faults


def wrong_conditions(table, dialect, select, step=1):
    asked = [
        (model, (("rule",), model.apply(frame()), True))
        for stored in table
        for model in single_conditions(stored.column.name)
    ][::step]
    batches = (asked[first : first + 60] for first in range(0, len(asked), 60))
    return [fault for batch in batches for fault in disagreements(batch, dialect, select)]


def wrong_models(table, seed, dialect, select, briefly=False):
    """Where one rule wins, the outputs differ only in their literals: ``briefly`` checks one."""
    asked = ([(model, output) for output in outputs(model)] for model in models(table, seed))
    asked = (batch[:1] if briefly and hasattr(batch[0][0], "apply") else batch for batch in asked)
    return [fault for batch in asked for fault in disagreements(batch, dialect, select)]
