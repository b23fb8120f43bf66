"""``skswarm scorecard``, and the baseline, on real worker processes."""

import re
from pathlib import Path

import pytest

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
