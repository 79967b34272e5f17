"""The description of a commit status: a line for people, then a versioned payload for later runs.

    Blocked: The score fell by 20 points. [v1 block 3f2a9c81d07e5b]
    Accepted by ann: The score fell by 20 points. [v1 block 3f2a9c81d07e5b ann]
    Allowed, but 1 case broke: The score fell by 2 points. [v1 allow 3f2a9c81d07e5b broke=1]

GitHub allows 140 characters, so the line is cut to fit and the payload never is.
"""

import re

from msgspec import Struct

from evalfence.github.repository import MAX_DESCRIPTION
from evalfence.report.text import one_line

_VERSION = "v1"
_PAYLOAD = re.compile(
    rf" \[{_VERSION} (?P<decision>allow|block) (?P<key>[\w.]+)(?: broke=(?P<broken>\d+))?(?: (?P<accepted_by>\S+))?\]\Z"
)
# Brackets are the payload's alone, so that no name in a reason can pass for one.
_PLAIN = str.maketrans({"[": "(", "]": ")", "`": None})


class Payload(Struct, frozen=True):
    """All that a later run needs to give the same verdict."""

    blocked: bool  # before anyone accepted it
    content_key: str  # names what the verdict is about, in letters, digits and dots
    accepted_by: str | None = None
    broken: int = 0  # the cases that broke, where they did not block


def status_context(suite: str, recording: bool = False) -> str:
    """The status's name. A push has its own, since a branch's commit can also be a pull request's head."""
    return f"evalfence / {suite} (baseline)" if recording else f"evalfence / {suite}"


def describe(title: str, reason: str, payload: Payload | None) -> str:
    """Writes a description. With no payload, as for an error, later runs take nothing from it."""
    ending = ""
    if payload:
        words = [_VERSION, "block" if payload.blocked else "allow", payload.content_key]
        if payload.broken:
            words.append(f"broke={payload.broken}")
        if payload.accepted_by:
            words.append(payload.accepted_by)
        ending = f" [{' '.join(words)}]"
    line = f"{title.replace('`', '')}: {reason.translate(_PLAIN)}"
    return one_line(line, MAX_DESCRIPTION - len(ending)) + ending


def payload_in(description: str) -> Payload | None:
    """Reads the payload. It is None where there is none, or one of another version."""
    match = _PAYLOAD.search(description)
    if not match:
        return None
    return Payload(match["decision"] == "block", match["key"], match["accepted_by"], int(match["broken"] or 0))


def reason_in(description: str) -> str:
    """The reason as it was published, to be shown again. It decides nothing."""
    line = _PAYLOAD.sub("", description)
    _, _, reason = line.partition(": ")
    return reason or line
