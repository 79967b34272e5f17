"""What a flow returns: a verdict, a message where there is no verdict to give, or an experiment."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from evalfence.gate.experiment import Experiment
from evalfence.gate.verdict import Verdict
from evalfence.github.event import Proposal


class Upload(Struct, frozen=True):
    """An artifact to store."""

    name: str
    files: Mapping[str, bytes]
    days: int | None  # how long it is kept; by default as long as the repository allows
    needed: bool = False  # without it the job has not done its work


class GateResult(Struct, frozen=True):
    """A verdict, and how it is to be published."""

    verdict: Verdict
    proposal: Proposal | None = None  # with none, the verdict is on the event's own commit
    content_key: str | None = None  # names what the verdict is about, so that a later run can recall it
    base_commit: str | None = None
    accept_with: str | None = None  # how a block can be let through
    report_run: int | None = None  # the workflow run that has the full report, where that is not this one
    quiet: bool = False  # nothing to tell a reviewer, so no new comment
    remembered: bool = False  # the comment already has the details
    sets_status: bool = True
    uploads: Sequence[Upload] = ()
    rerun: int | None = None  # a workflow run that should adopt this verdict
    exit_code: int | None = None  # where it is not the verdict's


class Message(Struct, frozen=True):
    """Text for the log, from a flow that has no verdict to give."""

    text: str
    uploads: Sequence[Upload] = ()
    summary: str = ""
    exit_code: int = 0


FlowResult = GateResult | Message | Experiment
