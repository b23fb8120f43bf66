from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

import skswarm
from skswarm.cli.shared.tables.tasks import choose_task
from skswarm.core.data.table import Column

RULES = "rules flats.csv --target rent --jobs 1"
QUICK = "--set max_iter=3 --set n_ants=2"
rng = np.random.default_rng(0)


@pytest.fixture
def flats(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"area": rng.integers(20, 120, 150), "zone": rng.choice(["city", "country"], 150)}
    )
    frame["rent"] = (
        frame.area * np.where(frame.zone == "city", 20, 8) + rng.normal(0, 30, 150)
    ).round()
    frame["rooms"] = frame.area // 20
    frame.to_csv(tmp_path / "flats.csv", index=False)
    (tmp_path / "agent.txt").write_text("IF zone = city THEN 20 * area\nELSE 8 * area\n")
    return frame


@pytest.mark.parametrize(
    ("cells", "task"),
    [
        (rng.normal(size=100), "regression"),
        (rng.integers(100, 900, 100) * 1000, "regression"),  # prices in a small table
        (rng.lognormal(5, 1, 20_000).round(-1), "regression"),  # and in a large one
        (rng.negative_binomial(2, 0.15, 2000), "regression"),  # counts
        (rng.integers(1, 6, 500), "classification"),  # ratings
        (rng.integers(2, 11, 500) / 2, "classification"),  # with half stars
        (rng.integers(0, 26, 2000), "classification"),  # letters
        (rng.integers(0, 200, 9000), "classification"),
        (rng.choice(30, 3000, p=rng.dirichlet(np.ones(30))) * 10, "classification"),
    ],
)
def test_the_target_picks_the_task_and_a_note_names_the_other(cells, task, capsys):
    assert choose_task(Column("y", "numeric"), cells.astype(float), None) == task
    other = "classification" if task == "regression" else "regression"
    assert f"--task {other}" in " ".join(capsys.readouterr().err.split())


def test_linear_rules_are_learned_saved_and_read_back(run, flats):
    learned = run(f"{RULES} --linear {QUICK} -o model.json")
    assert "5-fold cross-validation" in learned.out
    assert learned.figure("R2") > 0.95
    assert learned.out.startswith(run("show model.json").out)
    model = skswarm.load("model.json")
    assert model.rules_.n_terms > 0
    predicted = model.predict(flats.drop(columns="rent")).tolist()

    Path("rules.txt").write_text(learned.out)
    scored = run(f"{RULES} --score rules.txt -o scored.json")
    assert "this is a regression" in scored.err
    assert scored.figure("R2") == round(r2_score(flats.rent, predicted), 3)
    rows = run("predict scored.json flats.csv --keep zone").rows
    assert list(rows[0]) == ["zone", "prediction", "rule"]
    assert [float(row["prediction"]) for row in rows] == predicted


def test_a_test_file_is_set_against_the_training_mean(run, flats):
    flats.assign(rent=[None, *flats.rent[1:] + 500]).to_csv("later.csv", index=False)
    result = run(f"{RULES} --score agent.txt --test later.csv")
    assert "Left out 1 row of later.csv" in result.err
    later = flats[1:]
    mae = abs(later.rent + 500 - later.area * np.where(later.zone == "city", 20, 8)).mean()
    plain = abs(later.rent + 500 - flats.rent.mean()).mean()
    assert f"# MAE: {mae:.0f} ({plain:.0f} by always predicting the mean)" in result.out


def test_constraints_reach_the_learner(run, flats):
    Path("kept.txt").write_text("IF zone = country AND area < 30 THEN 123")
    out = run(f"{RULES} {QUICK} --fixed kept.txt --test flats.csv").out
    assert "IF zone = country AND area < 30 THEN 123 " in out.split("\n")[0]
    run(f"{RULES} {QUICK} --monotone Area=-1 --ignore rooms --test flats.csv -o model.json")
    rising = pd.DataFrame({"area": range(20, 120), "zone": "city"})
    assert (np.diff(skswarm.load("model.json").predict(rising)) <= 0).all()


def test_task_overrules_the_target(run, flats):
    Path("rooms.txt").write_text("IF area >= 60 THEN 4 ELSE 1")
    line = "rules flats.csv --target rooms --score rooms.txt"
    assert "# Accuracy" in run(line).out
    assert "# RMSE" in run(f"{line} --task regression").out
    Path("rent.txt").write_text(f"ELSE {flats.rent[0]}")
    assert "# Accuracy" in run(f"{RULES} --score rent.txt --task classification").out


def test_a_constant_target_has_no_r2(run, flats):
    flats.assign(rent=0.1).to_csv("flats.csv", index=False)
    assert (
        "R2: undefined" in run(f"{RULES} --score agent.txt --task regression --report r.html").out
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--positive 3", "looks continuous"),
        ("--method ant-miner", "--method ant-miner is for classes"),
        (
            "--task regression --cost 3=2",
            "--cost is for classes, and --task regression for numbers",
        ),
        ("--linear --set class_weight=balanced", "--set class_weight is for classes"),
        ("--linear --categorical Rent", "--categorical on the target is for classes"),
        ("--task classification --set max_terms=2", "--set max_terms for numbers"),
        ("--linear --method ant-miner-reg", "--linear does not apply"),
        ("--linear --score agent.txt", "takes no --linear"),
        ("--linear --set consequent=constant", "conflicts"),
        ("--target zone --linear", "holds text, such as 'city'"),
        ("--target rooms --score agent.txt", "Pass --task regression"),
    ],
)
def test_options_that_do_not_fit_the_task_are_refused(run, flats, options, message):
    assert message in " ".join(run(f"{RULES} {options}", fails=True).err.split())
