"""Run exported PMML in pypmml, and compare every row with ``predict``. Needs pandas and Java."""

import sys
from itertools import chain

import numpy as np
import pandas as pd
from pypmml import Model, PMMLContext

from skswarm import rules
from skswarm.datasets import make_credit
from skswarm.rules.model.rule_set import RuleSet
from skswarm.rules.model.rule_tree import RuleTree

N_ROWS = 600
CELLS = {
    'the "age" <&>': [18, 30, 30.5, 45, 70, -9, None],
    "größe": ["S", "M", "L", "XXL", None],
    "job": ["a b", 'say "hi"', "C:\\", "R&D <1>", "x\ny", " pad", "名前😀", "new", "?", "", None],
    "rule": [1, 2, 3, 7.5, 20_000_000, -9, None],
    "flag": [True, False, None],
    "day": [
        "1969-07-20",
        "2024-02-28 23:59:59",
        "2024-02-29",
        "2024-03-01 12:30",
        "1900-01-01",
        None,
    ],
}
AGE = r'"the \"age\" <&>"'
TESTS = [
    f"{AGE} > 30 AND flag = true",
    r'job in {"say \"hi\"", "C:\\", "x\ny"} AND größe >= M',
    "day >= 2024-02-29 AND rule not in {1, 20000000}",
    f'job not in {{"a b", "R&D <1>", "名前😀"}} AND {AGE} <= 30',
    'job = " pad" AND flag != true',
    "rule in {2} AND day < 2024-03-01T12:30:00",
    "day is missing AND job is not missing",
    f"{AGE} is missing",
    "größe < L AND rule is missing",
]
DECLARATIONS = f"""
ORDER größe: S < M < L
MISSING {AGE} in {{-9}}
MISSING rule in {{-9}}
MISSING job in {{"?"}}
MISSING day in {{"1900-01-01"}}
"""


def typed_list(*answers):
    lines = [f"IF {test} THEN {answers[n % len(answers)]}" for n, test in enumerate(TESTS)]
    return "\n".join([*lines, f"ELSE {answers[0]}", DECLARATIONS])


def typed_card(n_totals, meaning, heading=""):
    rng = np.random.default_rng(0)
    terms = ["start", f"{AGE}, for each 10 from 20 to 60", *TESTS]
    points = rng.choice(["+1", "-1", "+2", "-2", "+0.1", "-0.3"], (len(terms), n_totals))
    lines = [f"{term}  {' '.join(row)}" for term, row in zip(terms, points, strict=True)]
    return rules.Scorecard.parse("\n".join([heading, *lines, meaning, DECLARATIONS]))


def typed_models():
    """Awkward names and cells, which lie on the thresholds."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({name: rng.choice(np.array(c, object), N_ROWS) for name, c in CELLS.items()})
    X = X.assign(day=pd.to_datetime(X["day"], format="ISO8601")).infer_objects()
    labels = typed_list('"<=50K"', '">50K"')
    y = rng.choice(["<=50K", ">50K"], N_ROWS)
    formula = f"2 + 0.5 * ({AGE} or 40) WITHIN [12, 30]"
    odds = 'ODDS of "<=50K" against ">50K" are 2 to 1 at 1 points, and double every 2 points'
    several = "ODDS double with every 2 points that one class has over another"
    offsets = "PREDICT the class with the most points, after adding 1 to b"
    models = {
        "list": rules.RuleList.parse(labels).recount(X, y),
        "set": RuleSet.parse(labels).recount(X, y),
        "tree": RuleTree.parse("IF rule > 1\n|   IF flag = true THEN a\n|   ELSE b\nELSE c"),
        "list of integers": rules.RuleList.parse(typed_list(1, 2, 3)),
        "list of booleans": rules.RuleList.parse(typed_list("true", "false")),
        "constants": rules.ValueList.parse(typed_list(1.5, -2, 1e-7)),
        "formulas": rules.ValueList.parse(typed_list(formula, 3, f"1 - 0.1 * ({AGE} or 0)")),
        "card": typed_card(1, odds),
        "card with a cut-off": typed_card(1, f'{odds}\nPREDICT "<=50K" IF total >= 2 ELSE ">50K"'),
        "card of three": typed_card(3, several, "CLASSES a b c"),
        "card with offsets": typed_card(3, f"{several}\n{offsets}", "CLASSES a b c"),
        "card of a number": typed_card(1, "PREDICT the total"),
        "card on a log scale": typed_card(1, "PREDICT exp(total)"),
        "card of a start alone": rules.Scorecard.parse(f"start 3\n{odds}"),
    }
    X["due"] = rng.permutation(X["day"].to_numpy())
    for formula in f"({AGE} - 18) / ({AGE} - 30)", f"days(due - day) * {AGE}":
        text = f"DERIVE v = {formula}\nIF v is missing THEN -99 ELSE 1 * v\nMISSING {AGE} in {{-9}}"
        models[formula] = rules.ValueList.parse(text)
    return [(f"typed {name}", model, X) for name, model in models.items()]


def fitted_models():
    loans, new = (pd.DataFrame(make_credit(1000, random_state=seed)) for seed in (0, 1))
    X = loans.drop(columns=["id", "outcome", "amount"])
    outcome, amount = loans["outcome"], loans["amount"]
    costs = {outcome.value_counts().idxmin(): 5}
    band = pd.qcut(amount, 3, labels=False)
    fits = {
        "list": (rules.SwarmRuleClassifier(costs=costs), outcome),
        "formulas": (rules.SwarmRuleRegressor(consequent="linear"), amount),
        "card": (rules.SwarmScorecardClassifier(costs=costs), outcome),
        "credit scale": (rules.SwarmScorecardClassifier(base_score=600), outcome),
        "card of three": (rules.SwarmScorecardClassifier(costs={2: 3}), band),
        "card of a number": (rules.SwarmScorecardRegressor(), amount),
    }
    for name, (learner, y) in fits.items():
        learner.set_params(n_resamples=0, random_state=0).fit(X, y)
        yield f"fitted {name}", learner.rules_, new


def expected(model, X):
    """In the order of the document's outputs."""
    columns = [model.predict(X)]
    if hasattr(model, "classes"):
        columns += list(model.predict_proba(X).T)
    last = model.points(X) if hasattr(model, "points") else model.apply(X)
    return [*columns, *last.reshape(len(X), -1).T]


def n_wrong(found, columns):
    wrong = np.zeros(len(found), bool)
    for name, wanted in zip(found, columns, strict=True):
        if wanted.dtype.kind == "f":
            wrong |= ~np.isclose(found[name].astype(float), wanted, rtol=1e-12, atol=1e-14)
        else:
            wrong |= found[name].to_numpy(object) != wanted.astype(object)
    return wrong.sum()


def main():
    PMMLContext.getOrCreate(gateway="jpype")  # Java runs in this process, and opens no port.
    failures = 0
    for name, model, X in chain(typed_models(), fitted_models()):
        engine, wanted = Model.fromString(model.to_pmml()), expected(model, X)
        # A frame's dates reach Java as numbers, so they are given as text too.
        as_text = X.astype(dict.fromkeys(X.select_dtypes("datetime"), str))
        wrong = sum(n_wrong(engine.predict(frame), wanted) for frame in (X, as_text))
        print(f"{name}: size {model.size}, {len(X)} rows, {wrong} wrong")
        failures += wrong
    if failures:
        sys.exit("The PMML does not agree with predict.")
    print("The PMML agrees on every row.")


if __name__ == "__main__":
    main()
