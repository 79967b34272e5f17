"""Reads what a failed program printed."""

import re

_LONGEST = 500
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# The most telling first: an exception's own line, a compiler's or a tool's error, then any word of failure.
_SIGNS = (
    re.compile(r"^(Uncaught |Caused by: |\[cause\]: )?[\w.]*(Error|Exception)( \[\w+\])?(:|$)"),
    re.compile(r"\b(error( \w+|\[\w+\])?|fatal|panic):|\[error\]", re.IGNORECASE),
    re.compile(r"\b(error|failed|not found|cannot|no such|denied)\b", re.IGNORECASE),
)
_NO_CONNECTION = re.compile(
    r"ECONNREFUSED|ECONNRESET|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|Connect(ion)?(Refused|Reset|Aborted)?(Error|Exception)"
    r"|[Cc]onnection (refused|reset|error)|fetch failed|Failed to connect|Could not resolve host"
    r"|Name or service not known|failure in name resolution|no such host"
)


def error_line(printed: str) -> str:
    """The line that names the error, or else the last lines. Node and npm end with lines that say nothing."""
    lines = [line.strip() for line in _COLOUR.sub("", printed).splitlines() if line.strip()]
    exceptions, errors, failures = ([line for line in lines if sign.search(line)] for sign in _SIGNS)
    # The last exception is the one that ended the program. A build's first error causes the rest.
    found = " ".join(exceptions[-1:] or errors[:1] or failures[:1] or lines[-3:])
    if len(found) > _LONGEST:  # at a space, since part of a secret would escape the scrubber
        return found[:_LONGEST].rpartition(" ")[0]
    return found


def is_connection_error(message: str) -> bool:
    """Whether an app's error says that it could not reach a server, which tells nothing of its answers."""
    return bool(_NO_CONNECTION.search(message))
