import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from evalfence.report.data.junit import junit
from evalfence.report.views.verdict import View
from tests.report import agents, verdicts
from tests.support.shared import REPOSITORY
from tests.support.workspace import Workspace, numbered, wrong_on


def parsed(verdict):
    return ElementTree.fromstring(junit(View(verdict)).encode())


def failing(root, group):
    tests = root.findall(".//testcase[failure]")
    return sorted(test.get("name") for test in tests if test.get("classname").endswith(f".{group}"))


@pytest.mark.parametrize("make", verdicts.MAIN)
def test_it_fails_or_errors_exactly_when_the_verdict_does(make):
    verdict = make()
    root = parsed(verdict)
    failures, errors = len(root.findall(".//failure")), len(root.findall(".//error"))
    assert (failures > 0, errors > 0) == (verdict.verdict == "block", verdict.verdict == "error")
    assert (root.get("failures"), root.get("errors")) == (str(failures), str(errors))


def test_a_case_shows_what_changed_however_long_its_output():
    details = "".join(parsed(agents.block()).itertext())
    assert all(line in details for line in ("+   amount: 499.0", "- Then we pay.", "+ Then you pay."))


def checked(workspace, cases, wrong, **settings):
    workspace.cases(cases)
    workspace.configure(**settings)
    workspace.write("app.py", wrong_on([]))
    workspace.record()
    workspace.write("app.py", wrong_on(wrong))
    assert workspace.check("--junit", "junit.xml")["verdict"] == "block"
    return ElementTree.parse(workspace.folder / "junit.xml").getroot()


def test_a_stray_case_outside_the_blocking_category_does_not_fail(workspace):
    root = checked(workspace, numbered(60, lambda n: "small" if n < 2 else "large"), [0, 1, 40])
    assert (failing(root, "score"), failing(root, "category")) == ([], ["small"])
    assert failing(root, "case") == ["c0", "c1"]


def test_a_stray_case_beside_a_critical_one_does_not_fail(workspace):
    cases = [case | {"critical": case["n"] == 0} for case in numbered(60)]
    assert failing(checked(workspace, cases, [0, 40]), "case") == ["c0"]


def test_a_missed_floor_names_the_cases_under_it(workspace):
    root = checked(workspace, numbered(20), [3], gate={"min_score": 1})
    assert (failing(root, "score"), failing(root, "case")) == (["Overall"], ["c3"])


@given(st.lists(st.sampled_from(["\x00", "\x1b", "\ud800", "\uffff", "]]>", "<a>", "&", '"', "\r", "é"])).map("".join))
def test_it_is_valid_xml_whatever_the_text(text):
    verdict = verdicts.gated(*([verdicts.entry(n, text, [it] * 3, "a") for n in range(8)] for it in ("a", f"b{text}")))
    verdict.suite = verdict.candidate.cases[0].case.file = text
    assert len(failing(parsed(verdict), "case")) == 8


def test_the_gitlab_example_gates_against_the_merge_base(tmp_path):
    origin, clone = Workspace(tmp_path / "origin"), Workspace(tmp_path / "clone")
    origin.cases(numbered(8))
    origin.configure()
    origin.write("app.py", wrong_on([]))
    origin.commit()
    origin.git("clone", ".", clone.folder)
    for side in (origin, clone):  # the target branch has since broken too, which must not excuse the change
        side.write("app.py", wrong_on(range(8)) + f"# {side.folder.name}\n")
        side.commit()
    job = yaml.safe_load((REPOSITORY / "examples/gitlab-ci.yml").read_text())["evalfence"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main", "PATH": path}

    done = subprocess.run(["sh", "-ec", "\n".join(job["script"])], cwd=clone.folder, env=env, capture_output=True)

    assert done.returncode == 1, done.stderr
    assert len(failing(ElementTree.parse(clone.folder / job["artifacts"]["reports"]["junit"]), "case")) == 8
    assert "<h1>Blocked</h1>" in clone.read(job["artifacts"]["paths"][0])
