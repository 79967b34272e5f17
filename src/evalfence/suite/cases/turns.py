"""Reads the turns that a case scripts into the case."""

from typing import Any

from evalfence.errors import ConfigError
from evalfence.files.tables.row import Row
from evalfence.files.tables.strict_json import held_in
from evalfence.files.yaml import parse_yaml
from evalfence.records.conversation import MESSAGE, turn_name
from evalfence.records.names import as_text, fold
from evalfence.records.trials import RESERVED, USER_TURNS, Case

MAX_TURNS = 100
_OF_A_TURN = ("expected", "graders")
# What shows a transcript, whose other side would be sent as if the user had said it.
_OF_A_TRANSCRIPT = ("role", "assistant")


def turn_rows(given: Any, row: Row) -> list[Row]:
    """Each turn as a row of its own."""
    turns = held_in(given, row.file, row.line)
    if isinstance(turns, str) and row.from_cells:
        turns = parse_yaml(turns, f"{row.where}: in `{USER_TURNS}`").value
    if not (isinstance(turns, list) and 1 <= len(turns) <= MAX_TURNS):
        raise ConfigError(
            f"{row.where}: `{USER_TURNS}` is `{as_text(given)[:60]}`, not a list of 1 to {MAX_TURNS} turns. "
            "Write it like [{message: Hello, expected: Hi}, {message: Bye}]."
        )
    rows = []
    for number, turn in enumerate(turns, 1):
        values = turn if isinstance(turn, dict) else {MESSAGE: turn}
        values = {str(name): value for name, value in values.items()}
        _check_turn(values, f"{row.where}: {turn_name(number)}")
        rows.append(Row(values, row.file, row.line))
    return rows


def _check_turn(values: dict[str, Any], where: str) -> None:
    for name in map(fold, values):
        if name in RESERVED and name not in _OF_A_TURN:
            raise ConfigError(f"{where} has `{name}`, which only a whole case can have. Move it beside `{USER_TURNS}`.")
        if name in _OF_A_TRANSCRIPT:
            raise ConfigError(
                f"{where} has `{name}`, but a turn holds only what the user says, and the target gives the answers. "
                "Write each turn as {message: ..., expected: ...}."
            )
    inputs = [value for name, value in values.items() if fold(name) not in _OF_A_TURN]
    if all(value in (None, "") for value in inputs):
        raise ConfigError(f"{where} has no input. Give it what the user says, as in `message: Hello`.")


def add_turns(case: Case, turns: list[Case]) -> None:
    """Makes the case a conversation. Its own `expected` is the last turn's."""
    if case.expected is not None:
        if turns[-1].expected is not None:
            raise ConfigError(f"{case.where}: both the case and its last turn have an `expected`. Remove one.")
        turns[-1].expected = case.expected
    case.inputs[USER_TURNS] = [turn.inputs for turn in turns]
    expected = {}
    for number, turn in enumerate(turns, 1):
        if turn.expected is not None:
            expected[turn_name(number)] = turn.expected
        case.graders += tuple(grader | {"turn": number} for grader in turn.graders)
    case.expected = expected or None


def looks_like_a_script(value: Any) -> bool:
    """Whether an input is a list of turns with expectations, which the target should not be sent."""
    if not isinstance(value, list):
        return False
    return any(isinstance(item, dict) and not item.keys().isdisjoint(_OF_A_TURN) for item in value)
