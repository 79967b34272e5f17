import json

import yaml

from tests.support.action import BAD, act, route, suite_files
from tests.support.model_server import last_text
from tests.support.workspace import jsonl


def says(verdict):
    return json.dumps({"reasoning": "so", "verdict": verdict})


def judge_file(model, **settings):
    return yaml.safe_dump({"model": "openai/judge", "base_url": model.url, "rubric": "Good for {{ text }}?"} | settings)


def test_the_monthly_recheck_fails_once_a_judge_has_drifted(hub, model, workspace):
    files = suite_files(model, graders=[{"type": "judge", "judge": "tone.yaml"}])
    model.reply = lambda body: says("fail" if "rude" in last_text(body) else "pass")
    rows = [{"text": f"q{n}", "output": ["rude", "kind"][n % 2], "label": ["fail", "pass"][n % 2]} for n in range(100)]
    files |= {"tone.yaml": judge_file(model), "labels.jsonl": jsonl(rows)}
    for name, content in files.items():
        workspace.write(name, content)
    assert workspace.call("calibrate", "tone.yaml", "--labels", "labels.jsonl", "--test").code == 0
    sha = hub.commit("main", files | {"tone.calibration.json": workspace.read("tone.calibration.json")})

    def recheck():
        return act(hub.job("schedule", permissions={"contents": "read"}), {"recheck-judges": True})

    steady = recheck()
    model.reply = lambda body: says("pass")
    drifted = recheck()
    assert (steady.exit_code, drifted.exit_code) == (0, 1), drifted.log
    assert "drifted" in drifted.summary
    assert (hub.statuses(sha), hub.artifacts) == ([], {})


def test_a_pairwise_judge_rates_each_variant_in_both_orders(hub, model):
    def reply(body):
        if body["model"] != "judge":
            return route(body)
        first = last_text(body).partition("<first")[2].partition("</first")[0]
        return says("first" if "ticket 19" in last_text(body) or "other" not in first else "second")

    files = suite_files(model) | {"pair.yaml": judge_file(model, pairwise=True), "bad.md": BAD}
    model.reply = reply
    hub.commit("main", files)
    step = act(hub.job("workflow_dispatch"), {"prompts": "bad.md", "judge": "pair.yaml"})
    assert all(cell in step.summary for cell in ("| Judged better / tied / worse |", "| 0 / 19 / 1 |")), step.log
    assert sum(request["model"] == "judge" for request in model.requests) == 4
