import json
import os
import site
import subprocess
import sys
import venv
from importlib.util import find_spec
from pathlib import Path

import pytest

from evalfence.clients.secrets import Scrubber
from tests.support.action import act, baselines
from tests.support.packages import OFFLINE, wheel
from tests.support.workspace import app, config, jsonl, numbered

USES_LIBRARY = "import library\n" + app("library.ANSWER")


def python_suite(source, **target):
    return {
        "evalfence.yaml": config(target={"python": "app.py:answer"} | target),
        "cases.jsonl": jsonl(numbered(6)),
        "app.py": source,
    }


def quick_python(folder):
    """A Python whose new environments borrow this one's pip, since installing pip takes seconds each time."""
    borrowed = folder / "borrowed"
    borrowed.mkdir()
    (borrowed / "pip").symlink_to(find_spec("pip").submodule_search_locations[0])
    packages = site.getsitepackages(["$5"])[0]
    script = folder / "python"
    script.write_text(f'#!/bin/sh\n"{sys.executable}" "$@" --without-pip && echo "{borrowed}" > "{packages}/pip.pth"\n')
    script.chmod(0o755)
    return script


def test_each_side_gets_its_own_requirements_and_none_of_ours(hub, tmp_path):
    good = wheel(tmp_path, "library", "1", {"library.py": "ANSWER = 'right'"})
    bad = wheel(tmp_path, "library", "2", {"library.py": "ANSWER = 'wrong'"})
    source = "import importlib.util\nassert not importlib.util.find_spec('pydantic')\n" + USES_LIBRARY
    hub.commit("main", python_suite(source) | {"requirements.txt": str(good)})
    hub.commit("bump", {"requirements.txt": str(bad)})
    inputs = {"requirements": "requirements.txt", "interpreter": quick_python(tmp_path)}

    run = act(hub.job("pull_request", hub.open_pr("bump")), inputs, env=OFFLINE)

    assert (run.exit_code, run.outputs["baseline-score"], run.outputs["score"]) == (1, "1", "0"), run.log


@pytest.mark.parametrize(
    ("target", "inputs", "message"),
    [
        ({"watch": ["app.py"]}, {"requirements": "requirements.txt"}, "Add that file to `watch`"),
        ({}, {"requirements": "absent.txt"}, "absent.txt, which is not there"),
        ({}, {"requirements": "requirements.txt", "interpreter": "no/python"}, "`interpreter` cannot be started"),
        ({}, {"shard": "1/2", "merge-shards": 2}, "cannot go together"),
        ({}, {"github-token": ""}, "`github-token` is empty"),
    ],
)
def test_a_wrong_input_is_named(hub, target, inputs, message):
    hub.commit("main", python_suite(app("'right'"), **target) | {"requirements.txt": ""})

    run = act(hub.job("push"), inputs)

    assert (run.exit_code, message in run.log) == (2, True), run.log


def test_user_code_sees_its_keys_and_nothing_that_writes_to_github(hub, tmp_path):
    seen = tmp_path / "seen.json"
    source = app("'right'") + f"json.dump(dict(os.environ), open({str(seen)!r}, 'w'))\n"
    hub.commit("main", python_suite(source))
    job = hub.job("push")
    more = {"GH_TOKEN": job.token, "GITHUB_TOKEN": job.token, "ACTIONS_ID_TOKEN_REQUEST_TOKEN": job.runtime_token}

    assert act(job, {"concurrency": 1}, env=more, fresh=True).exit_code == 0

    assert "MODEL_KEY" in json.loads(seen.read_text())
    assert not any(text in seen.read_text() for text in (job.token, job.runtime_token, "file_commands"))


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_files_left_in_the_workspace_belong_to_its_owner(hub):
    hub.commit("main", python_suite(app("'right'") + "open('left.txt', 'w').close()\n"))
    job = hub.job("push")
    for path in (job.workspace, *job.workspace.rglob("*")):
        os.lchown(path, 1001, 1001)

    run = act(job)

    assert (job.workspace / "left.txt").exists(), run.log
    assert {path.lstat().st_uid for path in job.workspace.rglob("*")} == {1001}


