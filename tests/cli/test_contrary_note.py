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


@pytest.mark.parametrize("mode", ["hard", "soft"])
def test_a_kept_rule_that_cannot_state_its_rate_says_so(run, tmp_path, mode):
    rows = ["9,bad"] * 10 + ["9,good"] * 90 + ["1,bad"] * 40 + ["1,good"] * 60
    (tmp_path / "t.csv").write_text("\n".join(["x,y", *rows]))
    (tmp_path / "kept.txt").write_text("IF x > 5 THEN bad")
    line = "rules t.csv --target y --fixed kept.txt --monotone x=+1 --set max_iter=2"
    said = run(f"{line} --set monotonic_mode={mode}").err
    assert ("of 0.399, as the 0.101 of its own rows" in said) == (mode == "hard")
