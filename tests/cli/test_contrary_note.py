"""A reversed --monotone is pointed out in the command's own terms."""

import pytest


@pytest.mark.parametrize(
    ("options", "sign", "outcome"),
    [
        ("--target risk", "-1", "never raises the probability of 'bad'"),
        ("--target risk --positive good", "+1", "never lowers the probability of 'good'"),
        ("--target owed", "-1", "never raises the prediction"),
    ],
)
def test_a_reversed_sign_gets_one_note(run, loans, options, sign, outcome):
    loans.assign(owed=loans["debt"] * 1.5 + loans["age"]).to_csv("owed.csv", index=False)
    said = run(f"rules owed.csv {options} --monotone debt={sign} --set max_iter=2").err
    [note] = [line for line in said.splitlines() if "runs against" in line]
    assert f"--monotone debt={sign}" in note
    assert outcome in note
    assert "monotonic_cst" not in said
