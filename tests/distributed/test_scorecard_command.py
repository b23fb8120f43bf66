"""``skswarm scorecard``, and the baseline, on real worker processes."""

import re
from pathlib import Path

import pytest

import skswarm
from skswarm.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch, loans):
    monkeypatch.chdir(tmp_path)
    table = loans(1200)
    Path("loans").mkdir()
    for start in range(0, 900, 300):
        table[start : start + 300].to_csv(f"loans/{start}.csv", index=False)
    table[900:].to_csv("later.csv", index=False)

    def run(line):
        with pytest.raises(SystemExit) as exit:
            main(f"scorecard loans --jobs 1 {line}".split())
        out, err = capsys.readouterr()
        assert not exit.value.code, err
        return out

    return run


@pytest.mark.parametrize("target", ["risk", "age --task regression"])
def test_the_baseline_is_that_in_memory(run, client, target):
    line = f"--target {target} --test later.csv"
    here, there = (
        re.search("regression on the same rows.*", run(f"{line} {where}"))[0]
        for where in ("", f"--scheduler {client.scheduler.address}")
    )
    assert here == there


def test_a_card_on_a_scheduler_follows_the_options(run, client):
    Path("terms.txt").write_text("AGE > 77\n")
    on = f"--scheduler {client.scheduler.address}"
    out = run(f"--target risk {on} --fixed terms.txt --pdo 15 --report page.html")
    for said in "age > 77", "every 15 points", "held out", "Logistic regression on the same rows":
        assert said in out
    assert 'id="baseline"' in Path("page.html").read_text()


@pytest.fixture
def panel(run, loans):
    table = loans(1500).assign(who=[f"c{n % 150}" for n in range(1500)], month=range(1500))
    table = table.assign(month=table.month // 100, risk=table.risk.replace("fair", "good"))
    for start in range(0, 900, 300):
        table[start : start + 300].to_csv(f"loans/{start}.csv", index=False)
    table[900:].to_csv("later.csv", index=False)
    return table[:900]


def test_audits_and_groups_add_up_to_those_in_memory(run, client, panel):
    line = "--target risk --group who --audit job --ignore job --audit debt --test later.csv"
    line += " --ignore month"
    on = f"--scheduler {client.scheduler.address} --share 0.1 -o card.json"
    there = run(f"{line} {on}")
    here = run(f"{line} --score card.json")
    for pattern in "# AUC.*", "# Accuracy.*", "(?s)# Audit by.*":
        assert re.search(pattern, here)[0] == re.search(pattern, there)[0]
    model = skswarm.load("card.json")
    assert model.feature_names_in_.tolist() == ["income", "age", "debt"]
    assert 0.05 < (model.rules_.predict(panel) == "bad").mean() <= 0.1


@pytest.mark.parametrize("target", ["risk --report page.html --share 0.2", "age --task regression"])
def test_later_rows_are_held_out_on_a_cluster(run, client, panel, target):
    line = f"--target {target} --scheduler {client.scheduler.address} --audit job"
    assert "100 rows in 1 period of 'month'" in run(f"{line} --ignore who --time month")
    n_rows = re.search(r"Estimated on (\d+) rows", run(f"{line} --group who"))[1]
    assert int(n_rows) == 30 * 6  # whole customers
