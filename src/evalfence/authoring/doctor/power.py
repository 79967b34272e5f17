"""How small a drop a suite can catch, how noisy it is, and what it costs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import ceil

from evalfence.gate.noise.evidence import MOVE, ROUNDING
from evalfence.gate.noise.sensitivity import cases_to_catch, cases_to_protect, smallest_drop
from evalfence.pipeline.estimate import estimate
from evalfence.pipeline.session import Options
from evalfence.records.policy import Policy
from evalfence.records.run import Run, by_category
from evalfence.records.trials import TRIALS
from evalfence.records.wording import counted, named, percent, points
from evalfence.report.views.doctor import Finding
from evalfence.report.views.spend import spend_text
from evalfence.suite.load import Suite

_VERY_FLAKY = 0.2
_MOST_CASES = 1_000_000


def sensitivity(suite: Suite, baseline: Run | None, catch: float | None) -> Iterator[Finding]:
    policy, total = suite.settings.gate, len(suite.entries)
    if drop := smallest_drop(total, total, 1, policy.alpha, policy.tolerance):
        yield Finding(
            "note",
            f"Overall, the smallest drop that blocks is {points(drop)}: {round(drop * total):,} of {counted(total)} "
            "breaking while nothing else moves." + ("" if catch else " Add --catch POINTS to size the suite."),
        )
    else:
        yield Finding("warn", "No overall drop can block. Add cases, or lower `gate.tolerance`.")
    if catch:
        yield Finding("note", _to_catch(catch, total, cases_to_catch(catch, policy.alpha, policy.tolerance)))
    if len(categories := by_category(suite.entries)) > 1:
        guarded = {entry.case.category for entry in suite.entries if entry.case.critical}
        yield from _categories({name: len(entries) for name, entries in categories.items()}, guarded, policy, catch)
    for name, entries in by_category(baseline.cases if baseline else []).items():
        if all(entry.score() == 0 for entry in entries):
            yield Finding("warn", f"No case of `{name}` passes, so it cannot be seen to drop. Check its graders.")


def _categories(sizes: dict[str, int], guarded: set[str], policy: Policy, catch: float | None) -> Iterator[Finding]:
    total, needed = sum(sizes.values()), cases_to_protect(list(sizes.values()), policy.alpha)
    alike = defaultdict(list)
    for name, size in sorted(sizes.items()):
        alike[size, size < needed and name not in guarded and not policy.floor(name)].append(name)
    for (size, thin), names in sorted(alike.items()):
        drop = smallest_drop(size, total, len(sizes), policy.alpha, policy.tolerance)
        text = f"{named(names, 10)} ({counted(size)}{' each' * (len(names) > 1)}): "
        text += f"the smallest drop that blocks is {points(drop)}." if drop else "no drop blocks on noise rules alone."
        if thin:
            text += f" Too thin to protect: add {counted(needed - size)}, or mark one `critical`."
        if catch:
            text += " " + _to_catch(catch, size, _category_size(catch, size, total - size, len(sizes), policy))
        yield Finding("warn" if thin else "note", text)


def _category_size(catch: float, size: int, rest: int, categories: int, policy: Policy) -> int | None:
    while catch > policy.tolerance and size < _MOST_CASES:
        drop = smallest_drop(size, size + rest, categories, policy.alpha, policy.tolerance)
        if drop and drop <= catch + ROUNDING:
            return size
        size = max(size + 1, ceil((drop or 0) * size / catch - ROUNDING))
    return None


def _to_catch(catch: float, cases: int, needed: int | None) -> str:
    if needed is None:
        return f"No number of cases catches {points(catch)}. Ask for more, or lower `gate.tolerance`."
    if needed <= cases:
        return f"That is enough to catch {points(catch)}."
    return f"To catch {points(catch)}, add {counted(needed - cases)}, for {needed:,} in all."


def flakiness(baseline: Run) -> Iterator[Finding]:
    repeated = [(entry.case, scores) for entry in baseline.cases if len(scores := entry.scores()) > 1]
    flaky = [case for case, scores in repeated if max(scores) - min(scores) >= MOVE]
    if not repeated:
        yield Finding("note", f"One trial a case cannot show flakiness. Record the baseline with --trials {TRIALS}.")
    elif not flaky:
        yield Finding("ok", f"No case is flaky: the trials agree on all {counted(len(repeated))}.")
    else:
        share, [(category, most)] = len(flaky) / len(repeated), Counter(c.category for c in flaky).most_common(1)
        yield Finding(
            "warn" if share >= _VERY_FLAKY else "note",
            f"Flaky: {len(flaky):,} of {counted(len(repeated))} ({percent(share)}), {most:,} of them in `{category}`. "
            "They take re-runs, and can hide a drop of the sizes above. "
            f"Look at {named(case.id for case in flaky)} with `evalfence run --case ID`.",
        )


def costs(suite: Suite, baseline: Run, env: Mapping[str, str]) -> Iterator[Finding]:
    # The baseline gives the replies' length and cost. A change to the target can reuse none of its answers.
    stale = replace(baseline, cases=[replace(entry, request_key=None) for entry in baseline.cases])
    for who, trials, more in (
        ("A pull request that changes the target", 1, ", before re-runs"),
        ("Its merge", TRIALS, ""),
    ):
        bill = estimate(suite, Options(cache=False, env=env), trials, stale).bill
        judging = f" and {spend_text(bill.judge, 'judge call')}" if bill.judge.calls else ""
        yield Finding("note", f"{who} takes up to {spend_text(bill.target, 'call')}{judging}{more}.")
