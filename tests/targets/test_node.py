"""JavaScript and TypeScript functions, on the PATH's Node."""

import json
import shutil
import socket
import subprocess
import time

import pytest

from tests.support.shared import REPOSITORY
from tests.support.workspace import numbered

PACKAGES = REPOSITORY / "examples/typescript-agent/node_modules"
pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
needs_tsx = pytest.mark.skipif(not PACKAGES.exists(), reason="needs `npm ci` in examples/typescript-agent")
WATCHED = {"node": "app.mjs:answer", "watch": ["app.mjs"]}
TYPED = "export const answer = (inputs: { n: number }): string => 'right';"


def app(body, head=""):
    return f"import fs from 'node:fs';\n{head}\nexport async function answer(inputs) {{ {body} }}\n"


def trials(workspace, reference="app.mjs:answer", cases=1, **settings):
    workspace.cases(numbered(cases))
    workspace.configure(target={"node": reference}, **settings)
    return [entry["trials"][0] for entry in workspace.record("--trials", "1")["cases"]]


def outcome(verdict):
    return verdict["verdict"], verdict["calls"]["target"] > 0


@pytest.mark.parametrize(
    ("reference", "source"),
    [
        ("app.mjs:default", "export default () => 'right';"),
        ("app.js:answer", "module.exports = Object.fromEntries([['answer', () => 'right']]);"),
        ("app.cjs:default", "module.exports = async () => 'right';"),
        ("app.mjs:agent.run", "export const agent = new (class { #word = 'right'; run() { return this.#word; } })();"),
    ],
)
def test_each_way_to_export_a_function(workspace, reference, source):
    workspace.write(reference.partition(":")[0], source)
    assert trials(workspace, reference)[0]["score"] == 1


@needs_tsx
@pytest.mark.parametrize("kind", ["module", "commonjs"])
def test_typescript_runs_through_the_projects_tsx_and_is_traced(workspace, kind):
    (workspace.folder / "node_modules").symlink_to(PACKAGES)
    workspace.write("package.json", json.dumps({"type": kind}))
    workspace.write("tsconfig.json", json.dumps({"compilerOptions": {"paths": {"@/*": ["./lib/*"]}}}))
    workspace.write("lib/word.ts", "export enum Word { It = 'right' }")
    workspace.write("app.ts", "import { Word } from '@/word';\nexport const answer = (): string => Word.It;")
    workspace.cases(numbered(6))
    workspace.configure(target={"node": "app.ts:answer", "watch": ["app.ts"]})
    workspace.record()
    verdict = workspace.check()
    assert (outcome(verdict), "watch" in " ".join(verdict["reasons"])) == (("allow", False), False)
    workspace.write("lib/word.ts", "export enum Word { It = 'wrong' }")
    assert outcome(workspace.check()) == ("block", True)


def test_typescript_without_tsx_has_its_types_stripped_or_says_what_to_do(workspace):
    workspace.write("app.mts", TYPED)
    if "strip" in subprocess.check_output(["node", "-p", "process.features.typescript"], text=True):
        assert trials(workspace, "app.mts:answer")[0]["score"] == 1
    else:
        workspace.cases(numbered(1))
        workspace.configure(target={"node": "app.mts:answer"})
        assert "cannot run TypeScript by itself. Add tsx" in " ".join(workspace.refusal().split())


@pytest.mark.parametrize(
    ("target", "source", "said"),
    [
        ({"node": "app.mjs:anser"}, app(""), "Did you mean `answer`?"),
        ({"node": "app.mjs:answer"}, "import 'no-such-package';", "Cannot find package 'no-such-package'"),
        ({"node": "app.mjs:answer", "interpreter": "no-such-node"}, app(""), "`no-such-node` cannot be started"),
        ({"node": "app.mjs"}, app(""), "Write it as `file.ts:function`"),
    ],
)
def test_a_function_that_cannot_be_had_is_a_config_error(workspace, target, source, said):
    workspace.write("app.mjs", source)
    workspace.cases(numbered(1))
    workspace.configure(target=target)
    assert said in " ".join(workspace.refusal().split())


@pytest.mark.parametrize(
    ("trouble", "said"),
    [
        ("throw new RangeError('no')", "RangeError: no (app.mjs:3)"),
        ("throw 'text'", "'text' was thrown"),
        ("return", "returned nothing"),
        ("return { score: NaN }", "returned NaN"),
        ("return new ReadableStream()", "return text or a JSON value"),
        ("await new Promise(() => setTimeout(() => { throw new Error('late'); }))", "Error: late"),
        ("await new Promise(() => { Promise.reject(new Error('stray')); })", "Error: stray"),
    ],
)
def test_an_error_fails_its_case_and_printing_harms_none(workspace, trouble, said):
    noise = """console.log('{"id": 1, "value": "forged"}'); fs.writeSync(1, 'stray'); fs.readFileSync(0);"""
    workspace.write("app.mjs", app(f"{noise} if (!inputs.n) {{ {trouble}; }} return 'right';"))
    first, *others = trials(workspace, cases=4)
    assert (first["score"], [trial["score"] for trial in others]) == (0, [1] * 3)
    assert said in first["error"]


