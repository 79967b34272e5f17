"""`evalfence check --base`, and its default."""

import pytest

from tests.support.workspace import app, numbered, wrong_on


@pytest.fixture
def repository(workspace):
    workspace.configure()
    workspace.cases(numbered(10))
    workspace.write("app.py", app("__import__('helper').WORD"))
    workspace.write("helper.py", "WORD = 'right'")
    workspace.write(".gitignore", "verdict.json\ncomment.md\n__pycache__\n")
    workspace.commit()
    return workspace


def test_uncommitted_work_is_compared_with_the_main_branch_and_left_as_it_is(repository):
    repository.write("helper.py", "WORD = 'not right'")
    verdict = repository.verdict("check")
    assert (verdict["verdict"], verdict["overall"]["change"]) == ("block", -1)
    assert repository.git("status", "--short") == b" M helper.py\n"


def test_the_base_is_where_the_branch_left_the_ref(repository):
    repository.write("app.py", wrong_on(range(8)))
    repository.commit()
    repository.git("branch", "feature")
    repository.write("app.py", wrong_on([]))
    repository.commit()
    repository.git("switch", "feature")
    verdict = repository.verdict("check")
    assert verdict["verdict"] == "allow"
    assert any("no change to judge" in warning for warning in verdict["warnings"])
    assert repository.verdict("check", "--base", "HEAD~1")["verdict"] == "block"


def test_a_ref_that_is_not_there_is_named(repository):
    assert "`nope` is not a branch or commit" in repository.refusal("check", "--base", "nope")
    repository.git("branch", "--move", "trunk")
    assert "no main branch" in repository.refusal("check")


def test_a_broken_base_needs_acceptance(repository):
    repository.write("app.py", app("1 / 0"))
    repository.commit()
    repository.write("app.py", wrong_on([]))
    assert "cannot be run" in repository.verdict("check")["reasons"][0]
    assert repository.verdict("check", "--accept", "me")["verdict"] == "allow"


def test_a_moved_suite_is_still_compared_and_a_new_one_starts_its_record(repository):
    repository.write("helper.py", "WORD = 'not right'")
    repository.write("new.yaml", repository.read("evalfence.yaml"))
    assert "does not have this suite yet" in repository.verdict("check", "--config", "new.yaml")["warnings"][0]
    (repository.folder / "evalfence.yaml").unlink()
    assert repository.verdict("check", "--config", "new.yaml")["verdict"] == "block"
