import asyncio
import json
import subprocess
import sys

import pytest

import evalfence
from tests.support.shared import REPOSITORY
from tests.support.workspace import numbered, wrong_on


@pytest.fixture
def config(workspace):
    workspace.cases(numbered(20))
    workspace.configure()
    workspace.write("app.py", wrong_on([]))
    return workspace.folder / "evalfence.yaml"


def test_a_result_is_true_only_if_it_allows(workspace, config):
    baseline = evalfence.run(config, out=workspace.folder / "baseline.json")
    assert evalfence.check(config, baseline=baseline)
    workspace.write("app.py", wrong_on(range(10)))
    result = evalfence.check(config, baseline=workspace.folder / "baseline.json")
    assert not result
    assert (result.verdict, result.overall.candidate, result.moved[0].id) == ("block", 0.5, "c0")
    assert "Blocked" in str(result)
    assert json.loads(result.report("json"))["verdict"] == "block"


def test_a_run_in_memory_is_not_changed_by_being_compared(workspace, config):
    good = evalfence.run(config)
    workspace.write("app.py", wrong_on(range(10)))
    bad = evalfence.run(config, trials=1, baseline=good)
    assert [evalfence.compare(*pair).verdict for pair in [(good, bad), (bad, good), (good, good)]] == [
        "block",
        "allow",
        "allow",
    ]


def test_it_works_inside_a_running_event_loop_and_from_its_threads(workspace, config):
    workspace.commit()
    workspace.write("app.py", wrong_on(range(10)))

    async def both():
        return evalfence.check(config), await asyncio.to_thread(evalfence.check, config, base="HEAD")

    assert [result.verdict for result in asyncio.run(both())] == ["block", "block"]


@pytest.mark.parametrize(("flags", "said"), [({"trails": 1}, "Did you mean `trials`"), ({"trials": 0}, "above 0")])
def test_a_wrong_option_is_named(config, flags, said):
    with pytest.raises(evalfence.ConfigError, match=said):
        evalfence.run(config, **flags)


def test_the_manuals_example_passes_under_pytest(workspace, config):
    example = (REPOSITORY / "docs/library.md").read_text().partition("```python\n")[2].partition("```")[0]
    workspace.write("test_example.py", example)
    workspace.commit()
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=workspace.folder, capture_output=True, text=True)
    assert "2 passed" in done.stdout, done.stdout
