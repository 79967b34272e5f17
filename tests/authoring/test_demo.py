import json
import os
import shlex
import subprocess
import sys

import pytest

from evalfence.authoring.demo import story
from evalfence.authoring.demo.edits import EDITS
from evalfence.errors import CannotEvaluate
from evalfence.pipeline.blocking import wait_for
from evalfence.records.structs import replace


def evalfence(folder, *arguments, **env):
    command = [sys.executable, "-I", "-m", "evalfence", *arguments]
    return subprocess.run(command, cwd=folder, env=os.environ | env, capture_output=True, text=True)


def test_a_flaky_case_is_allowed_and_gross_totals_are_blocked_at_96_percent(tmp_path):
    done = evalfence(tmp_path, "demo", "--json", "result.json", "--markdown", "comment.md")

    assert done.returncode == 0, done.stderr
    opening, harmless, harmful = done.stdout.split("\n== ")
    assert "not a model" in opening
    assert "100% on 50 cases" in opening
    assert all(part in harmless for part in (EDITS[0].new, "Flaky: 1 case", "services-12", "Allowed:", "noise"))
    assert "broke" not in harmless
    assert all(part in harmful for part in (EDITS[1].new, "96%", "Blocked"))
    result = json.loads((tmp_path / "result.json").read_text())
    overall = result["overall"]
    assert (result["verdict"], overall["cases"], overall["baseline"], overall["candidate"]) == ("block", 50, 1, 0.96)
    assert -overall["change"] < overall["margin"]
    assert [name for name, row in result["categories"].items() if row["blocks"]] == ["discount"]
    assert {(case["id"], case["kind"]) for case in result["moved"]} == {(f"discount-0{n}", "broke") for n in (1, 2)}
    assert "discount-01" in (tmp_path / "comment.md").read_text(encoding="utf-8").replace("\\", "")


def test_the_demo_leaves_nothing_behind(tmp_path):
    assert evalfence(tmp_path, "demo", TMPDIR=str(tmp_path)).returncode == 0
    assert not list(tmp_path.iterdir())


def test_the_command_that_the_demo_prints_gates_the_users_own_edit(tmp_path):
    printed = evalfence(tmp_path, "demo", "--dir", "my demo").stdout.splitlines()[-1]
    words = shlex.split(printed)
    arguments = words[words.index("check") :]
    assert evalfence(tmp_path, *arguments).returncode == 0

    program = tmp_path / "my demo" / "extract.py"
    program.write_text(program.read_text().replace("/ 100", "/ 10"))
    assert evalfence(tmp_path, *arguments).returncode == 1


@pytest.mark.parametrize("name", ["extract.py", "baseline.json"])
def test_a_file_in_the_named_folder_is_never_overwritten(tmp_path, name):
    (tmp_path / name).write_text("mine")

    done = evalfence(tmp_path, "demo", "--dir", ".")

    assert done.returncode == 2
    assert name in done.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "mine"}


def test_the_demo_fails_when_a_verdict_is_not_the_one_it_tells_of(tmp_path, monkeypatch):
    monkeypatch.setattr(story, "EDITS", [replace(EDITS[0], verdict="block")])
    with pytest.raises(CannotEvaluate, match="expected `block` and got `allow`"):
        wait_for(story.play(tmp_path, {}, print))
