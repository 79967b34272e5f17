"""A base that is evaluated on the spot runs its own code with all that it needs, in the CLI and in the Action."""

import json
import os
import shutil
import site
import socket
import subprocess
import sys
import venv
from contextlib import contextmanager
from dataclasses import dataclass

import pytest

from tests.support.action import act
from tests.support.workspace import Workspace, app, config, jsonl, numbered, wrong_on

PYTHON = {"python": "app.py:answer"}
RIGHT = wrong_on([])
BROKEN = wrong_on(range(4))
NOTE = "# a note\n"
MAIN = "import json, sys\nprint(answer(json.load(sys.stdin)))\n"
SERVICE = """
from http.server import BaseHTTPRequestHandler, HTTPServer
class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        reply = answer(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        self.send_response(200); self.end_headers(); self.wfile.write(reply.encode())
HTTPServer.request_queue_size = 64
server = HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler)
print(server.server_port, flush=True)
server.serve_forever()
"""
CLIENT = "from urllib.request import urlopen\n" + app(
    "urlopen('http://127.0.0.1:' + os.environ['PORT'], json.dumps(inputs).encode()).read().decode()"
)
IGNORED = ".env\n.venv\nindex.json\ndist\nnode_modules\n__pycache__\nverdict.json\ncomment.md\n"


def suite(target, files):
    base = {"evalfence.yaml": config(target=target), "cases.jsonl": jsonl(numbered(8)), ".gitignore": IGNORED}
    return base | files


def write(workspace, files):
    for name, content in files.items():
        workspace.write(name, content)


@dataclass
class Proposed:
    """A change that is checked out in `tree`. `gate` gives its exit code and all that was reported."""

    tree: Workspace
    gate: object


@pytest.fixture
def local(workspace):
    def propose(target, base, change):
        write(workspace, suite(target, base))
        workspace.commit()
        write(workspace, change)

        def gate():
            done = workspace.call("check")
            return done.code, " ".join(done.printed.split())

        return Proposed(workspace, gate)

    return propose


@pytest.fixture
def on_github(hub):
    def propose(target, base, change):
        hub.commit("main", suite(target, base))
        hub.commit("change", change)
        job = hub.job("pull_request", hub.open_pr("change"))

        def gate():
            step = act(job, env={name: os.environ[name] for name in ["PORT"] if name in os.environ})
            return step.exit_code, step.summary + step.log

        return Proposed(Workspace(job.workspace), gate)

    return propose


@pytest.fixture(params=["local", "on_github"])
def propose(request):
    return request.getfixturevalue(request.param)


def virtual_environment(folder):
    venv.create(folder, symlinks=True)
    return Workspace(folder / site.getsitepackages([str(folder)])[0])


@contextmanager
def running_service(tree):
    """Runs the tree's server.py, and gives its port."""
    command = [sys.executable, "server.py"]
    with subprocess.Popen(command, cwd=tree.folder, env=os.environ | {"PORT": "0"}, stdout=subprocess.PIPE) as server:
        try:
            yield server.stdout.readline().decode().strip()
        finally:
            server.kill()


def test_an_ignored_index_is_there_for_the_base(propose):
    source = app("'right' if os.path.exists('index.json') and inputs['n'] >= %d else 'wrong'")
    change = propose(PYTHON, {"app.py": source % 0}, {"app.py": source % 4})
    change.tree.write("index.json", "{}")
    code, report = change.gate()
    assert (code, "from 100% to 50%" in report) == (1, True), report


def test_an_app_that_reads_dotenv_is_not_blocked_for_a_comment(propose):
    source = app("open('.env').read()")
    change = propose(PYTHON, {"app.py": source}, {"app.py": source + NOTE})
    change.tree.write(".env", "right")
    code, report = change.gate()
    assert code == 0, report


