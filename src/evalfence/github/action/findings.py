"""Findings that only the Action gives."""

from evalfence.records.findings import Finding
from evalfence.records.wording import name_list


class Unrelated(Finding):
    """The pull request touches nothing that the suite depends on."""

    code = "unrelated"
    severity = "allow"

    def sentence(self) -> str:
        return "This change touches nothing that the suite depends on."


class CarriedOver(Finding):
    """The push touches nothing that the suite depends on."""

    code = "carried-over"
    severity = "allow"

    def sentence(self) -> str:
        return "This push changes nothing that the suite depends on, so the last baseline was carried over."


class SuiteDeleted(Finding):
    """The pull request deletes or moves the suite's file."""

    code = "suite-deleted"
    severity = "block"

    path: str

    def sentence(self) -> str:
        return f"This change deletes or moves the suite's file, `{self.path}`."


class BranchWorse(Finding):
    """The branch scores worse than its last baseline, and nobody accepted that."""

    code = "branch-worse"
    severity = "block"

    def sentence(self) -> str:
        return "This branch is worse than its last baseline, and nobody accepted that."


class BranchDrifted(Finding):
    """The branch scores worse than its last baseline, though the suite is the same."""

    code = "branch-drifted"
    severity = "block"

    def sentence(self) -> str:
        return "The score fell though nothing in the suite has changed, so the provider has drifted."


class RememberedAllow(Finding):
    """An earlier run allowed the same content."""

    code = "remembered-allow"
    severity = "allow"

    reason: str  # as the commit status published it

    def sentence(self) -> str:
        return self.reason


class RememberedBlock(Finding):
    """An earlier run blocked the same content."""

    code = "remembered-block"
    severity = "block"

    reason: str  # as the commit status published it

    def sentence(self) -> str:
        return self.reason


class EarlierAttemptStands(Finding):
    """A re-run of a push does not clear its first attempt's block."""

    code = "earlier-attempt-stands"
    severity = "block"

    def sentence(self) -> str:
        return "An earlier attempt of this job found that block, and a re-run does not clear it."


class ErrorStands(Finding):
    """The last run gave no verdict, and another label or an edit of the text does not try again."""

    code = "error-stands"
    severity = "error"

    status: str

    def sentence(self) -> str:
        return (
            "The last run gave no verdict, and a new label or title does not try again. Re-run the job. "
            f"The last run said: {self.status}"
        )


class GitHubFailed(Finding):
    """GitHub refused a request, or could not be reached."""

    code = "github-failed"
    severity = "error"

    message: str

    def sentence(self) -> str:
        return self.message


class InternalError(Finding):
    """evalfence itself failed."""

    code = "internal-error"
    severity = "error"

    exception: str

    def sentence(self) -> str:
        return f"evalfence itself failed, with {self.exception}. The job's log has the traceback."


class BaseEvaluated(Finding):
    """No baseline was on record, so the base was evaluated for this change."""

    code = "base-evaluated"
    severity = "warning"

    commit: str
    earlier: bool

    def sentence(self) -> str:
        when = "by an earlier job of this pull request" if self.earlier else "for this check"
        return f"No baseline was on record for `{self.commit[:7]}`, so it was evaluated {when}."


class NotCompared(Finding):
    """A push has no baseline, and the commit before it cannot be evaluated."""

    code = "not-compared"
    severity = "warning"

    commit: str

    def sentence(self) -> str:
        return f"No baseline was on record, and `{self.commit[:7]}` cannot be evaluated, so nothing was compared."


class BaselineRefused(Finding):
    """A baseline's artifact is damaged, and was passed over."""

    code = "baseline-refused"
    severity = "warning"

    message: str

    def sentence(self) -> str:
        return f"A stored baseline was damaged, so it was not used. {self.message}"


class NoRelease(Finding):
    """`compare-with` names no release that has the suite."""

    code = "no-release"
    severity = "warning"

    tag: str | None

    def sentence(self) -> str:
        lack = f"`{self.tag}` has no such suite" if self.tag else "There is no release yet"
        return f"{lack}, so this was compared with its base branch."


class AcceptanceUnknown(Finding):
    """GitHub did not say whether the block was accepted."""

    code = "acceptance-unknown"
    severity = "warning"

    message: str

    def sentence(self) -> str:
        return f"The block stands, because GitHub did not say whether anyone has accepted it. {self.message}"


class NeedsDispatch(Finding):
    """The pull request's job has no keys, so a maintainer must dispatch the gate."""

    code = "needs-dispatch"
    severity = "error"

    pull_request: int

    def sentence(self) -> str:
        return (
            "This pull request changes the suite, but its job has no model keys, because GitHub keeps the "
            "repository's secrets from forks and from Dependabot. A maintainer can read the change, and then start "
            f"the workflow for forks from the Actions tab, with `pull-request: {self.pull_request}`."
        )


class NoSecrets(Finding):
    """A job with no secrets blocked."""

    code = "no-secrets"
    severity = "warning"

    def sentence(self) -> str:
        return "This job had no secrets. If your app needs a key, that may be why its cases fail."


class BadDispatch(Finding):
    """The dispatch names a pull request, or an input, that it cannot gate."""

    code = "bad-dispatch"
    severity = "error"

    message: str

    def sentence(self) -> str:
        return self.message


class NoRunToAdopt(Finding):
    """The pull request has no finished run that could adopt a dispatch's verdict."""

    code = "no-run-to-adopt"
    severity = "warning"

    workflow: str

    def sentence(self) -> str:
        return (
            f"This pull request has no finished run of `{self.workflow}`. Re-run its job, which then adopts this "
            "verdict. If that job is in another file, name the file in `baseline-workflow`."
        )


class UntrustedReport(Finding):
    """The comment repeats the report of a fork's own job."""

    code = "untrusted-report"
    severity = "warning"

    def sentence(self) -> str:
        return "This report comes from the pull request's own job, which its author controls."


class UncheckedJudges(Finding):
    """A fork's report counts judges that are not calibrated."""

    code = "unchecked-judges"
    severity = "warning"

    judges: list[str]

    def sentence(self) -> str:
        return f"These scores count an unchecked judge, which nobody has calibrated: {name_list(self.judges)}."


class Reported(Finding):
    """A line from the report of a pull request's own job. `detail` is its whole text there."""

    public: str

    def sentence(self) -> str:
        return self.public

    def text(self) -> str:
        return self.detail


class ReportedAllow(Reported):
    """A reason to allow that a fork's own job reported."""

    code = "reported-allow"
    severity = "allow"


class ReportedBlock(Reported):
    """A reason to block that a fork's own job reported."""

    code = "reported-block"
    severity = "block"


class ReportedError(Reported):
    """An error that a fork's own job reported."""

    code = "reported-error"
    severity = "error"


class ReportedWarning(Reported):
    """A warning that a fork's own job reported."""

    code = "reported-warning"
    severity = "warning"
