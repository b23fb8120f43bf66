import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier

import skswarm
from skswarm.cli import main
from skswarm.core.data.blocks import Block
from skswarm.core.data.sampling import Sample
from skswarm.rules import (
    Scorecard,
    SwarmRuleClassifier,
    SwarmRuleRegressor,
    SwarmScorecardClassifier,
    SwarmScorecardRegressor,
)
from skswarm.rules.swarm.resampling import halves

LEARNERS = {
    "taught list": SwarmRuleClassifier(random_state=0),
    "list": SwarmRuleClassifier(teacher=None, random_state=0),
    "list of numbers": SwarmRuleRegressor(random_state=0),
    "card": SwarmScorecardClassifier(random_state=0),
    "card of numbers": SwarmScorecardRegressor(random_state=0),
}


@pytest.fixture(params=LEARNERS)
def model(request):
    return clone(LEARNERS[request.param]).set_params(n_jobs=1)


def planted(n_rows=800, seed=0):
    """Only ``a > 0.7`` matters."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.random((n_rows, 6)).round(2), columns=list("abcdef"))
    return X, (rng.random(n_rows) < np.where(X.a > 0.7, 0.8, 0.25)).astype(int)


def by_columns(model):
    """Each rule's columns and its stability, but for the default rule or the start."""
    pairs = zip(model.rules_, model.rule_stability_, strict=True)
    named = [({p.column.name for p in r.conditions or r.consequent.terms}, s) for r, s in pairs]
    return [pair for pair in named if pair[0]]


def test_a_planted_rule_is_found_every_time(model):
    model.fit(*planted())
    assert max(share for names, share in by_columns(model) if names == {"a"}) >= 0.9
    assert model.rule_stability_[0 if isinstance(model.rules_, Scorecard) else -1] == 1


def test_rules_of_luck_are_seldom_found(model):
    shares, is_card = [], "Scorecard" in type(model).__name__
    for seed in range(3):
        X, y = planted(seed=seed)
        model.set_params(complexity=2.5 if is_card else 5).fit(X.drop(columns="a"), y)
        shares += [share for _, share in by_columns(model)]
    assert len(shares) >= 3
    assert np.mean(shares) < 0.35


def test_crisp_rules_are_sure_though_no_row_is_in_doubt(model):
    X, _ = planted()
    model.fit(X, ((X.a > 0.5) & (X.b > 0.4) | (X.c > 0.9)).astype(int))
    for column in "abc":
        assert max(share for names, share in by_columns(model) if column in names) >= 0.9


def test_it_agrees_with_real_fits_on_halves(model):
    """A group of 100 rows differs from the other 300, from just enough for a rule to plainly."""
    rng, rows = np.random.default_rng(0), np.arange(400)
    X = pd.DataFrame({"group": rows < 100, "idle": rng.random(400) < 0.5})
    twin, pairs = clone(model.set_params(max_iter=4)).set_params(n_resamples=0), []

    def gap(fitted):
        said = fitted.predict_proba(X)[:, 1] if is_classifier(fitted) else fitted.predict(X)
        return said[:100].mean() - said[100:].mean()

    for n_positive in (46, 50, 54, 58, 62, 70, 80):
        y = ((rows < n_positive) | (rows >= 310)).astype(int)
        if found := by_columns(model.set_params(n_resamples=40).fit(X, y)):
            parts = np.vstack([rng.permutation(400).reshape(2, -1) for _ in range(5)])
            refitted = [gap(twin.fit(X.iloc[half], y[half])) > gap(model) / 2 for half in parts]
            pairs.append((found[0][1], np.mean(refitted)))
    stated, real = np.array(pairs).T
    assert len(stated) >= 4
    assert np.corrcoef(stated, real)[0, 1] > 0.7
    assert abs(np.mean(stated - real)) < 0.2


def test_a_kept_rule_that_the_data_does_not_support_is_unsure(model):
    X, y = planted()
    text = "f > 0.8" if "Scorecard" in type(model).__name__ else "IF f > 0.8 THEN 0"
    model.set_params(initial_rules=text, keep_initial_rules=True).fit(X, y)
    [share] = [share for names, share in by_columns(model) if names == {"f"}]
    assert share <= 0.3


def test_it_changes_no_rule_and_is_the_same_on_any_threads(model):
    X, y = planted(400)
    model.set_params(complexity=2).fit(X, y)
    rules, stability = model.rules_, model.rule_stability_
    assert model.set_params(n_jobs=2).fit(X, y).rule_stability_.tolist() == stability.tolist()
    assert model.set_params(n_resamples=0).fit(X, y).rules_ == rules
    assert not hasattr(model, "rule_stability_")


def test_a_search_that_is_cut_short_or_a_stream_leaves_no_stale_figures():
    X, y = planted(200)
    model = SwarmRuleClassifier(random_state=0).fit(X, y)
    assert not hasattr(model.partial_fit(X, y), "rule_stability_")
    model.fit(X, y).set_params(callback=lambda _: True)
    assert not hasattr(model.fit(X, y), "rule_stability_")


def test_it_is_saved_and_checked(model, tmp_path):
    path = tmp_path / "model.json"
    skswarm.save(model.fit(*planted(300)), path)
    assert skswarm.load(path).rule_stability_.tolist() == model.rule_stability_.tolist()
    document = json.loads(path.read_text())
    document["model"]["rule_stability"].pop()
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match="rule_stability must be a share"):
        skswarm.load(path)


def test_halves_are_paired_keep_the_classes_even_and_part_no_copies():
    labels = np.repeat([0, 1], [40, 80])
    block = Block.of(np.zeros((1, 120), int), labels, 2)
    drawn = halves(Sample(block, np.ones(2), True), 0.25, 6, np.random.SeedSequence(0))
    rows = np.hstack([drawn[:, block.stretch(0)], drawn[:, block.stretch(1)]])
    assert (rows[::2] != rows[1::2]).all()
    assert (rows[:, :40].sum(axis=1) == 20).all()
    assert (drawn.sum(axis=1) == 60).all()
    assert not np.diff(rows.reshape(6, 30, 4)).any()
    assert len(np.unique(rows, axis=0)) == 6


@pytest.mark.parametrize("command", ["rules", "scorecard"])
def test_the_printout_and_the_page_give_the_saved_figures(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X, y = planted(400)
    X.assign(y=np.where(y, "ill", "well")).to_csv("data.csv", index=False)
    options = ["--set", "complexity=3", "-o", "model.json", "--report", "page.html"]
    with pytest.raises(SystemExit, match=r"^0$"):
        main([command, "data.csv", "--target", "y", *options])
    shares = [share for _, share in by_columns(skswarm.load("model.json"))]
    printed, page = capsys.readouterr().out, (tmp_path / "page.html").read_text()
    assert f"find {sum(share >= 0.5 for share in shares)} of the {len(shares)} " in printed
    assert f"#   {min(shares):4.0%}  " in printed
    shown = [part.split(">")[1].split("<")[0] for part in page.split('<span class="stability')[1:]]
    assert [text for text in shown if text.endswith("%")] == [f"{share:.0%}" for share in shares]
