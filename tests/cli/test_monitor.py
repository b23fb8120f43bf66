"""skswarm monitor, and the warning of skswarm predict."""

from pathlib import Path

import pandas as pd
import pytest

import skswarm
from skswarm.report import monitor

SAVED = Path(__file__).parents[1] / "io" / "saved_models"


@pytest.fixture
def model(run, loans):
    run("rules loans.csv --target risk --score expert.txt -o model.json")
    return skswarm.load("model.json")


def body(text):
    return str(text).strip().partition("\n")[2]


def test_the_command_gives_what_python_does(run, loans, model):
    out = run("monitor model.json loans.csv --fail-on-drift --report page.html").out
    assert out.startswith("No alarm: 300 rows of loans.csv, against 300 training rows.")
    assert "AUC of bad" in out
    assert body(out) == body(monitor(model, loans))
    assert "No alarm" in Path("page.html").read_text()


def test_drift_fails_only_if_asked_and_predict_notes_it(run, loans, model):
    loans.assign(debt=loans.debt / 100).to_csv("new.csv", index=False)
    said = "Column 'debt' has values about 1/100 as large as in training"
    assert said in run("monitor model.json new.csv").out
    assert run("monitor model.json new.csv --fail-on-drift --report p.html", fails=True).code == 3
    assert Path("p.html").exists()
    assert said in run("predict model.json new.csv").err
    assert run("predict model.json loans.csv").err == ""
    Path("months").mkdir()
    Path("new.csv").rename("months/may.csv")
    loans.to_csv("months/june.csv", index=False)
    [line] = run("predict model.json months").err.splitlines()
    assert f"may.csv: {said}" in line


def test_a_folder_adds_up_and_only_some_files_need_outcomes(run, loans, model):
    Path("months").mkdir()
    loans[:200].to_csv("months/a.csv", index=False, sep=";")
    loans[200:].drop(columns="risk").to_parquet("months/b.parquet")
    whole = loans.assign(risk=loans.risk.where(loans.index < 200))
    assert body(run("monitor model.json months").out) == body(monitor(model, whole))


def test_outcomes_and_counts_may_be_named(run, loans, model):
    loans.rename(columns={"risk": "Result"}).assign(n=3).to_csv("new.csv", index=False)
    assert "AUC" not in run("monitor model.json new.csv").out
    out = run("monitor model.json new.csv --target result --count n").out
    assert body(out) == body(monitor(model, pd.concat([loans] * 3)))


def test_a_chosen_size_has_its_own_profile(run, loans):
    run("rules loans.csv --target risk --size 1 --set max_iter=2 -o small.json")
    assert len(skswarm.load("small.json").rules_.profile.rules) == 2
    assert run("monitor small.json loans.csv").out.startswith("No alarm")


def test_a_cut_off_keeps_the_profile_with_its_own_predictions(run, loans):
    run("scorecard loans.csv --target risk --share 0.25 --set max_iter=2 -o cut.json")
    rules = skswarm.load("cut.json").rules_
    n_bad = (rules.predict(loans) == "bad").sum()
    assert 10 <= n_bad <= 75
    assert rules.profile.predictions.counts == (n_bad, 300 - n_bad, 0, 0)


def test_a_model_without_a_profile_takes_a_reference(run, loans, model):
    skswarm.save(model.with_profile(None), "bare.json")
    assert "--reference TABLE" in run("monitor bare.json loans.csv", fails=True).err
    out = run("monitor bare.json loans.csv --reference loans.csv").out
    assert "against 300 rows of loans.csv" in out
    assert body(out) == body(monitor(model, loans))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("model.json loans.csv --target result", "no column 'result'"),
        ("model.json loans.csv --target age", "none of the model's classes"),
        ("model.json loans.csv --target debt", "The rules use 'debt'"),
        ("model.json loans.csv --report loans.csv", "also an input"),
        ("map.json loans.csv", "holds a map"),
    ],
)
def test_a_mistake_is_named(run, model, line, message):
    Path("map.json").write_text((SAVED / "esom_1.json").read_text())
    assert message in run(f"monitor {line}", fails=True).err