@pytest.mark.parametrize(("source", "wanted"), [(RIGHT + NOTE, 0), (BROKEN, 1)], ids=["harmless", "broken"])
class TestEachSideHasItsOwn:
    def test_build(self, propose, source, wanted):
        target = {
            "command": f"{sys.executable} -S dist/app.py",
            "setup": "mkdir -p dist && cat app.py main >dist/app.py",
        }
        change = propose(target, {"app.py": RIGHT, "main": MAIN}, {"app.py": source})
        change.tree.write("dist/app.py", "print('stale')")
        code, report = change.gate()
        assert code == wanted, report

    def test_service(self, propose, source, wanted):
        target = {"http": "http://127.0.0.1:${PORT}/", "start": f"{sys.executable} server.py"}
        change = propose(target, {"server.py": RIGHT + SERVICE}, {"server.py": source + SERVICE})
        code, report = change.gate()
        assert code == wanted, report

    def test_source_behind_an_editable_install(self, propose, source, wanted):
        base = {"app.py": "from core import answer\n" + MAIN, "lib/core.py": RIGHT}
        change = propose({"command": ".venv/bin/python -I app.py"}, base, {"lib/core.py": source})
        virtual_environment(change.tree.folder / ".venv").write("core.pth", f"{change.tree.folder}/lib\n")
        code, report = change.gate()
        assert code == wanted, report


@pytest.mark.parametrize("install", ["path", "finder", "copy"])
def test_an_install_outside_the_working_tree_resolves_to_the_base(local, tmp_path_factory, install):
    folder = tmp_path_factory.mktemp("venv")
    packages = virtual_environment(folder)
    base = {"app.py": "from core import answer\n" + MAIN, "lib/core.py": RIGHT}
    change = local({"command": f"{folder}/bin/python app.py"}, base, {"lib/core.py": BROKEN})
    source = change.tree.folder / "lib"
    finder = (
        "import sys, importlib.util as u; sys.meta_path.append(type('F', (), {'find_spec': staticmethod("
        f"lambda name, *_, u=u: u.spec_from_file_location(name, '{source}/core.py') if name == 'core' else None)}}))"
    )
    copy = {
        "core.py": BROKEN,
        "core-1.dist-info/RECORD": "core.py,,\n",
        "core-1.dist-info/direct_url.json": json.dumps({"url": source.as_uri(), "dir_info": {}}),
    }
    write(packages, {"path": {"core.pth": str(source)}, "finder": {"core.pth": finder}, "copy": copy}[install])
    code, report = change.gate()
    assert (code, "from 100% to 50%" in report) == (1, True), report


@pytest.mark.parametrize("absolute", [False, True])
def test_a_workspace_link_leads_to_the_bases_source(local, absolute):
    base = {"app.py": app("open('node_modules/@shop/core/word').read()"), "packages/core/word": "right"}
    change = local(PYTHON, base, {"packages/core/word": "wrong"})
    link = change.tree.folder / "node_modules/@shop/core"
    link.parent.mkdir(parents=True)
    link.symlink_to(change.tree.folder / "packages/core" if absolute else "../../packages/core")
    code, report = change.gate()
    assert (code, "from 100% to 0%" in report) == (1, True), report


def test_code_built_from_the_change_never_runs_as_the_base_and_adding_setup_helps_at_once(local):
    change = local(PYTHON, {"app.py": "from dist.built import answer", "source": RIGHT}, {"source": BROKEN})
    change.tree.write("dist/built.py", BROKEN)
    code, report = change.gate()
    assert code == 1
    assert report.index("a `setup` command") < report.index("--accept")
    assert "No module named 'dist.built'" in report

    change.tree.configure(target=PYTHON | {"setup": "cp source dist/built.py"})
    assert "from 100% to 50%" in change.gate()[1]


def test_a_builds_copy_of_a_changed_prompt_is_the_bases_version(local):
    base = {"app.py": app("open('dist/prompt.md').read()"), "prompt.md": "right"}
    change = local(PYTHON, base, {"prompt.md": "wrong", "dist/prompt.md": "wrong"})
    assert "from 100% to 0%" in change.gate()[1]


def test_the_base_changes_no_file_of_the_working_tree(local):
    spoil = "for name in index.json node_modules/a/b.js $(cut -d= -f2 .env); do echo spoilt >>$name; done"
    change = local(PYTHON | {"setup": "sh build.sh"}, {"app.py": RIGHT, "build.sh": spoil}, {"build.sh": ""})
    files = {"index.json": "1", "node_modules/a/b.js": "2", ".env": f"INDEX={change.tree.folder}/index.json"}
    write(change.tree, files)
    assert change.gate()[0] == 0
    assert {name: change.tree.read(name) for name in files} == files


