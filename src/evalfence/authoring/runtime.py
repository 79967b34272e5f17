"""What a suite needs of the machine that runs it. It decides between the container and the host action."""

import shlex
from urllib.parse import urlsplit

from msgspec import Struct, field

from evalfence.authoring.existing.tools import NODE_PROGRAMS, PYTHON_PROGRAMS, starts
from evalfence.authoring.needs import suite_models
from evalfence.graders.function import FunctionGrader
from evalfence.suite.load import Suite
from evalfence.targets.app import CodeSettings
from evalfence.targets.command import CommandSettings
from evalfence.targets.function import FunctionTarget
from evalfence.targets.http import HttpSettings
from evalfence.targets.tests import TestsSettings


class Runtime(Struct):
    has_python_function: bool = False
    has_node_function: bool = False
    commands: list[str] = field(default_factory=list)  # for a shell
    interpreters: list[str] = field(default_factory=list)  # those that the config names
    has_watch: bool = False
    calls_localhost: bool = False  # a server that the suite does not start

    @property
    def uses_node(self) -> bool:
        return self.has_node_function or starts("\n".join(self.commands), NODE_PROGRAMS)

    @property
    def uses_python(self) -> bool:
        return self.has_python_function or starts("\n".join(self.commands), PYTHON_PROGRAMS)


def runtime_of(suite: Suite) -> Runtime:
    functions = [grader.loaded for grader in suite.grading.graders.values() if isinstance(grader, FunctionGrader)]
    if isinstance(suite.target, FunctionTarget):
        functions.append(suite.target.function)
    runtime = Runtime(
        has_python_function=any(function.language == "python" for function in functions),
        has_node_function=any(function.language == "node" for function in functions),
        interpreters=sorted({function.interpreter for function in functions if function.interpreter}),
        has_watch=any(function.read_log for function in functions),
        calls_localhost=any(is_local(model.route({})[0]) for _, model in suite_models(suite)),
    )
    target = suite.settings.target
    if isinstance(target, CodeSettings):
        runtime.commands += filter(None, [target.setup, target.start])
    if isinstance(target, CommandSettings):
        runtime.commands.append(shlex.join(target.command))
    if isinstance(target, TestsSettings):
        runtime.commands.append(shlex.join(target.tests))
    if isinstance(target, HttpSettings) and is_local(target.http) and not target.start:
        runtime.calls_localhost = True
    return runtime


def is_local(url: str | None) -> bool:
    return urlsplit(url or "").hostname in ("localhost", "127.0.0.1", "::1")
