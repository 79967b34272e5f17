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


GRAPH = """
class Graph:
    async def ainvoke(self, input, config=None, **options):
        return [input, config, options]

graph = Graph()
"""
INPUTS = {"Ticket Text": "late", "lang": "de"}


def outputs(workspace, reference, rows=(INPUTS,)):
    workspace.cases([row | {"expected": "right"} for row in rows])
    workspace.configure(target={"python": reference})
    trials = first_trials(workspace.record_failing("--trials", "1"))
    return [trial["output"]["value"] if trial.get("output") else trial["error"] for trial in trials]


@pytest.mark.parametrize("reference", ["shop.agent", "src/shop/agent.py", "installed.agent"])
def test_a_method_of_a_module_gets_all_the_inputs(workspace, reference, tmp_path_factory, monkeypatch):
    workspace.write("src/shop/__init__.py", "")
    workspace.write("src/shop/agent.py", GRAPH)
    elsewhere = tmp_path_factory.mktemp("packages")
    (elsewhere / "installed").symlink_to(workspace.folder / "src/shop")
    monkeypatch.setenv("PYTHONPATH", str(elsewhere))
    inputs = {"input": "hello", "lang": "de"}
    assert outputs(workspace, f"{reference}:graph.ainvoke", [inputs]) == [[inputs, None, {}]]


@pytest.mark.parametrize(
    ("parameters", "got"),
    [
        ("inputs", {"inputs": INPUTS}),
        ("row, lang='en'", {"row": INPUTS, "lang": "en"}),
        ("*given, **named", {"given": [INPUTS], "named": {}}),
        ("ticket_text", {"ticket_text": "late"}),
        ("lang, /, tone='kind', *, ticket_text", {"lang": "de", "tone": "kind", "ticket_text": "late"}),
        ("tone='kind', lang='en'", {"tone": "kind", "lang": "de"}),
        ("lang, inputs", {"lang": "de", "inputs": INPUTS}),
        ("inputs, lang", {"lang": "de", "inputs": INPUTS}),
        ("lang, **rest", {"lang": "de", "rest": {"Ticket Text": "late"}}),
    ],
)
def test_parameters_are_filled_from_the_inputs(workspace, parameters, got):
    workspace.write("app.py", f"def answer({parameters}):\n    return locals()")
    assert outputs(workspace, "app:answer") == [got]


def test_a_case_that_lacks_a_parameter_is_not_passed_whole(workspace):
    workspace.write("app.py", "def answer(question):\n    return question")
    answered, lacking = outputs(workspace, "app.py:answer", [{"id": "a", "question": "why"}, {"id": "b", "other": 1}])
    assert (answered, lacking) == (
        "why",
        "TypeError: the function takes `question`, but the case's inputs are ['other']",
    )


@pytest.mark.parametrize(
    ("reference", "said"),
    [
        ("app.py:graph.ainvok", "Did you mean `graph.ainvoke`?"),
        ("no.such:answer", "no.such cannot be imported: ModuleNotFoundError"),
        ("app.ts:answer", "JavaScript and TypeScript run under `node`"),
        ("app.py", "`file.py:function` or `package.module:function`"),
    ],
)
def test_a_wrong_reference_is_a_config_error(workspace, reference, said):
    workspace.write("app.py", GRAPH)
    workspace.cases(numbered(1))
    workspace.configure(target={"python": reference})
    assert said in workspace.refusal()


@pytest.mark.parametrize("parameters", ["output, case, result", "output, case, strict=True, *, result=None"])
def test_a_grader_can_ask_for_the_result(workspace, parameters):
    workspace.write("app.py", app("{'text': 'right', 'steps': 3}"))
    workspace.write(
        "checks/rules.py", f"def short({parameters}):\n    return result.reply['steps'] / 4, result['output']"
    )
    workspace.cases(numbered(1))
    graders = [{"type": "python", "function": "checks.rules:short"}]
    workspace.configure(target={"python": "app.py:answer", "output": "text"}, graders=graders)
    (grade,) = first_trials(workspace.record())[0]["grades"]
    assert (grade["score"], grade["reason"]) == (0.75, "right")


def test_a_case_cannot_name_an_installed_function_as_its_grader(workspace):
    workspace.write("app.py", app("'right'"))
    workspace.cases(numbered(1, graders=[{"type": "python", "function": "operator:eq"}]))
    workspace.configure()
    assert "`operator` is not in the config's folder" in workspace.refusal()
