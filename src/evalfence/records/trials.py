"""A case, and what one try of it gave."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, Struct, field

from evalfence.records.envelope import Envelope
from evalfence.records.names import as_text, fingerprint, fold
from evalfence.records.structs import Unstored

USER_TURNS = "user_turns"
# The columns of a case file that are not inputs.
RESERVED = ("id", "category", "expected", "critical", "graders", "metadata", USER_TURNS)
UNCATEGORIZED = "uncategorized"
TRIALS = 3
# A case that blocks alone is run this often, and more often still where it may just be flaky.
CRITICAL_TRIALS = 5
FLAKY_TRIALS = 20

Score = Annotated[float, Meta(ge=0, le=1)]
Finish = Literal["stop", "length", "refusal"]


def input_name(variable: str) -> str:
    """The input's name for another tool's variable. One such as `category` would be read as the case's own."""
    return f"var_{variable}" if fold(variable) in RESERVED else variable


class Case(Struct, omit_defaults=True):
    id: str
    inputs: dict[str, Any]
    expected: Any = None  # None when absent; 0, false and "" are values
    category: str = UNCATEGORIZED
    critical: bool = False
    graders: tuple[dict[str, Any], ...] = ()  # its own, on top of the suite's
    metadata: Any = None
    file: str = ""  # from the repository's root
    line: int = 0
    tags: tuple[str, ...] = ()  # each is a slice, as the category is

    @property
    def where(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    def inputs_key(self) -> str:
        """A hash of the inputs that ignores their order and the letter case of their names."""
        inputs = [(fold(name), value) for name, value in self.inputs.items()]
        inputs.sort(key=lambda item: item[0])
        return fingerprint(inputs)


class ToolCall(Struct, omit_defaults=True):
    name: str
    arguments: Any = None  # the raw text where the model wrote broken JSON


class Output(Struct, omit_defaults=True):
    """What a target gave for one trial. A figure that is None is unknown, which is never the same as zero."""

    value: Any  # text, or any JSON value
    tool_calls: tuple[ToolCall, ...] = ()
    finish: Finish = "stop"
    reasoning: str | None = None
    model: str | None = None  # as served
    input_tokens: int | None = None  # cached ones included
    output_tokens: int | None = None  # reasoning included
    cost: float | None = None  # US dollars
    latency: float | None = None  # seconds on the wire, without our own queue and failed tries
    first_token: float | None = None  # seconds to the first text of a streamed reply
    recorded: tuple["Grade", ...] = ()  # the scores that came with it in a file of outputs
    tool_results: tuple[Any, ...] = ()  # what each of `tool_calls` returned, where the app reports that
    context: Any = None  # what the app retrieved; None where the target does not report that
    envelope: Envelope | None = None  # the rest of an app's reply, where `value` is just one part of it
    turns: tuple["Output", ...] = ()  # of a conversation: the answer to each turn
    said: str | None = None  # of one such answer: the user's message
    scrubbed: bool = False  # it held a secret, which now reads `***`
    # What a scrubbed output really said, for graders. It is never stored, so it lasts only as long as the command.
    original: "Unstored[Output] | None" = None
    unreported: ClassVar[tuple[str, ...]] = ("original",)

    @property
    def gradable(self) -> bool:
        """Whether what the target really said is at hand."""
        return not self.scrubbed or self.original is not None

    def reply(self) -> Any:
        """The app's whole reply."""
        return self.envelope.holding(self.value, self.context) if self.envelope else self.value

    def text(self) -> str:
        """The value and the tool calls, as a reviewer, a judge or a person who labels them reads them."""
        if self.turns:
            lines = []
            for number, turn in enumerate(self.turns, 1):
                lines += [f"User, turn {number}: {turn.said}", f"Assistant, turn {number}: {turn.text()}"]
            return "\n".join(lines)
        calls = (f"Tool call: {call.name}({as_text(call.arguments)})" for call in self.tool_calls)
        return "\n".join(filter(None, (as_text(self.value), *calls)))


class Grade(Struct, omit_defaults=True):
    """One grader's score for one output."""

    grader: str
    score: Score | None  # None when unscored
    reason: str = ""
    counts: bool = True  # false for an advisory grader
    readable: bool = True  # false where the output lacks the part that the grader reads
    answer_inside: bool = False  # it failed, yet the right answer stands within the output
    wanted: str | None = None  # the reference, where it is short enough to be a classifier's label
    found: str | None = None  # and the answer, where that was wrong
    judged_by: str | None = None  # fingerprint of a grade that took a model call, so that it is paid once
    fields: dict[str, bool] | None = None  # whether each field is right, where the reference is an object
    scorer: str | None = None  # of a recorded score: a fingerprint of the other tool's scorer, where its file tells


def lowest_score(grades: Iterable[Grade]) -> float | None:
    """The lowest score that counts. An unscored grade leaves the trial unscored, unless another is already 0."""
    scores = [grade.score for grade in grades if grade.counts]
    known = [score for score in scores if score is not None]
    if 0 in known:
        return 0.0
    if len(known) < len(scores):
        return None
    return min(known, default=None)


class Trial(Struct, omit_defaults=True):
    """One try of a case: its output or its error, and its grades."""

    score: Score | None  # the lowest counting grade; None when unscored
    output: Output | None = None
    error: str | None = None  # why there is no output
    grades: tuple[Grade, ...] = ()
    reused: bool = False  # from the baseline or the cache; its cost and latency are the original call's
    asked: datetime | None = None  # when a reused answer was given

    @property
    def crashed(self) -> bool:
        """Whether the target failed to answer through its own fault. An outage is unscored instead."""
        return self.output is None and self.score is not None

    def failure_reason(self) -> str:
        """Its error, or what each grader that counts found wrong."""
        faults = [f"{grade.grader}: {grade.reason}" for grade in self.grades if grade.counts and grade.score != 1]
        return self.error or "; ".join(faults)


class SubscoreHistory(Struct, frozen=True, omit_defaults=True):
    """A case's past scores on one grader, or on one field that the grader checks."""

    grader: str | None
    field: str | None = None
    reference: tuple[Score, ...] = ()
    history: tuple[tuple[Score, ...], ...] = ()


class Origin(Struct, frozen=True, omit_defaults=True):
    """What a target that brings its own cases knows of one."""

    key: str  # names it in every start of the target
    selector: Any = None  # what the target needs to run it alone
    # A hash of each part of what it demands. A version that lacks one of them may pass what this one fails.
    checks: tuple[str, ...] = ()


class CaseRun(Struct, omit_defaults=True):
    """A case with its request and its trials in one run."""

    case: Case
    request: Any = None  # a model's rendered messages; other targets are sent the inputs
    request_key: str | None = None  # equal keys get the same answers; None where that cannot be known
    trial_limit: int | None = None  # for recorded outputs, the trials that the file holds
    graders: tuple[str, ...] = ()  # keys of Run.graders
    trials: list[Trial] = field(default_factory=list)
    reference: tuple[Score, ...] = ()  # its scores in the run that Run.reference names
    history: tuple[tuple[Score, ...], ...] = ()  # its scores in the last few versions, the newest first
    subscores: tuple[SubscoreHistory, ...] = ()  # the same for each grader and field, where a pass does not imply it
    origin: Origin | None = None  # only for a test of the team's own suite

    def first_output(self) -> Output | None:
        for trial in self.trials:
            if trial.output:
                return trial.output
        return None

    def always_crashes(self) -> bool:
        return self.first_output() is None and any(trial.crashed for trial in self.trials)

    def scores(self) -> list[float]:
        return [trial.score for trial in self.trials if trial.score is not None]

    def score(self) -> float | None:
        scores = self.scores()
        return sum(scores) / len(scores) if scores else None
