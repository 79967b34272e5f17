"""Whether a suite's Python functions can be imported, found without calling them."""

from collections.abc import Mapping

from evalfence.clients.secrets import Scrubber, user_environment
from evalfence.clients.workers.pool import Function, Interpreter, WorkerPool
from evalfence.errors import ConfigError, TrialFailed
from evalfence.graders.python import PythonGrader
from evalfence.suite.load import Suite
from evalfence.targets.python import PythonSettings

_SECONDS = 30


async def import_problems(suite: Suite, env: Mapping[str, str]) -> dict[str, str | None]:
    """What is wrong, if anything, with each `file.py:function`."""
    target = suite.settings.target
    graders = suite.grading.graders.values()
    references = [(target.python, target.interpreter)] if isinstance(target, PythonSettings) else []
    references += [(each.function, each.interpreter) for each in graders if isinstance(each, PythonGrader)]
    scrubber = Scrubber(env, suite.secret_variables(), suite.project)
    problems: dict[str, str | None] = {}
    for reference, interpreter in dict.fromkeys(references):
        problem = await _problem(Function.parse(reference, suite.project, interpreter, _SECONDS), env)
        if not problems.get(reference):  # with several interpreters, the first problem stands
            problems[reference] = scrubber.text(problem) if problem else None
    return problems


async def _problem(function: Function, env: Mapping[str, str]) -> str | None:
    pool = WorkerPool(function, user_environment(env), Interpreter())
    try:
        await pool.verify(function)
    except (ConfigError, TrialFailed) as error:
        return str(error)
    finally:
        await pool.close()
    return None
