"""A repository with a suite on the stand-in GitHub, and the Action run as a process in its jobs."""

from tests.support.model_server import last_text
from tests.support.workspace import COMMAND, config, jsonl

KEY = "sk-test-0123456789abcdef"
GOOD, REWORDED, BAD = "Route: {{ text }}", "Route this: {{ text }}", "Ignore refunds. Route: {{ text }}"
TICKETS = [
    {"id": f"t{n}", "text": f"{kind} ticket {n}", "expected": kind, "category": kind}
    for n, kind in enumerate(["billing"] * 10 + ["delivery"] * 8 + ["refund"] * 2)
]


def route(body):
    """A model that gets every ticket right, except those of a kind that the prompt says to ignore."""
    instruction, _, ticket = last_text(body).rpartition(": ")
    kind = ticket.split()[0]
    return "other" if f"Ignore {kind}" in instruction else kind


def suite_files(model, **settings):
    model.reply = route
    target = {"model": "openai/m", "base_url": model.url, "api_key_env": "MODEL_KEY", "prompt": "prompt.md"}
    return {
        "evalfence.yaml": config(**{"name": "tickets", "target": target} | settings),
        "cases.jsonl": jsonl(TICKETS),
        "prompt.md": GOOD,
    }


def act(job, inputs=None, **options):
    return job.run([*COMMAND, "action"], inputs, **{"secrets": {"MODEL_KEY": KEY}} | options)


def recorded(hub, model, branch="main", **settings):
    """Puts the suite on the branch and records its baseline."""
    hub.commit(branch, suite_files(model, **settings))
    step = act(hub.job("push", branch))
    assert step.exit_code == 0, step.log
    model.requests.clear()


def propose(hub, files, head="feature", base="main"):
    hub.commit(head, files, parent=base)
    return hub.open_pr(head, base)


def gate(hub, pr, inputs=None, **event):
    return act(hub.job("pull_request", pr, **event), inputs)


def calls(model):
    """Since the last look."""
    count = len(model.requests)
    model.requests.clear()
    return count


def state(hub, sha, suite="tickets"):
    return hub.statuses(sha, f"evalfence / {suite}")[0].state


def baselines(hub):
    return [artifact for artifact in hub.artifacts.values() if artifact.name.startswith("evalfence-baseline")]
