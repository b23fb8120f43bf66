from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

import skswarm
from skswarm.rules import RuleList

RULES = "rules loans.csv --target risk"


def expert(frame):
    return np.where((frame.debt > 80) | (frame.job == "temp"), "bad", "good")


def test_prints_and_saves_the_rules_of_all_rows(run, loans):
    result = run(f"{RULES} -o model.json")
    rules = skswarm.load("model.json").rules_
    assert result.out.startswith(str(rules))
    assert rules.target == "risk"
    assert sum(rule.consequent.coverage for rule in rules) == 300
    assert np.mean(rules.predict(loans) == expert(loans)) > 0.97
    assert result.figure("Accuracy") > 88
    assert result.figure("Majority-class rate") == round(100 * np.mean(loans.risk == "good"), 1)
    assert "positive class 'bad'" in result.out


def test_the_estimate_is_not_flattered_by_overfitting(run):
    rng = np.random.default_rng(1)
    noise = pd.DataFrame(rng.random((200, 8)).round(3)).add_prefix("x")
    noise.assign(y=["a", "b"] * 100).to_csv("noise.csv", index=False)
    result = run("rules noise.csv --target y --set complexity=20 -o model.json")
    assert skswarm.load("model.json").rules_.score(noise, ["a", "b"] * 100) > 0.75
    assert result.figure("Accuracy") < 62


def test_a_test_file_is_scored_with_its_weights(run, loans):
    loans["w"] = np.random.default_rng(2).random(300) + 0.1
    loans[:200].to_csv("loans.csv", index=False)
    test = loans[200:]
    test[test.columns[::-1]].to_csv("test.csv", index=False)
    result = run(f"{RULES} --test test.csv --weight w -o model.json")
    model = skswarm.load("model.json")
    assert model.feature_names_in_.tolist() == ["debt", "job", "age"]
    accuracy = accuracy_score(test.risk, model.rules_.predict(test), sample_weight=test.w)
    risk = model.rules_.predict_proba(test)[:, 0]
    assert result.figure("Accuracy") == round(100 * accuracy, 1)
    assert result.figure("AUC") == round(
        roc_auc_score(test.risk == "bad", risk, sample_weight=test.w), 3
    )


def test_a_class_that_only_the_test_file_has_counts_as_an_error(run, loans):
    test = loans.assign(risk=expert(loans))
    test.loc[:29, "risk"] = "fraud"
    test.to_csv("test.csv", index=False)
    result = run(f"{RULES} --score expert.txt --test test.csv")
    assert result.figure("Accuracy") == 90
    assert "'fraud'" in result.err


def test_one_seed_gives_one_result_on_any_number_of_threads(run, loans):
    assert run(f"{RULES} --jobs 1").out == run(f"{RULES} --jobs 2").out


def test_the_output_can_be_scored_again(run, loans):
    first = run(RULES).out
    Path("rules.txt").write_text(first)
    second = run(f"{RULES} --score rules.txt").out
    assert second.split("\n\n")[0] == first.split("\n\n")[0]
    assert "none is known to be unseen" in second


def test_scoring_counts_written_rules_and_their_cost(run, loans):
    result = run(f"{RULES} --score expert.txt --cost bad=5 -o model.json")
    wrong = expert(loans) != loans.risk
    assert result.figure("Accuracy") == round(100 * (1 - wrong.mean()), 1)
    cost = np.mean(wrong * np.where(loans.risk == "bad", 5, 1))
    assert result.figure("Cost per row") == pytest.approx(cost, rel=0.01)
    assert isinstance(skswarm.load("model.json"), RuleList)


def test_a_cost_makes_its_class_more_often_predicted(run, loans):
    run(f"{RULES} --cost bad=200 -o model.json")
    model = skswarm.load("model.json")
    assert model.costs == {"bad": 200, "good": 1}
    assert np.mean(model.rules_.predict(loans) == "bad") > 0.6


