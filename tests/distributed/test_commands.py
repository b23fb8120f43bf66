"""``Files``, and the command line on real worker processes."""

import io
import re
import socket
import sys
from importlib.metadata import version

import numpy as np
import pandas as pd
import psutil
import pytest

import skswarm
from skswarm.cli import main
from skswarm.cli.rules import on_cluster
from skswarm.cli.rules import places as rule_places
from skswarm.distributed import Files, cluster
from skswarm.rules import SwarmRuleClassifier

QUICK = "--set max_iter=1 --jobs 1"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, fails=False):
        with pytest.raises(SystemExit) as exit:
            main(line.split())
        out, err = capsys.readouterr()
        assert bool(exit.value.code) == fails, err
        return out, err

    return run


@pytest.fixture
def table(loans, tmp_path):
    """Three files of two formats, with an identifier and some rows without a target."""
    table = loans(900).assign(ref=lambda t: [f"SECRET{i}" for i in t.index], w=[1, 3, 0] * 300)
    table.loc[[5, 6, 700], "risk"] = None
    (tmp_path / "loans").mkdir()
    table[:300].to_csv(tmp_path / "loans/1.csv", index=False)
    table[300:600].rename(columns=str.upper).to_csv(
        tmp_path / "loans/2.csv", index=False, sep=";", decimal=","
    )
    table[600:].to_parquet(tmp_path / "loans/10.parquet", index=False)
    return table


@pytest.fixture
def on(client):
    return f"--scheduler {client.scheduler.address}"


def figure(name, out):
    return float(re.search(rf"^# {name}: ([\d.,]+)", out, re.MULTILINE)[1].replace(",", ""))


def test_files_are_fitted_without_the_rows_that_lack_a_target(client, table, tmp_path):
    model = SwarmRuleClassifier(max_iter=1, random_state=0, forbidden_columns=["ref"])
    with pytest.warns(UserWarning, match="Left out 3 rows without a target"):
        model.fit(Files(tmp_path / "loans"), "risk")
    counts = sum(np.array(rule.consequent.counts) for rule in model.rules_)
    assert counts.tolist() == table.risk.value_counts().sort_index().tolist()


def test_rules_on_a_scheduler_follow_the_options(run, table, on, tmp_path):
    (tmp_path / "fixed.txt").write_text("IF age > 77 THEN good\n")
    out, err = run(
        f"rules loans --target RISK {on} {QUICK} --weight w --cost bad=2 --fixed fixed.txt "
        "--ordinal job=cook,clerk,judge -o model.json --report page.html --checkpoint rounds"
    )
    for said in "Ignored 'ref'", "3 rows without a target", "299 rows of loans of weight 0":
        assert said in err
    assert re.search(r"IF +age > 77\s+THEN.*good", out)
    model, rows = skswarm.load("model.json"), table.dropna(subset="risk")
    assert {c.name: c.kind for c in model.columns_}["job"] == "ordinal"
    right = np.average(model.rules_.predict(rows) == rows.risk, weights=rows.w)
    assert figure("Accuracy", out) == pytest.approx(100 * right, abs=8)
    assert f"{figure('Accuracy', out):.1f}%" in (tmp_path / "page.html").read_text()
    assert list((tmp_path / "rounds").iterdir())


