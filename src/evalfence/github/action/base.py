"""What a pull request is compared with, found as cheaply as can be trusted."""

from contextlib import ExitStack
from functools import cached_property

from evalfence.errors import BrokenSystem, MissingKey
from evalfence.github.action.baselines import Baselines
from evalfence.github.action.checkout import tree_of
from evalfence.github.action.findings import BaseEvaluated
from evalfence.github.action.job import Job
from evalfence.github.action.result import Upload
from evalfence.github.resources import PullRequest
from evalfence.pipeline.base import evaluate_base, load_base, unusable_base
from evalfence.pipeline.blocking import wait_for
from evalfence.pipeline.check import Base
from evalfence.pipeline.session import new_run
from evalfence.records.findings import any_blocks
from evalfence.records.names import fingerprint
from evalfence.records.run import Run, content_of, same_content
from evalfence.suite.load import Suite


class BaseSide:
    """Making one costs no model calls. `stack` keeps the base's checkout alive."""

    def __init__(self, job: Job, pull: PullRequest, commit: str, stack: ExitStack) -> None:
        self._job, self._pull, self.commit = job, pull, commit
        self._baselines = Baselines(job, pull.base_branch)
        self._source: Suite | Base
        self.upload: Upload | None = None
        self.identity: Run | None  # has the base's fingerprints, and perhaps no trials
        self._recorded = self._baselines.of_commit(commit)
        if self._recorded:
            self._source, self.identity = Base(self._recorded), self._recorded
        else:
            self._tree = stack.enter_context(tree_of(job, commit))
            self._source = load_base(self._tree, job.root, job.config_path, job.env)
            self.identity = new_run(self._source) if isinstance(self._source, Suite) else None

    @property
    def has_suite(self) -> bool:
        return self.identity is not None or (isinstance(self._source, Base) and any_blocks(self._source.findings))

    @cached_property
    def stored_answers(self) -> Run | None:
        """Any run that saves calls where requests are unchanged."""
        return self._recorded or self._baselines.of_ancestor(self.commit)

    @property
    def on_record(self) -> bool:
        """An ancestor's baseline serves only if nothing that the suite depends on has changed since."""
        return same_content(self.stored_answers, self.identity)

    def resolve(self, suite: Suite, has_secrets: bool) -> Base:
        if self.identity and self.on_record:
            return Base(self.stored_answers)
        if self.identity and same_content(kept := self._baselines.kept(self._pull, self._content), self.identity):
            return self._made_here(Base(kept, improvised=True), earlier=True)
        if self.has_suite and (recorded := self._baselines.await_commit(self.commit)):
            return Base(recorded)
        return self._source if isinstance(self._source, Base) else self._evaluate(self._source, suite, has_secrets)

    def _evaluate(self, source: Suite, suite: Suite, has_secrets: bool) -> Base:
        if not has_secrets and source.target.info.replay is None:
            # An app that hides its missing key would fail alike on both sides, and pass.
            raise MissingKey("The base has no baseline, and cannot be evaluated here.")
        try:
            options = self._job.options(self._tree)
        except BrokenSystem as error:
            return unusable_base("it cannot be set up.", source, str(error))
        options.apart_from = self._job.root
        base = wait_for(evaluate_base(source, suite, options, self.stored_answers))
        if base.run and not any_blocks(base.findings):
            self.upload = Upload(self._baselines.kept_name(self._pull, self._content), base.run, needed=False)
        return self._made_here(base, earlier=False) if base.run else base

    @property
    def _content(self) -> str:
        return fingerprint(content_of(self.identity))[:12]

    def _made_here(self, base: Base, earlier: bool) -> Base:
        base.findings.append(BaseEvaluated(self.commit, earlier))
        return base
