"""Whether a suite's functions can be imported, found without calling them."""

from collections.abc import Mapping

from evalfence.clients.secrets import Scrubber, user_environment
from evalfence.clients.workers.caller import Callers
from evalfence.clients.workers.function import Function, Interpreter
from evalfence.errors import ConfigError, TrialFailed
from evalfence.graders.function import FunctionGrader
from evalfence.suite.load import Suite
from evalfence.targets.function import FunctionTarget


async def import_problems(suite: Suite, env: Mapping[str, str]) -> dict[str, str | None]:
    """What is wrong, if anything, with each function, by its reference."""
    functions = [suite.target.function] if isinstance(suite.target, FunctionTarget) else []
    functions += [grader.loaded for grader in suite.grading.graders.values() if isinstance(grader, FunctionGrader)]
    distinct = {(function.reference, function.interpreter): function for function in functions}
    scrubber = Scrubber(env, suite.secret_variables(), suite.project)
    problems: dict[str, str | None] = {}
    for function in distinct.values():
        problem = await _problem(function, env)
        if not problems.get(function.reference):  # with several interpreters, the first problem stands
            problems[function.reference] = scrubber.text(problem) if problem else None
    return problems


async def _problem(function: Function, env: Mapping[str, str]) -> str | None:
    callers = Callers(user_environment(env), Interpreter())
    try:
        await callers.of(function).load(function)
    except (ConfigError, TrialFailed) as error:
        return str(error)
    finally:
        await callers.close()
    return None
