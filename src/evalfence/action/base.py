"""What a pull request is compared with, found as cheaply as can be trusted."""

from contextlib import ExitStack

from evalfence.action.baselines import Baselines
from evalfence.action.job import Job
from evalfence.action.result import Upload
from evalfence.config.suite import Suite
from evalfence.errors import BrokenSystem, MissingKey
from evalfence.gate.verdict import CAUSE
from evalfence.github.resources import PullRequest
from evalfence.pipeline.base import evaluate_base, load_base, unusable_base
from evalfence.pipeline.blocking import wait_for
from evalfence.pipeline.check import Base
from evalfence.pipeline.session import new_run
from evalfence.records.run import Run


class BaseSide:
    """Making one costs no model calls. `stack` keeps the base's checkout alive."""

    def __init__(self, job: Job, pull: PullRequest, commit: str, stack: ExitStack) -> None:
        self._job, self._pull, self.commit = job, pull, commit
        self._baselines = Baselines(job, pull.base_branch)
        self._source: Suite | Base
        self.upload: Upload | None = None
        self.identity: Run | None  # has the base's fingerprints, and perhaps no trials
        if recorded := self._baselines.of_commit(commit):
            self._source, self.identity = Base(recorded), recorded
        else:
            self._tree = stack.enter_context(job.fetched(commit))
            self._source = load_base(self._tree / job.config_path, job.env)
            self.identity = new_run(self._source) if isinstance(self._source, Suite) else None

    def stored_answers(self) -> Run | None:
        """Any run that saves calls where requests are unchanged."""
        return self._source.run if isinstance(self._source, Base) else self._baselines.of_ancestor(self.commit)

    def resolve(self, suite: Suite, has_secrets: bool) -> Base:
        if isinstance(self._source, Base):
            return self._source
        commit, baselines = self.commit, self._baselines
        if self._fits(ancestor := baselines.of_ancestor(commit)):
            return Base(ancestor)
        if self._fits(kept := baselines.kept(self._pull, commit)):
            return self._made_here(Base(kept), "at an earlier push to this pull request")
        if recorded := baselines.await_commit(commit):
            return Base(recorded)
        if not has_secrets and self._source.target.info.replay is None:
            # An app that hides its missing key would fail alike on both sides, and pass.
            raise MissingKey("The base has no baseline, and cannot be evaluated here.")
        try:
            options = self._job.options(self._tree)
        except BrokenSystem as error:
            return unusable_base(f"it cannot be set up.{CAUSE}{error}", self._source)
        options.apart_from = self._job.root
        base = wait_for(evaluate_base(self._source, suite, options, ancestor))
        if base.run and not base.findings.blockers:
            self.upload = Upload(baselines.kept_name(self._pull, commit), base.run, needed=False)
        return self._made_here(base, "for this check") if base.run and base.bill.target.calls else base

    def _fits(self, run: Run | None) -> bool:
        return run is not None and self.identity is not None and same_content(run, self.identity)

    def _made_here(self, base: Base, when: str) -> Base:
        base.findings.warnings.append(f"No baseline was on record for `{self.commit[:7]}`, so it was evaluated {when}.")
        return base


def same_content(one: Run, other: Run) -> bool:
    return (one.fingerprint, one.target.fingerprint) == (other.fingerprint, other.target.fingerprint)
