import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import skswarm
from skswarm import bayes, cluster, maps, models, rules
from skswarm.kinds import KINDS
from skswarm.report import validate, write_report

rng = np.random.default_rng(0)
SIDE = rng.integers(0, 2, 160)
X = pd.DataFrame(
    {"<u>a</u>": 5 * SIDE + rng.normal(size=160), "b": 4 * SIDE + rng.normal(size=160)}
)
Y = pd.Series(np.where(SIDE ^ (rng.random(160) < 0.1), "<i>up</i>", "down"), name="way")
TOWN = pd.Series(rng.choice(["<u>north</u>", "south"], 160), name="<u>town</u>")
QUICK = {"max_iter": 2, "random_state": 0}
UNSEEN = "5-fold cross-validation"


def test_every_kind_has_a_page():
    assert [name for name, kind in KINDS.items() if kind.page_of_rows is None] == []


@pytest.mark.parametrize(
    ("model", "said"),
    [
        (rules.SwarmRuleClassifier(**QUICK), UNSEEN),
        (rules.SwarmScorecardClassifier(**QUICK), UNSEEN),
        (rules.SwarmRuleRegressor(**QUICK), UNSEEN),
        (rules.SwarmScorecardRegressor(**QUICK), UNSEEN),
        (rules.CAntMinerPB(ordered=False, **QUICK), UNSEEN),
        (rules.AntTreeMiner(**QUICK), UNSEEN),
        (rules.FuzzyAntMiner(**QUICK), UNSEEN),
        (models.ProximalSVC(), UNSEEN),
        (models.SwarmMLPClassifier(alpha=0.1, **QUICK), UNSEEN),
        (models.SwarmFeatureSelector(**QUICK), "of 2 columns"),
        (cluster.PSOClustering(n_clusters=2, **QUICK), "in 2 clusters"),
        (maps.SwarmMap(random_state=0), "laid out by SwarmMap"),
        (bayes.ACOB(**QUICK), "160 rows of the table"),
        (rules.AssociationRuleMiner(**QUICK), "160 rows of the table"),
    ],
    ids=lambda each: type(each).__name__,
)
def test_a_page_fits_a_phone_and_keeps_text_as_text(model, said, visit, tmp_path):
    y = X.b + SIDE if "Regressor" in type(model).__name__ else Y
    options = {"audit": TOWN, "groups": np.arange(160) // 2} if said == UNSEEN else {}
    write_report(model.fit(X, y), X, y, path=tmp_path / "page.html", **options)
    page = visit(tmp_path / "page.html")
    assert said in page.inner_text("header")
    assert page.locator("u, main i:not(:empty)").count() == 0
    assert "None" not in page.title()
    if options:
        assert "<u>north</u>" in page.inner_text("#audit")
    for link in page.locator("nav a").all():
        assert page.locator(link.get_attribute("href")).count() == 1

    skswarm.save(model, tmp_path / "model.json")
    for other in skswarm.load(tmp_path / "model.json"), getattr(model, "rules_", model):
        write_report(other, X, y, path=tmp_path / "other.html")
        text = (tmp_path / "other.html").read_text()
        assert ("none is known to be unseen" in text) == (
            said == UNSEEN and hasattr(model, "rules_")
        )


def test_the_page_of_a_rare_class_leads_with_ranking_and_reads_at_low_rates(visit, tmp_path):
    x = np.random.default_rng(1).normal(size=(40_000, 1))
    card = rules.Scorecard.parse(
        "start -150\nx0, for each 1 from -5 to 5 +14\n"
        "ODDS of 1 against 0 are 1 to 1 at 0 points, and double every 10 points"
    )
    y = (np.random.default_rng(2).random(40_000) < card.predict_proba(x)[:, 1]) * 1
    validate(card, x, y, unseen=True, costs={1: 80}).write_report(tmp_path / "page.html")
    page = visit(tmp_path / "page.html")
    assert page.locator(".figures dt").all_inner_texts() == [
        *("AUC", "KS", "Lift", "Cost per row", "Caught")
    ]
    assert "log odds" in page.inner_text("#ranking")
    lowest = page.locator("#lift tbody tr").last.locator("td").all_inner_texts()
    assert lowest[2] == f"{np.sort(card.predict_proba(x)[:, 1])[:4000].mean():.3%}"
    assert "probability=0.0123" in page.inner_text("#by-cost .own")


def test_what_has_no_page_is_refused(tmp_path):
    path, fitted = tmp_path / "page.html", maps.SwarmMap(random_state=0).fit(X)
    with pytest.raises(ValueError, match="rows that it was fitted on"):
        write_report(fitted, X.sample(frac=1, random_state=0), path=path)
    with pytest.raises(ValueError, match="audit is for a model that predicts"):
        write_report(fitted, X, path=path, audit=TOWN)
    with pytest.raises(TypeError, match="Did you mean 'groups'"):
        write_report(fitted, X, path=path, group=TOWN)
    with pytest.raises(TypeError, match="no model of scikit-swarm"):
        write_report(LogisticRegression().fit(X, Y), X, Y, path=path)
    with pytest.raises(ValueError, match="not fitted"):
        write_report(rules.SwarmRuleClassifier(), X, Y, path=path)
    assert not path.exists()