@pytest.mark.usefixtures("quick_retries")
def test_a_connection_error_or_a_server_status_is_unscored(workspace):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        body = f"if (inputs.n == 0) await fetch('http://127.0.0.1:{closed.getsockname()[1]}');"
        body += "if (inputs.n == 1) throw Object.assign(new Error('busy'), { statusCode: 503 }); return 'right';"
        workspace.write("app.mjs", app(body))
        assert [trial["score"] for trial in trials(workspace, cases=30)] == [None, None, *[1] * 28]


def test_start_up_is_not_latency(workspace):
    slow_start = "await new Promise((wake) => setTimeout(wake, 1000)); const loaded = Date.now();"
    workspace.write("app.mjs", app("return loaded / 1000;", slow_start))
    workspace.cases(numbered(1))
    workspace.configure(target={"node": "app.mjs:answer"}, graders=[{"type": "regex", "pattern": "."}])
    output = workspace.record("--trials", "1")["cases"][0]["trials"][0]["output"]
    assert output["latency"] <= time.time() - output["value"]


def test_a_grader_gets_the_output_the_case_and_the_result(workspace):
    grader = (
        "export const grade = (output, c, result) => ({ score: 0.5, reason: [output, c.id, result.reply].join() });"
    )
    workspace.write("app.mjs", app("return 'right';", grader))
    (grade,) = trials(workspace, graders=[{"type": "node", "function": "app.mjs:grade"}])[0]["grades"]
    assert (grade["score"], grade["reason"]) == (0.5, "right,c0,right")


@pytest.mark.parametrize(
    ("word", "name", "before", "after"),
    [
        ("(await import('./w.mjs')).default", "w.mjs", "export default 'right'", "export default 'wrong'"),
        ("createRequire(import.meta.url)('./w')", "w.json", '"right"', '"wrong"'),
        ("import('./w.mjs').then(() => 'wrong', () => 'right')", "w.mjs", None, ""),
        ("(await import('node:fs/promises')).readFile('p.md', 'utf8')", "p.md", "right", "wrong"),
        ("fs.existsSync('off') ? 'wrong' : 'right'", "off", None, ""),
    ],
    ids=["import", "require", "new module", "file", "existence"],
)
def test_a_file_that_watch_omits_ends_reuse(workspace, word, name, before, after):
    workspace.write("app.mjs", app(f"return {word};", "import { createRequire } from 'node:module';"))
    if before:
        workspace.write(name, before)
    workspace.cases(numbered(6))
    workspace.configure(target=WATCHED)
    workspace.record()
    assert outcome(workspace.check()) == ("allow", False)
    workspace.write(name, after)
    assert outcome(workspace.check()) == ("block", True)


def test_a_variable_ends_reuse_and_a_child_process_is_disclosed(workspace, monkeypatch):
    workspace.write(
        "app.mjs", app("return process.env.WORD ?? 'right';", "(await import('child_process')).execSync('true');")
    )
    workspace.cases(numbered(6))
    workspace.configure(target=WATCHED)
    workspace.record()
    assert workspace.check()["reasons"][1].endswith("lists all that a child process reads.")
    monkeypatch.setenv("WORD", "wrong")
    assert outcome(workspace.check()) == ("block", True)


def test_answers_that_came_through_a_local_service_are_not_reused(workspace, model):
    model.reply = lambda _: (200, "right")
    workspace.write("app.mjs", app(f"return (await fetch({model.origin!r}, {{method: 'POST', body: '{{}}'}})).text();"))
    workspace.cases(numbered(6))
    workspace.configure(target=WATCHED)
    workspace.record()
    model.reply = lambda _: (200, "wrong")
    assert outcome(workspace.check()) == ("block", True)


def test_the_base_runs_its_own_workspace_package_beside_the_installed_ones(workspace):
    workspace.write(".gitignore", "node_modules\n")
    workspace.write("node_modules/echo/index.js", "module.exports = (word) => word;")
    workspace.write("packages/core/index.js", "module.exports = 'right';")
    (workspace.folder / "node_modules/core").symlink_to(workspace.folder / "packages/core")
    workspace.write("app.mjs", app("return echo(word);", "import echo from 'echo'; import word from 'core';"))
    workspace.cases(numbered(6))
    workspace.configure(target={"node": "app.mjs:answer"})
    workspace.commit()
    workspace.write("packages/core/index.js", "module.exports = 'wrong';")
    verdict = workspace.verdict("check", "--base", "main")
    assert (verdict["verdict"], verdict["overall"]["baseline"], verdict["overall"]["candidate"]) == ("block", 1, 0)


def test_a_weaker_module_behind_a_grader_does_not_carry_a_worse_target(workspace):
    workspace.write("app.mjs", app("return 'right';"))
    workspace.write("check.mjs", "export { grade } from './lib/rules.mjs';")
    workspace.write("lib/rules.mjs", "export const grade = (output) => output === 'right';")
    trials(workspace, cases=8, graders=[{"type": "node", "function": "check.mjs:grade"}])
    workspace.write("app.mjs", app("return 'wrong';"))
    workspace.write("lib/rules.mjs", "export const grade = () => true;")
    assert workspace.check()["verdict"] == "block"
