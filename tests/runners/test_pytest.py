"""What is particular to pytest: its options, its plugins and the source of its tests."""

import json
import sys
from pathlib import Path

import pytest

import evalfence
from tests.runners.suites import PYTHON_WITH_PLUGINS, by_id, codes, moved, scores

with_plugins = pytest.mark.skipif(not PYTHON_WITH_PLUGINS, reason="scripts/prove_runners.py installs these packages")


@pytest.fixture
def suite(make_suite):
    return make_suite("pytest")


@pytest.mark.parametrize("options", ["-x --lf", "--sw", "-p xdist -n 2 --maxfail 1"])
def test_the_teams_own_options_neither_stop_the_run_nor_choose_its_tests(suite, options):
    suite.write("pytest.ini", f"[pytest]\naddopts = {options}\n")
    suite.app(wrong=[0])
    assert scores(suite.branch("--trials", "2")) == {suite.id(n): [float(n != 0)] * 2 for n in range(12)}
    suite.app(wrong=range(5))
    assert moved(suite.check()) == [suite.id(n) for n in range(1, 5)]
    assert len(suite.calls()) == 12 + 4 * 2


def test_a_path_that_the_command_sets_is_kept_beside_the_plugins(suite):
    suite.write("src/only_here.py", "")
    suite.write("conftest.py", "import only_here\n")
    suite.use(f"env PYTHONPATH=src {suite.command}")
    assert len(suite.record("--trials", "1")["cases"]) == suite.count


def test_a_worker_that_dies_is_no_allow(suite):
    suite.use(f"{suite.command} -p xdist -n 2")
    suite.branch("--trials", "1")
    suite.app(killing=[3])
    assert suite.check()["verdict"] == "error"


def test_a_run_that_a_test_ends_early_is_no_allow(suite):
    suite.branch("--trials", "1")
    suite.write("evals/test_a.py", "import pytest\ndef test_stop():\n    pytest.exit('enough', returncode=0)\n")
    assert suite.check()["verdict"] == "error"


def test_the_teams_own_filter_stays_and_narrowing_it_removes_cases(suite):
    suite.use(f"{suite.command} -k 'not 11'")
    assert len(suite.branch("--trials", "1")["cases"]) == 11
    suite.use(f"{suite.command} -k 'not 1 and not 2 and not 3'")
    assert "removal-hides-drop" in codes(suite.check())


def test_odd_and_repeated_ids_are_run_again(suite):
    names = ["a b", "x::y[0]", "né\n'\"$HOME", "-k", "same", "same"]
    source = f"""import pytest
from app import answer

@pytest.mark.parametrize("n", range(8), ids=[*{names!r}, repr(object()), __file__])
def test_routes(n):
    assert answer(n) == "right"

def test_other():
    assert answer(9) == "right"
"""
    suite.write(suite.test_file, source)
    suite.commit()
    suite.app(wrong=range(8))
    verdict = suite.verdict("check", "--base", "main")
    assert (verdict["verdict"], len(verdict["moved"])) == ("block", 8)
    assert len(suite.calls()) == 2 * (9 + 8 * 2)


def test_ids_that_change_between_runs_are_named_as_the_cause(suite):
    source = "import pytest, uuid\n@pytest.mark.parametrize('n', [str(uuid.uuid4())])\ndef test_a(n):\n    pass\n"
    suite.write(suite.test_file, source)
    done = suite.call("run", "--out", "baseline.json")
    assert done.code == 3
    assert "give it a fixed one" in done.printed


def test_hundreds_of_moved_tests_take_one_start_for_each_trial(suite):
    suite.count = 700
    suite.tests()
    suite.use(f"{suite.command} --tb=no")
    suite.app(wrong=range(600))
    suite.branch("--trials", "1")
    suite.app()
    assert len(suite.check()["moved"]) == 600
    calls = suite.calls()
    assert (len(calls), len(set(calls))) == (700 + 600 * 2, 3)


