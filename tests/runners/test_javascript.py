"""What is particular to vitest and jest: scripts, options, names and the source of their tests."""

import json

import pytest

from evalfence.integrations.runners.base import Job
from evalfence.integrations.runners.javascript_source import parts_of_tests
from evalfence.integrations.runners.kinds import recognise
from evalfence.integrations.runners.outcome import as_checks
from tests.runners.suites import by_id, moved, scores


@pytest.fixture(params=["vitest", "jest"])
def suite(request, make_suite):
    return make_suite(request.param)


def test_a_script_is_run_with_its_own_filter_and_without_its_bail(suite):
    runner = suite.command.removeprefix("node_modules/.bin/")
    script = f"true && NODE_ENV=test {runner} --bail 1 --outputFile old.json -t 'ticket [0-7] '"
    suite.write("package.json", json.dumps({"scripts": {"evals": script}}))
    suite.use("npm run evals")
    assert len(suite.branch("--trials", "1")["cases"]) == 8
    suite.app(wrong=range(3))
    assert moved(suite.check()) == [suite.id(n) for n in range(3)]
    assert len(suite.calls()) == 8 + 3 * 2


def test_odd_and_repeated_names_pass_through_npm_and_the_configs_bail_and_retries_are_off(suite):
    names = ["$HOME `id` 'a' \"b\"", "né 😀\nnext", "a|b\\d.*", "same", "same", "same again"]
    source = f"""const {{ answer }} = require('../app.cjs')
{json.dumps(names)}.forEach((name, n) => test(name, () => {{ expect(answer(n)).toBe('right') }}))
""".replace("cjs')", "cjs');")
    suite.write(suite.test_file, source)
    suite.write("evals/z.test.js", "test('later', () => {})")
    suite.write("vitest.config.mjs", "export default { test: { bail: 1, retry: 2, fileParallelism: false } }")
    script = suite.command.removeprefix("node_modules/.bin/").replace(" run", "")
    suite.write("package.json", json.dumps({"scripts": {"test": script}, "jest": {"bail": 1, "maxWorkers": 1}}))
    suite.use("npm test")
    suite.branch("--trials", "1")
    suite.app(wrong=range(5))
    verdict = suite.check()
    assert (len(verdict["moved"]), verdict["overall"]["cases"]) == (5, 7)
    assert "evals/routes.test.js > same #2" in moved(verdict)
    assert len(suite.calls()) == 6 + 5 * 2


def test_a_test_counts_by_its_first_try_and_a_failed_hook_is_no_skip(suite):
    source = """globalThis.jest ??= typeof jest === 'undefined' ? undefined : jest
let tries = 0
const retried = () => { expect(tries++).toBe(1) }
if (globalThis.jest) { jest.retryTimes(1); test('retried', retried) } else test('retried', { retry: 1 }, retried)
test('throws', () => { throw new Error('the answer is wrong') })
describe('hooked', () => {
  beforeAll(() => { null.index })
  test('inside', () => {})
})
"""
    suite.write("evals/more.test.js", source)
    entries = by_id(suite.record("--trials", "1"))
    trials = {name.rpartition(" > ")[2]: entry["trials"][0] for name, entry in entries.items() if "more" in name}
    endings = {name: (trial["score"], "output" in trial) for name, trial in trials.items()}
    assert endings == {"retried": (0, True), "throws": (0, True), "inside": (0, False)}
    assert entries[suite.id(0)]["case"]["category"] == "routes"


