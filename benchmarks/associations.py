"""AssociationRuleMiner against an exhaustive search, shuffled columns and mlxtend.

    python benchmarks/associations.py quality --data DIR --networks DIR --groceries FILE
    python benchmarks/associations.py shuffled --data DIR --networks DIR --groceries FILE
    python benchmarks/associations.py ablation --data DIR
    python benchmarks/associations.py speed --data DIR

``speed`` needs ``pip install mlxtend``. docs/benchmarks.md describes the data.
"""

import argparse
import csv
import resource
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from association_reference import Reference, rule_name
from tables import indexed

from skswarm.rules import AssociationRuleMiner

# The exhaustive search of numeric columns is possible only with few bins or short rules.
COARSE, PAIRS = {"max_bins": 8, "max_len": 3}, {"max_len": 2}
TUNING = [
    *((name, {}) for name in ("mushroom", "vote", "soybean", "tic-tac-toe", "groceries", "alarm")),
    *((name, settings) for name in ("pima", "heart-cleveland") for settings in (COARSE, PAIRS)),
]
HELD_OUT = [
    *((name, {}) for name in ("kr-vs-kp", "nursery", "car", "child", "insurance", "win95pts")),
    ("hailfinder", {"max_len": 3}),
    *((name, settings) for name in ("wine", "credit-a", "glass") for settings in (COARSE, PAIRS)),
]
TOP = {"max_rules": 50, "max_overlap": 1.0}
DEFAULTS = {name: AssociationRuleMiner().get_params()[name] for name in TOP}
ABLATIONS = {
    "no attraction": {"evaporation": 0},
    "no wear": {"local_evaporation": 0},
    "neither": {"evaporation": 0, "local_evaporation": 0},
}
# Too many rules to search exhaustively. No default was tuned on these.
LARGE = ("ionosphere", "sonar", "vehicle", "segment")
PEER_BYTES = 6 * 2**30


def load(name, arguments):
    if name == "groceries":
        with arguments.groceries.open() as file:
            baskets = [dict.fromkeys(row, True) for row in csv.reader(file)]
        return pd.DataFrame(baskets).notna()
    if arguments.networks and (path := arguments.networks / f"{name}_5000.csv.gz").exists():
        return pd.read_csv(path, dtype=str, keep_default_na=False)
    data = indexed(arguments.data, name, orders=False)
    return data.X.assign(**{"class": data.y.astype(str)})


def mine(X, seed, n_jobs=1, **settings):
    layout = "one-hot" if (X.dtypes == "bool").all() else "table"
    return AssociationRuleMiner(layout=layout, random_state=seed, n_jobs=n_jobs, **settings).fit(X)


def named(rule):
    def name(item):
        if not isinstance(item, tuple):
            return item
        column, operator = item[0].column, item[0].operator
        if operator == "is missing":
            return f"{column.name} missing"
        return f"{column.name}={item[0].value}" if column.kind == "nominal" else column.name

    leverage = rule.n_both * rule.n_rows - rule.n_antecedent * rule.n_consequent
    return rule_name([*map(name, rule.antecedent), name(rule.consequent)]), leverage


def exhaustive(X, settings, floor):
    """All sound rules down to a leverage that leaves enough, and the best by each choice."""
    parameters = AssociationRuleMiner(**settings).get_params()
    reference = Reference(
        X, *(parameters[name] for name in ("max_len", "max_bins", "significance"))
    )
    while True:
        sound = reference.sound(floor)
        best = [reference.varied(sound, **choice) for choice in (TOP, DEFAULTS)]
        if not floor or list(map(len, best)) == [TOP["max_rules"], DEFAULTS["max_rules"]]:
            return reference, sound, best
        floor = floor / 2 if floor > 0.002 else 0


def agreement(model, sound, best):
    """The share of the best rules found, with their best bounds, and of their summed leverage.

    A sound rule may stand in for another of exactly its leverage.
    """
    found, valid = list(map(named, model.rules_)), {rule.name: rule.leverage for rule in sound}
    exact = Counter(leverage for name, leverage in found if valid.get(name) == leverage)
    wanted = Counter(rule.leverage for rule in best)
    if not best:
        return float(not found), float(not found)
    return (exact & wanted).total() / len(best), sum(v for _, v in found) / sum(wanted.elements())


def quality(arguments):
    rows = []
    for part, name, settings in chosen_sets(arguments):
        X = load(name, arguments)
        first = [mine(X, 0, **settings, **choice).rules_ for choice in (TOP, DEFAULTS)]
        floor = 0.8 * min((rule.leverage for rules in first for rule in rules), default=0)
        reference, sound, best = exhaustive(X, settings, floor)
        row = {"part": part, "set": name, "settings": " ".join(map(str, settings.items()))}
        row |= {"candidates": float(sum(reference.n_rules.values())), "best": len(best[0])}
        for label, own, wanted in (
            ("top", TOP, best[0]),
            ("top, no trails", TOP | ABLATIONS["neither"], best[0]),
            ("varied", DEFAULTS, best[1]),
            ("varied, no trails", DEFAULTS | ABLATIONS["neither"], best[1]),
        ):
            models = [mine(X, seed, **settings, **own) for seed in range(arguments.seeds)]
            found, leverage = np.array([agreement(model, sound, wanted) for model in models]).T
            row[label] = found.mean()
            if label in ("top", "varied"):
                row |= {f"{label}: worst": found.min(), f"{label}: leverage": leverage.mean()}
        rows.append(row)
    frame = pd.DataFrame(rows)
    print(frame.to_string(index=False, float_format="{:.3g}".format))
    print(frame.groupby("part").mean(numeric_only=True).iloc[:, 2:].round(3).T.to_string())


