"""A case that scripts several turns of the user's, and one turn of it as a case of its own.

The script is held in the case's `inputs` and `expected`, so that it is matched, stored and shown as any case is.
"""

from collections.abc import Sequence
from typing import Any, Literal

from evalfence.records.names import as_text
from evalfence.records.statistics import total
from evalfence.records.structs import Unstored, replace
from evalfence.records.trials import USER_TURNS, Case, CaseRun, Output

Turn = int | Literal["last"]  # from 1
Message = dict[str, Any]

MESSAGE = "message"  # the input that a turn of plain text fills


def turn_name(number: int) -> str:
    """The key of a turn in the case's `expected`, and its name in reports."""
    return f"turn {number}"


def title_at(title: str, number: int) -> str:
    """The name in reports of a grader's copy for one turn."""
    return f"{title}, {turn_name(number)}"


def titles_of(title: str, case: Case) -> set[str]:
    """Every name under which a grader may have graded the case."""
    return {title, *(title_at(title, number + 1) for number in range(len(user_turns(case))))}


def user_turns(case: Case) -> list[dict[str, Any]]:
    """Each turn's own inputs. A case that is no conversation has none."""
    turns: list[dict[str, Any]] = case.inputs.get(USER_TURNS, [])
    return turns


def turn_count(case: Case) -> int:
    return len(user_turns(case)) or 1


def turn_number(case: Case, turn: Turn | None) -> int:
    """The number of a turn. With none given, the last is meant."""
    return turn if isinstance(turn, int) else turn_count(case)


def user_message(turn: dict[str, Any]) -> str:
    """What the user says in a turn: its `message`, or else its first input."""
    return as_text(turn.get(MESSAGE, next(iter(turn.values()))))


def case_at(case: Case, turn: Turn | None) -> Case:
    """The case with just this turn's inputs and expected answer."""
    turns = user_turns(case)
    if not turns:
        return case
    number = turn_number(case, turn)
    shared = {name: value for name, value in case.inputs.items() if name != USER_TURNS}
    return replace(case, inputs=shared | turns[number - 1], expected=(case.expected or {}).get(turn_name(number)))


def trial_at(entry: CaseRun, output: Output, turn: Turn | None) -> tuple[CaseRun, Output]:
    """What a grader of this turn is given. The entry's request is the conversation up to that turn's answer."""
    if not output.turns:
        return entry, output
    number = turn_number(entry.case, turn)
    answer = output.turns[number - 1]
    if output.original:
        answer = replace(answer, scrubbed=True, original=Unstored(output.original.value.turns[number - 1]))
    asked = transcript(output.turns[:number])[:-1]
    return replace(entry, case=case_at(entry.case, number), request=asked), answer


def transcript(answers: Sequence[Output]) -> list[Message]:
    """The turns that have been answered, as messages."""
    messages = []
    for answer in answers:
        messages.append({"role": "user", "content": answer.said})
        messages.append({"role": "assistant", "content": as_text(answer.value)})
    return messages


def as_one_output(answers: Sequence[Output]) -> Output:
    """A whole conversation. Its cost and tokens are sums, and its times are those of the slowest turn."""
    latencies = [answer.latency for answer in answers if answer.latency is not None]
    first_tokens = [answer.first_token for answer in answers if answer.first_token is not None]
    return Output(
        answers[-1].value,
        tool_calls=tuple(call for answer in answers for call in answer.tool_calls),
        model=answers[-1].model,
        input_tokens=total(answer.input_tokens for answer in answers),
        output_tokens=total(answer.output_tokens for answer in answers),
        cost=total(answer.cost for answer in answers),
        latency=max(latencies, default=None),
        first_token=max(first_tokens, default=None),
        turns=tuple(answers),
    )