def test_vitest_evals_and_task_meta_give_outputs_and_scores(make_suite):
    suite = make_suite("vitest")
    source = """import { test } from 'vitest'
import { createHarness, createJudge, describeEval } from 'vitest-evals'

const harness = createHarness({
  name: 'app',
  run: async ({ input }) => ({
    output: `Re: ${input}`,
    events: [{ type: 'message', role: 'user', content: input }],
    usage: { model: 'm', inputTokens: 3 },
  }),
})
const judges = [createJudge('Fair', async () => ({ score: 0.8 }))]
describeEval('agent', { harness, judges, judgeThreshold: 0.5 }, (it) => {
  it('replies', async ({ run }) => { await run('hello') })
})
test('own', { tags: ['refunds', 'french'] }, ({ task }) => { Object.assign(task.meta, { score: 0.5, cost: 0.25 }) })
"""
    suite.write(suite.test_file, source)
    suite.write("vitest.config.mjs", "export default { test: { tags: [{ name: 'refunds' }, { name: 'french' }] } }")
    run = suite.record("--trials", "1")
    assert list(scores(run).values()) == [[0.8], [0.5]]
    judged, own = run["cases"]
    assert judged["trials"][0]["output"].items() >= {"value": "Re: hello", "model": "m", "input_tokens": 3}.items()
    assert (own["case"]["category"], own["trials"][0]["output"]["cost"]) == ("refunds", 0.25)
    assert own["case"]["tags"] == ["french"]


def test_names_too_long_for_a_command_line_run_the_suite_whole(tmp_path):
    titles = [["routes", f"ticket number {n} of a very long suite"] for n in range(5000)]
    launch = recognise(["npx", "jest"], tmp_path).launch(Job(tmp_path, tmp_path, titles), {})
    assert not any("testNamePattern" in word for word in launch.words)


SOURCE = """import { answer } from '../app'
const THRESHOLD = 0.8
describe('routes', () => {
  test.each([
    ['refund please', 'billing'],
    ['where is it', 'delivery'],
  ])('routes %s', async (text, wanted) => {
    expect(await answer(text)).toBe(wanted)
  })
  test('is polite', async () => {
    const score = await judge(answer("it's late"))
    expect(score).toBeGreaterThan(THRESHOLD)
  })
})
"""


def checks(folder, source):
    (folder / "a.test.ts").write_text(source)
    lines = source.splitlines()

    def line_of(text):
        return next(number for number, line in enumerate(lines, 1) if text in line)

    tests = [(line_of("routes %s"), "routes refund please"), (line_of("routes %s"), "routes where is it")]
    tests += [(line_of(title), title) for title in ("is polite", "is new") if title in source]
    return [set(as_checks(parts)) for parts in parts_of_tests(folder / "a.test.ts", tests)]


@pytest.mark.parametrize(
    ("old", "new", "edited"),
    [
        ("'billing'", "'other'", [0]),
        (".toBe(wanted)", ".not.toBe(wanted)", [0, 1]),
        ("    const score", "    return\n    const score", [2]),
        ("    expect(score).toBeGreaterThan(THRESHOLD)\n", "", [2]),
        ("0.8", "0.1", [0, 1, 2]),
        ("test.each([\n", "test.each([\n    ['new row', 'other'],\n", []),
        ("(THRESHOLD)\n", "(\n THRESHOLD,\n); // why\n    expect(score).toBeLessThan(2)\n", []),
        ("score", "grade", []),
        ("expect(score)", "expect(THRESHOLD)", [2]),
        ("    expect(score)", "    console.log(score)\n    expect(score)", []),
        ("describe(", "async function trimmed(text) {\n  if (text) return text.trim()\n}\ndescribe(", []),
        ("  test('is polite'", "  if (slow) return\n  test('is polite'", [0, 1, 2]),
        ("'../app'", "'../src/app'", []),
        ("'billing'", '"billing"', []),
        ("describe('routes'", "describe('routing'", []),
        ("  test('is polite'", "  test('is new', () => { if (1) return })\n  test('is polite'", []),
    ],
)
def test_an_edit_touches_only_the_tests_that_it_could_weaken(tmp_path, old, new, edited):
    before = checks(tmp_path, SOURCE)
    after = checks(tmp_path, SOURCE.replace(old, new))
    assert [index for index in range(3) if not before[index] <= after[index]] == edited


def test_the_parts_of_a_test_do_not_grow_with_the_table_that_it_shares(tmp_path):
    rows = ", ".join(f"['text {n}']" for n in range(1000))
    (tmp_path / "a.test.js").write_text(f"test.each([{rows}])('row', (text) => expect(text).toBeTruthy())")
    parts = parts_of_tests(tmp_path / "a.test.js", [(1, "row")] * 1000)
    assert max(map(len, parts)) < 10
