"""What a test runner says of one test, whichever runner it is."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from msgspec import Struct, field

from evalfence.clients.error_line import is_connection_error
from evalfence.integrations.record import is_outage
from evalfence.integrations.replies import amount, whole
from evalfence.records.names import fingerprint
from evalfence.records.trials import Output

# `failed` is a failed assertion, and `crashed` any other error. A test that is only listed counts as skipped.
Status = Literal["passed", "failed", "crashed", "outage", "skipped", "deselected"]

_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
# As the providers' SDKs for Node and the HTTP clients for Python word it.
_NO_REPLY = re.compile(r"^\w*Error: (429|50[0234]|529) |socket hang up|(Connect|Read)Timeout")
# An assertion's message quotes the app's answer, which may well speak of rate limits. Only these forms are sure.
_ASSERTED_OUTAGE = re.compile(
    r"\b(assert|expected) (429|50[234]|529) (==|to \w+( equal)?) 200\b|Expected: 200\s+Received: (429|50[234]|529)\b"
    r"|Error code: (429|5\d\d) - |\b(RateLimit|APIConnection|APITimeout)Error\b"
)


class Outcome(Struct):
    """One run of one test."""

    id: str
    category: str
    status: Status
    selector: Any = None  # what the runner's filter needs to pick this test
    file: str = ""  # absolute, or from the folder that the runner starts in
    line: int = 0
    inputs: dict[str, Any] = field(default_factory=dict)
    checks: tuple[str, ...] = ()  # see `Origin.checks`
    message: str = ""
    failed_in: str = ""  # the file of the assertion or error, as `file` is given
    failed_at: int = 0
    output: Output = field(default_factory=lambda: Output(None))
    score: float | None = None
    tags: tuple[str, ...] = ()  # its markers or tags, other than the category
    key: str | None = None  # what names it in every start of the runner, where its id depends on the tests beside it

    def fail(self, message: str, assertion: bool, http_status: Any = None) -> None:
        """Marks the test as failed, crashed or hit by an outage, by what went wrong."""
        self.message = _COLOURS.sub("", message).strip()
        if assertion:
            self.status = "outage" if _ASSERTED_OUTAGE.search(self.message) else "failed"
        elif isinstance(http_status, int) and (http_status == 429 or http_status >= 500):
            self.status = "outage"
        else:
            self.status = "outage" if names_an_outage(self.message) else "crashed"

    def skip(self, reason: str) -> None:
        """Marks the test as skipped, unless it gave up because of an outage."""
        self.message = reason
        self.status = "outage" if names_an_outage(reason) else "skipped"

    def take_properties(self, properties: Mapping[str, Any]) -> None:
        """Takes the output and the figures that a test recorded under evalfence's names."""
        if "input" in properties:
            self.inputs = {"input": properties["input"]}
        self.output.value = properties.get("output", self.output.value)
        if isinstance(properties.get("model"), str):
            self.output.model = properties["model"]
        for name, read in (("cost", amount), ("latency", amount), ("input_tokens", whole), ("output_tokens", whole)):
            if name in properties:
                setattr(self.output, name, read(properties[name]))
        score = amount(properties.get("score"))
        if score is not None and score <= 1:
            self.score = score


class Report(Struct):
    """What one start of a runner gave. An id comes more than once where the runner repeated the test."""

    outcomes: list[Outcome]
    test_files: set[str] = field(default_factory=set)  # the files that hold tests and not the app
    app: Any = None  # what those files say of the app, if they hold both


def names_an_outage(error: str) -> bool:
    return is_outage(error) or is_connection_error(error) or bool(_NO_REPLY.search(error))


def as_checks(parts: Iterable[Any]) -> tuple[str, ...]:
    """A short hash of each part of a test. Equal parts are numbered, so that dropping one of them shows."""
    seen: Counter[str] = Counter()
    checks = []
    for part in parts:
        key = fingerprint(part)
        seen[key] += 1
        checks.append(fingerprint(key, seen[key])[:8])
    return tuple(sorted(checks))


def number_namesakes(outcomes: Iterable[Outcome]) -> None:
    """Tells tests of one name apart by their order. Those with one key are repeats of one test."""
    namesakes: dict[str, dict[object, int]] = defaultdict(dict)
    for index, outcome in enumerate(outcomes):
        numbers = namesakes[outcome.id]
        number = numbers.setdefault(outcome.key or index, len(numbers) + 1)
        if number > 1:
            outcome.id += f" #{number}"