def test_the_estimate_is_on_rows_that_are_really_unseen(run, on):
    rng = np.random.default_rng(0)
    flips = pd.DataFrame(rng.random((150, 4)).round(3), columns=list("abcd"))
    flips["y"] = rng.choice(["heads", "tails"], 150)
    pd.concat([flips] * 5).to_csv("copies.csv", index=False)
    out = run(f"rules copies.csv --target y {on} {QUICK} --set complexity=20")[0]
    assert figure("Accuracy", out) < 75

    days = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=750)})
    days.assign(y=np.arange(750) // 75 % 2).to_csv("days.csv", index=False)
    out = run(f"rules days.csv --target y {on} {QUICK}")[0]
    assert figure("Accuracy", out) == pytest.approx(50, abs=1)
    assert "'day'" in out


def test_counts_are_rows_on_a_cluster(run, on):
    cells = {"drug": list("aabb"), "y": ["well", "ill"] * 2, "n": [4000, 1000, 1000, 4000]}
    pd.DataFrame(cells).to_csv("counts.csv", index=False)
    out, err = run(f"rules counts.csv --target y --count n {on} {QUICK}")
    assert "5,000 rows" in out
    assert "held out" in out
    assert figure("Accuracy", out) == pytest.approx(80, abs=3)
    assert "away" not in err


def test_a_giveaway_and_a_numbering_are_named_on_a_cluster(run, on, loans):
    rows = loans(600).assign(chart=np.random.default_rng(0).permutation(900)[:600] + 5000)
    rows.assign(outcome=rows.risk.str.upper()).to_csv("leak.csv", index=False)
    err = run(f"rules leak.csv --target risk {on} {QUICK}")[1]
    assert "'outcome' alone gives the target away" in err
    assert "Ignored 'chart'" in err


def test_a_regression_is_judged_on_the_test_rows(run, table, on, loans):
    test = loans(200, seed=3)
    test.to_csv("test.csv", index=False)
    out, err = run(f"rules loans --target income --ignore w {on} {QUICK} --test test.csv -o m.json")
    assert "this is a regression" in err
    errors = skswarm.load("m.json").rules_.predict(test) - test.income
    assert figure("RMSE", out) == pytest.approx(np.sqrt(np.mean(errors**2)), rel=0.01)
    assert figure("R2", out) == round(1 - np.mean(errors**2) / test.income.var(ddof=0), 3)


@pytest.mark.parametrize("where", ["here", "scheduler"])
def test_predictions_keep_the_order_and_come_whole(run, table, on, where, tmp_path):
    on = on if where == "scheduler" else ""
    rules = SwarmRuleClassifier(max_iter=1, random_state=0)
    rules.fit(table[["debt", "age"]], table.risk.fillna("good"))
    skswarm.save(rules, "m.json")
    found = pd.read_csv(io.StringIO(run(f"predict m.json loans --keep ref {on}")[0]))
    assert found.ref.tolist() == table.ref.tolist()
    assert found.prediction.tolist() == rules.predict(table[["debt", "age"]]).tolist()

    (tmp_path / "loans/11.csv").write_text("debt,age\n0.5,20\nhigh,old\n")
    (tmp_path / "out.csv").write_text("earlier")
    for output in "-o out.csv", "":
        out, err = run(f"predict m.json loans {on} {output}", fails=True)
        assert (out, "Error: 11.csv" in err) == ("", True)
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert {path.name for path in tmp_path.iterdir()} == {"loans", "m.json", "out.csv"}


def test_predictions_take_the_order_of_dates_from_other_files(run, tmp_path):
    days = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=90)})
    model = SwarmRuleClassifier(max_iter=1).fit(days, np.where(days.day < "2024-02-01", "a", "b"))
    skswarm.save(model, "m.json")
    for number, day in enumerate(["2024-01-05", "01/03/2024", "20/01/2024"]):
        (tmp_path / f"{number}.csv").write_text(f"day,x\n{day},1\n")
    assert [line[0] for line in run("predict m.json *.csv")[0].split()[1:]] == ["a", "b", "a"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("loans --workers 1 --method ant-miner", "--method ant-miner needs the table in memory"),
        ("loans --workers 1 --stream s.json", "takes no --workers"),
        ("loans --workers 1 --linear --report r.html", "--report of a regression"),
        ("loans --worker-memory lots", "--worker-memory takes a size"),
        ("loans --scheduler x://y", "--scheduler takes an address"),
        ("loans/1.csv loans/2.csv", "a glob in quotes"),
        ("loans -o loans/1.csv", "also an input"),
    ],
)
def test_options_that_cannot_work_are_named(run, table, options, message):
    assert message in run(f"rules --target risk {options}", fails=True)[1]


def test_a_model_is_profiled_and_monitored_on_workers(run, table, on):
    run(f"rules loans --target risk --set max_iter=1 -o model.json {on}")
    out = run(f"monitor model.json loans --fail-on-drift {on}")[0]
    assert out.startswith(f"No alarm: {len(table):,} rows of loans, against {len(table) - 3:,} ")
    assert out == run("monitor model.json loans")[0]


def test_a_damaged_file_is_named(run, table, on, tmp_path):
    path = tmp_path / "loans/10.parquet"
    path.write_bytes(path.read_bytes()[:-20])
    _, err = run(f"rules loans --target risk {on}", fails=True)
    assert err.startswith("Error: 10.parquet: This is not a readable Parquet file")


def test_a_scheduler_that_does_not_answer_is_named(run, table, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        _, err = run(f"rules loans --target risk --scheduler {address}", fails=True)
    assert err.startswith(f"Error: No scheduler answered at {address}")


def test_a_worker_of_another_version_is_named(run, table, on, monkeypatch):
    ask = cluster._versions
    older = {"The worker at there": {"packages": {"scikit-swarm": "0.0.1"}}}
    monkeypatch.setattr(cluster, "_versions", lambda client: ask(client) | older)
    err = run(f"rules loans --target risk {on}", fails=True)[1]
    assert "The worker at there has scikit-swarm 0.0.1" in err


def test_a_bug_is_not_taken_for_another_version(client):
    versions = [found["packages"]["scikit-swarm"] for found in cluster._versions(client).values()]
    assert versions == [version("scikit-swarm")] * 4
    connection = cluster.Cluster(client.scheduler.address).connected(print)
    with pytest.raises(AttributeError), connection:
        raise AttributeError


def test_a_small_folder_needs_no_dask(run, table, monkeypatch):
    for module in "dask", "distributed":
        monkeypatch.setitem(sys.modules, module, None)
    table.to_csv("one.csv", index=False)
    options = f"--target risk {QUICK} --test one.csv"
    assert run(f"rules loans {options}")[0] == run(f"rules one.csv {options}")[0]
    assert ".[distributed]" in run(f"rules loans {options} --workers 2", fails=True)[1]


def test_a_local_cluster_listens_on_loopback_and_stops_on_ctrl_c(run, table, monkeypatch):
    me, hosts, started = psutil.Process(), [], []
    before = set(me.children(recursive=True))

    def interrupt(*_):
        started.extend(set(me.children(recursive=True)) - before)
        for process in me, *started:
            hosts.extend(c.laddr.ip for c in process.net_connections() if c.status == "LISTEN")
        started[:] = [process for process in started if process.net_connections()]
        raise KeyboardInterrupt

    monkeypatch.setattr(rule_places, "exceeds_memory", lambda data: True)
    monkeypatch.setattr(cluster, "machine_memory", lambda: 2_000_000_000)
    monkeypatch.setattr(on_cluster, "agreed_parts", interrupt)
    _, err = run("rules loans --target risk", fails=True)
    assert "too large" in err
    assert "local cluster of 1 worker with 1.6 GB" in err
    assert set(hosts) == {"127.0.0.1"}
    assert len(started) == 1
    assert not psutil.wait_procs(started, timeout=5)[1]
