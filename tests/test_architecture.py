"""The grader and the target of docs/architecture.md work when they are added as the page says."""

import re
import shutil
import subprocess
import sys
import textwrap

from tests.support.shared import REPOSITORY

PAGE = (REPOSITORY / "docs/architecture.md").read_text(encoding="utf-8")


def blocks(language):
    return [textwrap.dedent(block) for block in re.findall(rf"```{language}\n(.*?) *```", PAGE, re.DOTALL)]


def add_kind(package, module, source):
    """Adds the module, and the page's line for it to the table of kinds."""
    (package / f"{module}.py").write_text(source, encoding="utf-8")
    line = re.search(rf'`("{module}": "{module}:\w+")`', PAGE)[1]
    kinds = package / "kinds.py"
    listed = kinds.read_text(encoding="utf-8").replace("KINDS = {", f"KINDS = {{{line},", 1)
    kinds.write_text(listed, encoding="utf-8")


def test_the_examples_run_through_the_command_line(workspace):
    # `python -m` imports this copy, which is in its working folder.
    package = shutil.copytree(REPOSITORY / "src/evalfence", workspace.folder / "evalfence")
    grader, target = blocks("python")
    add_kind(package / "graders", "shouts", grader)
    add_kind(package / "targets", "echo", target)
    workspace.write("evalfence.yaml", *blocks("text"))
    workspace.cases([{"text": "HELLO"}, {"text": "Hello"}])
    command = [sys.executable, "-m", "evalfence", "run", "--out", "run.json"]
    done = subprocess.run(command, cwd=workspace.folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert [entry["trials"][0]["score"] for entry in workspace.json("run.json")["cases"]] == [1, 0]
