"""One recorded trial, whichever tool wrote it."""

import re
from typing import Any

from msgspec import Struct, field

from evalfence.records.trials import Finish, Grade, Output

_OUTAGE = re.compile(
    r"(API error|Error code):? (408|429|5\d\d)\b|(^|HTTP |status(.code)?\W{1,3})(429|50[234]|529)\b"
    r"|rate.?limit(ed|error|.exceeded|.reached)|too many requests|service.?unavailable|bad gateway|overloaded.?error"
    r"|tenacity\.RetryError|API(Connection|Timeout)Error|ECONNRESET|EAI_AGAIN",
    re.IGNORECASE,
)
_FINISHES: dict[Any, Finish] = {
    "length": "length",
    "max_tokens": "length",
    "model_length": "length",
    "content_filter": "refusal",
}


class Record(Struct):
    where: str
    id: str  # blank where a table gives none
    inputs: dict[str, Any]
    trial: int | None
    output: Output | None = None
    error: str | None = None  # why there is no output
    scores: tuple[Grade, ...] = ()  # the other tool's own; those that count make its verdict
    lists_calls: bool = True  # false for a table's row with no `tool_calls`
    extras: dict[str, Any] = field(default_factory=dict)  # where the target's `context` is looked for
    variant: dict[str, str] = field(default_factory=dict)  # its prompt, provider or task
    case: dict[str, Any] | None = None  # its reserved columns, where the file can serve as the cases too


def is_outage(error: str) -> bool:
    """Whether the provider was down or busy, which says nothing of the system under test."""
    return bool(_OUTAGE.search(error))


def finish(reason: Any) -> Finish:
    """Our word for another tool's stop reason."""
    return _FINISHES.get(reason, "stop")


def score(name: str, value: Any, reason: str = "", counts: bool = True) -> Grade:
    """Another tool's score as a grade. Anything but a number from 0 to 1 is unscored."""
    if isinstance(value, int | float) and 0 <= value <= 1:
        return Grade(name, float(value), reason, counts)
    return Grade(name, None, f"`{name}` is {value!r:.60}, not a score from 0 to 1", counts)


def category_of(metadata: dict[str, Any]) -> dict[str, Any]:
    """The `category` field of a case, if another tool's metadata gives one."""
    category = metadata.get("category")
    return {"category": category} if isinstance(category, str | int) else {}
