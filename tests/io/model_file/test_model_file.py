import copy
import json
import subprocess
import sys
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import NotFittedError

import skswarm
from skswarm.io.model_file.document import MAX_BYTES, dumps
from skswarm.rules import RuleList, SwarmRuleClassifier

SAVED = Path(__file__).parents[1] / "saved_models"
PEOPLE = pd.DataFrame(
    {
        "name": [f"person-{number}" for number in range(60)],
        "age": np.arange(20, 80),
        "job": ["clerk", "cook", "nurse"] * 20,
    }
)
RISK = np.where((PEOPLE.age > 40) & (PEOPLE.job != "cook"), "good", "bad")


@pytest.fixture
def reload(tmp_path):
    def run(model):
        skswarm.save(model, tmp_path / "model.json")
        return skswarm.load(tmp_path / "model.json")

    return run


@pytest.fixture(scope="module")
def fitted():
    return SwarmRuleClassifier(random_state=0).fit(PEOPLE, RISK)


def test_a_rule_list_saved_in_format_1_still_opens():
    rules = skswarm.load(SAVED / "rule_list_1.json")
    assert str(rules).split("\n") == [
        "0  IF age > 30.5 AND code in {1, 2} THEN good            # 2 rows (40.0%), 50.0% chance of good (1 seen)",  # noqa: E501
        "1  ELSE IF size >= med AND flag = True THEN bad          # 1 row (20.0%), 20.0% chance of good (0 seen)",  # noqa: E501
        "2  ELSE IF day < 2024-01-02 AND job is missing THEN bad  # 1 row (20.0%), 20.0% chance of good (0 seen)",  # noqa: E501
        "3  ELSE good                                             # 1 row (20.0%), 70.0% chance of good (1 seen)",  # noqa: E501
        "ORDER size: low < med < high",
    ]
    assert rules.target == "risk"
    assert rules[0].consequent.probabilities == pytest.approx((0.5, 0.5), abs=1e-5)


def test_a_classifier_saved_in_format_1_still_opens():
    model = skswarm.load(SAVED / "swarm_rule_classifier_1.json")
    assert model.predict(PEOPLE).tolist() == RISK.tolist()
    assert model.class_weight == {"bad": 2, "good": 1}


def test_a_classifier_predicts_alike_and_can_be_fitted_again(fitted, reload):
    loaded = reload(fitted)
    assert loaded.rules_ == fitted.rules_
    np.testing.assert_array_equal(loaded.predict(PEOPLE), fitted.predict(PEOPLE), strict=True)
    np.testing.assert_array_equal(loaded.predict_proba(PEOPLE), fitted.predict_proba(PEOPLE))
    assert loaded.feature_names_in_.tolist() == ["name", "age", "job"]
    assert (loaded.n_evals_, loaded.stop_reason_) == (fitted.n_evals_, fitted.stop_reason_)
    assert clone(loaded).fit(PEOPLE, RISK).rules_ == fitted.rules_


def test_a_classifier_fitted_on_an_array_has_no_names(reload):
    X = PEOPLE[["age"]].to_numpy()
    loaded = reload(SwarmRuleClassifier(random_state=0).fit(X, X[:, 0] > 40))
    assert not hasattr(loaded, "feature_names_in_")
    assert loaded.predict([[25], [70]]).tolist() == [False, True]


def test_a_file_holds_no_identifiers(fitted):
    assert "person-" not in dumps(fitted)


