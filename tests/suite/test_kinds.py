"""Kinds of grader and target, which are imported only when a config names them."""

import subprocess
import sys
from typing import get_args

from evalfence.graders.kinds import AnyGrader
from evalfence.targets.kinds import AnyTarget


def kinds_of(annotation):
    return get_args(annotation)[1].load_all()


def test_each_kind_is_listed_under_its_own_name():
    for name, kind in kinds_of(AnyGrader).items():
        assert get_args(kind.model_fields["type"].annotation) == (name,)
    for name, kind in kinds_of(AnyTarget).items():
        assert kind.key == name


def test_a_run_imports_no_kind_that_its_config_does_not_name(workspace):
    workspace.cases([{"question": "a", "expected": "a"}])
    workspace.write("app.py", "def answer(question):\n    return question\n")
    workspace.configure(target={"python": "app.py:answer"}, graders=[{"type": "contains"}])
    script = "import sys; from evalfence.cli import main; main(); print(*sys.modules)"
    command = [sys.executable, "-c", script, "run"]
    imported = subprocess.run(command, cwd=workspace.folder, capture_output=True, text=True, check=True).stdout.split()
    assert {"evalfence.graders.contains", "evalfence.targets.function"} <= set(imported)
    assert not {"evalfence.graders.number", "evalfence.targets.tests", "jinja2"} & set(imported)


def test_help_imports_no_library_but_click():
    script = "import sys; old = {*sys.modules}; from evalfence.cli import main; main(); print(*{*sys.modules} - old)"
    done = subprocess.run([sys.executable, "-c", script, "--help"], capture_output=True, text=True, check=True)
    packages = {module.partition(".")[0] for module in done.stdout.splitlines()[-1].split()}
    assert packages - sys.stdlib_module_names == {"click", "evalfence"}