class TestTheBaseIsRunApart:
    """The change breaks a library of the repository, and the job has installed the change."""

    @pytest.fixture
    def python(self, workspace):
        workspace.write(".gitignore", ".venv\n")
        workspace.cases(numbered(6))
        workspace.configure(target={"python": "app.py:answer", "interpreter": ".venv/bin/python"})
        workspace.write("app.py", USES_LIBRARY)
        workspace.write("lib/library.py", "ANSWER = 'right'")
        workspace.commit()
        workspace.write("lib/library.py", "ANSWER = 'wrong'")
        venv.create(workspace.folder / ".venv", symlinks=True)
        return Path(site.getsitepackages([workspace.folder / ".venv"])[0])

    def compared(self, workspace):
        overall = workspace.verdict("check", "--base", "main")["overall"]
        return overall["baseline"], overall["candidate"]

    def test_from_an_editable_install(self, workspace, python):
        (python / "library.pth").write_text(str(workspace.folder / "lib"))
        assert self.compared(workspace) == (1, 0)

    @pytest.mark.parametrize(
        "answer",
        [
            "__import__('library').ANSWER",
            "os.popen(sys.executable + ' -c \"import library; print(library.ANSWER)\"').read().strip()",
            "open(os.environ['GITHUB_WORKSPACE'] + '/lib/library.py').read()[-6:-1]",
        ],
        ids=["imported", "in a child process", "read as a file"],
    )
    def test_from_variables_that_name_the_checkout(self, workspace, python, monkeypatch, answer):
        workspace.write("app.py", app(answer))
        workspace.git("commit", "--message", "Change", "app.py")
        monkeypatch.setenv("PYTHONPATH", str(workspace.folder / "lib"))
        monkeypatch.setenv("GITHUB_WORKSPACE", str(workspace.folder))
        assert self.compared(workspace) == (1, 0)

    def test_but_keeps_other_packages_that_were_installed_inside_the_checkout(self, workspace, python):
        workspace.write("app.py", f"import vendored\n{USES_LIBRARY}")
        workspace.git("commit", "--message", "Change", "app.py")
        workspace.write("deps/vendored.py", "")
        workspace.write("deps/vendored-1.dist-info/METADATA", "Name: vendored\n")
        (python / "library.pth").write_text(f"{workspace.folder / 'lib'}\n{workspace.folder / 'deps'}")
        assert self.compared(workspace) == (1, 0)

    def test_or_not_at_all_where_the_change_moves_the_library(self, workspace, python):
        workspace.git("mv", "lib", "moved")
        (python / "library.pth").write_text(str(workspace.folder / "moved"))
        verdict = workspace.verdict("check", "--base", "main")
        assert (verdict["verdict"], verdict["overall"]["baseline"]) == ("block", None)

    def test_or_not_at_all_where_a_wheel_of_the_change_is_installed(self, workspace, python):
        built = wheel(workspace.folder, "library", "1", {"library.py": workspace.read("lib/library.py")})
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", python, built]
        subprocess.run(pip, check=True, env=os.environ | OFFLINE)
        verdict = workspace.verdict("check", "--base", "main")
        assert verdict["verdict"] == "error"
        assert "imports `library`, which is installed from this change" in " ".join(verdict["reasons"])


@pytest.mark.parametrize(
    ("name", "value", "echoed"),
    [
        ("PGPASSWORD", "hunter2-hunter2", "hunter2-hunter2"),
        ("DATABASE_URL", "postgres://app:hunter2-hunter2@db/app", "hunter2-hunter2"),
        ("SIGNING_KEY", "first line\nsecond line", "first line\\nsecond line"),
    ],
)
def test_a_secret_is_known_in_its_usual_forms(name, value, echoed):
    assert Scrubber({name: value}).text(f"It is {echoed}.") == "It is ***."


@pytest.mark.parametrize("keep", [None, "true"])
def test_an_app_signs_in_by_oidc_only_on_request_and_the_token_is_stored_nowhere(hub, keep):
    seen = "' '.join(sorted(name for name in __import__('os').environ if name.startswith('ACTIONS_')))"
    token = "__import__('os').environ.get('ACTIONS_ID_TOKEN_REQUEST_TOKEN', '')"
    files = {"evalfence.yaml": config(graders=[{"type": "contains"}]), "cases.jsonl": jsonl(numbered(2))}
    hub.commit("main", files | {"app.py": app(f"' '.join(['right', {seen}, {token}]).strip()")})
    job = hub.job("push")
    oidc = {"ACTIONS_ID_TOKEN_REQUEST_URL": hub.results_url, "ACTIONS_ID_TOKEN_REQUEST_TOKEN": job.runtime_token}

    assert act(job, env=oidc | {"EVALFENCE_KEEP_OIDC": keep}).exit_code == 0

    (baseline,) = baselines(hub)
    said = "right ACTIONS_ID_TOKEN_REQUEST_TOKEN ACTIONS_ID_TOKEN_REQUEST_URL ***" if keep else "right"
    assert f'"{said}"'.encode() in baseline.files["run.json"]
