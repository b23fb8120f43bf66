import pytest

import skswarm
from skswarm.rules import SwarmRuleClassifier

RULES = "rules loans.csv --target risk"


@pytest.fixture
def twins(loans, tmp_path):
    frame = loans.assign(owed=10 * loans.debt)
    frame.to_csv(tmp_path / "loans.csv", index=False)
    return frame.drop(columns="risk"), frame.risk


def test_an_alternative_is_offered_and_kept(run, twins):
    model = SwarmRuleClassifier(random_state=0).fit(*twins)
    [twin] = {"debt", "owed"} & {column.name for column in model.rules_.columns}
    assert f"--alternative 1 does without {twin!r}" in run(RULES).err
    result = run(f"{RULES} --alternative 1 --test loans.csv -o model.json")
    kept = skswarm.load("model.json")
    assert kept.rules_ == model.alternatives_[0]
    assert twin not in result.out
    assert not hasattr(kept, "rule_stability_")
    assert "this search found" in run(f"{RULES} --alternative 4", fails=True).err


@pytest.mark.parametrize("command", ["rules", "scorecard"])
def test_a_size_is_kept_and_the_estimate_is_of_that_size(run, loans, command):
    line = f"{command} loans.csv --target risk -o model.json"
    whole, small = run(line), run(f"{line} --size 1")
    assert skswarm.load("model.json").rules_.size == 1
    assert small.figure("Accuracy") < whole.figure("Accuracy") - 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--size 1 --alternative 1", "not both"),
        ("--size 1 --method ant-miner", "only to swarm"),
        ("--alternative 1 --score expert.txt", "takes no --alternative"),
        ("--size 1 --stream stream.json", "takes no --size"),
        ("--size 1 --fixed expert.txt", "the smallest size found is 2"),
    ],
)
def test_what_cannot_be_kept_is_refused(run, loans, options, message):
    assert message in run(f"{RULES} {options}", fails=True).err
