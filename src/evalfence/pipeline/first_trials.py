"""Gives a run its first trials: from a stored run where it can, and from the target otherwise."""

from datetime import datetime

from evalfence.gate.matching import Matching, match_runs
from evalfence.pipeline.reuse import answers_hold
from evalfence.pipeline.session import Options
from evalfence.records.run import Run, same_content
from evalfence.records.structs import replace
from evalfence.records.trials import CaseRun, Trial
from evalfence.runner.trials import Runner
from evalfence.targets.base import Target


async def run_first_trials(
    runner: Runner,
    target: Target,
    run: Run,
    stored: Run | None,
    options: Options,
    trials: int,
    fresh: bool = False,
) -> Matching:
    """Fills `run` with `trials` of each case, unless the options ask for another number.

    Returns its cases paired with those of `stored`, whose outputs today's graders have graded.
    `fresh` takes no answer from `stored` or from the cache. With the cache off, no judgement is taken either.
    """
    if stored and stored.target.lacks(run.target):
        await runner.note_what_functions_read()
    matching = match_runs(stored, run)
    await _regrade_baseline(runner, matching)
    if not options.cache:
        runner.forget_judgements()
    elif stored and not fresh and answers_hold(target, stored):
        await _reuse_answers(runner, matching, stored.created)
        if target.read_log:
            target.read_log.note(stored.target.reads or ())
    if options.earlier and options.cache and not fresh and answers_hold(target, options.earlier):
        await _adopt_answers(runner, target, run, options.earlier)
    wanted = [(entry, options.first_trials(entry, trials)) for entry in run.cases]
    await runner.extend("Running cases", target, wanted, fresh)
    return matching


def same_request(stored: CaseRun, entry: CaseRun) -> bool:
    """Whether the stored answers serve for `entry` too."""
    return entry.request_key is not None and entry.request_key == stored.request_key


async def _regrade_baseline(runner: Runner, matching: Matching) -> None:
    runner.remember_judgements(trial for match in matching.shared for trial in match.stored.trials)
    await runner.regrade("Grading stored outputs", [match.before for match in matching.shared])


async def _reuse_answers(runner: Runner, matching: Matching, recorded: datetime) -> None:
    for match in matching.shared:
        if same_request(match.stored, match.after):
            match.after.trials = _reusable(match.before, recorded)
    # An edit to `expected` alone leaves the request as it was, so its answers only need grading again.
    edited = []
    for stored, entry in matching.edited:
        if same_request(stored, entry):
            entry.trials = _reusable(stored, recorded)
            edited.append(entry)
    await runner.regrade("Grading edited cases", edited)


async def _adopt_answers(runner: Runner, target: Target, run: Run, earlier: Run) -> None:
    """Gives the cases that have no trial yet the answers of an earlier run of the change, and grades those anew."""
    # What does not run from the checkout, such as a deployed service, may have changed though no file has.
    same_app = target.runs_apart and same_content(earlier, run)
    by_id = {entry.case.id: entry for entry in earlier.cases}
    adopted = []
    for entry in run.cases:
        old = by_id.get(entry.case.id)
        if old is None or entry.trials or entry.trial_limit:  # recorded trials are free
            continue
        if same_app or same_request(old, entry):
            entry.trials = _reusable(old, earlier.created)
            adopted.append(entry)
    if adopted and target.read_log:
        target.read_log.note(earlier.target.reads or ())
    runner.remember_judgements(earlier.trials())
    await runner.regrade("Grading adopted answers", adopted)


def _reusable(entry: CaseRun, recorded: datetime) -> list[Trial]:
    """The trials to take over: none if no trial was answered, and otherwise the answers and the crashes.

    Leaving the crashes behind would raise the score. An answer that was stored without its secret is asked for anew.
    """
    outputs = [trial.output for trial in entry.trials if trial.output]
    if not outputs or not all(output.gradable for output in outputs):
        return []
    kept = [trial for trial in entry.trials if trial.output or trial.score is not None]
    return [replace(trial, reused=True, asked=trial.asked or recorded) for trial in kept]
