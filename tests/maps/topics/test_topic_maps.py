import json
import pickle
from itertools import combinations, product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import chi2_contingency
from sklearn.metrics import adjusted_rand_score

import skswarm
from skswarm.core.data.frames import as_table
from skswarm.maps import SwarmMap
from skswarm.maps.topics.regions import WordsOfRows
from skswarm.maps.topics.text_model import TextModel
from skswarm.maps.topics.words import content_words, split

FILLER = ["".join(letters) for letters in product("bdfgklmnpr", "aeiou", "stvz")]
ENGLISH = [
    "invoice refund charge payment card bill receipt price",
    "parcel courier delivery late tracking address box driver",
    "password login account locked reset email code screen",
]
LANGUAGES = {
    "Russian": ["счёт оплата карта возврат цена чек", "посылка курьер адрес склад срок коробка"],
    "Hindi": ["पैसा भुगतान कीमत बिल रसीद बैंक", "पार्सल पता देरी डिब्बा गाड़ी डाकिया"],
    "Chinese": ["发票 退款 付款 价格 账单 银行", "包裹 快递 地址 延误 仓库 司机"],
}


def corpus(topics=ENGLISH, n_rows=180, n_own=5, n_filler=6, space=" ", seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(len(topics), size=n_rows)
    words = ([*rng.choice(topics[k].split(), n_own), *rng.choice(FILLER, n_filler)] for k in y)
    return pd.DataFrame({"text": [space.join(rng.permutation(each)) for each in words]}), y


def fit(X, **settings):
    return SwarmMap(**{"text_features": ["text"], "max_iter": 5, "random_state": 0} | settings).fit(
        X
    )


@pytest.fixture(scope="module")
def mapped():
    X, y = corpus()
    X.loc[0, "text"] += " Zebediah"
    return X, y, fit(X)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("L'École, STRAßE; mp3 0123 a_bc", ["école", "straße", "mp3", "bc"]),
        ("cafe\u0301 ｃａｆé", ["café", "café"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("東京都のiPhone 猫", ["東京", "京都", "都の", "iphone", "猫"]),
        ("x" * 41 + " !?", []),
    ],
)
def test_words(text, words):
    assert split(text) == words


def test_english_function_words_go():
    assert content_words("I don't like the bill") == ["like", "bill"]


def test_topics_are_found_and_named(mapped):
    _, y, model = mapped
    assert adjusted_rand_score(y, model.labels_) == 1
    assert model.method_ == "centroids"
    for cluster, words in enumerate(model.cluster_words_):
        assert set(words[:8]) == set(ENGLISH[y[model.labels_ == cluster][0]].split())


def test_new_texts_are_placed(mapped):
    X, y, model = mapped
    new = pd.DataFrame({"text": ["REFUND my card!", "The parcel is late", "", None, "unheard of"]})
    expected = [model.labels_[y == 0][0], model.labels_[y == 1][0], -1, -1, -1]
    assert model.predict(new).tolist() == expected
    assert model.predict(pd.DataFrame({"text": [np.nan]})).tolist() == [-1]
    assert model.predict(pd.DataFrame({"text": ["404"]})).tolist() == [-1]
    np.testing.assert_array_equal(model.transform(X), model.embedding_)


def test_any_frame_gives_the_same_map(mapped):
    X, _, model = mapped
    for other in (fit(pl.DataFrame({"text": list(X.text)})), fit(X.to_numpy(), text_features=[0])):
        np.testing.assert_array_equal(other.embedding_, model.embedding_)


@pytest.mark.parametrize("language", LANGUAGES)
def test_other_languages(language):
    topics = LANGUAGES[language]
    X, y = corpus(topics, 100, n_filler=0, space="" if language == "Chinese" else " ")
    model = fit(X)
    assert adjusted_rand_score(y, model.labels_) == 1
    assert model.cluster_words_[0][0] in topics[y[model.labels_ == 0][0]].split()


@pytest.mark.parametrize(("n_rows", "n_words"), [(40, 10), (200, 3), (200, 40)])
def test_random_words_are_one_cluster(n_rows, n_words):
    model = fit(corpus(n_rows=n_rows, n_own=0, n_filler=n_words)[0])
    assert model.n_clusters_ == 1
    assert len(model.cluster_words_[0]) == 10


def test_two_topics_in_few_short_texts():
    texts = [" ".join(w) for topic in ENGLISH[:2] for w in combinations(topic.split()[:6], 3)]
    assert adjusted_rand_score([0] * 20 + [1] * 20, fit(pd.DataFrame({"text": texts})).labels_) == 1


def test_empty_texts_are_outliers():
    X, y = corpus()
    X.loc[:3, "text"] = ["", None, "?!", "the"]
    model = fit(X)
    assert model.labels_[:4].tolist() == [-1] * 4
    assert adjusted_rand_score(y[4:], model.labels_[4:]) == 1


def test_texts_of_one_word():
    model = fit(pd.DataFrame({"text": ["refund"] * 30 + ["late"] * 20 + ["login"] * 10}))
    assert model.cluster_words_ == [["refund"], ["late"], ["login"]]


@pytest.mark.parametrize(
    "texts", [["one text"], ["same words"] * 9, ["red fox", "red hen"], [""] * 3, ["aa", "bb"]]
)
def test_next_to_nothing_is_one_cluster(texts):
    assert set(fit(pd.DataFrame({"text": texts})).labels_) == {0}


def test_columns_count_if_they_go_with_the_text():
    X, y = corpus()
    rng = np.random.default_rng(1)
    X["amount"] = y + rng.normal(0, 0.5, len(y))
    X["coin"], X["noise"] = rng.choice(["heads", "tails"], len(y)), rng.random(len(y))
    X.loc[0, ["text", "amount"]] = None, y[0]
    model = fit(X)
    assert adjusted_rand_score(y, model.labels_) > 0.95
    assert model.labels_[0] >= 0
    np.testing.assert_allclose(model.feature_importances_, [0.5, 0.5, 0, 0], atol=0.15)


def test_text_without_topics_leaves_the_other_columns_alone():
    X, y = corpus(n_own=0)
    X[["a", "b"]] = 8 * y[:, None] + np.random.default_rng(1).normal(size=(len(y), 2))
    model = fit(X)
    assert model.feature_importances_[0] == 0
    assert model.n_clusters_ == 3
    np.testing.assert_array_equal(model.labels_, fit(X[["a", "b"]], text_features=None).labels_)


def test_evidence_for_words_is_the_g_test():
    X, y = corpus(n_own=2)
    table = as_table(X)
    found = WordsOfRows.of(table, [TextModel.fit(table, "text")]).of_clusters(y)[0]
    has = [X.text.str.contains(rf"\b{word}\b") for word in found]
    tests = [chi2_contingency(pd.crosstab(h, y == 0), False, "log-likelihood")[0] for h in has]
    assert len(found) >= 6
    assert (np.diff(tests) < 1e-9).all()


def test_other_numbers_of_clusters_have_words(mapped):
    X, _, model = mapped
    assert len(fit(X, n_clusters=5).cluster_words_) == 5
    [words] = model.recut(1).cluster_words_
    assert set(words[:3]) == {each[0] for each in model.cluster_words_}
    assert all(model.recut(4).cluster_words_)


def test_a_model_keeps_no_document(mapped, tmp_path):
    X, _, model = mapped
    skswarm.save(model, path := tmp_path / "map.json")
    for kept in (path.read_bytes(), pickle.dumps(model)):
        assert b"zebediah" not in kept.lower()
        assert not any(text.encode() in kept for text in X.text)
    loaded, new = skswarm.load(path), corpus(seed=1)[0]
    np.testing.assert_array_equal(loaded.transform(new), model.transform(new))
    assert loaded.cluster_words_ == model.cluster_words_
    assert loaded.region_words_ == model.region_words_


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda m: m["space"]["texts"][0]["vocabulary"].pop(), "projection.shape"),
        (lambda m: m["space"]["texts"][0].update(name="other"), "texts"),
        (lambda m: m["words"]["clusters"].pop(), "words.clusters"),
        (lambda m: m.pop("words"), "words is absent"),
    ],
)
def test_a_damaged_file_is_refused(mapped, tmp_path, damage, message):
    skswarm.save(mapped[2], path := tmp_path / "map.json")
    document = json.loads(path.read_text())
    damage(document["model"])
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match=message):
        skswarm.load(path)


def test_refusals(mapped):
    X = mapped[0]
    with pytest.raises(ValueError, match="text_features names the unknown column 'txt'"):
        fit(X, text_features=["txt"])
    with pytest.raises(ValueError, match="metric='auto'"):
        fit(X, metric="gower")
    with pytest.raises(ValueError, match="stream cannot take text_features"):
        SwarmMap(text_features=["text"]).partial_fit(X)
