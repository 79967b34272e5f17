"""The calls that a command would make and what they would cost, worked out with no call."""

from collections.abc import Sequence
from contextlib import closing
from statistics import fmean

from msgspec import Struct, field

from evalfence.clients.models import prices
from evalfence.clients.models.settings import ModelSettings
from evalfence.clients.models.wires.common import CAP_NAMES
from evalfence.gate.matching import match_cases
from evalfence.gate.measures import case_cost
from evalfence.graders.base import ModelGrader
from evalfence.pipeline.baseline.local import LocalCheckout
from evalfence.pipeline.first_trials import same_request
from evalfence.pipeline.reuse import answers_hold
from evalfence.pipeline.session import Options, new_run
from evalfence.records.conversation import case_at, turn_count
from evalfence.records.names import as_text
from evalfence.records.run import Bill, Run, same_content
from evalfence.records.statistics import total
from evalfence.records.structs import replace
from evalfence.records.trials import CaseRun, Trial
from evalfence.runner.answers import Answers
from evalfence.runner.trials import without_trials
from evalfence.suite.load import Suite
from evalfence.targets.conversation import planned_requests

_CHARACTERS_A_TOKEN = 4
# Where neither a stored run nor the config says how long replies are.
_USUAL_REPLY_TOKENS = 300


class Estimate(Struct):
    """The calls before any re-runs. The judge's are the most that it could take."""

    bill: Bill = field(default_factory=Bill)
    saved: int = 0  # trials that the baseline or the cache already has


def estimate_check(suite: Suite, options: Options, baseline: Run | str | None) -> Estimate:
    """Estimates a check. Against a git ref, the base's own calls count too."""
    if isinstance(baseline, Run):
        return estimate(suite, options, 1, baseline)
    with closing(LocalCheckout(suite, baseline, options)) as checkout:
        base = checkout.runnable_suite(suite)
        if base is None:
            return estimate(suite, options, 1, None)
        if base.target.batched:  # only a checkout that is set up could list its cases
            base = replace(base, entries=base.graded(suite.entries))
        of_base = estimate(base, options.for_base(suite.project), 1, None)
        planned = new_run(base)
    for entry in planned.cases:
        entry.trials = [Trial(None)] * options.first_trials(entry, 1)
    if planned.target.reads is not None and not same_content(planned, new_run(suite)):
        planned.target = replace(planned.target, reads=None)  # the change may be to something that the base reads
    result = estimate(suite, options, 1, planned)
    result.bill.add(of_base.bill)
    result.saved += of_base.saved
    return result


def estimate(suite: Suite, options: Options, trials: int, stored: Run | None) -> Estimate:
    """Estimates `trials` of each case, less those that `stored` or the cache already has."""
    entries = [without_trials(entry) for entry in suite.entries]
    old = stored.cases if stored else []
    stored_cases = {match.id: match.stored for match in match_cases(old, entries).shared}
    outputs = [trial.output for entry in old for trial in entry.trials if trial.output]
    reply_tokens = _mean([answer.output_tokens for output in outputs for answer in output.turns or [output]])
    same_target = stored is not None and stored.target.label == suite.target.info.label
    usual_cost = _mean([case_cost(entry) for entry in old]) if same_target else None
    result = Estimate()
    may_reuse = options.cache and stored is not None and answers_hold(suite.target, stored)
    with closing(options.open_cache(suite.project)) as cache:
        answers = Answers(cache)
        for entry in entries:
            wanted = options.first_trials(entry, trials)
            wanted = min(wanted, entry.trial_limit or wanted)
            earlier = stored_cases.get(entry.case.id)
            reused = len(earlier.trials) if may_reuse and earlier and same_request(earlier, entry) else 0
            new = range(reused, wanted)
            calls = 0
            if suite.target.paid:
                cached = answers.find(suite.target, [(entry, index) for index in new])
                calls = cached.count(None)
            result.saved += wanted - calls
            if calls:
                cost = _target_cost(suite, entry, reply_tokens, options)
                if cost is None:
                    cost = usual_cost
                result.bill.target.add(calls * turn_count(entry.case), None if cost is None else calls * cost)
            regraded = len(earlier.trials) if earlier and earlier.graders != entry.graders else 0
            _add_judging(result.bill, suite, entry, len(new) + regraded, reply_tokens, options)
    return result


def _target_cost(suite: Suite, entry: CaseRun, reply_tokens: float | None, options: Options) -> float | None:
    """The cost of one trial, where the target is a model with a known price."""
    settings = suite.settings.target
    if not isinstance(settings, ModelSettings):
        return None
    requests = planned_requests(entry, _stand_in(reply_tokens))
    return total(_cost(settings, as_text(request), reply_tokens, options) for request in requests)


def _stand_in(tokens: float | None) -> str:
    """Text as long as an output that is yet to be written."""
    return " " * int(_CHARACTERS_A_TOKEN * (tokens or _USUAL_REPLY_TOKENS))


def _add_judging(
    bill: Bill, suite: Suite, entry: CaseRun, outputs: int, output_tokens: float | None, options: Options
) -> None:
    """Adds the calls that grading this many of a case's outputs could take."""
    if not outputs:
        return
    output = _stand_in(output_tokens)
    for key in entry.graders:
        grader = suite.grading.graders[key]
        if not isinstance(grader, ModelGrader):
            continue
        for settings, text in grader.model_calls(case_at(entry.case, grader.turn)):
            cost = _cost(settings, text + output, None, options)
            bill.judge.add(outputs, None if cost is None else outputs * cost)


def _cost(settings: ModelSettings, text: str, reply_tokens: float | None, options: Options) -> float | None:
    cap = next((settings.params[name] for name in CAP_NAMES if isinstance(settings.params.get(name), int)), None)
    reply = reply_tokens or _USUAL_REPLY_TOKENS
    if cap:
        reply = min(reply, cap)
    sent = len(text) // _CHARACTERS_A_TOKEN
    return prices.cost(settings, None, sent, round(reply), is_custom=settings.is_custom(options.env))


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