def test_an_app_that_edits_a_package_in_place_changes_only_its_own_side(local):
    source = app("open('node_modules/a/b.js', 'a').write(%r) and 'right'")
    change = local(PYTHON, {"app.py": source % "base"}, {"app.py": source % "change"})
    change.tree.write("node_modules/a/b.js", "")
    assert change.gate()[0] == 0
    assert set(change.tree.read("node_modules/a/b.js").split("change")) == {""}


def test_a_submodule_is_at_the_bases_commit(workspace, tmp_path_factory):
    library = Workspace(tmp_path_factory.mktemp("library"))
    library.write("word", "right")
    library.commit()
    workspace.git("init")
    workspace.git("-c", "protocol.file.allow=always", "submodule", "add", library.folder, "library")
    write(workspace, suite(PYTHON, {"app.py": app("open('library/word').read()")}))
    workspace.commit()
    workspace.write("library/word", "wrong")
    assert workspace.verdict("check")["overall"]["change"] == -1


def test_a_function_that_calls_the_running_service_gets_no_verdict(propose, monkeypatch):
    change = propose(PYTHON, {"app.py": CLIENT, "server.py": RIGHT + SERVICE}, {"server.py": BROKEN + SERVICE})
    with running_service(change.tree) as port:
        monkeypatch.setenv("PORT", port)
        code, report = change.gate()
    assert (code, "a `start` command" in report) == (3, True), report


@pytest.mark.parametrize("is_a_provider", [False, True])
def test_an_allow_names_a_service_that_could_be_running_the_change(local, monkeypatch, is_a_provider):
    with socket.create_server(("127.0.0.1", 0)) as service:
        port = service.getsockname()[1]
        if is_a_provider:
            monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{port}/v1")
        source = "import socket\n" + app(f"socket.create_connection(('127.0.0.1', {port})).close() or 'right'")
        code, report = local(PYTHON, {"app.py": source}, {"app.py": source + NOTE}).gate()
    assert code == 0, report
    assert ("holds only if" in report and f"127.0.0.1:{port}" in report) != is_a_provider, report


def test_a_broken_bases_remedy_is_followed_only_by_acceptance(local):
    code, report = local(PYTHON, {"app.py": "import built"}, {"app.py": RIGHT}).gate()
    assert code == 1
    assert report.index("`setup` command") < report.index("To go ahead with no comparison, add")
    assert "Push a fix" not in report


def test_start_serves_a_function_too_and_a_service_that_it_does_not_call_is_no_matter(local):
    base = {"app.py": CLIENT, "server.py": RIGHT + SERVICE}
    change = local(PYTHON, base, {"server.py": BROKEN + SERVICE})
    change.tree.configure(target=PYTHON | {"start": f"{sys.executable} server.py"})
    with running_service(change.tree):
        assert "from 100% to 50%" in change.gate()[1]


def test_cases_that_only_the_checkout_fails_are_no_fixes(propose):
    source = app("'right' if inputs['n'] >= (%d if os.path.exists('.git/index.json') else 6) else 'wrong'")
    change = propose(PYTHON, {"app.py": source % 0}, {"app.py": source % 3})
    change.tree.write(".git/index.json", "{}")
    code, report = change.gate()
    assert (code, "lacks something that the app needs" in report) == (3, True), report


def test_real_fixes_pass_the_control_and_only_moved_cases_run_twice_on_the_base(local, tmp_path_factory):
    log = tmp_path_factory.mktemp("calls") / "log"
    base = app(f"print(inputs['n'], file=open('{log}', 'a')) or ('wrong' if inputs['n'] < 2 else 'right')")
    change = local(PYTHON, {"app.py": base}, {"app.py": "from new import answer", "new.py": RIGHT})
    code, report = change.gate()
    assert (code, "rose by 25" in report) == (0, True), report
    assert "".join(sorted(log.read_text().split())) == "000111234567"


def test_a_kept_base_is_still_run_again_where_cases_move(hub):
    hub.commit("main", suite(PYTHON, {"app.py": RIGHT}))
    hub.commit("change", {"app.py": RIGHT + NOTE})
    pull = hub.open_pr("change")
    assert act(hub.job("pull_request", pull)).exit_code == 0
    hub.commit("change", {"app.py": BROKEN})
    step = act(hub.job("pull_request", pull))
    assert (step.exit_code, "by an earlier job" in step.summary, "passed 3/3" in step.summary) == (1, True, True), (
        step.summary
    )


