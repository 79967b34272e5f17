"""Starts a judge's file from a ready rubric. The file is a copy, so that no upgrade voids its calibration."""

import json
from importlib.resources import files
from pathlib import Path
from textwrap import indent

from evalfence.errors import ConfigError
from evalfence.files.text import write_atomically
from evalfence.graders.judge.settings import JudgeSettings
from evalfence.records.names import variable_name
from evalfence.records.settings import validated


def write_judge(name: str, model: str, question: str, path: Path) -> None:
    """Writes a judge with the named rubric, which reads the question from the input `question`."""
    if path.exists():
        raise ConfigError(f"{path} is there already. Name another file with --out.")
    variable = variable_name(question)
    if not variable.isidentifier():
        raise ConfigError(f"--input: a template cannot name `{question}`. Rename the column with `columns`.")
    rubric = (files(__package__) / "rubrics" / f"{name}.md").read_text(encoding="utf-8")
    rubric = rubric.replace("{{ question }}", f"{{{{ {variable} }}}}")
    validated(JudgeSettings.model_validate, {"model": model, "rubric": rubric}, lambda _: "--model")
    write_atomically(path, f"model: {json.dumps(model)}\nrubric: |\n{indent(rubric, '  ')}")
