"""Public data sets run as they are published, with config alone. The model gets every fourth case wrong."""

import csv
import json

import pytest

from tests.support.model_server import last_text
from tests.support.shared import shared_data


def rows_of(name):
    text = shared_data(name).read_text(encoding="utf-8")
    if name.endswith(".csv"):
        return list(csv.DictReader(text.splitlines()))
    return json.loads(text) if name.endswith(".json") else [json.loads(line) for line in text.splitlines()]


def asked(value):
    return value if isinstance(value, str) else value[-1]["content"]


@pytest.fixture
def evaluate(workspace, model):
    """Returns the verdict. `replies` has (question, right wordings, wrong wordings) for each row."""

    def run(name, columns, target, grader, replies):
        script = {}
        for n, (question, right, wrong) in enumerate(replies):
            wordings = wrong if n % 4 == 3 else right
            script.setdefault(question, (wordings[n // 4 % len(wordings)], wordings is right))
        model.reply = lambda body: script[last_text(body)][0]
        workspace.configure(
            cases={"path": str(shared_data(name)), "columns": columns},
            target={"model": "openai/m", "base_url": model.url} | target,
            graders=[grader],
        )
        graded = [entry["trials"][0] for entry in workspace.record("--trials", "1")["cases"]]
        assert {(trial["output"]["value"], trial["score"] == 1) for trial in graded} == set(script.values())
        return workspace.check("--trials", "1")

    return run


def score(verdict):
    """Right answers, and cases."""
    return round(verdict["overall"]["candidate"] * verdict["overall"]["cases"], 6), verdict["overall"]["cases"]


def test_banking77(evaluate):
    def reply(text, label):
        # One label is the end of another: card_payment_wrong_exchange_rate.
        other = "card_payment_wrong_exchange_rate" if label == "exchange_rate" else "exchange_rate"
        return text, [label, f"Intent: **{label}**", f"This is `{label.upper()}`."], [other]

    replies = [reply(row["text"], row["category"]) for row in rows_of("banking77/test.csv")]
    verdict = evaluate(
        "banking77/test.csv", {"expected": "category"}, {"messages": "text"}, {"type": "contains"}, replies
    )
    assert score(verdict) == (225, 300)
    assert [row["candidate"] for row in verdict["categories"].values()] == [0.75] * 8
    assert verdict["classification"]["labels"]["exchange_rate"] == {
        "cases": 40,
        "precision": pytest.approx(30 / 95),
        "recall": 0.75,
    }


def test_gsm8k(evaluate):
    def reply(question, solution):
        n = int(solution.rpartition("#### ")[2].replace(",", ""))
        latex = f"{n:,}".replace(",", "{,}")
        right = [solution, f"In 2 steps, that makes **${n:,}.00**.", rf"So the answer is $\boxed{{{latex}}}$."]
        wrong = [f"First I got {n}, but it is {n + 1}.", f"It is {n}0.", f"It is {-n}.", f"{n}.5", f"About 1/{n}."]
        return question, right, wrong if n != 1 else wrong[:-1]

    replies = [reply(row["question"], row["answer"]) for row in rows_of("gsm8k/test.jsonl")]
    verdict = evaluate(
        "gsm8k/test.jsonl", {"expected": "answer"}, {"messages": "question"}, {"type": "number"}, replies
    )
    assert score(verdict) == (225, 300)


def test_big_bench_hard(evaluate):
    def reply(question, option):
        other = "(A)" if option != "(A)" else "(B)"
        right = [option, f"{other} is a day off. So the answer is {option}.", f"**Answer: {option}**"]
        return question, right, [f"{option} looks close, but the answer is {other}.", "None of these dates fits."]

    name, grader = "bbh/date_understanding.json", {"type": "exact", "extract": r"\([A-F]\)"}
    replies = [reply(row["input"], row["target"]) for row in rows_of(name)["examples"]]
    assert score(evaluate(name, {"expected": "target"}, {"messages": "input"}, grader, replies)) == (188, 250)


def test_openai_evals(evaluate):
    def reply(question, ideal):
        other = {"foo": "bar", "bar": "foo"}[ideal]
        return question, [ideal, f"{ideal.title()}, by the pattern."], [f"{other}, not {ideal}", "Barely any pattern."]

    name = "openai-evals/samples.v0.jsonl"
    replies = [reply(asked(row["input"]), row["ideal"]) for row in rows_of(name)]
    verdict = evaluate(name, {"expected": "ideal"}, {"messages": "input"}, {"type": "starts_with"}, replies)
    assert score(verdict) == (188, 250)


@pytest.mark.parametrize(
    ("file", "question", "answer", "expected"),
    [
        ("theory_of_mind.jsonl", "input", "target", (75, 100)),
        ("biology_qa.jsonl", "question", "answer", (15, 20)),
        ("samples.csv", "input", "target", (1, 1)),
        ("samples.json", "input", "target", (1, 1)),
        ("samples-md.jsonl", "input", "target", (1, 1)),
    ],
)
def test_inspect(evaluate, file, question, answer, expected):
    name = f"inspect/{file}"
    replies = [
        (asked(row[question]), [f"{row[answer]}.", f"I would say: {row[answer].lower()}"], ["That is untrue.", "12060"])
        for row in rows_of(name)
    ]
    assert (
        score(evaluate(name, {"expected": answer}, {"messages": question}, {"type": "contains"}, replies)) == expected
    )


@pytest.mark.parametrize(("reply", "expected"), [("A) 1", 1), ("Answer: J", 0)])
def test_inspects_multiple_choice_sample(workspace, model, reply, expected):
    model.reply = lambda _: reply
    workspace.prompted(
        model,
        "{{ input }}{% for choice in choices %} {{ 'ABCDEFGHIJ'[loop.index0] }}) {{ choice }}{% endfor %}",
        cases={"path": str(shared_data("inspect/samples-mcq.jsonl")), "columns": {"expected": "target"}},
        graders=[{"type": "starts_with"}],
    )
    assert workspace.record_failing()["cases"][0]["trials"][0]["score"] == expected
    assert last_text(model.requests[0]).endswith("H) 8 I) 9 J) 10")
