import os
import re
import subprocess
import sys
import time
import warnings
from dataclasses import fields
from pathlib import Path

import pytest

import skswarm
from skswarm.io.tables.reading import ReadOptions
from skswarm.rules import SwarmRuleClassifier

RULES = "rules loans.csv --target risk"


def imported_by(line, folder):
    command = [sys.executable, "-X", "importtime", "-m", "skswarm", *line.split()]
    log = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stderr
    return {entry.rpartition("|")[2].strip() for entry in log.splitlines()}


def test_heavy_libraries_are_imported_only_when_needed(loans, tmp_path):
    for_help = imported_by("rules --help", tmp_path)
    assert "typer" in for_help
    assert not for_help & {"numpy", "rich"}
    assert not imported_by(RULES, tmp_path) & {"matplotlib", "jinja2", "polars"}


def test_version(run):
    assert run("--version").out == f"skswarm {skswarm.__version__}\n"


def test_every_option_of_the_reader_is_a_flag(run):
    usage = run("rules --help").out
    assert [
        f.name for f in fields(ReadOptions) if f"--{f.name.replace('_', '-')} " not in usage
    ] == ["labels"]  # --target and --label set it


def test_a_closed_pipe_is_quiet_and_the_model_is_saved(loans, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "skswarm", *f"{RULES} --score expert.txt -o m.json".split()]
    result = subprocess.run(command, cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert re.sub(rb"Working: .*\n", b"", result.stderr) == b""
    assert len(skswarm.load(tmp_path / "m.json")) == 3


def test_ctrl_c_is_quiet_and_loses_nothing(run, loans, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("skswarm.report.rules.page.rule_page", interrupt)
    Path("model.json").write_text("precious")
    result = run(f"{RULES} --score expert.txt -o model.json --report page.html", fails=True)
    assert (result.code, result.out, result.err) == (130, "", "")
    assert Path("model.json").read_text() == "precious"


@pytest.mark.filterwarnings("always")
def test_a_warning_from_every_fold_is_one_note(run, loans, monkeypatch):
    fit = SwarmRuleClassifier.fit

    def grumble(*data):
        warnings.warn("Mind\n  the gap.", stacklevel=1)
        return fit(*data)

    monkeypatch.setattr(SwarmRuleClassifier, "fit", grumble)
    assert run(RULES).err.count("Note: Mind the gap.\n") == 1


def test_a_terminal_gets_bars_and_no_escapes_from_the_data(run, loans, monkeypatch):
    title = "\x1b]0;[red]title\x07"
    loans.rename(columns={"debt": title}).to_csv("loans.csv", index=False)
    assert "Searching" not in run(RULES).err
    monkeypatch.setenv("TERM", "xterm")
    for stream in (sys.stdout, sys.stderr):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    learned = run(f"{RULES} -o model.json")
    assert "Searching" in learned.err
    shown = run("show model.json --format sql").out
    for text in (learned.out, shown, run("show", title, fails=True).err):
        assert "[red]title" in text
        assert "\x1b" not in text


def test_a_long_run_shows_signs_of_life_in_a_log(run, loans, monkeypatch):
    fit = SwarmRuleClassifier.fit

    def slow(*data, **known):
        fitted = fit(*data, **known)
        time.sleep(0.1)
        return fitted

    monkeypatch.setattr(SwarmRuleClassifier, "fit", slow)
    monkeypatch.setattr("skswarm.cli.shared.console._QUIET_SECONDS", 0.02)
    result = run(f"{RULES} --set max_iter=2")
    assert re.search(r"^Working: 0:\d\d:\d\d so far\. Searching: 2 of 2\.$", result.err, re.M)
    assert "Working" not in result.out
