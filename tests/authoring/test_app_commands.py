"""`init` and `doctor` suggest `setup` and `start`."""

import json

from tests.support.workspace import numbered, wrong_on

PACKAGE = json.dumps({"scripts": {"build": "tsc", "start": "node dist/server.js"}}, indent="\t")


def test_init_writes_the_projects_commands_as_comments(workspace):
    workspace.write("package.json", PACKAGE)
    workspace.write("pnpm-lock.yaml", "")
    workspace.write("app.py", wrong_on([]))
    assert "`setup`" in workspace.call("init", "--python", "app.py:answer").printed
    assert '  # setup: "pnpm run build"\n  # start: "pnpm run start"\n' in workspace.read("evalfence.yaml")


def test_doctor_says_what_a_service_needs_for_its_base(workspace):
    workspace.write("Procfile", "web: uvicorn app:api --port $PORT\r\n")
    workspace.cases(numbered(3))
    workspace.configure(target={"http": "http://127.0.0.1:8000/"})
    printed = " ".join(workspace.call("doctor").printed.split())
    assert "cannot be evaluated" in printed
    assert "start: uvicorn app:api --port $PORT" in printed

    workspace.configure(target={"http": "http://127.0.0.1:${PORT}/", "start": "serve"})
    printed = workspace.call("doctor").printed
    assert "PORT" not in printed
    assert "cannot be evaluated" not in printed
