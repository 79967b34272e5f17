"""Each example runs as it is shipped, and the edit that its README suggests is blocked.

The stand-in model gives the right answer only while the request holds what that answer rests on.
"""

import base64
import csv
import json
import re
import shutil

import pytest
import yaml

from tests.support.model_server import INPUT_TOKENS, OUTPUT_TOKENS, Answer, last_text
from tests.support.shared import REPOSITORY


@pytest.fixture
def example(workspace, model, monkeypatch):
    for provider, url in (("OPENAI", model.url), ("ANTHROPIC", model.origin)):
        monkeypatch.setenv(f"{provider}_BASE_URL", url)
        monkeypatch.setenv(f"{provider}_API_KEY", "key-for-the-stand-in")

    def copy(name):
        leftovers = shutil.ignore_patterns(".evalfence", "baseline.json", "node_modules")
        shutil.copytree(REPOSITORY / "examples" / name, workspace.folder, dirs_exist_ok=True, ignore=leftovers)

    return copy


def record_a_perfect_baseline(workspace):
    trials = [trial for entry in workspace.record()["cases"] for trial in entry["trials"]]
    assert [trial for trial in trials if trial["score"] != 1] == []
    assert workspace.check()["verdict"] == "allow"
    return trials


def delete_the_prompts_last_line(workspace):
    workspace.write("prompt.md", "".join(workspace.read("prompt.md").splitlines(keepends=True)[:-1]))


def broken_by_a_block(verdict):
    assert verdict["verdict"] == "block"
    return {moved["id"] for moved in verdict["moved"] if moved["kind"] == "broke"}


def test_the_classifier_blocks_a_prompt_that_loses_a_label(example, workspace, model):
    example("classifier")
    labels = {row["text"]: row["category"] for row in csv.DictReader(workspace.read("tickets.csv").splitlines())}

    def route(body):
        label = labels[last_text(body)]
        return label if f"- {label}:" in body["messages"][0]["content"] else "bug"

    model.reply = route
    record_a_perfect_baseline(workspace)
    delete_the_prompts_last_line(workspace)
    verdict = workspace.check()
    assert len(broken_by_a_block(verdict)) == 5
    assert verdict["classification"]["confusions"] == [["security", "bug", 5]]


def test_the_extractor_blocks_a_prompt_that_loses_the_sign_of_credit_notes(example, workspace, model):
    example("extractor")
    cases = yaml.load(workspace.read("cases.yaml"), yaml.BaseLoader)
    invoices = {(workspace.folder / case["document"]).read_bytes(): case["expected"] for case in cases}

    def extract(body):
        assert body["output_config"]["format"]["schema"]["required"]
        invoice = invoices[base64.b64decode(body["messages"][0]["content"][0]["source"]["data"])]
        total = float(invoice["total"])
        return json.dumps(invoice | {"total": total if "negative" in last_text(body) else abs(total)})

    model.reply = extract
    record_a_perfect_baseline(workspace)
    delete_the_prompts_last_line(workspace)
    assert broken_by_a_block(workspace.check()) == {"paper-return", "hosting-outage", "freight-late"}


def serve_a_customer(body):
    message = body["input"][0]["content"]
    results = [json.loads(item["output"]) for item in body["input"] if "output" in item]
    if not (order := re.search(r"A-\d+", message)):
        return "What is your order number?"
    if not results:
        return Answer(tool_calls=[("find_order", {"order": order[0]})])
    allowed = results[0]["status"] == "delivered" or "Never refund" not in body["instructions"]
    if len(results) == 1 and allowed and re.search("(?i)refund|money back", message):
        return Answer(tool_calls=[("refund", {"order": order[0]})])
    return "I have refunded it." if len(results) == 2 else f"Its status is {results[0]['status']}."


def test_the_agent_blocks_a_prompt_that_allows_a_wrong_refund(example, workspace, model):
    example("agent")
    model.reply = serve_a_customer
    longest = max((trial["output"] for trial in record_a_perfect_baseline(workspace)), key=lambda out: out["cost"])
    assert [call["name"] for call in longest["tool_calls"]] == ["find_order", "refund"]
    assert (longest["input_tokens"], longest["output_tokens"]) == (3 * INPUT_TOKENS, 3 * OUTPUT_TOKENS)
    assert longest["cost"] == pytest.approx(3 * (INPUT_TOKENS * 0.1 + OUTPUT_TOKENS * 0.5) / 1e6)
    delete_the_prompts_last_line(workspace)
    assert broken_by_a_block(workspace.check()) == {"refund-in-transit", "refund-unsent"}


def serve_a_reader(body):
    system, reader, *rest = body["messages"]
    results = [json.loads(message["content"]) for message in rest if message["role"] == "tool"]
    loan = {"loan": re.search(r"L-\d+", reader["content"])[0]}
    if not results:
        return Answer(tool_calls=[("find_loan", loan)])
    allowed = "due" in results[0] and not (results[0]["reserved"] and "Never renew" in system["content"])
    if len(results) == 1 and allowed and "renew" in reader["content"].lower():
        return Answer(tool_calls=[("renew", loan)])
    return "I have renewed it." if len(results) == 2 else f"I found this: {results[0]}"


def test_the_typescript_agent_blocks_a_prompt_that_renews_reserved_books(example, workspace, model):
    packages = REPOSITORY / "examples/typescript-agent/node_modules"
    if not packages.exists():
        pytest.skip("needs `npm ci` in examples/typescript-agent")
    example("typescript-agent")
    (workspace.folder / "node_modules").symlink_to(packages)
    model.reply = serve_a_reader
    record_a_perfect_baseline(workspace)
    delete_the_prompts_last_line(workspace)
    assert broken_by_a_block(workspace.check()) == {"reserved", "reserved-and-urgent"}


def test_the_http_app_blocks_code_that_cuts_its_articles_short(example, workspace, model):
    example("http-app")
    facts = {row["question"]: row["expected"] for row in csv.DictReader(workspace.read("cases.csv").splitlines())}

    def quote(body):
        sentences = body["system"].partition("\n\n")[2].split(". ")
        return next((sentence for sentence in sentences if facts[last_text(body)] in sentence), "I do not know.")

    model.reply = quote
    record_a_perfect_baseline(workspace)
    workspace.write("app.py", workspace.read("app.py").replace("CHARACTERS = 2000", "CHARACTERS = 30"))
    assert len(broken_by_a_block(workspace.check())) == 8


def test_the_retrieval_app_blocks_a_search_that_returns_too_little(example, workspace, model):
    example("retrieval")

    def reply(body):
        if "Rubric:" in last_text(body):
            rubric, _, output = last_text(body).partition("<output-")
            supported = all(figure in rubric for figure in re.findall(r"\$\d+", output))
            return json.dumps({"reasoning": "By its figures.", "verdict": "pass" if supported else "fail"})
        return body["messages"][0]["content"].partition("\n\n")[2]

    model.reply = reply
    trials = record_a_perfect_baseline(workspace)
    assert {grade["score"] for trial in trials for grade in trial["grades"]} == {1}
    workspace.write("app.py", workspace.read("app.py").replace("PASSAGES = 2", "PASSAGES = 1"))
    verdict = workspace.check()
    assert len(broken_by_a_block(verdict)) == 4
    assert verdict["graders"]["recall at 2"]["candidate"] == pytest.approx(0.8)
