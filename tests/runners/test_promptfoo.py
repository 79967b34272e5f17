"""What is particular to promptfoo. Its release 0.121.20 wrote `promptfoo/results.json` for the config beside it."""

import json
import shutil
from pathlib import Path

import pytest

from tests.runners.suites import by_id, scores

FILES = Path(__file__).with_name("promptfoo")
REPLAYING = ["sh", "-c", 'while [ "$1" != --output ]; do shift; done; cp results.json "$2"', "sh"]
SCORES = {
    "greets": 1,
    "greets #2": 0.5,
    "busy": None,
    "broken": 0,
    "greets [prompt 2]": 0,
    "greets [prompt 2] #2": 0.5,
    "busy [prompt 2]": None,
    "broken [prompt 2]": 0,
}


@pytest.mark.parametrize("live", [False, True])
def test_each_test_on_each_prompt_is_a_case(make_suite, live):
    suite = make_suite("promptfoo" if live else "pytest")
    shutil.copytree(FILES, suite.folder, dirs_exist_ok=True)
    if not live:
        suite.use(REPLAYING, runner="promptfoo")
    run = suite.record_failing("--trials", "2")
    assert scores(run) == {name: [score] * 2 for name, score in SCORES.items()}
    greets = by_id(run)["greets"]
    assert (greets["case"]["category"], greets["case"]["inputs"]) == ("manners", {"word": "hello"})
    assert greets["trials"][0]["output"].items() >= {"value": "Say hello", "cost": 0.25}.items()


def test_a_test_that_the_filter_cannot_pick_is_still_run_again(make_suite):
    suite = make_suite("promptfoo")
    checks = [{"type": "equals", "value": "right"}]
    # promptfoo makes a test of each item of a list, after its filter has looked at the variables.
    tests = [{"vars": {"n": n}, "assert": checks} for n in (["0", "1", "2"], "3", "4")]
    config = {"prompts": ["{{n}}"], "providers": ["file://provider.cjs"], "tests": tests}
    suite.write(suite.test_file, json.dumps(config))
    suite.branch("--trials", "1")
    suite.app(wrong=range(4))
    verdict = suite.check()
    assert (verdict["verdict"], len(verdict["moved"])) == ("block", 4)


def test_a_file_of_assertions_is_part_of_the_tests_in_any_checkout(make_suite):
    suite = make_suite("promptfoo")
    checks = [{"type": "javascript", "value": "file://evals/check.cjs"}]
    tests = [{"vars": {"n": n, "manual": "file://evals/manual.txt"}, "assert": checks} for n in range(6)]
    suite.write("tests.yaml", json.dumps(tests))
    suite.write("evals/manual.txt", "Be kind.")
    suite.write("evals/check.cjs", "module.exports = (output) => output === 'right'")
    config = {"prompts": ["{{n}}"], "providers": ["file://provider.cjs"], "tests": "file://tests.yaml"}
    suite.write(suite.test_file, json.dumps(config))
    suite.commit()
    suite.app(note="\n")
    assert suite.verdict("check", "--base", "main")["verdict"] == "allow"

    suite.app(wrong=range(4))
    suite.write("evals/check.cjs", "module.exports = () => true")
    assert suite.verdict("check", "--base", "main")["verdict"] == "block"