@pytest.mark.parametrize("setting", ["setup", "start"])
def test_a_failed_command_shows_its_error_without_secrets(workspace, setting):
    printed = "building\nError: Cannot find module 'zod' $API_TOKEN\n  at a\n  at b\n}\nNode.js v20"
    workspace.write(".env", "API_TOKEN=0123456789abcdef0")
    write(workspace, suite(PYTHON | {setting: f'. ./.env; echo "{printed}"; exit 4'}, {"app.py": RIGHT}))
    done = workspace.call("run")
    assert done.code == 3
    assert f"`{setting}` ended with code 4" in done.printed
    assert ": Error: Cannot find module 'zod' ***. " in " ".join(done.printed.split())


def test_a_service_must_use_its_port(workspace):
    write(workspace, suite({"http": "http://127.0.0.1:8000/", "start": "true"}, {}))
    assert "${PORT}" in workspace.refusal()
    workspace.configure(target={"http": "http://127.0.0.1:${PORT}/", "start": "sleep 60", "timeout": 0.2})
    assert "did not listen" in workspace.call("run").printed


def test_a_failing_git_hides_no_change(hub):
    def without_lfs(job):
        tree = Workspace(job.workspace)
        tree.git("config", "filter.lfs.process", "no-git-lfs filter-process")
        tree.git("config", "filter.lfs.required", "true")
        os.utime(job.workspace / "model.bin", (1, 1))
        return job

    files = {
        "app.py": "from rules import answer",
        "rules.py": RIGHT,
        "model.bin": "1",
        ".gitattributes": "*.bin filter=lfs",
    }
    hub.commit("main", suite(PYTHON, files))
    assert act(without_lfs(hub.job("push"))).exit_code == 0
    hub.commit("change", {"rules.py": BROKEN})
    step = act(without_lfs(hub.job("pull_request", hub.open_pr("change"))))
    assert step.exit_code == 1, step.log


def test_files_that_git_cannot_list_count_as_changed(workspace):
    write(workspace, suite(PYTHON, {"app.py": RIGHT}))
    workspace.commit()
    workspace.write(".git/index", "damaged")
    assert workspace.record("--trials", 1)["fingerprint"] != workspace.record("--trials", 1)["fingerprint"]


def test_the_bases_reruns_never_take_the_changes_cached_answers(local):
    base = {"app.py": "from rules import answer", "rules.py": RIGHT}
    change = local(PYTHON | {"watch": ["app.py"]}, base, {"rules.py": BROKEN})
    for _ in range(2):
        assert "from 100% to 50%" in change.gate()[1]


def test_a_python_beside_the_repository_serves_the_base_too(local, tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    virtual_environment(folder)
    change = local(PYTHON | {"interpreter": f"../{folder.name}/bin/python"}, {"app.py": RIGHT}, {"app.py": BROKEN})
    assert "from 100% to 50%" in change.gate()[1]


def test_a_service_gets_the_time_to_stop_itself(workspace):
    handler = "import signal\nsignal.signal(15, lambda *_: (time.sleep(0.2), open('stopped', 'w'), os._exit(0)))\n"
    target = {"http": "http://127.0.0.1:${PORT}/", "start": f"true && {sys.executable} server.py"}
    write(workspace, suite(target, {"server.py": RIGHT + handler + SERVICE}))
    workspace.record()
    assert (workspace.folder / "stopped").exists()


def test_a_command_that_crashes_shows_its_error_and_not_its_last_lines(workspace):
    script = "printf 'Error: no zod\\n  at a\\n}\\n\\nNode.js v20\\n' >&2; exit 1"
    write(workspace, suite({"command": "sh app.sh"}, {"app.sh": script}))
    assert "code 1. Error: no zod" in " ".join(workspace.call("run").printed.split())


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_a_local_base_gets_its_own_lfs_files(workspace):
    files = {".gitattributes": "*.bin filter=lfs\n", "index.bin": "right", "app.py": app("open('index.bin').read()")}
    write(workspace, suite(PYTHON, files))
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main"], cwd=workspace.folder, check=True)
    subprocess.run(["git", "lfs", "install", "--local"], cwd=workspace.folder, check=True)
    workspace.commit()
    workspace.write("index.bin", "wrong")
    done = workspace.call("check")
    assert (done.code, "from 100% to 0%" in " ".join(done.printed.split())) == (1, True), done.printed
