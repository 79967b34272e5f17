"""Why a reply ended. Gateways pass on the words of whichever provider is behind them, so one table serves all."""

from evalfence.clients.models.wires.common import ErrorReply, text
from evalfence.records.trials import Finish

_COMPLETE = (
    *("stop", "end", "end_turn", "endturn", "eos", "eos_token", "stop_sequence", "complete", "completed", "normal"),
    *("tool_calls", "tool_call", "tool_use", "function_call"),
)
_CUT_OFF = (
    *("length", "model_length", "max_tokens", "max_output_tokens", "max_messages"),
    *("model_context_window_exceeded", "reasoning_deadline_exceeded"),
)
_INTERRUPTED = (
    *("error", "abort", "cancelled", "timeout", "network_error", "server_error"),
    *("insufficient_system_resource", "pause_turn"),
)


def read_finish(reason: str | None) -> tuple[Finish, str | None]:
    """How a reply finished, and what is wrong with it where it is no answer. Raises ErrorReply to try again.

    Any reason that is not listed, such as a filter's or a malformed tool call's, is no answer.
    """
    reason = text(reason)[:200]
    name = reason.partition(":")[0].strip().lower()  # Gemini adds its cause after a colon
    if not name or name in _COMPLETE:  # Ollama may give none
        return "stop", None
    if name in _CUT_OFF:
        return "length", None
    problem = f"the reply ended with `{reason}`"
    if name in _INTERRUPTED:
        raise ErrorReply({"code": 503, "message": problem})
    return "stop", problem