@pytest.mark.parametrize(
    ("options", "positive", "uses_debt"),
    [
        ("debt=+1", "bad", True),
        ("debt=decreasing", "bad", False),
        ("debt=-1 --positive good", "good", True),
    ],
)
def test_monotone_refers_to_the_positive_class(run, loans, options, positive, uses_debt):
    result = run(f"{RULES} -o model.json --monotone {options}")
    assert f"probability of {positive!r}" in result.err
    grid = pd.DataFrame({"debt": range(100), "job": "cook", "age": 40})
    risk = skswarm.load("model.json").rules_.predict_proba(grid)[:, 0]
    assert (np.diff(risk) * (1 if uses_debt else -1) >= 0).all()
    assert (risk[-1] > risk[0] + 0.5) == uses_debt


def test_an_order_serves_rules_constraints_and_prediction(run):
    grades = ["poor", "fair", "good", "fine, really"]
    frame = pd.DataFrame({"Grade": grades * 30, "risk": ["bad", "bad", "ok", "ok"] * 30})
    frame.to_csv("grades.csv", index=False)
    line = "rules grades.csv --target risk -o model.json --test grades.csv --ordinal"
    result = run(line, 'grade=poor, fair,good,"fine, really"', "--monotone", "grade=+1")
    assert "Grade <= fair" in result.out or "Grade >= good" in result.out
    assert [row["prediction"] for row in run("predict model.json grades.csv").rows] == [*frame.risk]
    assert "'fine, really', 'good'" in run(line, "Grade=poor,fair", fails=True).err
    assert "Did you mean 'Grade'" in run(line, "Grad=poor,fair", fails=True).err
    assert "each category once" in run(line, "Grade=poor,poor", fails=True).err


@pytest.mark.parametrize(("flag", "kept"), [("--fixed", True), ("--start", False)])
def test_a_poor_starting_rule_stays_only_if_fixed(run, loans, flag, kept):
    Path("poor.txt").write_text("IF age > 55 THEN bad\n")
    result = run(f"{RULES} {flag} poor.txt")
    assert ("age > 55" in result.out) == kept
    assert "debt" in result.out


def test_ignored_columns_are_named_and_can_be_used(run, loans):
    loans.assign(line=range(1, 301), bank="A").to_csv("loans.csv", index=False)
    result = run(f"{RULES} --ignore age -o model.json")
    assert "'line': it counts the rows" in result.err
    assert "'bank': every row has the same value" in result.err
    assert skswarm.load("model.json").feature_names_in_.tolist() == ["debt", "job"]
    assert "'line'" not in run(f"{RULES} --use line -o model.json").err
    assert "line" in skswarm.load("model.json").feature_names_in_


@pytest.mark.parametrize("labels", [("1", "2"), ("0.5", "10"), ("<=50K", ">50K")])
def test_labels_come_back_as_typed_and_unlabelled_rows_are_left_out(run, loans, labels):
    loans["risk"] = np.where(loans.debt > 50, *labels)
    loans.loc[:2, "risk"] = ""
    loans.to_csv("loans.csv", index=False)
    result = run(f"{RULES} -o model.json --positive {labels[0]} --cost {labels[0]}=2")
    assert "Left out 3 rows" in result.err
    predicted = [row["prediction"] for row in run("predict model.json loans.csv").rows]
    assert predicted[3:] == loans.risk[3:].tolist()


@pytest.mark.parametrize(
    ("table", "options", "accuracy"),
    [
        ("x,y\n1,a\n", "", 100),
        ("x,y\n1,a\n5,b\n", "--cost a=2 --monotone x=+1", 0),
        ("x,y\n1,a\n5,a\n3,a\n", "", 100),
        ("x,y\n" + "1,a\n5,b\n" * 12 + "9,c\n", "--cost c=1.5", 96),
        ("x,y\n" + "7,a\n" * 8 + "7,b\n" * 2, "", 80),
    ],
)
def test_tiny_tables_and_rare_classes(run, table, options, accuracy):
    Path("tiny.csv").write_text(table)
    result = run(f"rules tiny.csv --target y -o model.json --report page.html {options}")
    assert result.figure("Accuracy") == accuracy
    assert len(run("predict model.json tiny.csv").rows) == table.count("\n") - 1


