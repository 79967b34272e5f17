"""What a flow hands to the phases that follow it."""

from dataclasses import dataclass

from evalfence.gate.experiment import Experiment
from evalfence.gate.verdict import Verdict
from evalfence.github.resources import PullRequest
from evalfence.records.run import Run
from evalfence.report.view import Setting


@dataclass
class Upload:
    name: str
    run: Run
    needed: bool  # without it the job has not done its work


@dataclass
class Gated:
    verdict: Verdict
    setting: Setting
    pull: PullRequest | None = None
    tag: str | None = None  # names the content that the verdict is about
    quiet: bool = False  # nothing to tell a reviewer, so no new comment
    remembered: bool = False  # the comment already has the details
    sets_status: bool = True
    upload: Upload | None = None
    rerun: int | None = None  # a run that should adopt this verdict
    exit_code: int | None = None  # where it is not the verdict's


@dataclass
class Said:
    """There is no verdict to give."""

    message: str
    upload: Upload | None = None
    summary: str = ""
    exit_code: int = 0


Result = Gated | Said | Experiment
