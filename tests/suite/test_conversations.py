"""Cases that script several turns, through the command line."""

import json
import shutil
import sys

import pytest

from tests.support.model_server import Answer, error, last_text
from tests.support.workspace import app

PRICE = {"input": 1000, "output": 1000}  # a call of the loopback model costs $0.03
REMEMBERS = app("' '.join(turn['content'] for turn in inputs['messages'] if turn['role'] == 'user')")


def talks(count=1, **fields):
    """Conversations whose right answer is all that the user has said."""
    return [
        {"id": f"c{n}", "user_turns": [{"message": f"a{n}", "expected": f"a{n}"}, "b", "c"], "expected": f"a{n} b c"}
        | fields
        for n in range(count)
    ]


def all_said(body):
    return " ".join(message["content"] for message in body["messages"] if message["role"] == "user")


def trials(workspace, count=1):
    return workspace.record_failing("--trials", count)["cases"][0]["trials"]


def scores(trial):
    return {grade["grader"]: grade["score"] for grade in trial["grades"]}


def test_a_model_is_sent_its_own_earlier_answers_and_the_system_prompt_once(workspace, model):
    model.reply = all_said
    workspace.cases(talks(plan="pro"))
    workspace.write("system.md", "Plan: {{ plan }}")
    workspace.prompted(model, "{{ message }}", target={"system": "system.md", "price": PRICE})
    run = workspace.record("--trials", "1")
    sent = [(message["role"], message["content"]) for message in model.requests[-1]["messages"]]
    turns = [("user", "a0"), ("assistant", "a0"), ("user", "b"), ("assistant", "a0 b"), ("user", "c")]
    assert sent == [("system", "Plan: pro"), *turns]
    [trial] = run["cases"][0]["trials"]
    assert scores(trial) == {"exact, turn 1": 1, "exact, turn 3": 1}
    assert [turn["value"] for turn in trial["output"]["turns"]] == ["a0", "a0 b", "a0 b c"]
    assert trial["output"]["cost"] == pytest.approx(0.09)
    assert run["bill"]["target"] == {"calls": 3, "cost": pytest.approx(0.09)}


def test_half_a_character_in_a_tool_call_does_not_stop_the_next_turn(workspace, model):
    model.reply = lambda body: Answer(tool_calls=[("search", {"for": "é\ud83d"})])
    workspace.cases(talks())
    workspace.prompted(model, "{{ message }}")
    assert len(trials(workspace)[0]["output"]["turns"]) == 3
    assert model.requests[-1]["messages"][1]["content"] == 'Tool call: search({"for": "é?"})'


def test_a_turn_that_breaks_blocks_and_is_named_though_another_already_failed(workspace):
    workspace.cases([*talks(10), {"id": "single", "messages": [], "expected": ""}])
    workspace.configure()
    workspace.write(
        "app.py", REMEMBERS + "    \nfull = answer\nanswer = lambda i: full(i) if i.get('history') else ''\n"
    )
    workspace.record()
    workspace.write("app.py", app("''"))
    assert workspace.check()["verdict"] == "block"
    assert "exact, turn 3" in workspace.read("comment.md")


def test_the_comment_shows_the_conversation_and_the_turn_that_failed(workspace):
    workspace.cases(talks(6))
    workspace.configure()
    workspace.write("app.py", REMEMBERS)
    workspace.record()
    workspace.write("app.py", app("inputs['message']"))
    assert workspace.check()["verdict"] == "block"
    comment = workspace.read("comment.md")
    assert all(f"user, turn {number}" in comment for number in (1, 2, 3))
    assert any(line.split() == ["+", "c"] for line in comment.splitlines())
    assert "exact, turn 3: " in comment
    assert "exact, turn 1: " not in comment


def test_a_forbidden_call_in_an_early_turn_fails_the_case(workspace, model):
    model.reply = lambda body: Answer("", [("wipe", {})]) if last_text(body) == "b" else all_said(body)
    workspace.cases(talks())
    workspace.prompted(model, "{{ message }}", graders=[{"type": "tool_calls", "value": "wipe", "negate": True}])
    [trial] = trials(workspace)
    assert list(scores(trial).values()) == [1, 0, 1]
    assert model.requests[-1]["messages"][3] == {"role": "assistant", "content": "Tool call: wipe({})"}


