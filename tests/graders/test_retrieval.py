"""The `retrieval` grader, and the context that it reads."""

import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import label_ranking_average_precision_score, ndcg_score, precision_score, recall_score

from evalfence.graders.grade import grade_output
from evalfence.graders.retrieval import Retrieval
from evalfence.records.trials import Case, Output
from tests.support.workspace import app, numbered

TARGET = {"python": "app.py:answer", "output": "text", "context": "docs"}
DOCUMENTS = range(12)


def grade(context, expected, **settings):
    grader = Retrieval(type="retrieval", **settings)
    case = Case("c", {}, expected)
    grader.validate_case(case)
    return asyncio.run(grade_output(grader, case, Output("", context=context), None))


@given(
    st.permutations(DOCUMENTS),
    st.dictionaries(st.sampled_from(DOCUMENTS), st.integers(1, 3), min_size=1),
    st.integers(1, len(DOCUMENTS)),
)
def test_every_metric_agrees_with_scikit_learn(ranking, relevance, k):
    expected = {str(document): gain for document, gain in relevance.items()}
    gains = [relevance.get(document, 0) for document in ranking]
    relevant = [gain > 0 for gain in gains]
    in_top_k = [rank < k for rank in range(len(ranking))]
    scores = [-rank for rank in range(len(ranking))]
    # With one relevant label, this average precision is the reciprocal rank.
    first = relevant.index(True)
    reciprocal = label_ranking_average_precision_score([[rank == first for rank in range(len(ranking))]], [scores])
    reference = {
        "recall": recall_score(relevant, in_top_k),
        "precision": precision_score(relevant, in_top_k),
        "ndcg": ndcg_score([gains], [scores], k=k),
        "mrr": reciprocal if first < k else 0,
    }
    ours = {metric: grade(list(ranking), expected, metric=metric, k=k).score for metric in reference}
    assert ours == pytest.approx(reference)


@pytest.mark.parametrize(
    "item",
    [
        "7",
        7,
        7.0,
        " 7\n",
        {"id": 7, "text": "..."},
        {"_id": "7", "_score": 1.5},
        {"id": 7, "metadata": {"source": "other"}},
        {"id": None, "metadata": {"source": "7"}, "page_content": "...", "type": "Document"},
        {"lc": 1, "id": ["langchain", "Document"], "kwargs": {"metadata": {"id": 7}}},
        {"node": {"id_": "7"}, "score": 0.9},
        [{"metadata": {"doc_id": 7}}, 0.9],
    ],
    ids=json.dumps,
)
@pytest.mark.parametrize("expected", [7, "7", ["7"], "[7]", [{"id": 7}], {"7": 2, "8": 0}], ids=json.dumps)
def test_an_id_is_read_as_retrievers_return_it_and_people_write_it(item, expected):
    assert grade(["8", item], expected, metric="mrr").score == 0.5


@pytest.mark.parametrize(
    ("context", "expected", "settings", "score"),
    [
        (["a", "a", "a"], ["a", "b"], {}, 0.5),
        (["a", "a", "b"], ["a", "b"], {"k": 2}, 0.5),
        (["a", "a"], ["a", "a"], {"metric": "precision"}, 0.5),
        (["a", "a"], ["a"], {"metric": "ndcg"}, 1),
        (["a"], ["a"], {"metric": "precision", "k": 4}, 0.25),
        ([], ["a"], {"metric": "precision"}, 0),
        ([], ["a"], {"metric": "ndcg"}, 0),
        ([0], [0], {}, 1),
        (["A"], ["a"], {}, 0),
        ("a", ["a"], {}, 1),
        ([{"id": "chunk", "metadata": {"source": "a"}}], ["a"], {"id_field": "metadata.source"}, 1),
        (["a"], {"docs": ["a"], "answer": "Yes"}, {"expected_field": "docs"}, 1),
        (["secret"], None, {"value": ["secret"], "metric": "mrr", "negate": True}, 0),
    ],
)
def test_repeats_short_lists_and_settings(context, expected, settings, score):
    assert grade(context, expected, **settings).score == score


def test_the_reason_names_both_sides():
    assert grade(["a", "x"], ["a", "b"]).reason == "retrieved `a`, `x`; missed `b`"


def test_an_item_with_no_id_fails_also_when_negated():
    graded = grade([{"text": "..."}], ["a"], negate=True)
    assert (graded.score, graded.readable, "`id_field`" in graded.reason) == (0, False, True)


@pytest.mark.parametrize(
    ("expected", "grader", "target", "message"),
    [
        ([], {}, TARGET, "no document to look for"),
        ({"docs": ["a"]}, {}, TARGET, "`expected_field`"),
        (["a"], {"field": "docs"}, TARGET, "takes no `field`"),
        (["a"], {"k": 0}, TARGET, "k"),
        (["a"], {}, {"python": "app.py:answer"}, "Set the target's `context`"),
    ],
)
def test_a_mistake_is_refused_before_any_call(workspace, expected, grader, target, message):
    workspace.cases(numbered(1, expected=expected))
    workspace.write("app.py", app("1 / 0"))
    workspace.configure(target=target, graders=[{"type": "retrieval"} | grader])
    assert message in workspace.refusal()


def test_lost_recall_blocks_while_the_answers_stay_right(workspace):
    workspace.cases(numbered(20, expected=["a", "b"]))
    workspace.configure(target=TARGET, graders=[{"type": "retrieval", "k": 2}, {"type": "contains", "value": "ok"}])
    workspace.write("app.py", app("{'text': 'ok', 'docs': ['a', 'b']}"))
    workspace.record()
    workspace.write("app.py", app("{'text': 'ok', 'docs': ['a', 'x', 'b']}"))
    verdict = workspace.check()
    assert (verdict["verdict"], verdict["graders"]["recall at 2"]["candidate"]) == ("block", 0.5)


@pytest.mark.parametrize(
    ("reply", "path", "context"),
    [
        ("{'text': 'ok', 'docs': None}", "docs", []),
        ("{'text': 'ok'}", "docs || `[]`", []),
        ("json.dumps({'text': 'ok', 'hits': [{'n': 1}]})", "hits[].n", [1]),
        ("{'text': 'ok'}", "docs", None),
    ],
)
def test_an_empty_search_is_told_from_a_wrong_path(workspace, reply, path, context):
    workspace.cases(numbered(1, expected="ok"))
    workspace.configure(target=TARGET | {"context": path})
    workspace.write("app.py", app(reply))
    if context is None:
        assert "the reply has no `docs`" in workspace.call("run").printed
    else:
        assert workspace.record()["cases"][0]["trials"][0]["output"]["context"] == context


def test_the_context_is_stored_once(workspace):
    workspace.cases(numbered(1, expected="ok"))
    workspace.configure(target=TARGET)
    workspace.write("app.py", app("{'text': 'ok', 'docs': ['a long passage']}"))
    workspace.record("--trials", "1")
    assert workspace.read("baseline.json").count("a long passage") == 1