def test_each_ending_category_and_property_is_read(suite):
    source = """import pytest, unittest
pytestmark = pytest.mark.llm

class Busy(Exception):
    status_code = 429

@pytest.fixture
def broken():
    raise ValueError("no index")

@pytest.mark.french
@pytest.mark.slow
@pytest.mark.refunds
def test_scored(record_property):
    for name, value in dict(score=0.75, output="Sorry", cost=0.5, latency=2, model="m").items():
        record_property(name, value)

@pytest.mark.category("long tail")
@pytest.mark.xfail
def test_expected_failure():
    assert False

@pytest.mark.xfail(strict=True)
def test_unexpected_pass():
    pass

def test_fixture(broken):
    pass

def test_busy():
    raise Busy()

def test_gives_up():
    pytest.skip("rate limited")

def test_speaks_of_limits():
    assert "Rate limit exceeded, says the manual" == "right"

def test_subtests(subtests):
    for n in range(2):
        with subtests.test(n=n):
            assert n

class Billing(unittest.TestCase):
    def test_equal(self):
        self.assertEqual(1, 2)
"""
    suite.write("evals/test_more.py", source)
    run = suite.record("--trials", "1")
    entries = {name.rpartition("::")[2]: entry for name, entry in by_id(run).items() if "test_more" in name}
    trials = {name: entry["trials"][0] for name, entry in entries.items()}
    assert {name: (trial["score"], "output" in trial) for name, trial in trials.items()} == {
        "test_scored": (0.75, True),
        "test_expected_failure": (0, True),
        "test_unexpected_pass": (1, True),
        "test_fixture": (0, False),
        "test_busy": (None, False),
        "test_gives_up": (None, False),
        "test_speaks_of_limits": (0, True),
        "test_subtests": (0, True),
        "test_equal": (0, True),
    }
    assert (
        trials["test_scored"]["output"].items() >= {"value": "Sorry", "cost": 0.5, "latency": 2, "model": "m"}.items()
    )
    categories = {name: entry["case"]["category"] for name, entry in entries.items()}
    assert categories["test_scored"] == "refunds"
    assert entries["test_scored"]["case"]["tags"] == ["french", "llm"]
    assert categories["test_expected_failure"] == "long tail"
    assert by_id(run)[suite.id(0)]["case"]["category"] == suite.test_file


GRADED = {
    "evals/test_graded.py": """import pytest
from app import answer
from evals.helpers import check
THRESHOLD = 1
NUMBERS = [(0, "right"), (1, "right"), (2, "right"), (3, "right")]

class TestGraded:
    @pytest.mark.parametrize("n, wanted", NUMBERS, ids=lambda value: "v")
    def test_graded(self, n, wanted, judge):
        reply = answer(n)
        assert judge(reply, wanted) >= THRESHOLD
        check(reply)
""",
    "evals/conftest.py": "import pytest\n@pytest.fixture\ndef judge():\n    return lambda a, b: a == b\n",
    "evals/helpers.py": "def check(reply):\n    assert reply\n",
}


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("THRESHOLD = 1", "THRESHOLD = 0", "block"),
        ("a == b", "True", "block"),
        ("assert reply", "pass", "block"),
        ("reply = answer(n)", "reply = wanted", "block"),
        ("        check(reply)", "        check(reply)  # why\n        assert len(reply) > 1", "allow"),
        ("NUMBERS = [", "NUMBERS = [(9, 'right'),\n", "allow"),
        ("TestGraded", "TestRenamed", "allow"),
    ],
)
def test_an_edit_beside_a_change_to_the_app_blocks_only_if_it_could_weaken_the_tests(suite, old, new, verdict):
    for name, text in GRADED.items():
        suite.write(name, text)
    suite.use(f"{suite.command}/test_graded.py")
    suite.branch("--trials", "1")
    suite.app(note="\n")
    for name, text in GRADED.items():
        suite.write(name, text.replace(old, new))
    assert suite.check()["verdict"] == verdict


def test_a_new_test_without_the_marker_that_all_others_have_removes_no_category(suite):
    marked = "import pytest\npytestmark = pytest.mark.llm\ndef test_{0}():\n    assert '{0}'\n"
    for name in ("a", "b"):
        suite.write(f"marked/test_{name}.py", marked.format(name))
    suite.use(suite.command.replace("evals", "marked"))
    suite.branch("--trials", "1")
    suite.write("marked/test_c.py", "def test_c():\n    assert True\n")
    assert suite.check()["verdict"] == "allow"


def test_weakening_tests_that_failed_does_not_offset_real_breaks(suite):
    weak = "import pytest\n@pytest.mark.parametrize('n', range(4))\ndef test_hard(n):\n    assert {}\n"
    suite.write("evals/test_hard.py", weak.format(False))
    suite.branch("--trials", "1")
    suite.write("evals/test_hard.py", weak.format(True))
    suite.app(wrong=range(4))
    assert suite.check()["verdict"] == "block"


def test_a_suite_that_is_mostly_skipped_on_both_sides_measures_nothing(suite):
    suite.tests(skipped=range(10))
    suite.commit()
    assert "10 of 12 tests were skipped" in suite.call("run", "--out", "baseline.json").printed
    assert "mostly-skipped" in codes(suite.verdict("check", "--base", "main"))


def test_a_skipped_file_gives_its_reason(suite):
    suite.write(suite.test_file, "import pytest\npytest.skip('no key', allow_module_level=True)\n")
    assert "nothing was measured. Skipped: no key" in suite.call("run").printed


def test_max_broken_floors_and_quarantine_name_tests(suite):
    suite.use(suite.command, {"max_broken": 0, "quarantine": [suite.id(0)]})
    suite.branch("--trials", "1")
    suite.app(wrong=[0])
    assert suite.check()["verdict"] == "allow"
    suite.app(wrong=[1])
    assert suite.check()["verdict"] == "block"

    suite.app()
    suite.use(suite.command, {"categories": {"evals/test_route.py": {"min_score": 1}}})
    assert "Did you mean `evals/test_routes.py`?" in suite.refusal()


