"""What a target gave, part by part, so that a change to a tool call is not lost in the prose."""

from evalfence.records.conversation import case_at, turn_name, user_message, user_turns
from evalfence.records.names import as_text
from evalfence.records.structs import replace
from evalfence.records.trials import Case, Output, ToolCall, Trial
from evalfence.report.difference import value_lines
from evalfence.report.document import Field
from evalfence.report.text import told_apart

OUTPUT = "output"
NO_OUTPUT = Output("(no output)")
_SHORT_CALL = 50  # a longer one gets a line for each argument, which keeps a changed one in sight on a phone
# Where space is short. Tool calls too have a limit there, or one case could fill a comment.
_CHARACTERS = 150
_CALL_CHARACTERS = 3000


def exchanges(case: Case, before: Output | None, after: Output, failed: bool = False) -> list[list[Field]]:
    """Gives what was expected and answered, beside the baseline's answer if there is one.

    A scripted conversation has an exchange for each turn, which opens with the user's message. Other cases have one.
    """
    script = user_turns(case)
    if not script:
        return [_exchange(case, before, after, failed)]
    found = []
    for number, turn in enumerate(script, 1):
        said = Field(f"user, {turn_name(number)}", user_message(turn), limit=2 * _CHARACTERS, speaker="user")
        old = _turn(before, number) if before else None
        found.append([said, *_exchange(case_at(case, number), old, _turn(after, number), failed)])
    return found


def output_text(trial: Trial) -> str:
    """The whole answer as one text."""
    return (trial.output or NO_OUTPUT).text() or "(empty)"


def _turn(conversation: Output, number: int) -> Output:
    return conversation.turns[number - 1] if number <= len(conversation.turns) else NO_OUTPUT


def _exchange(case: Case, before: Output | None, after: Output, failed: bool) -> list[Field]:
    fields = _parts(before, after)
    if case.expected is None:
        return fields
    expected = as_text(case.expected)
    for index, field in enumerate(fields):
        if failed and field.label == OUTPUT and not field.changed:  # no marked change shows what is wrong with it
            expected, output = told_apart([expected, field.text])
            fields[index] = replace(field, text=output, before=field.before and output)
    return [Field("expected", expected, limit=_CHARACTERS), *fields]


def _parts(before: Output | None, after: Output) -> list[Field]:
    """Gives the parts that either side has."""
    fields = []
    for part, read in _PARTS:
        old = read(before) if before else None
        new = read(after)
        if old or new:
            fields.append(replace(part, text=new or "(none)", before="(none)" if old == "" else old))
    return fields or [Field(OUTPUT, "(empty)")]


def _calls(output: Output) -> str:
    return "".join(map(_call, output.tool_calls))


def _text(output: Output) -> str:
    return "" if output.value is None and output.tool_calls else as_text(output.value)


def _results(output: Output) -> str:
    pairs = zip(output.tool_calls, output.tool_results, strict=False)
    return "".join(f"{call.name}: {as_text(result)}\n" for call, result in pairs if result is not None)


def _context(output: Output) -> str:
    if output.context is None:
        return ""
    passages = output.context if isinstance(output.context, list) else [output.context]
    return "".join(f"{as_text(passage)}\n" for passage in passages) or "(nothing)"


def _call(call: ToolCall) -> str:
    arguments = [] if call.arguments in (None, "", {}) else list(value_lines(call.arguments))
    in_one_line = f"{call.name}({', '.join(arguments)})\n"
    if len(in_one_line) <= _SHORT_CALL:
        return in_one_line
    return "".join([f"{call.name}\n", *(f"  {argument}\n" for argument in arguments)])


_PARTS = (
    (Field("tool calls", "", limit=_CALL_CHARACTERS, is_whole=True, keeps_lines=True), _calls),
    (Field(OUTPUT, "", limit=_CHARACTERS), _text),
    (Field("tool results", "", is_background=True), _results),
    (Field("context", "", is_background=True), _context),
)
