"""A suite's first trials, spread over several machines. Merging does the re-runs, as one machine would."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from evalfence.errors import CannotEvaluate, ConfigError
from evalfence.pipeline.discovery import discover_part
from evalfence.pipeline.first_trials import run_first_trials
from evalfence.pipeline.session import Options, new_run, open_runner
from evalfence.records.run import Run, Shard, same_content
from evalfence.records.structs import replace
from evalfence.records.trials import TRIALS
from evalfence.runner.trials import without_trials
from evalfence.suite.load import Suite

MAX_SHARDS = 256


def parse_shard(text: str, command: Literal["run", "check"]) -> Shard:
    """Reads `I/N`."""
    index, _, count = text.partition("/")
    if not (index.isdecimal() and count.isdecimal() and 1 <= int(index) <= int(count) <= MAX_SHARDS):
        raise ConfigError(
            f"The shard is `{text}`. Write it as I/N, such as 2/4 for the second of four parts. "
            f"N can be at most {MAX_SHARDS}."
        )
    return Shard(int(index), int(count), command)


async def run_shard(suite: Suite, shard: Shard, options: Options, stored: Run | None, fresh: bool = False) -> Run:
    """Runs the first trials of one shard's cases. `stored` saves the calls whose requests are unchanged."""
    run = new_run(suite)
    run.shard = shard
    run.partial = f"shard {shard.index}/{shard.count}"
    trials = TRIALS if shard.command == "run" else 1
    async with open_runner(suite, options, run.bill) as runner:
        await discover_part(suite, runner, run, shard, options.trials or trials, options.earlier)
        await run_first_trials(runner, suite.target, run, stored, options, trials, fresh)
    return run


def check_complete(shards: Sequence[Run]) -> Shard:
    """Raises unless each shard is there exactly once. Returns the first, which says how they were cut."""
    parts = [run.shard for run in shards if run.shard]
    if not parts or len(parts) < len(shards):
        raise CannotEvaluate("One of the runs to merge is not a shard. Make each of them with --shard I/N.")
    if len({(part.count, part.command) for part in parts}) > 1:
        raise CannotEvaluate(
            "The shards do not belong together. "
            "Make them all with the same command, `run` or `check`, and the same N in --shard I/N."
        )
    found = Counter(part.index for part in parts)
    for index in range(1, parts[0].count + 1):
        if found[index] != 1:
            fault = "is there twice" if found[index] else "is missing"
            raise CannotEvaluate(f"Shard {index}/{parts[0].count} {fault}. Merge each shard once.")
    return parts[0]


def merge_shards(run: Run, shards: Sequence[Run]) -> Run:
    """Fills a new run with the shards' trials, if there are any shards."""
    if not shards:
        return run
    check_complete(shards)
    trials = {entry.case.id: entry.trials for shard in shards for entry in shard.cases}
    for shard in shards:
        if not same_content(shard, run):
            raise CannotEvaluate(f"The {shard.partial} was made from other files or settings. Run it again.")
        run.bill.add(shard.bill)
        _add_reads(run, shard)
    run.bill.seconds = max(shard.bill.seconds for shard in shards)
    if not run.cases:
        _take_cases(run, shards)
    for entry in run.cases:
        if not trials.get(entry.case.id):
            raise CannotEvaluate(f"No shard holds the case `{entry.case.id}`. Run the shards again.")
        entry.trials = trials[entry.case.id]
    return run


def _take_cases(run: Run, shards: Sequence[Run]) -> None:
    """Takes the cases of a target that brings its own from the shards, which found them."""
    found = {entry.case.id: entry for shard in shards for entry in shard.cases}
    if not found:
        raise CannotEvaluate("No shard ran a test. Check the test command's paths and filters.")
    run.cases = [without_trials(found[key]) for key in sorted(found)]
    run.skipped = [reason for shard in shards for reason in shard.skipped]
    run.target = replace(run.target, app=next(shard.target.app for shard in shards if shard.cases))


def _add_reads(run: Run, shard: Run) -> None:
    if run.target.reads is not None:
        run.target.reads.update(shard.target.reads or {})
    for key, info in run.graders.items():
        if info.reads is not None and key in shard.graders:
            info.reads.update(shard.graders[key].reads or {})
