"""Runs part of a suite, to be looked at. It gives no verdict, and never becomes a baseline."""

from collections.abc import Sequence
from contextlib import closing

from evalfence.errors import CannotEvaluate, ConfigError, suggest
from evalfence.gate.matching import match_cases
from evalfence.pipeline.baseline.local import LocalCheckout
from evalfence.pipeline.check import check_fit
from evalfence.pipeline.discovery import discover_among, with_cases
from evalfence.pipeline.first_trials import run_first_trials
from evalfence.pipeline.session import Options, new_run, open_runner
from evalfence.records.names import fold
from evalfence.records.run import Run
from evalfence.records.structs import replace
from evalfence.records.trials import TRIALS, CaseRun
from evalfence.records.wording import counted
from evalfence.report.views.replay import Replay
from evalfence.suite.load import Suite


def select_cases(suite: Suite, ids: Sequence[str], categories: Sequence[str]) -> list[CaseRun]:
    """The cases with any of these ids or categories."""
    present_ids = {entry.case.id for entry in suite.entries}
    present = {fold(entry.case.category) for entry in suite.entries}
    for name in ids:
        if name not in present_ids:
            raise ConfigError(f"No case has the id `{name}`. {suggest(name, present_ids)}")
    for name in categories:
        if fold(name) not in present:
            raise ConfigError(f"No case has the category `{name}`. {suggest(name, present)}")
    folded = set(map(fold, categories))
    return [entry for entry in suite.entries if entry.case.id in ids or fold(entry.case.category) in folded]


async def replay(suite: Suite, entries: list[CaseRun], baseline: Run | None, options: Options) -> Replay:
    """Runs these cases, and sets each beside what the baseline has for it."""
    run = new_run(replace(suite, entries=entries))
    run.partial = f"a replay of {len(entries):,} of {counted(len(suite.entries))}"
    check_fit(run.suite, baseline)
    async with open_runner(suite, options, run.bill) as runner:
        await discover_among(suite, runner, run, options.trials or TRIALS)
        if entries and not run.cases:
            raise CannotEvaluate("The chosen tests are skipped, so there is nothing to show.")
        matching = await run_first_trials(runner, suite.target, run, baseline, options, TRIALS)
    before = {after.case.id: stored for stored, after in matching.edited}
    before |= {match.id: match.before for match in matching.shared}
    return Replay(run, before if baseline else None, list(suite.warnings))


async def replay_against_ref(suite: Suite, entries: list[CaseRun], ref: str | None, options: Options) -> Replay:
    """Runs these cases on the base too, and on the working tree."""
    earlier = None
    problem = "it has no suite that can be run without this change's code."
    with closing(LocalCheckout(suite, ref, options)) as checkout:
        base = checkout.runnable_suite(suite)
        if base:
            try:
                side = await checkout.open_side(base)
                base = await with_cases(base, side.options, None, may_run=True)
                same = [stored for stored, _ in match_cases(base.entries, entries).kept()]
                earlier = (await replay(base, same, None, side.options)).run
            except (CannotEvaluate, ConfigError) as error:
                problem = f"it cannot be run. {error}"
    baseline = replace(earlier, partial=None, suite=suite.settings.name) if earlier else None
    result = await replay(suite, entries, baseline, options)
    if earlier:
        result.run.bill.add(earlier.bill)
    else:
        result.warnings.append(f"The base is not shown, since {problem}")
    return result
