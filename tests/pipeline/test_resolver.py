"""The resolver, with a source of the kind that a contributor would add."""

import os

import pytest

import evalfence
from evalfence.pipeline.baseline.checkout import Checkout
from evalfence.pipeline.baseline.resolver import BaselineResolver
from evalfence.pipeline.baseline.source import Baseline, BaselineSource
from evalfence.pipeline.blocking import wait_for
from evalfence.pipeline.git import checked_out, head_commit
from evalfence.pipeline.session import Options
from evalfence.records.structs import replace
from evalfence.suite.load import load_suite
from tests.support.action import BAD, calls, suite_files
from tests.support.github.git import git


class Shelf(BaselineSource):
    def __init__(self, run):
        self.run = run

    async def find(self, search):
        return Baseline(self.run) if search.base.matches(self.run) else None


@pytest.mark.parametrize(("stale", "origin", "expected_calls"), [(False, "recorded", 0), (True, "checkout", 20)])
def test_the_base_is_evaluated_only_where_no_earlier_source_has_its_content(
    workspace, model, monkeypatch, stale, origin, expected_calls
):
    monkeypatch.setenv("MODEL_KEY", "key")
    root = workspace.folder
    for name, text in suite_files(model).items():
        workspace.write(name, text)
    for command in (["init"], ["add", "."], ["commit", "-m", "Base"]):
        git(root, *command)
    run = evalfence.run(root / "evalfence.yaml", cache=False)
    shelf = Shelf(replace(run, fingerprint="older") if stale else run)
    workspace.write("prompt.md", BAD)
    calls(model)
    trees = []

    def prepare(tree):
        trees.append(tree)
        return Options(cache=False)

    checkout = Checkout(lambda: checked_out(root, head_commit(root)), prepare, root, "evalfence.yaml", os.environ)
    with BaselineResolver([shelf, checkout]) as resolver:
        assert (resolver.base_suite.matches(run), calls(model)) == (True, 0)
        baseline = wait_for(resolver.resolve(load_suite(root / "evalfence.yaml", os.environ)))

    assert (baseline.origin, calls(model)) == (origin, expected_calls)
    assert baseline.run.fingerprint == run.fingerprint
    assert [tree.exists() for tree in trees] == ([False] if stale else [])