def test_graders_of_one_turn(workspace):
    turns = [{"message": "a", "graders": {"type": "contains", "value": "b", "name": "own"}}, {"message": "b"}]
    workspace.cases([{"user_turns": turns}])
    workspace.write("app.py", REMEMBERS)
    workspace.configure(graders=[{"type": "exact", "value": "a b", "turn": "last"}])
    assert scores(trials(workspace)[0]) == {"exact": 1, "own, turn 1": 0}


def judge_conversations(workspace, model, **grader):
    model.reply = lambda _: json.dumps({"reasoning": "Fine.", "verdict": "pass"})
    workspace.cases(talks())
    workspace.write("app.py", REMEMBERS)
    judge = {"model": "openai/m", "base_url": model.url, "rubric": "Is {{ message }} met in {{ result.conversation }}?"}
    workspace.write("judge.yaml", json.dumps(judge))
    short = {"type": "length", "max_words": 2, "name": "short"}
    workspace.configure(graders=[short, {"type": "judge", "judge": "judge.yaml", "trust": "unchecked"} | grader])


def test_a_judge_of_the_last_turn_reads_the_whole_conversation_and_is_paid_once(workspace, model):
    judge_conversations(workspace, model, turn="last")
    assert "1 judge call" in workspace.call("run", "--dry-run", "--trials", "1").printed
    trials(workspace)
    [request] = model.requests
    assert "Is c met" in last_text(request)
    assert all(text in last_text(request) for text in ('"a0"', '"b"', '"a0 b"', '"a0 b c"'))
    workspace.drop_cache()
    workspace.call("check", "--baseline", "baseline.json", "--trials", "1")
    assert len(model.requests) == 1


def test_a_judge_is_skipped_only_on_the_turn_that_failed(workspace, model):
    judge_conversations(workspace, model, skip_if_failed="short")
    judged = [name for name in scores(trials(workspace)[0]) if name.startswith("judge")]
    assert judged == ["judge, turn 1", "judge, turn 2"]


def test_the_ai_sdk_s_messages_can_be_sent(workspace, model):
    model.reply = lambda body: (200, json.dumps(" ".join(each["parts"][0]["text"] for each in body["messages"][::2])))
    workspace.cases(talks())
    workspace.configure(target={"http": model.url, "body": {"messages": "{{ ui_messages }}"}})
    assert trials(workspace)[0]["score"] == 1


def test_a_weaker_grader_does_not_carry_a_worse_turn(workspace):
    workspace.cases(talks(10))
    workspace.write("app.py", REMEMBERS)
    workspace.configure()
    workspace.record()
    workspace.write("app.py", REMEMBERS.rstrip() + " + ' and more' * bool(inputs['history'])\n")
    workspace.configure(graders=[{"type": "contains"}])
    verdict = workspace.check()
    assert verdict["verdict"] == "block"
    assert "base's graders" in verdict["reasons"][0]


def test_a_floor_on_a_grader_holds_for_its_lowest_turn(workspace):
    workspace.cases(talks(10))
    workspace.write("app.py", REMEMBERS.rstrip() + " if inputs['history'] or inputs['message'] < 'a5' else ''\n")
    workspace.configure(gate={"graders": {"exact": {"min_score": 0.6}}})
    assert "`exact` is 50% on 10 cases, under its floor" in workspace.call("run").printed


def test_each_turn_is_labelled_as_the_judge_sees_it(workspace, model):
    judge_conversations(workspace, model)
    workspace.cases([{"user_turns": ["a0", "b"]}])
    workspace.record("--trials", "1")
    done = workspace.call("label", "baseline.json", stdin="p\n" * 3)
    rows = [json.loads(line) for line in workspace.read("labels.jsonl").splitlines()]
    found = sorted((row["message"], row["output"], len(row["result.conversation"])) for row in rows)
    assert found == [("a0", "a0", 2), ("b", "a0 b", 4)], done.printed


IN_MEMORY = """
import os, time
sessions = {}

def answer(message, session_id):
    time.sleep(0.06)  # long enough for more workers to start
    if message == "exit":
        os._exit(1)
    if message == "hang":
        time.sleep(60)
    sessions.setdefault(session_id, []).append(message)
    return " ".join(sessions[session_id])
"""
IN_NODE_S_MEMORY = """
const sessions = {};
export function answer({ message, session_id }) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60);
  (sessions[session_id] ??= []).push(message);
  return sessions[session_id].join(" ");
}
"""


