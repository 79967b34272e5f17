"""A promptfoo config or test file to the files of a suite."""

import os
import re
import shlex
from pathlib import Path
from typing import Any

import yaml
from msgspec import Struct

from evalfence.errors import ConfigError
from evalfence.files.project import DEFAULT_CONFIG, Project
from evalfence.files.text import write_atomically
from evalfence.integrations.promptfoo.assertions import Assertions, Grader
from evalfence.integrations.promptfoo.cases import CaseMaker, checks_of, find_tests, find_tests_in
from evalfence.integrations.promptfoo.prompts import convert_prompts
from evalfence.integrations.promptfoo.providers import model_settings
from evalfence.integrations.promptfoo.source import Part, Source, Unconvertible, is_data, is_file
from evalfence.records.names import fold

FOLDER = "evals"
NOTES = f"{FOLDER}/not-converted.txt"
_CASES = f"{FOLDER}/cases.yaml"
_SECTIONS = ("prompts", "providers", "tests", "defaultTest")
_LIMITS = {"cost": ("cost", 1, "the mean cost"), "latency": ("latency_p95", 1000, "the 95th percentile")}


class Conversion(Struct):
    files: dict[str, str]
    cases: int | None  # None where promptfoo goes on running them
    notes: list[str]  # what is lost or changed, or would have been

    def write(self, folder: Path) -> None:
        if self.cases == 0:
            raise ConfigError("\n".join(["The file holds no test that can be converted. Add `tests`.", *self.notes]))
        taken = [name for name in self.files if (folder / name).exists() or (folder / name).is_symlink()]
        if taken:
            raise ConfigError(
                f"Nothing was written, because {', '.join(taken)} would be lost. Name another folder with --dir."
            )
        for name, content in self.files.items():
            write_atomically(folder / name, content)


def convert(path: Path, folder: Path, partial: bool = False) -> Conversion:
    """The files of a suite that is to stand in `folder`.

    Where converting a config would lose anything, the suite runs promptfoo instead, unless `partial` accepts the loss.
    """
    source = Source(Project.at(path.parent))
    config = source.document(path.name) if is_data(path.name) else Part(None, path.name)
    if not (isinstance(config.value, dict) and config.value.keys() & _SECTIONS):
        # A file of tests alone is nothing that promptfoo could run.
        tests = list(find_tests_in(path.name, source))
        return _native(Part(None, source.project.path_from_root(path.name)), tests, source, folder)
    source.note_others(config, (*_SECTIONS, "description", "$schema"))
    tests = list(find_tests(config["tests"], source))
    conversion = _native(config, tests, source, folder)
    if partial or not conversion.notes:
        return conversion
    command = ["npx", "promptfoo", "eval", "-c", _relative(path, folder)]
    settings = {"name": _name(config), "target": {"tests": shlex.join(command)}}
    return Conversion({DEFAULT_CONFIG: _yaml(settings)}, None, list(source.notes))


def _relative(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path, folder)).as_posix()


def _name(config: Part) -> str:
    """The suite's name, from the config's description."""
    description = fold(str(config["description"].value or ""))
    return re.sub(r"\W+", "-", description).strip("-")[:60] or "evals"


def _native(config: Part, tests: list[tuple[Part, str]], source: Source, folder: Path) -> Conversion:
    files: dict[str, str] = {}
    target, variables = _target(config, source, files, folder)
    default = config["defaultTest"]
    if is_file(default.value):
        default = source.document(default.value.removeprefix("file://"))
    gate, default_checks = _limits(default, source)
    maker = CaseMaker(source, Assertions(source, f"{FOLDER}/judges"), default, default_checks, variables)
    cases = [case for test, tests_folder in tests for case in maker.cases(test, tests_folder)]
    graders = _take_shared(cases)
    settings = {"name": _name(config), "cases": _CASES, "target": target, "graders": graders, "gate": gate}
    files = {
        DEFAULT_CONFIG: _yaml({key: value for key, value in settings.items() if value}),
        _CASES: _yaml(cases),
    } | files
    files |= {name: _yaml(judge) for name, judge in maker.assertions.judges.items()}
    if source.notes:
        files[NOTES] = "".join(f"{note}\n" for note in source.notes)
    return Conversion(files, len(cases), list(source.notes))


def _target(config: Part, source: Source, files: dict[str, str], folder: Path) -> tuple[dict[str, Any], set[str]]:
    """The target, which is the first prompt on the first provider, and the variables that it reads.

    A prompt that has no file of its own is added to `files`.
    """
    prompts = convert_prompts(config["prompts"], source)
    names = []
    for number, prompt in enumerate(prompts, 1):
        if prompt.file:
            names.append(_relative(source.project.folder / prompt.file, folder))
            continue
        stem = f"{FOLDER}/prompt" if number == 1 else f"{FOLDER}/prompt-{number}"
        if isinstance(prompt.content, str):
            name, text = f"{stem}.md", prompt.content
        else:
            name, text = f"{stem}.yaml", _yaml(prompt.content)
        names.append(name)
        files[name] = text
    if len(names) > 1:
        source.note(config["prompts"].where, f"a suite has one prompt, so it does not use {', '.join(names[1:])}.")
    model = None
    for provider in config["providers"].listed():
        try:
            if model:
                raise Unconvertible("a suite has one target")
            model = model_settings(provider, source)
        except Unconvertible as why:
            source.note(provider.where, f"the provider was not converted: {why}.")
    if model and prompts:
        return model | {"prompt": names[0]}, prompts[0].variables
    source.note(
        config.where,
        "with no prompt and model to call, the target reads what `promptfoo eval -o results.json` writes. "
        "Keep that, or set your own `target`.",
    )
    return {"outputs": "results.json"}, set()


def _limits(default: Part, source: Source) -> tuple[dict[str, Any], list[Part]]:
    """The gate's limits, from those that hold for every test, and the other assertions."""
    gate: dict[str, Any] = {}
    others = []
    for check in checks_of(default):
        kind = str(check["type"].value)
        most = check["threshold"].value
        if kind in _LIMITS and type(most) in (int, float) and check["weight"].value != 0:
            setting, per_unit, measure = _LIMITS[kind]
            gate[setting] = {"max": min(most / per_unit, gate.get(setting, {}).get("max", most))}
            source.note(check.where, f"`{kind}` became `gate.{setting}`, which limits {measure} and not each call.")
        else:
            others.append(check)
    return gate, others


def _take_shared(cases: list[dict[str, Any]]) -> list[Grader]:
    """Takes the graders that every case has out of the cases, and returns them for the suite."""
    first = cases[0]["graders"] if cases else []
    shared = [grader for grader in first if all(grader in case["graders"] for case in cases)]
    for case in cases:
        own = [grader for grader in case.pop("graders") if grader not in shared]
        if own:
            case["graders"] = own
    return shared


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    # PyYAML leaves 1e5 bare, which is read as a number, and writes these line breaks so that they fold.
    quoted = re.fullmatch(r"-?[\d.]+[eE][-+]?\d+", text) or re.search("[\x85\u2028\u2029]", text)
    style = "|" if "\n" in text else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, '"' if quoted else style)


_Dumper.add_representer(str, _text)


def _yaml(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)
