"""The options of one command, and the clients that live as long as it does."""

import logging
import os
import time
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, contextmanager
from datetime import UTC, datetime
from operator import attrgetter
from pathlib import Path

from msgspec import Struct, field

from evalfence.clients.budget import Budget
from evalfence.clients.lifecycle import run_setup, started
from evalfence.clients.secrets import Scrubber, user_environment
from evalfence.clients.services import Services
from evalfence.clients.workers.function import Interpreter
from evalfence.errors import EvalfenceError
from evalfence.files.project import Project
from evalfence.pipeline.git import head_commit, may_be_tracked, tree_digest
from evalfence.records.names import fingerprint
from evalfence.records.run import Bill, Run
from evalfence.records.structs import replace
from evalfence.records.trials import CRITICAL_TRIALS, TRIALS, Case, CaseRun
from evalfence.runner.cache import FILE_NAME, Cache
from evalfence.runner.calls import Calls
from evalfence.runner.progress import Progress
from evalfence.runner.trials import Runner, without_trials
from evalfence.suite.load import Suite
from evalfence.targets.app import CodeSettings


class Options(Struct):
    trials: int | None = None  # of every case; by default, as the gate needs in a check
    baseline_trials: int = TRIALS  # of each case in a baseline, where `trials` is not given
    concurrency: int | None = None
    cache: bool = True
    cache_folder: Path | None = None
    interpreter: str | None = None  # for Python targets and graders that name none
    working_tree: Path | None = None  # set only in a checkout of the base: the root of the change's own files
    is_set_up: bool = False  # the target's `setup` has run already
    shards: Sequence[Run] = ()  # which hold the first trials already
    earlier: Run | None = None  # of this same change, as its pull request made it; only its answers are taken
    budget: Budget = field(default_factory=Budget)
    env: Mapping[str, str] = field(default_factory=lambda: os.environ)
    progress: Progress = field(default_factory=Progress)

    def for_base(self, project: Project) -> "Options":
        """The options for evaluating the base of `project`, with the same cache."""
        return replace(self, cache_folder=self.cache_for(project), shards=(), earlier=None)

    def cache_for(self, project: Project) -> Path:
        return self.cache_folder or project.folder / ".evalfence"

    def open_cache(self, project: Project) -> Cache:
        """Opens the cache of answers, unless it came with the checkout, where a pull request could have forged it."""
        if not self.cache:
            return Cache(None)
        folder = self.cache_for(project).resolve()
        if folder.is_dir() and may_be_tracked(Project.at(folder).root, folder / FILE_NAME):
            logging.getLogger(__name__).warning(
                "The cache in %s is not used, because a cache that is committed could hold forged answers. "
                "Either this one is committed, or git could not be run to check. "
                "If it is committed, remove it with `git rm`.",
                folder,
            )
            return Cache(None)
        return Cache(folder)

    @property
    def can_rerun(self) -> bool:
        return self.trials != 1

    def first_trials(self, entry: CaseRun, default: int) -> int:
        """How many trials a case gets before the gate asks for any more."""
        trials = self.trials or entry.trial_limit or default  # recorded trials are free
        return max(trials, CRITICAL_TRIALS) if entry.case.critical and self.can_rerun else trials


@asynccontextmanager
async def open_calls(
    project: Project, secret_variables: Iterable[str], options: Options, bill: Bill
) -> AsyncIterator[Calls]:
    """Opens the clients and the cache, and charges calls and time to `bill`."""
    scrubber = Scrubber(options.env, secret_variables, project)
    start = time.monotonic()
    with closing(options.open_cache(project)) as cache, _scrubbing_errors(scrubber):
        async with _services(options, bill) as services:
            try:
                async with options.budget.in_time():
                    yield Calls(services, cache, scrubber, options.progress)
            finally:
                services.bill.seconds += time.monotonic() - start


@asynccontextmanager
async def open_runner(suite: Suite, options: Options, bill: Bill) -> AsyncIterator[Runner]:
    async with (
        _running(suite, options) as running,
        open_calls(suite.project, suite.secret_variables(), running, bill) as calls,
    ):
        yield Runner(suite.grading, calls)


@asynccontextmanager
async def open_app(suite: Suite, options: Options, bill: Bill) -> AsyncIterator[Services]:
    """Opens just what a call of the suite's target needs."""
    async with _running(suite, options) as running, _services(running, bill) as services:
        yield services


async def set_up(suite: Suite, options: Options) -> None:
    """Runs the target's `setup`, if it has one."""
    target = suite.settings.target
    if isinstance(target, CodeSettings) and target.setup:
        with _scrubbing_errors(_scrubber(suite, options)):
            async with options.budget.in_time():
                await run_setup(target.setup, suite.project.folder, user_environment(options.env))


@asynccontextmanager
async def _running(suite: Suite, options: Options) -> AsyncIterator[Options]:
    """Sets the app up and keeps its service running. Gives options whose variables have that service's PORT."""
    if not options.is_set_up:
        await set_up(suite, options)
    target = suite.settings.target
    if not (isinstance(target, CodeSettings) and target.start):
        yield options
        return
    with _scrubbing_errors(_scrubber(suite, options)):
        async with started(target.start, suite.project.folder, user_environment(options.env), target.timeout) as port:
            yield replace(options, env={**options.env, "PORT": port})


def _services(options: Options, bill: Bill) -> Services:
    interpreter = Interpreter(options.interpreter, options.working_tree)
    return Services(options.env, options.concurrency, interpreter, bill, options.budget)


def _scrubber(suite: Suite, options: Options) -> Scrubber:
    return Scrubber(options.env, suite.secret_variables(), suite.project)


@contextmanager
def _scrubbing_errors(scrubber: Scrubber) -> Iterator[None]:
    try:
        yield
    except EvalfenceError as error:  # it may quote the user's code, or a server
        error.args = (scrubber.text(str(error)),)
        raise


def _contents(suite: Suite) -> list[object]:
    """What the suite's fingerprint covers. The config and cases count as parsed, so a comment is no change."""
    cases = [entry.case for entry in suite.entries]
    # Code that names no files may read those two for itself.
    parsed = (
        set() if suite.opaque else {suite.project.path_from_root(suite.config.name), *(case.file for case in cases)}
    )
    files = {
        name: dependency.digest
        for name, dependency in suite.project.dependencies.items()
        if name not in parsed or dependency.role not in ("cases", "config")
    }
    settings = suite.settings.model_dump(mode="json", exclude_unset=True, serialize_as_any=True)
    facts = attrgetter(*(name for name in Case.__struct_fields__ if name not in ("file", "line")))
    # As text, since the order of keys can matter to a model.
    return [files, ascii(settings), ascii(list(map(facts, cases)))]


def new_run(suite: Suite) -> Run:
    """The suite's cases, with no trials yet."""
    project = suite.project
    info = suite.target.info
    # Code that names no files may read any but the eval's own.
    own = {name for name, dependency in project.dependencies.items() if dependency.role in ("cases", "config")}
    others = tree_digest(project.root, own) if suite.opaque or suite.traced else None
    contents = _contents(suite)
    return Run(
        suite=suite.settings.name,
        created=datetime.now(UTC),
        commit=head_commit(project.root),
        fingerprint=fingerprint(contents, others),
        watched=fingerprint(contents, None) if suite.traced and not suite.opaque else None,
        target=replace(info, fingerprint=fingerprint(info.fingerprint, others)) if suite.target.opaque else info,
        graders=suite.grading.infos,
        policy=suite.settings.gate,
        cases=[without_trials(entry) for entry in suite.entries],
    )