@pytest.mark.parametrize(
    "value",
    [
        {1: 2.5, False: -1, "1": 0, (1, "a"): None},
        {"type": "model"},
        [1, ("a", [True])],
        float("inf"),
        np.array([1, 0, -1], np.int8),
        np.array(["a", "bc"]),
        RuleList.parse("IF age > 3 THEN good ELSE bad"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_parameters_keep_their_values_and_types(fitted, reload, value):
    assert repr(reload(copy.copy(fitted).set_params(class_weight=value)).class_weight) == repr(
        value
    )


@pytest.mark.parametrize(
    ("value", "loaded"),
    [
        (np.int64(3), 3),
        (np.float32(0.5), 0.5),
        (pd.Index(["a", "b"]), ["a", "b"]),
        (range(2), [0, 1]),
        (np.random.RandomState(0), None),
        (print, None),
    ],
    ids=lambda value: type(value).__name__,
)
def test_other_parameters_load_as_plain_data_or_none(fitted, reload, value, loaded):
    assert repr(reload(copy.copy(fitted).set_params(callback=value)).callback) == repr(loaded)


def test_an_absent_parameter_takes_its_default(fitted, tmp_path):
    document = json.loads(dumps(fitted))
    document["model"]["parameters"] = {"max_rules": 3}
    (path := tmp_path / "old.json").write_text(json.dumps(document))
    assert skswarm.load(path).get_params() == SwarmRuleClassifier(max_rules=3).get_params()


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint64, np.float32, "U1", object])
def test_labels_keep_their_dtype(reload, dtype):
    rules = RuleList(RuleList.parse("IF x0 > 0 THEN 1 ELSE 0"), np.array([0, 1]).astype(dtype))
    np.testing.assert_array_equal(reload(rules).classes, rules.classes, strict=True)


@pytest.mark.parametrize("label", [Decimal, date.fromordinal])
def test_labels_that_would_come_back_as_text_are_refused(label):
    classes = np.array([label(1), label(2)])
    with pytest.raises(ValueError, match="make them text or numbers"):
        dumps(RuleList(RuleList.parse("IF x0 > 0 THEN 1 ELSE 0"), classes))


def test_categories_keep_their_types(reload):
    rules = RuleList.parse(f'IF a in {{2, "2", 2.5, {2**60 + 1}}} AND b = True THEN x ELSE y')
    assert repr(reload(rules).rules) == repr(rules.rules)


def test_a_refused_model_leaves_the_old_file(tmp_path):
    (path := tmp_path / "model.json").write_text("old")
    with pytest.raises(NotFittedError):
        skswarm.save(SwarmRuleClassifier(), path)
    with pytest.raises(TypeError, match="not 'DummyClassifier'"):
        skswarm.save(DummyClassifier(), path)
    with pytest.raises(ValueError, match="the limit for a model file"):
        skswarm.save(RuleList(RuleList.parse("ELSE a"), np.array(["a"]), "x" * MAX_BYTES), path)
    assert path.read_text() == "old"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_opens_a_file_that_an_editor_saved_again(tmp_path, encoding):
    text = (SAVED / "rule_list_1.json").read_text()
    (path := tmp_path / "model.json").write_text(text, encoding, newline="\r\n")
    assert skswarm.load(path) == skswarm.load(SAVED / "rule_list_1.json")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 1', '"format_version": 3', "newer scikit-swarm .* format_version is 3"),
        ('"RuleList"', '"os:system"', "kind is 'os:system', which is unknown"),
        ('"first_match"', '"vote"', "newer .* model.conflict_policy is 'vote'"),
        ("scikit-swarm model", "other", "is not a scikit-swarm model file"),
        ("30.5", "NaN", "not valid JSON"),
        ("30.5", "1e999", r"rules\[0\].if\[0\].value must be finite"),
        ("30.5", '"30.5"', "must be a number"),
        ("30.5", '30.5, "value": 1', "a key twice"),
        ('"value": "med"', '"value": "huge"', "a category of its column"),
        ('"column": "age"', '"column": "height"', "one of the columns"),
        ('"operator": "<"', '"operator": "<="', "an operator for date columns"),
        ('"probabilities": [', '"probabilities": [1,', "sum to one"),
        ('"counts": [', '"counts": [1,', "a count for each class"),
        ('"target"', '"goal"', "model.target is absent"),
        ('"kind"', '"sort"', "damaged: kind is absent"),
        ('"risk"', "7", "model.target must be text or null, but is 7"),
        ('"counts": [', '"counts": [-1,', r"rules\[0\].then.counts\[0\] must be 0 or more"),
        ('"numeric"', '"x - at `$.y`"', r"newer .* model.columns\[0\].kind is 'x - at"),
        pytest.param("30.5", "[" * 50 + "]" * 50, "nests more than 40", id="deep"),
        pytest.param("30.5", "[" * 10**6, "nests more than 40", id="deeper"),
    ],
)
def test_names_what_is_wrong_with_a_file(tmp_path, old, new, message):
    text = (SAVED / "rule_list_1.json").read_text()
    (path := tmp_path / "model.json").write_text(text.replace(old, new, 1))
    with pytest.raises(ValueError, match=message):
        skswarm.load(path)


@pytest.mark.parametrize("content", [b"", b"[]", b"\x80\x05\x95pickle", b"a,b\n1,2\n", b'{"format'])
def test_refuses_a_foreign_or_truncated_file(tmp_path, content):
    (path := tmp_path / "model.json").write_bytes(content)
    with pytest.raises(ValueError, match=r"model\.json .*is not a scikit-swarm model file"):
        skswarm.load(path)


def test_the_text_of_a_file_opens_as_the_file_does():
    path = SAVED / "rule_list_1.json"
    assert skswarm.io.loads(path.read_text()) == skswarm.load(path)


def test_refuses_a_file_past_the_size_limit(tmp_path):
    with (path := tmp_path / "model.json").open("wb") as handle:
        handle.truncate(MAX_BYTES + 1)
    with pytest.raises(ValueError, match="larger than 32 MiB"):
        skswarm.load(path)


def test_importing_the_package_imports_no_library():
    code = "import sys, skswarm, skswarm.io; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
