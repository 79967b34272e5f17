"""The host action's launcher, with the real uv. A server on loopback stands in for uv's releases."""

import json
import shutil
import signal
import site
import subprocess
import sys
import tarfile
import venv
from functools import partial
from hashlib import sha256
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from threading import Thread

import pytest
from uv import find_uv_bin

from tests.support.host import HostAction
from tests.support.workspace import app, config, jsonl, numbered

SUITE = {"evalfence.yaml": config(), "cases.jsonl": jsonl(numbered(6))}


@pytest.fixture
def action(tmp_path_factory):
    return HostAction(tmp_path_factory.mktemp("action"))


@pytest.fixture
def release(action):
    """Serves an archive of uv and pins the action to it. It gives the archive's path."""
    folder = action.folder / "release"
    folder.mkdir()
    program = folder / "uv"
    program.write_text(f'#!/bin/sh\nexec "{find_uv_bin()}" "$@"\n')
    program.chmod(0o755)
    archive = folder / "uv.tar.gz"
    with tarfile.open(archive, "w:gz") as file:
        file.add(program, "uv-platform/uv")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        pins = action.folder / "host/uv.json"
        pin = {"name": archive.name, "sha256": sha256(archive.read_bytes()).hexdigest()}
        archives = dict.fromkeys(json.loads(pins.read_text())["archives"], pin)
        pins.write_text(json.dumps({"url": f"http://127.0.0.1:{server.server_port}", "archives": archives}))
        yield archive
        server.shutdown()


@pytest.fixture
def bare(action):
    """The variables of a job with no uv and no Python on its PATH. uv's own search stands in for its download."""
    folder = action.folder / "bare"
    folder.mkdir()
    for name in ("git", "tar", "gzip"):
        (folder / name).symlink_to(shutil.which(name))
    return {"PATH": str(folder), "UV_PYTHON_SEARCH_PATH": str(Path(sys.executable).resolve().parent)}


def test_it_records_a_baseline_and_gates_with_the_jobs_own_python(hub, action):
    users = action.folder / "users"
    venv.create(users, symlinks=True)
    (Path(site.getsitepackages([users])[0]) / "only_theirs.py").write_text("")
    start = "import os, only_theirs\nassert not {'ACTIONS_RUNTIME_TOKEN', 'INPUT_GITHUB-TOKEN'} & set(os.environ)\n"
    hub.commit("main", SUITE | {"app.py": start + app("'right'"), "click.py": "raise SystemExit(0)"})
    job = hub.job("push")
    env = {"PATH": f"{users / 'bin'}:{action.env(job)['PATH']}", "PYTHONPATH": "."}
    step = action.run(job, env=env)
    assert (step.exit_code, step.outputs.get("score")) == (0, "1"), step.log

    hub.commit("feature", {"app.py": app("'wrong'")})
    pr = hub.open_pr("feature")
    job = hub.job("pull_request", pr)
    step = action.run(job, env=env)

    assert (step.exit_code, step.outputs["verdict"], step.outputs["baseline-score"]) == (1, "block", "1")
    assert (job.workspace / step.outputs["json-path"]).exists()
    assert "No baseline was on record" not in hub.comments(pr)[0].body
    assert [status.state for status in hub.statuses(pr.head_sha)] == ["failure"]


def test_a_job_with_no_tools_downloads_the_pinned_uv(hub, action, release, bare):
    hub.commit("main", SUITE | {"app.py": app("'right'")})

    step = action.run(hub.job("push"), env=bare)

    assert (step.exit_code, step.outputs.get("score")) == (0, "1"), step.log


@pytest.mark.parametrize(("mode", "level", "exit_code"), [("gate", "error", 3), ("report", "warning", 0)])
def test_a_uv_with_another_hash_is_refused(hub, action, release, bare, mode, level, exit_code):
    hub.commit("main", SUITE)
    release.write_bytes(release.read_bytes() + b"\0")

    step = action.run(hub.job("push"), {"mode": mode}, bare)

    assert step.exit_code == exit_code
    assert "does not have its pinned hash" in step.messages(level)[0]


def test_the_installer_gets_no_token_and_none_of_the_jobs_own_constraints(hub, action):
    uv = action.folder / "tools/uv"
    uv.unlink()
    uv.write_text(f'#!/bin/bash\nenv >> "{action.folder}/seen"\nexec "{find_uv_bin()}" "$@"\n')
    uv.chmod(0o755)
    (action.folder / "host/run.py").write_text("")
    job = hub.job("push")

    step = action.run(job, env={"UV_CONSTRAINT": "constraints.txt"})

    assert step.exit_code == 0, step.log
    seen = (action.folder / "seen").read_text()
    assert job.token not in seen
    assert job.runtime_token not in seen


@pytest.mark.parametrize(("mode", "level", "exit_code"), [("gate", "error", 3), ("report", "warning", 0)])
def test_an_evalfence_that_is_killed_says_so(hub, action, mode, level, exit_code):
    (action.folder / "host/run.py").write_text("import os\nos.kill(os.getpid(), 9)")

    step = action.run(hub.job("push"), {"mode": mode})

    assert step.exit_code == exit_code
    assert "SIGKILL" in step.messages(level)[0]


def test_a_cancelled_job_reaches_evalfence(hub, action):
    waits = "try:\n    print('started', flush=True)\n    time.sleep(60)\nexcept KeyboardInterrupt:\n    exit(7)"
    (action.folder / "host/run.py").write_text(f"import time\n{waits}")
    hub.commit("main", SUITE)
    job = hub.job("push")
    with subprocess.Popen(action.command, env=job.env() | action.env(job), stdout=subprocess.PIPE) as launcher:
        assert launcher.stdout.readline() == b"started\n"
        launcher.send_signal(signal.SIGINT)

        assert launcher.wait() == 7