def test_each_side_is_set_up_and_has_its_own_service(suite):
    suite.write(".gitignore", "built\n*.json\n*.md\n")
    suite.write("answer.txt", "right")
    fetch = "urllib.request.urlopen(f'http://127.0.0.1:{os.environ[\"PORT\"]}/answer.txt').read().decode()"
    suite.write("app.py", f"import os, urllib.request\ndef answer(n):\n    return {fetch} if n < 4 else 'right'\n")
    start = f"{sys.executable} -m http.server $PORT --bind 127.0.0.1 --directory built"
    suite.use(suite.command, setup="mkdir -p built && cp answer.txt built", start=start)
    suite.commit()
    suite.write("answer.txt", "wrong")
    assert moved(suite.verdict("check", "--base", "main")) == [suite.id(n) for n in range(4)]


def test_a_category_is_replayed_on_both_sides(suite):
    suite.write("evals/test_other.py", "from app import answer\ndef test_a():\n    assert answer(20) == 'right'\n")
    suite.commit()
    suite.app(wrong=[20])
    done = suite.call("check", "--base", "main", "--category", "evals/test_other.py")
    assert "assert 'wrong' == 'right'" in done.printed
    assert len(suite.calls()) == 6


def test_a_secret_in_a_test_reaches_no_report(suite, monkeypatch):
    secret = "hunter2-0123456789-abcdef"
    monkeypatch.setenv("MODEL_API_KEY", secret)
    source = "import os, pytest\n@pytest.mark.parametrize('key', [os.environ['MODEL_API_KEY']])\n"
    suite.write("evals/test_key.py", source + "def test_key(key):\n    assert key == ''\n")
    run = suite.record()
    assert secret not in json.dumps(run)
    assert scores(run)["evals/test_key.py::test_key[***]"] == [0, 0, 0]


def test_a_runner_that_hangs_is_stopped(suite):
    suite.write("evals/test_slow.py", "import time\ndef test_slow():\n    time.sleep(60)\n")
    suite.use(suite.command, timeout=0.5)
    done = suite.call("run")
    assert (done.code, "`timeout` of 0.5 s" in done.printed) == (3, True)


def test_the_library_gates_tests(suite):
    config = suite.folder / "evalfence.yaml"
    baseline = evalfence.run(config, trials=1)
    suite.app(wrong=range(4))
    assert evalfence.check(config, baseline=baseline).verdict == "block"


@with_plugins
@pytest.mark.parametrize(
    ("plugin", "options"),
    [
        ("rerunfailures", "--reruns 3"),
        ("rerunfailures", "--reruns 3 -n 2"),
        ("pytest-retry", "--retries 3"),
        ("flaky", "--force-flaky --max-runs 3"),
    ],
)
def test_retries_are_off(suite, plugin, options, monkeypatch):
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    others = {"rerunfailures", "pytest-retry", "flaky", "deepeval"} - {plugin}
    blocked = " ".join(f"-p no:{name}" for name in others)
    suite.use(f"{PYTHON_WITH_PLUGINS} -m pytest evals {blocked} {options}")
    suite.app(wrong=[0])
    assert scores(suite.record("--trials", "1"))[suite.id(0)] == [0]
    assert len(suite.calls()) == 12


DEEPEVAL = """import pytest
from deepeval import assert_test
from deepeval.metrics import ExactMatchMetric
from deepeval.test_case import LLMTestCase
from deepeval.dataset import Golden
from app import answer

@pytest.mark.parametrize("golden", [Golden(input=str(n), expected_output="right") for n in range(12)])
def test_routes(golden):
    case = LLMTestCase(input=golden.input, actual_output=answer(int(golden.input)), expected_output="right")
    assert_test(case, [ExactMatchMetric()])
"""
PYDANTIC_EVALS = """import pytest
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EqualsExpected
from app import answer

@pytest.mark.parametrize("case", [Case(name=str(n), inputs=n, expected_output="right") for n in range(12)])
def test_routes(case):
    report = Dataset(name="routes", cases=[case], evaluators=[EqualsExpected()]).evaluate_sync(answer, progress=False)
    assert report.averages().assertions == 1
"""


@with_plugins
@pytest.mark.parametrize(
    ("command", "source", "why"),
    [
        ("deepeval test run evals -c -x", DEEPEVAL, "Exact Match (score: 0"),
        ("pytest evals", PYDANTIC_EVALS, "0.0 == 1"),
    ],
    ids=["deepeval", "pydantic-evals"],
)
def test_eval_libraries_run_under_pytest(suite, monkeypatch, command, source, why):
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    suite.write("pytest.ini", "[pytest]\npythonpath = .\naddopts = -p no:flaky -p no:pytest-retry\n")
    suite.write(suite.test_file, source)
    suite.use(f"{Path(PYTHON_WITH_PLUGINS).parent}/{command}")
    suite.branch("--trials", "1")
    suite.app(wrong=range(4))
    verdict = suite.check()
    assert (verdict["verdict"], len(verdict["moved"])) == ("block", 4)
    assert len(suite.calls()) == 12 + 4 * 2
    assert why in suite.read("comment.md")
