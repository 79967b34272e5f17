import pytest

from tests.report.test_formats import PIECES, Page
from tests.support.action import BAD, GOOD, KEY, TICKETS, act, propose, recorded, route, suite_files
from tests.support.model_server import error, last_text
from tests.support.workspace import app, config, jsonl, numbered

HOSTILE = " ".join(PIECES)


def regression(hub, model, cases, wrong, inputs=None):
    files = suite_files(model) | {"cases.jsonl": jsonl(cases)}
    model.reply = lambda body: wrong if b"Ignore" in body.raw else route(body)
    hub.commit("main", files)
    hub.commit("feature", {"prompt.md": BAD})
    pr = hub.open_pr("feature")
    job = hub.job("pull_request", pr)
    run = act(job, inputs)
    assert run.exit_code == 1, run.log
    return job, run, hub.comments(pr)[0].body


def test_hostile_outputs_ids_and_categories_stay_text(hub, model):
    cases = [
        TICKETS[0] | {"id": f"{n}{piece}x", "text": f"billing {n}", "category": f"c{PIECES[n // 2 * 2]}x"}
        for n, piece in enumerate(PIECES)
    ]

    job, run, comment = regression(hub, model, cases, HOSTILE)

    page = Page.of_markdown(comment)
    assert page.mentions == []
    assert all(link.endswith(f"/runs/{job.run_id}#artifacts") for link in page.links)
    assert "img" not in page.tags
    assert len(page.comments) == 2  # the marker, and the content's tag
    assert {command.name for command in run.commands} <= {"error", "add-mask"}


def test_case_text_can_be_kept_out_of_all_that_is_shown(hub, model):
    cases = [ticket | {"text": f"billing private-input {n}", "expected": "billing"} for n, ticket in enumerate(TICKETS)]
    cases = [case | {"category": "all"} for case in cases]

    _, run, comment = regression(hub, model, cases, "private-output", {"case-text": False})

    shown = [comment, run.log, run.summary, str(run.outputs), *(status.description for status in hub.all_statuses)]
    assert "`t0`" in comment
    assert [text for text in shown if "private-" in text or "billing" in text] == []


def test_case_text_does_not_show_through_a_crash(hub):
    source = "def answer(inputs):\n    raise ValueError(f'{inputs}\\n{inputs}')\n"
    cases = jsonl(numbered(3, text="private-input"))
    hub.commit("main", {"evalfence.yaml": config(), "cases.jsonl": cases, "app.py": source})

    run = act(hub.job("push"), {"case-text": False})

    assert "failed on every case" in run.log
    assert "private-" not in run.log + run.summary


def published(hub, run):
    """The log holds the annotations."""
    comments = [comment.body for comment in hub.all_comments.values()]
    statuses = [status.description for status in hub.all_statuses]
    return "\n".join([run.log, run.summary, str(run.outputs), *comments, *statuses])


@pytest.mark.parametrize("event", ["push", "pull_request", "pull_request with no baseline"])
def test_case_text_does_not_show_through_a_providers_refusal(hub, model, event):
    if event == "pull_request":
        recorded(hub, model)
    else:
        hub.commit("main", suite_files(model))
    model.reply = lambda body: error(400, "invalid_request_error", f"private-echo of {last_text(body)}")
    job = hub.job("push") if event == "push" else hub.job("pull_request", propose(hub, {"prompt.md": BAD}))

    run = act(job, {"case-text": False})

    assert run.exit_code == 3
    assert "The run stopped with an error" in run.summary
    assert "error" in [command.name for command in run.commands]
    assert "private-echo" not in published(hub, run)
    assert any(b"private-echo" in each.files.get("verdict.json", b"") for each in hub.artifacts.values())


@pytest.mark.parametrize(
    ("inputs", "secrets", "said"),
    [({}, {}, "Set the environment variable MODEL_KEY"), ({"max-cost": 1}, {"MODEL_KEY": KEY}, "A limit on cost")],
)
def test_a_stop_that_quotes_nothing_stays_readable_without_case_text(hub, model, inputs, secrets, said):
    hub.commit("main", suite_files(model))

    run = act(hub.job("push"), {"case-text": False} | inputs, secrets=secrets)

    assert said in run.log


def everything_kept(hub, job, run):
    yield from (run.log, run.summary, str(run.outputs))
    yield from (comment.body for comment in hub.all_comments.values())
    yield from (status.description for status in hub.all_statuses)
    for artifact in hub.artifacts.values():
        yield from (content.decode() for content in artifact.files.values())
    for folder in (job.folder / "runner_temp", job.workspace / ".evalfence"):
        yield from (path.read_bytes().decode(errors="replace") for path in folder.rglob("*") if path.is_file())


def test_a_key_that_a_model_echoes_is_kept_nowhere(hub, model):
    job, run, comment = regression(hub, model, TICKETS, f"Your key is {KEY}")

    assert "Your key is ***" in comment
    assert not any(KEY in text for text in everything_kept(hub, job, run))


LEAK = "raise RuntimeError(os.environ['MODEL_KEY'])\n"
CUT_IN_TWO = "raise RuntimeError('x' * 10 + (os.environ['MODEL_KEY'] + ' ') * 200)\n"


@pytest.mark.parametrize(
    ("base", "change"),
    [
        (app("'right'"), f"import os\ndef answer(inputs):\n    {CUT_IN_TWO}"),
        (app("'right'"), f"import os\n{LEAK}"),
        pytest.param(
            f"import os\n{LEAK}",
            app("'right'"),
        ),
    ],
    ids=["in a long error", "as the change is imported", "as the base is imported"],
)
def test_a_key_that_a_target_raises_is_kept_nowhere(hub, base, change):
    hub.commit("main", {"evalfence.yaml": config(), "cases.jsonl": jsonl(numbered(3)), "app.py": base})
    hub.commit("feature", {"app.py": change})
    job = hub.job("pull_request", hub.open_pr("feature"))

    run = act(job)

    assert "RuntimeError" in run.log
    assert not any(KEY[:9] in text for text in everything_kept(hub, job, run))


@pytest.mark.parametrize("path", ["../outside.png", "link.png", ".git/inside.png", "{outside}"])
@pytest.mark.parametrize("use", ["attachment", "include", "schema", "grader"])
def test_no_path_in_a_case_or_prompt_leaves_the_repository(workspace, model, path, use):
    outside = workspace.folder / "outside.png"
    outside.write_text("{}")
    workspace.folder /= "repository"
    workspace.write(".git/inside.png", "{}")
    (workspace.folder / "link.png").symlink_to(outside)
    path = path.format(outside=outside)
    graders = {"schema": {"type": "json_schema", "schema": path}, "grader": {"type": "python", "function": f"{path}:f"}}
    workspace.cases([TICKETS[0] | {"file": path, "graders": [graders[use]] if use in graders else []}])
    prompt = "{% include file %}" if use == "include" else GOOD
    workspace.prompted(model, prompt, target={"attach": ["file"] * (use == "attachment")})

    assert "outside the repository" in workspace.refusal()
    assert model.requests == []
