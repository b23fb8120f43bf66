"""Sequence rules: against an exhaustive search, shuffled logs and SPMF, and on a large log.

    python benchmarks/sequences.py quality --data DIR
    python benchmarks/sequences.py shuffled --data DIR
    python benchmarks/sequences.py speed --data DIR --spmf spmf.jar
    python benchmarks/sequences.py scale

DIR holds files in SPMF's format, such as sign.dat. Times are CPU seconds on one thread.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from skswarm.rules import SequenceRuleMiner
from skswarm.rules.associations.sequences.archive import finds_of
from skswarm.rules.associations.sequences.scan import BOUND, new_ant, scan
from skswarm.rules.associations.sequences.search import Colony

SETS = ["aslbu", "aslgt", "context", "pioneer", "skating", "sign", "gazelle"]
TOP = {"max_rules": 50, "max_overlap": 1, "n_jobs": 1}


def read(folder, name):
    lines = (Path(folder) / f"{name}.dat").read_text().splitlines()
    moments = (line.removesuffix("-2").split("-1") for line in map(str.strip, lines))
    return [[moment.split() for moment in case if moment.strip()] for case in moments]


def timed(cases, **settings):
    started = time.process_time()
    model = SequenceRuleMiner(**TOP | settings).fit(cases)
    return model, time.process_time() - started


def scan_everything(colony, *_):
    """Stands in for the ants: every prefix, depth first, and no glance at a shuffled copy."""
    index, problem, archive = colony._index, colony._problem, colony._archive
    index = index._replace(events=index.events[:1], places=index.places[:1])
    ant = new_ant(index)

    def visit(prefix):
        out = np.zeros((2, len(colony.trail)))
        n = scan(index, problem, ant, np.array([*prefix, 0]), archive.floor, out)
        if n:
            archive.add(finds_of(prefix, ant.found[:n]), lambda: False)
        if len(prefix) < len(problem.needed) - 1:
            for event in range(len(colony.trail)):
                # The bound is exact only without a limit on gaps.
                if problem.is_bounded or out[BOUND, event] >= archive.floor:
                    visit((*prefix, event))

    visit(())


def exhaustive(cases, **settings):
    with patch.object(Colony, "run", scan_everything):
        return timed(cases, **settings)


def share_found(model, best):
    """A rule may stand in for another of the same leverage."""
    found, wanted = ([round(r.leverage, 12) for r in m.rules_] for m in (model, best))
    return sum(min(found.count(x), wanted.count(x)) for x in set(wanted)) / max(1, len(wanted))


def quality(args):
    print("set, steps, rules, exhaustive s | found, s: whole | no trail | nor local search")
    for name in args.sets or SETS:
        cases = read(args.data, name)
        for steps in None, 5:
            limits = {"max_steps": steps, "max_iter": args.max_iter, "max_len": args.max_len}
            best, seconds = exhaustive(cases, **limits)
            print(f"{name:8} {steps!s:4} {len(best.rules_):3} {seconds:5.2f}", end="")
            for evaporation, is_local in (0.2, True), (0, True), (0, False):
                neighbours = Colony._neighbours if is_local else lambda _: []
                with patch.object(Colony, "_neighbours", neighbours):
                    runs = [
                        timed(cases, **limits, evaporation=evaporation, random_state=seed)
                        for seed in range(args.seeds)
                    ]
                found = np.mean([share_found(model, best) for model, _ in runs])
                print(f" | {found:6.1%} {np.mean([s for _, s in runs]):5.2f}", end="", flush=True)
            print()


def shuffled(args):
    for name in args.sets or SETS:
        cases = [[event for moment in case for event in moment] for case in read(args.data, name)]
        counts = []
        for seed in range(args.seeds):
            random = np.random.default_rng(seed)
            within = [random.permutation(case).tolist() for case in cases]
            pool = iter(random.permutation(np.concatenate(cases)).tolist())
            across = [[next(pool) for _ in case] for case in cases]
            for log in within, across:
                for steps in None, 5:
                    counts.append(len(timed(log, max_steps=steps, random_state=seed)[0].rules_))
        print(f"{name}: {np.count_nonzero(counts)} of {len(counts)} runs find a rule", flush=True)


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def spmf(args, name, support):
    """PrefixSpan's sequences of up to four events, from which the rules would still be made."""
    source = Path(args.data) / f"{name}.dat"
    command = [
        "java",
        "-jar",
        args.spmf,
        "run",
        "PrefixSpan",
        source,
        os.devnull,
        f"{support:f}",
        "4",
    ]
    started, ending = children_seconds(), ""
    try:
        subprocess.run(command, capture_output=True, check=True, timeout=args.timeout)
    except subprocess.TimeoutExpired:
        ending = ", stopped"
    return f"{children_seconds() - started:.1f} s at {support:.1%}{ending}"


def speed(args):
    for name in args.sets or ["sign", "context", "skating"]:
        cases = read(args.data, name)
        best, _ = exhaustive(cases)
        model, seconds = timed(cases, min_support=0.01, random_state=0)
        print(f"{name}: {share_found(model, best):.0%} of the best in {seconds:.2f} s")
        # The second support is the highest that loses none of them, which no user could know.
        for support in 0.01, min(rule.support for rule in best.rules_):
            print(f"  SPMF: {spmf(args, name, support)}", flush=True)


def scale(args):
    """100,000 cases of 100 events, of 200 kinds, each at its own time. A tenth hold one rule."""
    query = """
        SELECT n // 100 AS id,
            TIMESTAMP '2024-01-01' + INTERVAL (n * 600) SECOND AS t,
            CASE n % 1000 WHEN 20 THEN 'alarm' WHEN 22 THEN 'reset' WHEN 25 THEN 'failure'
            ELSE coalesce(['alarm', 'reset', 'failure'][1 + k], 'e' || k) END AS event
        FROM (SELECT n, (hash(n) % 200)::INT AS k FROM range(10000000) r(n)) ORDER BY hash(n + 1)"""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "log.csv"
        # In a process of its own, since a child's peak memory starts at its parent's.
        code = "import duckdb, sys; duckdb.sql('SET enable_progress_bar = false; ' + sys.argv[1])"
        subprocess.run([sys.executable, "-c", code, f"COPY ({query}) TO '{path}'"], check=True)
        for more in [], ["--max-gap", "1h"]:
            command = [sys.executable, "-m", "skswarm", "sequences", path, "--jobs", "1", *more]
            child = subprocess.Popen([*command, "--case", "id", "--time", "t"])
            usage = os.wait4(child.pid, 0)[2]
            print(f"{usage.ru_utime + usage.ru_stime:.0f} s, {usage.ru_maxrss / 1024:,.0f} MB")


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (quality, shuffled, speed, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("--data")
    parser.add_argument("--spmf")
    parser.add_argument("--sets", nargs="*")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--max-iter", type=int, default=40)
    parser.add_argument("--max-len", type=int, default=4)
    parser.add_argument("--timeout", type=float, default=60)
    arguments = parser.parse_args()
    timed([["a", "b"], ["c", "d"]] * 50)  # loads the kernels
    tasks[arguments.task](arguments)
