"""Real gensim fits against the topic-model expectations."""

import re
import runpy

import numpy as np
import pytest
from courses import ROOT
from gensim.corpora import Dictionary
from gensim.models import LdaModel, LdaMulticore
from gensim.parsing.preprocessing import STOPWORDS

from grader.checks import expect
from grader.checks.running import run_live
from grader.model.verdicts import PASSED, Outcome
from grader.statistics.corpora import plant
from grader.values import Topics, decode, encode, flatten

STORIES = [
    text
    for part in runpy.run_path(str(ROOT / "source/topics/texts.py"))["load_texts"]().values()
    for text in part
]
RAW = [re.findall(r"[a-z]+", text.lower()) for text in STORIES[:120]]
DOCUMENTS = [[word for word in words if word not in STOPWORDS] for words in RAW]
ELSEWHERE = [
    [word for word in re.findall(r"[a-z]+", text.lower()) if word not in STOPWORDS] for text in STORIES[-120:]
]


def fit(documents=DOCUMENTS, vocabulary=DOCUMENTS, kind=LdaModel, **settings):
    dictionary = vocabulary if isinstance(vocabulary, Dictionary) else Dictionary(vocabulary)
    corpus = documents and [dictionary.doc2bow(document) for document in documents]
    return kind(
        corpus, id2word=dictionary, **{"num_topics": 7, "eval_every": None, "random_state": 0} | settings
    )


def judged(model):
    def seven_topics(lda):
        expect.topic_model(lda, RAW, topics=7, stop_words={"the", "and"})

    return run_live(seven_topics, {"lda": model})


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"passes": 5, "random_state": 1},
        {"iterations": 1},
        {"chunksize": 1},
        {"chunksize": 10},
        {"chunksize": 119},
        {"chunksize": 40, "eta": 0.01},
        {"chunksize": 10, "eta": 0.01},
        {"chunksize": 10, "eta": 0.01, "passes": 5},
        {"chunksize": 30, "update_every": 0},
        {"eta": 5},
        {"eta": "auto", "alpha": "auto", "passes": 3},
        {"offset": 64, "decay": 0.7},
        {"dtype": np.float64, "alpha": "asymmetric"},
        {"kind": LdaMulticore, "workers": 2, "chunksize": 50},
    ],
    ids=str,
)
def test_any_setting_passes(settings):
    assert judged(fit(**settings)) == PASSED


@pytest.mark.parametrize("limits", [{"no_below": 5, "no_above": 0.3}, {"no_below": 1, "keep_n": 100}])
def test_a_pruned_vocabulary_passes(limits):
    dictionary = Dictionary(DOCUMENTS)
    dictionary.filter_extremes(**limits)
    assert judged(fit(vocabulary=dictionary, chunksize=40)) == PASSED


def claiming(model, **claims):
    model.num_topics = claims.get("topics", model.num_topics)
    model.state.numdocs = claims.get("documents", model.state.numdocs)
    return model


@pytest.mark.parametrize(
    ("make", "mistake"),
    [
        (lambda: fit(num_topics=8), "wrong topic count"),
        (lambda: fit(num_topics=1), "wrong topic count"),
        (lambda: claiming(fit(num_topics=6), topics=7), "wrong topic count"),
        (lambda: fit(None), "untrained model"),
        (lambda: claiming(fit(None), documents=120), "another corpus"),
        (lambda: fit(RAW, RAW), "stop words kept"),
        (lambda: fit(DOCUMENTS[:5]), "part of the corpus"),
        (lambda: fit(DOCUMENTS[1:]), "part of the corpus"),
        (lambda: fit(DOCUMENTS[:100], chunksize=10), "part of the corpus"),
        (lambda: fit(DOCUMENTS[:60], DOCUMENTS[:60]), "part of the corpus"),
        (lambda: claiming(fit(DOCUMENTS[:110]), documents=120), "part of the corpus"),
        (lambda: fit(ELSEWHERE, ELSEWHERE), "another corpus"),
        (lambda: fit(ELSEWHERE), "another corpus"),
    ],
)
def test_each_mistake_gets_its_name(make, mistake):
    verdict = judged(make())
    assert (verdict.outcome, verdict.mistake) == (Outcome.FAILED, mistake)


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (None, "None"),
        (np.eye(7), "wrong type"),
        (Topics(np.full((7, 2), np.nan), ["a", "b"], 120), "NaN"),
        (Topics(np.ones((7, 0)), [], 120), "wrong shape"),
        (Topics(np.full((7, 2), 0.5), ["a", "b"], 120), "repeats one topic"),
        (Topics(np.eye(7), list("1234567"), 120), "does not reflect"),
    ],
)
def test_malformed_answers_fail_with_a_reason(answer, said):
    verdict = judged(answer)
    assert verdict.outcome is Outcome.FAILED and said in verdict.message


def test_a_model_survives_the_codec():
    assert judged(decode(encode(flatten(fit())))) == PASSED


def test_planted_topics_match_in_any_order_but_not_merged():
    planted, _ = plant(3, np.random.default_rng(0))

    def found_them(found):
        expect.same_topics(found, planted)

    merged = [planted[:2].mean(axis=0), planted[2], planted[2]]
    assert run_live(found_them, {"found": 0.9 * planted[[2, 0, 1]] + 0.1 / 24}) == PASSED
    assert "does not find" in run_live(found_them, {"found": merged}).message


def test_a_local_optimum_gets_another_try_and_a_useless_fit_does_not_pass():
    def recovers(recover):
        expect.recovers_topics(recover, topics=3)

    iterations = iter([1, 1, 50, 50, 50])

    def lucky_later(corpus, count):
        return LdaModel(corpus, count, passes=5, iterations=next(iterations), random_state=0, eval_every=None)

    assert run_live(recovers, {"recover": lucky_later}) == PASSED
    useless = run_live(
        recovers, {"recover": lambda corpus, count: LdaModel(corpus, count, iterations=1, random_state=0)}
    )
    assert useless.outcome is Outcome.FAILED
