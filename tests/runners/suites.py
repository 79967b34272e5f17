"""One suite of numbered tests for each real runner, over an app whose answers a test can choose."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.support.workspace import Workspace

NODE_MODULES = Path(__file__).with_name("node_modules")
# scripts/prove_runners.py sets these, to tools that are too large to install for every run of the tests.
PROMPTFOO = os.environ.get("EVALFENCE_TEST_PROMPTFOO")
PYTHON_WITH_PLUGINS = os.environ.get("EVALFENCE_TEST_PYTHON")

PYTHON_APP = """
import os, signal

def answer(n):
    with open(os.environ["CALL_LOG"], "a") as log:
        log.write(f"{{os.getpid()}}\\n")
    if n in {killing}:
        os.kill(os.getpid(), signal.SIGKILL)
    if n in {busy}:
        raise RuntimeError("Error code: 503 - the server is overloaded")
    if n in {crashing}:
        raise KeyError("no such intent")
    return "wrong" if n in {wrong} else "right"
"""
NODE_APP = """
exports.answer = (n) => {{
  require('node:fs').appendFileSync(process.env.CALL_LOG, `${{process.pid}}\\n`)
  if ({killing}.includes(n)) process.kill(process.pid, 'SIGKILL')
  if ({busy}.includes(n)) throw new Error('503 The server is down')
  if ({crashing}.includes(n)) throw new TypeError('no such intent')
  return {wrong}.includes(n) ? 'wrong' : 'right'
}}
"""
PYTHON_TESTS = """import pytest
from app import answer

@pytest.mark.parametrize("n", [{rows}])
def test_routes(n):
    assert answer(n) in {accepted}
"""
NODE_TESTS = """const {{ answer }} = require('../app.cjs')

describe('routes', () => {{
  for (const [n, skipped] of [{rows}]) {{
    (skipped ? test.skip : test)(`ticket ${{n}} (a+b)?`, () => {{
      expect({accepted}).toContain(answer(n))
    }})
  }}
}})
"""
PROVIDER = """
const { answer } = require('./app.cjs')
module.exports = class {
  id() { return 'app' }
  async callApi(prompt) { return { output: answer(Number(prompt)), cost: 0.001 } }
}
"""


class RealSuite(Workspace):
    """A repository with a suite of `count` tests. `app` and `tests` write the two sides of a change."""

    count = 12

    def __init__(self, folder, log):
        super().__init__(folder)
        self.log = log
        self.write(".gitignore", "baseline.json\nverdict.json\ncomment.md\nshard*\n__pycache__\nnode_modules\n")
        self.install()
        self.use(self.command)
        self.app()
        self.tests()

    def install(self):
        pass

    def use(self, command, gate=None, **target):
        settings = {"name": "evals", "target": {"tests": command, **target}, "gate": gate or {}}
        self.write("evalfence.yaml", json.dumps(settings))

    def app(self, wrong=(), crashing=(), busy=(), killing=(), note=""):
        faults = {"wrong": wrong, "crashing": crashing, "busy": busy, "killing": killing}
        self.write(self.app_file, self.app_source.format(**{name: list(ns) for name, ns in faults.items()}) + note)

    def branch(self, *arguments):
        """Commits what there is as the main branch, and records its baseline."""
        self.commit()
        self.git("switch", "--create", "change")
        run = self.record(*arguments)
        self.calls()
        return run

    def calls(self):
        """The process of each call since the last look."""
        calls = self.log.read_text().split() if self.log.exists() else []
        self.log.unlink(missing_ok=True)
        return calls


class PytestSuite(RealSuite):
    command = f"{sys.executable} -B -m pytest evals"
    app_file = "app.py"
    app_source = PYTHON_APP
    test_file = "evals/test_routes.py"
    failure = "evals/test_routes.py:6: AssertionError: assert 'wrong' in ['right']"

    def id(self, n):
        return f"evals/test_routes.py::test_routes[{n}]"

    def tests(self, removed=(), skipped=(), accepted=("right",)):
        kept = [n for n in range(self.count) if n not in removed]
        rows = [f"pytest.param({n}, marks=pytest.mark.skip('no key'))" if n in skipped else str(n) for n in kept]
        self.write(self.test_file, PYTHON_TESTS.format(rows=", ".join(rows), accepted=list(accepted)))


class NodeSuite(RealSuite):
    app_file = "app.cjs"
    app_source = NODE_APP
    test_file = "evals/routes.test.js"

    def install(self):
        if not NODE_MODULES.exists():
            pytest.skip("run `npm ci` in tests/runners")
        (self.folder / "node_modules").symlink_to(NODE_MODULES)
        self.write("package.json", "{}")

    def id(self, n):
        return f"evals/routes.test.js > routes > ticket {n} (a+b)?"

    def tests(self, removed=(), skipped=(), accepted=("right",)):
        rows = [json.dumps([n, n in skipped]) for n in range(self.count) if n not in removed]
        self.write(self.test_file, NODE_TESTS.format(rows=", ".join(rows), accepted=list(accepted)))


class VitestSuite(NodeSuite):
    command = "node_modules/.bin/vitest run --globals --no-cache"
    failure = "evals/routes.test.js:6: AssertionError: expected [ 'right' ] to include 'wrong'"


class JestSuite(NodeSuite):
    command = "node_modules/.bin/jest"
    failure = "evals/routes.test.js:6: Error: expect(received).toContain(expected)"


class PromptfooSuite(RealSuite):
    command = f"{PROMPTFOO} eval"
    app_file = "app.cjs"
    app_source = NODE_APP
    test_file = "promptfooconfig.yaml"
    failure = 'Expected output to contain one of "right"'

    def install(self):
        if not PROMPTFOO:
            pytest.skip("scripts/prove_runners.py runs this with promptfoo")
        self.write("provider.cjs", PROVIDER)

    def id(self, n):
        return str(n)

    def tests(self, removed=(), skipped=(), accepted=("right",)):
        check = {"type": "contains-any", "value": list(accepted)}
        kept = [n for n in range(self.count) if n not in removed]
        tests = [{"vars": {"n": n}, "assert": [] if n in skipped else [check]} for n in kept]
        self.write(
            self.test_file, json.dumps({"prompts": ["{{n}}"], "providers": ["file://provider.cjs"], "tests": tests})
        )


SUITES = {"pytest": PytestSuite, "vitest": VitestSuite, "jest": JestSuite, "promptfoo": PromptfooSuite}


def codes(verdict):
    return {finding["code"] for finding in verdict["findings"]}


def moved(verdict):
    return sorted(case["id"] for case in verdict["moved"])


def by_id(run):
    return {entry["case"]["id"]: entry for entry in run["cases"]}


def scores(run):
    return {name: [trial["score"] for trial in entry["trials"]] for name, entry in by_id(run).items()}
