"""The failures that evalfence tells apart. Each message says where, what was found and what to do."""

from collections.abc import Iterable


class EvalfenceError(Exception):
    """Ends the command, with a message meant for the user."""

    exit_code = 3


class ConfigError(EvalfenceError):
    """The config, a file that it names, or the command line is wrong."""

    exit_code = 2


class CannotEvaluate(EvalfenceError):
    """The run cannot go on: a bad key, an empty account."""


class MissingKey(CannotEvaluate):
    """A call needs a credential that the environment lacks. The message is published, so it quotes no case."""


class BrokenSystem(CannotEvaluate):
    """The system under test failed on every case."""


class NotApart(CannotEvaluate):
    """The base cannot be run without the change's code. The message is published, so it quotes no case."""


class OverBudget(EvalfenceError):
    """A limit on cost or time was reached. Nothing may work round it and go on.

    The message is published, so it quotes no case.
    """


class TrialFailed(Exception):
    """The system under test gave no answer through its own fault, so the trial scores 0."""

    cost: float | None = 0  # in US dollars, where a reply was paid for and is no answer


class Unscored(Exception):
    """The trial or grade could not be had, which is neither a pass nor a fail."""


class Transient(Unscored):
    """Worth another try; unscored once the tries run out."""

    def __init__(self, message: str, retry_after: float | None = None, rate_limited: bool = False) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.rate_limited = rate_limited


class SessionLost(Unscored):
    """The process that had a conversation's earlier turns has ended, so the conversation must start again."""


def suggest(found: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or else lists them."""
    from difflib import get_close_matches

    names = sorted(valid)
    if nearest := get_close_matches(found.lower(), names, n=1):
        return f"Did you mean `{nearest[0]}`?"
    more = ", ..." if len(names) > 25 else ""
    return f"Choose from: {', '.join(names[:25])}{more}." if names else "There are none to choose from."