@pytest.mark.parametrize(
    ("kind", "file", "source"),
    [
        ("python", "app.py", IN_MEMORY),
        pytest.param(
            "node", "app.mjs", IN_NODE_S_MEMORY, marks=pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
        ),
    ],
    ids=["python", "node"],
)
def test_a_function_can_keep_each_session_in_its_memory(workspace, kind, file, source):
    workspace.cases(talks(10))
    workspace.write(file, source)
    workspace.configure(target={kind: f"{file}:answer"})
    run = workspace.record("--trials", "2")
    assert [trial["score"] for entry in run["cases"] for trial in entry["trials"]] == [1] * 20


@pytest.mark.parametrize("fault", ["exit", "hang"])
def test_a_turn_that_ends_its_process_fails_no_other_conversation(workspace, fault):
    workspace.cases([{"id": "bad", "user_turns": ["a", fault], "expected": "x"}, *talks(10)])
    workspace.write("app.py", IN_MEMORY)
    workspace.configure(target={"python": "app.py:answer", "timeout": 2})
    run = workspace.record("--trials", "1", "--concurrency", "2")
    assert [entry["trials"][0]["score"] for entry in run["cases"]] == [0] + [1] * 10
    assert run["cases"][0]["trials"][0]["error"].startswith("turn 2: ")


def test_a_crash_names_its_turn_and_ends_the_conversation(workspace):
    workspace.cases([*talks(), {"message": "a", "expected": ""}])
    workspace.write("app.py", "import json, sys\nassert json.load(sys.stdin)['message'] != 'b'\n")
    workspace.configure(target={"command": [sys.executable, "-S", "app.py"]})
    run = workspace.record_failing("--trials", "1")
    [trial] = run["cases"][0]["trials"]
    assert (trial["score"], trial["error"][:8], run["bill"]["target"]["calls"]) == (0, "turn 2: ", 3)


@pytest.mark.usefixtures("quick_retries")
def test_an_outage_in_one_turn_is_unscored(workspace, model):
    model.reply = lambda body: error(503, "busy") if body["message"] == "a0" else (200, "x")
    workspace.cases(talks(2))
    workspace.configure(target={"http": model.url})
    workspace.call("run", "--out", "run.json", "--shard", "1/1", "--trials", "1")
    [trial] = workspace.json("run.json")["cases"][0]["trials"]
    assert (trial["score"], trial["error"][:8]) == (None, "turn 1: ")


def test_each_trial_of_a_service_has_its_own_session_and_cookies(workspace, model):
    sessions = {}

    def reply(body):
        cookies = dict(pair.split("=") for pair in body.headers["cookie"].split("; "))
        assert cookies.pop("login") == "me"
        assert cookies == ({"sid": body["session"]} if body["thread"] else {})
        said = sessions.setdefault(body["session"], [])
        said.append(body["text"])
        headers = {"set-cookie": f"sid={body['session']}; HttpOnly"} if len(said) == 1 else {}
        return 200, {"answer": " ".join(said), "thread": "t1"}, headers

    model.reply = reply
    workspace.cases(talks())
    body = {"text": "{{ message }}", "session": "{{ session_id }}", "thread": "{{ last_reply.thread | default('') }}"}
    workspace.configure(target={"http": model.url, "body": body, "output": "answer", "headers": {"Cookie": "login=me"}})
    assert [trial["score"] for trial in trials(workspace, 3)] == [1, 1, 1]
    assert len(sessions) == 3


def test_answers_are_reused_and_an_edited_expectation_is_only_regraded(workspace, model):
    model.reply = all_said
    workspace.cases(talks(4))
    workspace.prompted(model, "{{ message }}")
    workspace.record()
    assert len(model.requests) == 36
    workspace.record()  # from the cache
    workspace.drop_cache()
    edited = talks(4)
    edited[0]["user_turns"][0]["expected"] = "other"
    workspace.cases(edited)
    workspace.check("--out", "run.json")
    assert len(model.requests) == 36
    assert scores(workspace.json("run.json")["cases"][0]["trials"][0]) == {"exact, turn 1": 0, "exact, turn 3": 1}
    edited[1]["user_turns"][1] = "B"
    workspace.cases(edited)
    workspace.check("--trials", "1")
    assert len(model.requests) == 39


