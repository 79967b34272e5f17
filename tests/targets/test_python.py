import sys
import venv

import pytest

from tests.support.workspace import app, numbered

TROUBLE = """
import asyncio, os, sys, time

async def answer(inputs):
    await asyncio.sleep(0)
    print("stray", flush=True)
    os.write(1, b'{"value": "forged", "latency": 0}\\n')
    if inputs["n"] == 0:
        TROUBLE
    return "right"
"""


def first_trials(run):
    return [entry["trials"][0] for entry in run["cases"]]


@pytest.mark.parametrize(
    ("trouble", "said"),
    [
        ("time.sleep(60)", "no answer within the `timeout` of 1 s"),
        ("print('last words', file=sys.stderr); os._exit(9)", "ended with code 9"),
        ("sys.exit(2)", "SystemExit: 2"),
        ("input()", "EOFError"),
        ("raise KeyError('x')", "KeyError: 'x' (app.py:9)"),
        ("return object()", "return text or a JSON value"),
        ("return float('nan')", "ValueError"),
        ("return 'x' * 2**25", "the output is over"),
    ],
)
def test_trouble_in_one_case_fails_it_and_harms_no_other(workspace, trouble, said):
    workspace.cases(numbered(6))
    workspace.write("app.py", TROUBLE.replace("TROUBLE", trouble))
    workspace.configure(target={"python": "app.py:answer", "timeout": 1 if "sleep" in trouble else 60})
    first, *others = first_trials(workspace.record("--trials", "1"))
    assert (first["score"], [trial["score"] for trial in others]) == (0, [1] * 5)
    assert said in first["error"]


@pytest.mark.usefixtures("quick_retries")
def test_an_exception_with_a_server_status_is_retried_and_then_unscored(workspace):
    workspace.cases(numbered(3))
    workspace.configure()
    workspace.write(
        "app.py",
        "import os\nclass Busy(Exception):\n    status_code = 503\n"
        "def answer(inputs):\n"
        "    if inputs['n'] == 0 or (inputs['n'] == 1 and not os.path.exists('tried')):\n"
        "        open('tried' if inputs['n'] else 'other', 'w')\n        raise RuntimeError('wrapped') from Busy()\n"
        "    return 'right'\n",
    )
    assert [trial["score"] for trial in first_trials(workspace.record("--trials", "1"))] == [None, 1, 1]


def test_a_named_interpreter_runs_it_without_our_packages(workspace):
    venv.create(workspace.folder / "env", symlinks=True)
    workspace.cases(numbered(1))
    workspace.write("app.py", "import importlib.util as u\n" + app("[sys.prefix, u.find_spec('pydantic') is None]"))
    workspace.configure(target={"python": "app.py:answer", "interpreter": "env/bin/python"})
    prefix, apart = first_trials(workspace.record_failing())[0]["output"]["value"]
    assert (prefix != sys.prefix, apart) == (True, True)


def test_a_module_of_a_package_keeps_its_relative_imports(workspace):
    workspace.cases([{"Ticket": "right", "expected": "right"}])
    workspace.write("src/shop/__init__.py", "FIELD = 'ticket'")
    workspace.write("src/shop/json.py", "from . import FIELD\ndef answer(inputs):\n    return inputs[FIELD]\n")
    workspace.configure(target={"python": "src/shop/json.py:answer"})
    assert first_trials(workspace.record())[0]["score"] == 1


def test_a_file_that_cannot_be_imported_is_a_config_error(workspace):
    workspace.cases(numbered(40))
    workspace.configure()
    workspace.write("app.py", "import no_such_package")
    assert "app.py cannot be imported: ModuleNotFoundError" in workspace.refusal()


def test_secrets_that_a_target_echoes_are_not_stored(workspace, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "sk-0123456789abcdef")
    workspace.cases(numbered(12, expected="key"))
    workspace.write(
        "app.py", app("{'key': os.environ['SHOP_API_KEY']} if inputs['n'] else {}[os.environ['SHOP_API_KEY']]")
    )
    workspace.configure(target={"python": "app.py:answer", "watch": ["app.py"]}, graders=[{"type": "contains"}])
    workspace.record("--markdown", "comment.md")
    assert "***" in workspace.read("baseline.json")
    assert not [path for path in workspace.folder.rglob("*.*") if path.is_file() and b"sk-0123" in path.read_bytes()]
