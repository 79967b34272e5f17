"""The cases of a target that brings its own. Other suites have theirs once they are loaded."""

from collections.abc import Sequence
from uuid import uuid4

from evalfence.errors import BrokenSystem
from evalfence.pipeline.git import tree_digest
from evalfence.pipeline.session import Options, open_runner
from evalfence.records.names import fingerprint
from evalfence.records.run import Bill, Run, Shard, same_content
from evalfence.records.structs import replace
from evalfence.records.trials import CaseRun
from evalfence.runner.trials import Runner
from evalfence.suite.load import Suite
from evalfence.targets.batch import BatchTarget


async def discover_cases(suite: Suite, runner: Runner, run: Run, trials: int, earlier: Run | None = None) -> None:
    """Gives the run its cases by running them, unless shards or an earlier run of the same content have.

    Their answers become the first trials.
    """
    if not isinstance(suite.target, BatchTarget):
        return
    if not run.cases and earlier and same_content(earlier, run):
        _adopt_cases(suite, run, earlier)
    if not run.cases:
        await _discover(suite, suite.target, runner, run, None, trials)
    suite.check_names([entry.case for entry in run.cases])


async def discover_among(suite: Suite, runner: Runner, run: Run, trials: int) -> None:
    """Runs the cases that `with_cases` gave the run, and drops those that turn out to be skipped."""
    if isinstance(suite.target, BatchTarget) and run.cases:
        await _discover(suite, suite.target, runner, run, run.cases, trials)


async def discover_part(suite: Suite, runner: Runner, run: Run, shard: Shard, trials: int, earlier: Run | None) -> None:
    """Gives the run a shard's part of the cases. Where they cannot be listed, the first shard has them all."""
    if not isinstance(suite.target, BatchTarget):
        run.cases = _part(run.cases, shard)
        return
    if earlier and same_content(earlier, run):
        _adopt_cases(suite, run, earlier)
        run.cases = _part(run.cases, shard)
        return
    listed = await runner.list_cases(suite.target)
    if listed is None and shard.index == 1:
        await _discover(suite, suite.target, runner, run, None, trials)
    elif listed and _part(listed, shard):
        await _discover(suite, suite.target, runner, run, _part(listed, shard), trials)


def _adopt_cases(suite: Suite, run: Run, earlier: Run) -> None:
    run.cases = suite.graded([CaseRun(entry.case, origin=entry.origin) for entry in earlier.cases])
    run.skipped = earlier.skipped
    run.target = replace(run.target, app=earlier.target.app)


def _part(entries: list[CaseRun], shard: Shard) -> list[CaseRun]:
    return sorted(entries, key=lambda entry: entry.case.id)[shard.index - 1 :: shard.count]


async def with_cases(suite: Suite, options: Options, stored: Run | None, may_run: bool) -> Suite:
    """The suite with its cases, known with no call if they can be listed or `stored` has them.

    Otherwise they are run if `may_run` allows it, and the suite has no cases if it does not.
    """
    target = suite.target
    if not isinstance(target, BatchTarget):
        return suite
    async with open_runner(suite, options, Bill()) as runner:
        entries = await runner.list_cases(target)
        if entries == []:
            raise BrokenSystem("The test command found no tests. Check its paths and filters.")
        if entries is None and stored and stored.target.label == target.info.label:
            entries = [CaseRun(entry.case, origin=entry.origin) for entry in stored.cases]
        if entries is None and may_run:
            entries = await runner.discover(target, None, trials=1)
    return replace(suite, entries=suite.graded(entries or []))


async def _discover(
    suite: Suite, target: BatchTarget, runner: Runner, run: Run, among: Sequence[CaseRun] | None, trials: int
) -> None:
    run.cases = suite.graded(await runner.discover(target, among, trials))
    run.skipped = [runner.error_text(reason) for reason in target.skip_reasons]
    others = tree_digest(suite.project.root, {*target.case_files, *suite.project.dependencies})
    # Outside a repository nothing shows that the app is the same, so it counts as changed.
    app = fingerprint(others or uuid4().hex, target.info.fingerprint, target.app_in_case_files)
    run.target = replace(run.target, app=app)
