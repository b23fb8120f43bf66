"""A code that --missing names in training is an empty cell wherever the model goes."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

import skswarm
from skswarm.rules import RuleList

CODES = "--missing -9 --missing refused"


def clients(n_rows, seed):
    """Few months or a temporary job is bad. A gap in either is good."""
    rng = np.random.default_rng(seed)
    months = pd.Series(rng.integers(0, 60, n_rows), dtype=object).mask(rng.random(n_rows) < 0.2)
    job = pd.Series(rng.choice(["clerk", "temp", "vet"], n_rows)).mask(rng.random(n_rows) < 0.2)
    bad = (months.astype(float) < 20) | (job == "temp")
    pay = 100 + 10 * months.astype(float).fillna(30) + 500 * (job == "vet")
    return pd.DataFrame(
        {"months": months, "job": job, "pay": pay, "risk": np.where(bad, "bad", "ok")}
    )


def coded(frame):
    codes = pd.Series(np.resize(np.array([-9, "refused"], object), len(frame)))
    return frame.assign(
        **{name: frame[name].astype(object).fillna(codes) for name in ("months", "job")}
    )


@pytest.fixture
def new(tmp_path):
    """The new rows with empty cells. The files train.csv and coded.csv have codes instead."""
    coded(clients(300, 0)).to_csv(tmp_path / "train.csv", index=False)
    (frame := clients(60, 1)).to_csv(tmp_path / "blank.csv", index=False)
    coded(frame).to_csv(tmp_path / "coded.csv", index=False)
    return frame


def in_databases(expression):
    with duckdb.connect() as db:
        yield [row[0] for row in db.execute(f"SELECT {expression} FROM 'coded.csv'").fetchall()]
    with closing(sqlite3.connect(":memory:")) as db:
        pd.read_csv("coded.csv").to_sql("t", db, dtype={"months": "NUMERIC"})
        yield [row[0] for row in db.execute(f"SELECT {expression} FROM t")]


CLASSES = "--target risk --ignore pay"
RULE_MODELS = {
    "list": f"{CLASSES} --set max_iter=3",
    "set": f"{CLASSES} --method cant-miner-pb --set ordered=False --set max_iter=3",
    "tree": f"{CLASSES} --method ant-tree-miner --set max_iter=3",
    "fuzzy": f"{CLASSES} --method fuzzy-ant-miner --set max_iter=3",
    "hierarchy": f"{CLASSES} --method hehrs --set max_iter=3",
    "formulas": "--target pay --ignore risk --linear --set max_iter=3",
}


@pytest.mark.parametrize("kind", RULE_MODELS)
def test_every_form_of_a_rule_model_takes_the_codes_for_missing(run, new, kind):
    run(f"rules train.csv {CODES} -o model.json {RULE_MODELS[kind]}")
    assert run("predict model.json coded.csv").out == run("predict model.json blank.csv").out
    model, names = skswarm.load("model.json"), ["months", "job"]
    rules, frame = model.rules_, pd.read_csv("coded.csv")
    expected = model.predict(new[names]).tolist()
    assert "months" in [column.name for column in rules.columns]
    assert model.predict(frame[names]).tolist() == expected
    assert rules.predict(coded(new)).tolist() == expected
    assert list(in_databases(rules.to_sql())) == [expected] * 2
    exec(rules.to_python(), namespace := {})
    assert list(map(namespace["predict"], frame.to_dict("records"))) == expected
    assert "MISSING months in {-9, refused}" in str(rules)
    if kind not in ("fuzzy", "hierarchy"):
        for given in None, frame:
            assert rules.parse(str(rules), given).predict(frame).tolist() == expected


def test_a_code_is_no_small_number(run, new):
    run(f"rules train.csv {CODES} -o model.json {CLASSES}")
    Path("two.csv").write_text("months,job\n-9,vet\n3,vet\n")
    assert [row["prediction"] for row in run("predict model.json two.csv").rows] == ["ok", "bad"]


@pytest.mark.parametrize("command", ["map", "network"])
def test_maps_and_networks_keep_the_codes(run, new, command):
    run(f"{command} train.csv {CODES} --ignore pay --ignore risk -o model.json")
    found = run("predict model.json coded.csv")
    assert found.out == run("predict model.json blank.csv").out
    assert "did not see" not in found.err
    model, names = skswarm.load("model.json"), ["months", "job"]
    answer = model.transform if command == "map" else model.score_samples
    np.testing.assert_array_equal(answer(pd.read_csv("coded.csv")[names]), answer(new[names]))


def test_association_rules_keep_the_codes(run, new):
    run(f"associate train.csv {CODES} --ignore pay -o model.json")
    columns = {column.name: column for column in skswarm.load("model.json").rules_.columns}
    assert columns["months"].missing_codes == (-9, "refused")


@pytest.mark.parametrize(
    ("command", "method"),
    [(f"rules {CLASSES}", "predict"), ("network --ignore pay --ignore risk", "score_samples")],
)
def test_the_codes_hold_on_a_dask_frame(run, new, command, method):
    dd = pytest.importorskip("dask.dataframe")
    run(f"{command} train.csv {CODES} -o model.json")
    answer, names = getattr(skswarm.load("model.json"), method), ["months", "job"]
    lazy = answer(dd.from_pandas(pd.read_csv("coded.csv")[names], 3))
    assert lazy.compute(scheduler="sync").tolist() == answer(new[names]).tolist()


def test_a_model_learned_from_several_files_keeps_the_codes(run, new):
    Path("parts").mkdir()
    for seed in range(2):
        coded(clients(150, seed)).to_csv(f"parts/{seed}.csv", index=False)
    run(f"rules parts {CODES} -o model.json {CLASSES}")
    assert run("predict model.json coded.csv").out == run("predict model.json blank.csv").out


def test_a_test_file_is_read_with_the_codes_whatever_its_own_options(run, new):
    command = f"rules train.csv {CODES} {RULE_MODELS['list']} --test-option missing=-8 --test"
    found = run(f"{command} coded.csv").figure("Accuracy")
    assert found == run(f"{command} blank.csv").figure("Accuracy") > 90


def test_an_order_keeps_the_codes(run, new):
    run(f"rules train.csv {CODES} -o model.json {CLASSES} --ordinal job=clerk,vet,temp")
    assert [c.missing_codes for c in skswarm.load("model.json").columns_] == [(-9, "refused")] * 2


@pytest.mark.parametrize("command", ["rules --target risk --ignore pay", "map --ignore pay"])
def test_a_later_batch_needs_no_reminder(run, new, command):
    for name, batch in ("blank", new), ("coded", coded(new)):
        batch.loc[:4, "risk"] = None if name == "blank" else "refused"
        batch.to_csv("batch.csv", index=False)
        run(f"{command} train.csv {CODES} --stream {name}.json")
        run(f"{command} batch.csv --stream {name}.json")
    assert json.loads(Path("coded.json").read_text()) == json.loads(Path("blank.json").read_text())


def test_a_later_batch_may_add_a_code(run, new):
    command = "rules --target risk --ignore pay --stream model.json"
    run(f"{command} train.csv {CODES}")
    new.head(3).to_csv("batch.csv", index=False)
    run(f"{command} batch.csv --missing -8")
    assert "MISSING months in {-9, -8, refused}" in run("show model.json").out


def test_written_rules_bring_their_codes(run, new):
    Path("rules.txt").write_text(
        "IF months < 20 THEN bad\nIF job = temp THEN bad\nELSE ok\nMISSING months in {-9}\n"
    )
    new.fillna({"months": -9}).to_csv("nines.csv", index=False)
    assert run("rules nines.csv --target risk --score rules.txt").figure("Accuracy") == 100
    command = f"rules nines.csv {CLASSES} --fixed rules.txt"
    assert "--missing=-9" in run(command, fails=True).err
    assert "MISSING months in {-9}" in run(f"{command} --missing -9").out


@pytest.mark.parametrize(
    ("cells", "options", "test", "frame"),
    [
        (["1.5", "inf"], "--missing inf", "x > 1", [1.5, np.inf]),
        (["1,5", "-9,5"], "--missing -9,5 --decimal ,", "x != 7", [1.5, -9.5]),
        (["0.5", "99.9"], "--missing 99.9", "x > 0", np.float32([0.5, 99.9])),
        (["99", "099"], "--missing 099 --categorical x", "x is not missing", [99, None]),
        (["1", "-9.0"], "--missing -9 --categorical x", "x is not missing", [1, -9]),
        (
            ["25/01/2020", "31/12/2099"],
            "--missing 31/12/2099",
            "x >= 2000-01-01",
            pd.to_datetime(["2020-01-25", "2099-12-31"]),
        ),
    ],
)
def test_a_code_outlives_its_spelling(run, cells, options, test, frame):
    Path("t.csv").write_text("x;y\n" + f"{cells[0]};value\n{cells[1]};gap\n" * 20)
    Path("rules.txt").write_text(f"IF {test} THEN value ELSE gap")
    run(f"rules t.csv --target y --score rules.txt -o model.json {options}")
    rules, frame = skswarm.load("model.json"), pd.DataFrame({"x": frame})
    expected = ["value", "gap"]
    assert rules.predict(frame).tolist() == expected
    assert RuleList.parse(str(rules)).predict(frame).tolist() == expected
    assert duckdb.sql(f"SELECT {rules.to_sql()} AS y FROM frame").df().y.tolist() == expected
    with closing(sqlite3.connect(":memory:")) as db:
        frame.to_sql("t", db)
        assert [y for (y,) in db.execute(f"SELECT {rules.to_sql()} FROM t")] == expected
    exec(rules.to_python(), namespace := {})
    assert list(map(namespace["predict"], frame.to_dict("records"))) == expected


def test_a_model_keeps_the_century_of_two_digit_years(run):
    Path("t.csv").write_text("born,y\n" + "28/03/25,old\n28/03/95,young\n" * 20)
    Path("rules.txt").write_text("IF born < 1950-01-01 THEN old ELSE young")
    run("rules t.csv --target y --score rules.txt -o model.json --latest-year 2010")
    Path("new.csv").write_text("born,n\n28/03/24,1\n")
    assert run("predict model.json new.csv").rows[0]["prediction"] == "old"
    assert skswarm.load("model.json").predict(pd.read_csv("new.csv")).tolist() == ["old"]
