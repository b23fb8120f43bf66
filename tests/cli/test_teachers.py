"""``skswarm rules --teacher``, and the class whose probability the rules print."""

import json
import re

import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

import skswarm
from skswarm.rules import RuleList, SwarmRuleClassifier

RULES = "rules loans.csv --target risk --set max_iter=3"


@pytest.fixture
def teacher(loans, tmp_path):
    """It goes by age, which has no effect, so rules on age can only have come from it."""
    labels = ["bad" if age < 40 else "good" for age in loans.age]
    rules = RuleList.parse("IF age < 40 THEN bad ELSE good", loans, labels)
    skswarm.save(rules, tmp_path / "teacher.json")


def test_the_printout_names_the_teacher_and_the_file_does_not_hold_it(run, teacher, tmp_path):
    out = run(f"{RULES} --teacher teacher.json -o model.json --report page.html").out
    model = skswarm.load("model.json")
    assert "age" in [column.name for column in model.rules_.columns]
    line = f"Teacher: teacher.json. Fidelity: {model.fidelity_:.1%} of generated rows"
    for text in out, (tmp_path / "page.html").read_text():
        assert line in text
        assert "If teacher.json was fitted on these rows, they are not unseen" in text
    stored = json.loads((tmp_path / "model.json").read_text())["model"]["parameters"]["teacher"]
    assert stored == {"type": "omitted", "name": "RuleList"}


def test_a_list_of_another_size_has_the_caution_and_no_fidelity(run, teacher):
    out = run(f"{RULES} --teacher teacher.json --size 0").out
    assert "# Teacher: teacher.json.\n" in out
    assert "they are not unseen" in out


def test_without_a_teacher_none_is_named(run, loans):
    assert "Teacher" not in run(f"{RULES} --teacher None -o model.json").out
    model = skswarm.load("model.json")
    assert (model.teacher, model.fidelity_) == (None, None)


def test_another_library_s_teacher_is_saved_by_name_and_needed_for_a_new_fit(loans, tmp_path):
    X, y = loans[["debt", "age"]], loans.risk
    model = SwarmRuleClassifier(teacher=LogisticRegression().fit(X, y), max_iter=2, random_state=0)
    skswarm.save(model.fit(X, y), tmp_path / "model.json")
    loaded = skswarm.load(tmp_path / "model.json")
    assert (loaded.rules_, loaded.fidelity_) == (model.rules_, model.fidelity_)
    with pytest.raises(ValueError, match="LogisticRegression, which the model file only names"):
        clone(loaded).fit(X, y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--teacher forest", "takes auto, none or a model file, and there is no forest"),
        ("--teacher teacher.json --stream s.json", "--stream takes no --teacher FILE"),
        ("--teacher teacher.json --method ant-miner", "--teacher does not apply to --method"),
        ("--teacher teacher.json --ignore age", "'age'"),
        ("--teacher teacher.json -o teacher.json", "teacher.json"),
        ("--teacher none --score expert.txt", "--score runs no search, so it takes no --teacher"),
    ],
)
def test_a_teacher_that_cannot_teach_is_refused(run, teacher, options, message):
    assert message in run(f"rules loans.csv --target risk {options}", fails=True).err


@pytest.mark.parametrize(
    ("options", "label"),
    [("", "bad"), ("--cost good=2", "good"), ("--cost good=2 --positive bad", "bad")],
)
def test_every_rule_prints_its_probability_of_one_class(run, loans, tmp_path, options, label):
    out = run(f"{RULES} {options} -o model.json --report page.html").out
    rules = skswarm.load("model.json").rules_
    position = ["bad", "good"].index(label)
    printed = [float(text) / 100 for text in re.findall(rf"([\d.]+)% chance of {label}", out)]
    stated = [rule.consequent.probabilities[position] for rule in rules]
    assert printed == pytest.approx(stated, abs=5e-4)
    chances = re.findall(r"[\d.]+% chance of \w+", out)
    assert re.findall(r'"chance">(.*?)<', (tmp_path / "page.html").read_text()) == chances
    (tmp_path / "rules.txt").write_text(out)
    assert out.startswith(shown := run("show model.json").out)
    assert run("rules loans.csv --target risk --score rules.txt").out.startswith(shown)
