"""Plays a case's scripted turns, each as one ordinary call of the target."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any
from uuid import uuid4

from msgspec import Struct, field

from evalfence.clients.secrets import storable
from evalfence.clients.workers.lease import Lease
from evalfence.errors import ConfigError, SessionLost, TrialFailed, Unscored
from evalfence.records.conversation import (
    Message,
    as_one_output,
    case_at,
    transcript,
    turn_name,
    user_message,
    user_turns,
)
from evalfence.records.names import fingerprint, variable_name
from evalfence.records.settings import located
from evalfence.records.structs import replace
from evalfence.records.trials import USER_TURNS, Case, CaseRun, Output
from evalfence.targets.app import AppTarget
from evalfence.targets.base import Target
from evalfence.targets.model import ModelTarget

# A model's stored request holds each turn's prompt, with this after it. A baseline is replayed from that alone.
_REPLY = {"role": "reply", "content": "(the model's answer)"}
_RESTARTS = 5
_STATE_INPUTS = ("session_id", "history", "messages", "ui_messages", "last_reply")


class Session(Struct):
    """The state of one trial of a conversation."""

    id: str = field(default_factory=lambda: str(uuid4()))
    cookies: dict[str, str] = field(default_factory=dict)
    lease: Lease | None = None  # on a worker, where the target is a function


class TurnRun(CaseRun):
    """One turn, as its target is given it."""

    session: Session = field(default_factory=Session)


def prepare(target: Target, case: Case) -> CaseRun:
    """As `Target.prepare`, for any case. Each turn of a conversation is rendered, so a mistake shows before a call."""
    turns = user_turns(case)
    if not turns:
        return target.prepare(case)
    is_model = isinstance(target, ModelTarget)
    if not (is_model or isinstance(target, AppTarget)):
        raise ConfigError(
            f"it has `{USER_TURNS}`, and the `{target.info.kind}` target cannot hold a conversation. "
            "Use a model, a function, a command or a service."
        )
    entries = []
    answers: list[Output] = []
    for number, turn in enumerate(turns, 1):
        with located(turn_name(number)):
            asked = case_at(case, number)
            if not is_model:
                _refuse_state_inputs(asked)
                asked = _with_state(case, answers, session_id="")
            entries.append(target.prepare(asked))
        answers.append(Output("", said=user_message(turn)))
    keys = [entry.request_key for entry in entries]
    request = _model_request([entry.request for entry in entries], turns) if is_model else None
    return CaseRun(case, request, fingerprint(USER_TURNS, keys) if all(keys) else None)


async def converse(
    entry: CaseRun,
    call: Callable[[CaseRun], Awaitable[Output]],
    new_lease: Callable[[], AbstractAsyncContextManager[Lease | None]],
) -> Output:
    """The output of one trial of any case, in a session of its own. `call` makes one call of the target."""

    async def play() -> Output:
        # The lease comes before any call: a call holds a share of the budget, which other leases may be waiting for.
        async with new_lease() as lease:
            return await _play(entry, call, Session(lease=lease))

    for _ in range(_RESTARTS):
        with suppress(SessionLost):
            return await play()
    return await play()


async def _play(entry: CaseRun, call: Callable[[CaseRun], Awaitable[Output]], session: Session) -> Output:
    if not user_turns(entry.case):
        return await call(TurnRun(entry.case, entry.request, session=session))
    answers: list[Output] = []
    for number, turn in enumerate(user_turns(entry.case), 1):
        request = _messages(entry.request, answers) if entry.request else None
        try:
            answer = await call(TurnRun(_with_state(entry.case, answers, session.id), request, session=session))
        except (TrialFailed, Unscored) as failure:
            failure.args = (f"{turn_name(number)}: {failure}",)
            raise
        answers.append(replace(answer, said=user_message(turn)))
    return as_one_output(answers)


def planned_requests(entry: CaseRun, reply: str) -> list[list[Message]]:
    """The requests that one trial sends to a model, were each answer `reply`."""
    turns = user_turns(entry.case)
    if not turns:
        return [entry.request]
    return [_messages(entry.request, [Output(reply)] * answered) for answered in range(len(turns))]


def _with_state(case: Case, answers: Sequence[Output], session_id: str) -> Case:
    """The turn after those answered, with the inputs by which an app can follow the conversation."""
    history = transcript(answers)
    messages = [*history, {"role": "user", "content": user_message(user_turns(case)[len(answers)])}]
    state = {
        "session_id": session_id,
        "history": history,
        "messages": messages,
        "ui_messages": [_ui_message(message, f"{session_id}-{index}") for index, message in enumerate(messages)],
        "last_reply": answers[-1].reply() if answers else None,
    }
    turn = case_at(case, len(answers) + 1)
    return replace(turn, inputs=turn.inputs | state)


def _ui_message(message: Message, message_id: str) -> Message:
    """A message as `useChat` of the Vercel AI SDK posts it, which no template could make."""
    return {"id": message_id, "role": message["role"], "parts": [{"type": "text", "text": message["content"]}]}


def _refuse_state_inputs(case: Case) -> None:
    for name in case.inputs:
        if variable_name(name) in _STATE_INPUTS:
            raise ConfigError(f"it has the input `{name}`, which evalfence fills in a conversation. Rename it.")


def _model_request(prompts: list[list[Message]], turns: list[dict[str, Any]]) -> list[Message]:
    if any(prompt[-1]["role"] != "user" for prompt in prompts):
        raise ConfigError("in a conversation, the prompt must end with the user's message.")
    last_messages = {fingerprint(prompt[-1]) for prompt in prompts}
    if len(last_messages) == 1 and len(set(map(user_message, turns))) > 1:
        name = next(iter(turns[0]))
        raise ConfigError(
            f"every turn sends the model the same message. End the prompt with `{{{{ {name} }}}}`, "
            f"or set the target's `messages: {name}`."
        )
    return [message for prompt in prompts for message in (*prompt, _REPLY)]


def _messages(request: list[Message], answers: Sequence[Output]) -> list[Message]:
    """The next turn's prompt, with the earlier turns before its last message."""
    ends = [index for index, message in enumerate(request) if message == _REPLY]
    history = []
    for end, answer in zip(ends, answers, strict=False):
        # As text, since providers refuse a call of a tool that has no result.
        history += [request[end - 1], {"role": "assistant", "content": storable(answer.text())}]
    start = ends[len(answers) - 1] + 1 if answers else 0
    *opening, message = request[start : ends[len(answers)]]
    return [*opening, *history, message]
