"""Which turns of a conversation each grader grades."""

from evalfence.errors import ConfigError
from evalfence.graders.base import Grader
from evalfence.records.conversation import case_at, turn_count, turn_name, user_turns
from evalfence.records.settings import located
from evalfence.records.trials import Case


def graded_turns(grader: Grader, case: Case) -> list[int]:
    """The numbers of the turns that get a copy of the grader; none where it serves as it is.

    That is every turn, except those that lack an `expected` which it needs. Raises ConfigError for a mistake.
    """
    count = turn_count(case)
    if isinstance(grader.turn, int) and grader.turn > count:
        raise ConfigError(f"it has no {turn_name(grader.turn)}, which the `{grader.title}` grader is for.")
    if not user_turns(case) or grader.turn == "last":
        grader.validate_case(case_at(case, grader.turn))
        return []
    numbers = []
    problems = []
    for number in [grader.turn] if grader.turn else range(1, count + 1):
        turn = case_at(case, number)
        try:
            with located(turn_name(number)):
                grader.validate_case(turn)
            numbers.append(number)
        except ConfigError as problem:
            if turn.expected is not None:
                raise
            problems.append(problem)
    if not numbers:
        raise problems[-1]
    return numbers