def test_says_when_the_test_file_is_the_training_table(run, loans):
    assert "not unseen" in run(f"{RULES} --test ./loans.csv").err


def test_options_find_columns_in_any_letter_case(run, loans):
    loans.assign(w=1).rename(columns=str.upper).to_csv("loans.csv", index=False)
    run(f"{RULES} --weight w --monotone debt=+1 --use age -o model.json")
    model = skswarm.load("model.json")
    assert (model.rules_.target, model.monotonic_cst) == ("RISK", {"DEBT": -1})


def test_a_mistyped_label_is_pointed_out(run, loans):
    loans.loc[0, "risk"] = "bad."
    loans.to_csv("loans.csv", index=False)
    assert "check their spelling: 'bad.'" in run(f"{RULES} --score expert.txt").err


def test_says_when_time_ended_the_search(run, loans):
    assert "time limit" in run(f"{RULES} --set max_time=1e-9").err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rules absent.csv --target risk", "absent.csv"),
        ("rules loans.csv --target rsik", "Did you mean 'risk'?"),
        ("rules loans.csv --target debt --cost 5=2", "looks continuous"),
        ("rules empty.csv --target risk", "empty.csv"),
        ("rules infinite.csv --target y", "infinite"),
        (f"{RULES} --ignore risk", "both --target and --ignore"),
        (f"{RULES} --use dept", "Did you mean 'debt'?"),
        (f"{RULES} --method swarn", "Did you mean 'swarm'?"),
        (f"{RULES} --set complexty=2", "Did you mean 'complexity'?"),
        (f"{RULES} --set complexity", "NAME=VALUE"),
        (f"{RULES} --set complexity=high", "complexity must be"),
        (f"{RULES} --set costs=None --cost bad=2", "conflicts"),
        (f"{RULES} --set monotonic_cst=5", "monotonic_cst"),
        (f"{RULES} --positive Bad", "Did you mean 'bad'?"),
        (f"{RULES} --cost bad=nan", "above zero"),
        (f"{RULES} --monotone debt=up", "increasing"),
        ("rules loans.csv --target job --monotone debt=+1", "two classes"),
        (f"{RULES} --weight job", "only numbers"),
        (f"{RULES} --start expert.txt --score expert.txt", "only one"),
        (f"{RULES} --score loans.csv", "loans.csv"),
        (f"{RULES} --test other.csv", "other.csv"),
        (f"{RULES} --report ./loans.csv", "also an input"),
        (f"{RULES} --report model.json", "another output"),
        (f"{RULES} --report nowhere/page.html", "no folder"),
        (f"{RULES} --report .", "is a folder"),
    ],
)
def test_a_mistake_gives_one_message_and_loses_nothing(run, loans, line, message):
    Path("empty.csv").write_text("")
    Path("infinite.csv").write_text("x,y\n1,a\ninf,b\n2,a\n")
    Path("other.csv").write_text("debt,risk\n1,bad\n")
    Path("model.json").write_text("precious")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(f"{line} -o model.json", fails=True)
    assert result.out == ""
    assert result.err.count("Error: ") == 1
    assert message in result.err.partition("Error: ")[2]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    "setting",
    [
        "forbidden_columns=['age','same']",
        "forbidden_columns=age",
        "forbidden_conditions=['age>60']",
        "monotonic_cst={'age':1}",
        "categorical_features=['age']",
    ],
)
def test_settings_may_name_ignored_columns(run, loans, setting):
    loans.assign(same=1).to_csv("loans.csv", index=False)
    line = "rules loans.csv --target risk --ignore Age --set max_iter=2"
    assert run(line, "--set", setting).out == run(line).out


@pytest.mark.parametrize("option", ["--use age", "--monotone age=1", "--ordinal age=1,2"])
def test_an_option_that_needs_an_ignored_column_says_so(run, loans, option):
    result = run(f"rules loans.csv --target risk --ignore age {option}", fails=True)
    assert f"'age' is given to both {option.split()[0]} and --ignore" in result.err
