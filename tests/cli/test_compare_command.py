import csv
from pathlib import Path

import numpy as np
import pytest

QUICK = "--folds 3 --jobs 1"


def results(name="fits.csv"):
    with Path(name).open(encoding="utf-8") as handle:
        return [row | {"seconds": ""} for row in csv.DictReader(handle)]


def test_methods_of_both_libraries_are_ranked(run, loans):
    line = f"compare loans.csv --target risk {QUICK} -o fits.csv --method ant-miner --method"
    out = run(line, "baseline", "--method", "DecisionTreeClassifier(max_depth=3)").out
    baseline = next(line for line in out.splitlines() if line.startswith("baseline"))
    assert baseline.split()[1:3] == [f"{(loans.risk == 'good').mean():.1%}", "3.00"]
    assert "corrected t-test" in out
    assert [row["fold"] for row in results()] == [*"000111222"]


def test_tables_may_differ_in_spelling_and_in_columns(run, loans):
    other = loans.rename(columns={"risk": "Outcome"}).assign(secret=loans.risk, age=loans.age + 0.5)
    other.to_csv("other.csv", sep=";", decimal=",", index=False, encoding="utf-16")
    line = f"compare loans.csv other.csv {QUICK} -o fits.csv --method tree --target risk"
    assert "other.csv" in run(line, fails=True).err
    run(f"{line} --target outcome --ignore secret")
    scores = [row["score"] for row in results()]
    assert scores[0::2] == scores[1::2]
    assert "Did you mean 'secret'" in run(f"{line} --ignore secrit", fails=True).err
    both = run(f"{line} --ignore secret --ordinal secret=a,b", fails=True)
    assert "given to both --ordinal and --ignore" in both.err
    assert "is read as one table" in run("compare . --target risk", fails=True).err


def test_a_part_is_varied_and_a_second_run_resumes(run, loans):
    line = f"compare loans.csv --target risk {QUICK} --checkpoint kept --method ant-miner"
    line += " --vary quality=MEstimate(m=5) --vary min_samples_rule=200"
    first = run(line).out
    assert "against base" in first
    assert "quality=MEstimate(m=5)" in first
    assert len(list(Path("kept").iterdir())) == 9
    assert run(line).out == first  # even the seconds


def test_numbers_and_clusters(run, loans):
    loans.assign(price=2.5 * loans.debt - loans.age).to_csv("prices.csv", index=False)
    out = run(f"compare prices.csv --target price {QUICK} --method linear --method baseline").out
    assert out.splitlines()[1].split()[:2] == ["linear", "1.000"]
    out = run(f"compare prices.csv --target price {QUICK} --method linear --vary alpha=1e9").out
    assert [line.split()[0] for line in out.splitlines()[1:3]] == ["base", "alpha=1e9"]
    group = np.arange(300) % 3
    loans[["debt"]].assign(debt=loans.debt + 1000 * group, group=group).to_csv("g.csv", index=False)
    line = "compare g.csv --target group --task clustering --jobs 1 --repeats 2 --method ward"
    told = run(line)
    assert told.out.splitlines()[1].split()[:4] == ["ward", "1.000", "1.00", "3.0"]
    assert "classes is given to ward" in told.err
    varied = run(f"{line} --vary linkage=single --vary n_clusters=5").out
    assert [line.split()[3] for line in varied.splitlines()[1:4]] == ["3.0", "3.0", "5.0"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--method treee", "Did you mean 'tree'"),
        ("--method Ridge()", "no method for classification"),
        ("--method exec('1')", "no estimator or part 'exec'"),
        ("--method AntMiner(n_ants=0)", "n_ants must be"),
        ("--method tree --set n_ants=3", "no parameter 'n_ants'"),
        ("--vary discretizer=FineBins()", "does not fit"),
        ("--vary quality=Laplace() --method tree --method swarm", "give one --method"),
        ("--task clustering --folds 3", "--folds does not apply"),
        ("loans.csv", "given twice"),
        ("--checkpoint loans.csv", "must be a folder"),
        ("-o loans.csv", "also an input"),
    ],
)
def test_a_mistake_gets_one_message(run, loans, options, message):
    assert message in run(f"compare loans.csv --target risk {options}", fails=True).err
