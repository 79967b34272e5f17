"""Whether a suite's Python functions can be imported, found without calling them."""

import json
from collections.abc import Mapping

from evalfence.config.suite import Suite
from evalfence.errors import ConfigError, TrialFailed, suggest
from evalfence.graders.python import PythonGrader
from evalfence.scrubbing import Scrubber, user_environment
from evalfence.targets.python import PythonSettings
from evalfence.workers.pool import Function, Interpreter, WorkerPool

_SECONDS = 30


class _Lister(WorkerPool):
    async def functions(self) -> list[str]:
        """A worker answers a call to no function with the names that it has."""
        worker = await self._take()
        worker.stdin.write(json.dumps({"function": ""}).encode() + b"\n")
        return list((await self._reply(worker, _SECONDS))["missing"])


async def import_problems(suite: Suite, env: Mapping[str, str]) -> dict[str, str | None]:
    """What is wrong, if anything, with each `file.py:function`."""
    target, graders = suite.settings.target, suite.grading.graders.values()
    references = [(target.python, target.interpreter)] if isinstance(target, PythonSettings) else []
    references += [(each.function, each.interpreter) for each in graders if isinstance(each, PythonGrader)]
    scrubber, problems = Scrubber(env, suite.secret_variables()), dict[str, str | None]()
    for reference, interpreter in dict.fromkeys(references):
        problem = await _problem(Function.parse(reference, suite.project, interpreter, _SECONDS), env)
        problems[reference] = problems.get(reference) or (problem and scrubber.text(problem))
    return problems


async def _problem(function: Function, env: Mapping[str, str]) -> str | None:
    lister = _Lister(function, user_environment(env), Interpreter())
    try:
        names = await lister.functions()
    except (ConfigError, TrialFailed) as error:
        return str(error)
    finally:
        await lister.close()
    if function.name in names:
        return None
    return f"{function.project.shown(function.file)} has no function `{function.name}`. {suggest(function.name, names)}"