def ablation(arguments):
    """The summed leverage of the best 50, as a share of the whole colony's."""
    rows = {}
    for name in LARGE:
        X = load(name, arguments)
        rows[name] = {
            label: np.mean([mine(X, s, **TOP, **own).history_[-1] for s in range(arguments.seeds)])
            for label, own in ({"colony": {}} | ABLATIONS).items()
        }
    frame = pd.DataFrame(rows)
    print((frame / frame.loc["colony"]).round(4).to_string())


def shuffled(arguments):
    counts = []
    for name in dict.fromkeys(name for _, name, _ in chosen_sets(arguments)):
        X = load(name, arguments)
        for seed in range(arguments.seeds):
            rng = np.random.default_rng(seed)
            noise = pd.DataFrame({c: X[c].array[rng.permutation(len(X))] for c in X})
            counts.append(len(mine(noise, seed, max_rules=50).rules_))
        untested = len(mine(noise, 0, max_rules=50, significance=None).rules_)
        print(f"{name}: {counts[-arguments.seeds :]} rules; without the test, {untested}")
    print(f"{np.count_nonzero(counts)} of {len(counts)} runs found a rule")


def fp_growth(one_hot, max_len):
    """Run in a process of its own, whose memory is capped."""
    from mlxtend.frequent_patterns import association_rules, fpgrowth

    resource.setrlimit(resource.RLIMIT_AS, (PEER_BYTES, PEER_BYTES))
    start = time.process_time()
    itemsets = fpgrowth(one_hot, min_support=0.01, use_colnames=True, max_len=max_len)
    mined = time.process_time() - start
    rules = association_rules(itemsets, len(one_hot), metric="leverage", min_threshold=0.01)
    seconds = time.process_time() - start
    return len(itemsets), len(rules), mined, seconds


def speed(arguments):
    X = load("mushroom", arguments)
    one_hot = pd.get_dummies(X, dummy_na=True)
    one_hot = one_hot.loc[:, one_hot.any()]
    mine(one_hot, 0, max_iter=1)  # Compiles.
    for max_len in arguments.max_len:
        settings, times, models = {"min_support": 0.01, "max_len": max_len}, [], []
        for seed in range(arguments.seeds):
            start = time.process_time()
            models.append(mine(one_hot, seed, **settings, **TOP))
            times.append(time.process_time() - start)
        ours = np.median(times)
        print(f"max_len={max_len}: the colony takes {ours:.2f} CPU s", flush=True)
        if max_len <= arguments.most_exhaustive:
            # Support is at least leverage, so above this floor the limit on it changes nothing.
            reference = Reference(one_hot, max_len, 2, models[0].significance)
            sound = reference.sound(max(0.01, 0.95 * models[0].rules_[-1].leverage))
            found = [agreement(model, sound, sound[: TOP["max_rules"]])[0] for model in models]
            print(f"  and finds {np.mean(found):.1%} of the best 50; at worst {min(found):.0%}")
        try:
            with ProcessPoolExecutor(1) as pool:
                n_sets, n_rules, mined, theirs = pool.submit(fp_growth, one_hot, max_len).result()
        except MemoryError:
            print(f"  mlxtend needs more than {PEER_BYTES >> 30} GiB")
            continue
        print(
            f"  mlxtend: {n_sets:,} itemsets in {mined:.1f} s, and {n_rules:,} rules in "
            f"{theirs:.1f} s in all, which is {theirs / ours:.0f} times as long"
        )


def chosen_sets(arguments):
    return [
        (part, name, settings)
        for part, sets in (("tuning", TUNING), ("held out", HELD_OUT))
        for name, settings in sets
        if arguments.only is None or {part, name} & set(arguments.only)
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    tasks = {task.__name__: task for task in (quality, ablation, shuffled, speed)}
    parser.add_argument("task", choices=tasks)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--networks", type=Path, help="samples such as alarm_5000.csv.gz")
    parser.add_argument("--groceries", type=Path, help="one basket a line")
    parser.add_argument("--only", nargs="+", help="sets, or 'tuning' or 'held out'")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--max-len", type=int, nargs="+", default=[4], help="for speed")
    parser.add_argument("--most-exhaustive", type=int, default=4, help="for speed: a max_len")
    arguments = parser.parse_args()
    if arguments.task in ("quality", "shuffled") and not (
        arguments.only or (arguments.networks and arguments.groceries)
    ):
        parser.error("give --networks and --groceries, or name the sets with --only")
    tasks[arguments.task](arguments)