def test_the_baseline_is_replayed_turn_by_turn_with_its_own_prompt(workspace, model):
    model.reply = lambda body: "lost" if "!" in all_said(body) else all_said(body)
    workspace.cases(talks(6))
    workspace.prompted(model, "{{ message }}")
    workspace.record("--trials", "1")
    model.requests.clear()
    workspace.write("prompt.md", "{{ message }}!")
    assert workspace.check()["verdict"] == "block"
    replayed = [body for body in model.requests if all_said(body) == "a0 b c"]
    assert replayed
    assert replayed[0]["messages"][3] == {"role": "assistant", "content": "a0 b"}


def test_a_dry_run_and_the_budget_count_each_turn(workspace, model):
    model.reply = all_said
    workspace.cases(talks(2))
    workspace.prompted(model, "{{ message }}", target={"price": PRICE})
    assert "6 calls" in workspace.call("run", "--dry-run", "--trials", "1").printed
    assert not model.requests
    assert workspace.call("run", "--max-cost", "0.1").code == 3
    assert len(model.requests) == 3


def test_a_secret_in_an_early_turn_is_graded_and_not_stored(workspace, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "0123456789abcdefXYZ")
    workspace.cases([{"user_turns": ["a", "b"]}])
    workspace.write("app.py", app("'fine' if inputs['history'] else os.environ['SHOP_API_KEY']"))
    workspace.configure(graders=[{"type": "regex", "pattern": "XYZ", "negate": True}])
    assert list(scores(trials(workspace)[0]).values()) == [0, 1]
    assert "abcdefXYZ" not in workspace.read("baseline.json")


def test_a_cell_holds_turns_as_yaml_or_split_text(workspace):
    workspace.write("app.py", REMEMBERS)
    workspace.write("cases.csv", 'User Turns,expected\n"[{message: a, expected: a}, b]",a b\n')
    workspace.configure(cases="cases.csv")
    assert scores(trials(workspace)[0]) == {"exact, turn 1": 1, "exact, turn 2": 1}
    workspace.write("cases.csv", "chat,expected\na | b,a b\n")
    workspace.configure(cases={"path": "cases.csv", "columns": {"user_turns": "chat"}, "split": {"user_turns": "|"}})
    assert scores(trials(workspace)[0]) == {"exact, turn 2": 1}


def test_an_input_named_turns_stays_an_input(workspace):
    turns = [{"message": "a", "expected": "a"}]
    workspace.cases([{"turns": turns, "messages": ["x"], "expected": json.dumps([turns, ["x"]])}])
    workspace.write("app.py", app("json.dumps([inputs['turns'], inputs['messages']])"))
    workspace.configure()
    assert trials(workspace)[0]["score"] == 1
    assert "If you meant `user_turns`" in workspace.call("run").printed


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ({"user_turns": []}, "not a list of 1 to 100"),
        ({"user_turns": "hello"}, "not a list of 1 to 100"),
        ({"user_turns": ["a", {"expected": "b"}]}, "turn 2 has no input"),
        ({"user_turns": [{"role": "user", "content": "a"}]}, "only what the user says"),
        ({"user_turns": [{"message": "a", "critical": True}]}, "only a whole case"),
        ({"user_turns": [{"message": "a", "expect": "b"}]}, "Write `expected`"),
        ({"user_turns": [{"message": "a", "expected": "b"}], "expected": "c"}, "Remove one"),
        ({"user_turns": ["a", "b"]}, "nothing to compare with"),
        ({"user_turns": ["a"], "expected": "a", "session_id": "s"}, "which evalfence fills"),
        ({"user_turns": ["a"], "expected": "a", "graders": {"type": "exact", "turn": 2}}, "no turn 2"),
    ],
)
def test_a_mistake_in_a_script_is_refused_with_its_line(workspace, case, message):
    workspace.cases([case])
    workspace.write("app.py", REMEMBERS)
    workspace.configure()
    refusal = workspace.refusal()
    assert "cases.jsonl:1" in refusal
    assert message in refusal


def test_a_prompt_that_cannot_carry_the_turns_is_refused_before_any_call(workspace, model):
    workspace.cases(talks())
    workspace.prompted(model, "Hello")
    assert "every turn sends the model the same message" in workspace.refusal()
    workspace.cases([{"user_turns": [{"question": "a"}, "b"], "expected": "b"}])
    workspace.prompted(model, "{{ question }}")
    assert "turn 2: prompt.md needs a value" in workspace.refusal()
    assert not model.requests
