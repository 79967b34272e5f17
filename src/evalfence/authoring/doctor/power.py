"""How small a drop a suite can catch, how noisy it is, and what it costs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from math import ceil

from evalfence.gate.noise.assess import Strictness
from evalfence.gate.noise.history import flaky_versions
from evalfence.gate.noise.pairs import ROUNDING
from evalfence.gate.noise.sensitivity import fewest_to_block, fewest_to_block_overall
from evalfence.pipeline.estimate import estimate
from evalfence.pipeline.session import Options
from evalfence.records.history import Churn
from evalfence.records.run import Run, by_category
from evalfence.records.structs import replace
from evalfence.records.trials import TRIALS
from evalfence.records.wording import counted, name_list, percent, points
from evalfence.report.views.doctor import Diagnosis
from evalfence.report.views.spend import spend_text
from evalfence.suite.load import Suite

_VERY_FLAKY = 0.2
_MOST_CASES = 1_000_000
_MOST_LISTED = 20


def sensitivity(suite: Suite, baseline: Run | None, catch: float | None) -> Iterator[Diagnosis]:
    policy = suite.settings.gate
    churn = baseline.churn if baseline else Churn()
    has_reference = bool(baseline and baseline.reference)
    strictness = Strictness(policy.alpha, policy.tolerance, churn, has_reference=has_reference)
    sizes = {name: len(entries) for name, entries in by_category(suite.entries).items()}
    yield from _overall(list(sizes.values()), strictness, catch)
    if policy.max_broken is not None:
        yield Diagnosis(
            "note",
            f"Because of `gate.max_broken`, a change that breaks {counted(policy.max_broken + 1)} is blocked too.",
        )
    if len(sizes) > 1:
        guarded = {entry.case.category for entry in suite.entries if entry.case.critical}
        guarded |= {name for name in sizes if policy.floor(name) or policy.max_broken == 0}
        yield from _categories(sizes, guarded, strictness, catch)
    for name, entries in by_category(baseline.cases if baseline else []).items():
        if all(entry.score() == 0 for entry in entries):
            yield Diagnosis("warn", f"No case of `{name}` passes, so it cannot be seen to drop. Check its graders.")


def _overall(sizes: list[int], strictness: Strictness, catch: float | None) -> Iterator[Diagnosis]:
    total = sum(sizes)
    broken = fewest_to_block_overall(sizes, strictness)
    if broken:
        hint = "" if catch else " Add `--catch 5` to see how many cases it takes to catch a drop of 5 points."
        yield Diagnosis(
            "note",
            f"Overall, the smallest drop that blocks is {points(broken / total)} out of 100. "
            f"That is {broken:,} of {counted(total)} breaking, while none is fixed.{hint}",
        )
    else:
        yield Diagnosis(
            "warn",
            "No drop in the overall score is large enough to block a change. Add cases, or lower `gate.tolerance`.",
        )
    if catch:

        def grown_to(size: int) -> int | None:
            return fewest_to_block_overall([sizes[0] + size - total, *sizes[1:]], strictness)

        yield Diagnosis("note", _to_catch(catch, total, _size_needed(catch, total, grown_to, strictness)))


def _categories(
    sizes: dict[str, int], guarded: set[str], strictness: Strictness, catch: float | None
) -> Iterator[Diagnosis]:
    alike = defaultdict(list)
    for name, size in sorted(sizes.items()):
        alike[size, name in guarded].append(name)
    for (size, is_guarded), names in sorted(alike.items()):
        others = [cases for name, cases in sizes.items() if name != names[0]]
        grown_to = partial(fewest_to_block, other_categories=others, strictness=strictness)
        broken = grown_to(size)
        each = " each" if len(names) > 1 else ""
        text = f"In {name_list(names, 10)} ({counted(size)}{each}), "
        if broken:
            text += f"the smallest drop that blocks is {points(broken / size)}."
        else:
            text += "there are too few cases to tell any drop from chance."
        thin = not (broken or is_guarded)
        if thin:
            needed = _size_needed(1, size, grown_to, strictness) or size
            text += f" To protect it, add {counted(needed - size)}, or mark a case as `critical`."
        if catch:
            text += " " + _to_catch(catch, size, _size_needed(catch, size, grown_to, strictness))
        yield Diagnosis("warn" if thin else "note", text)


def _size_needed(catch: float, size: int, to_block: Callable[[int], int | None], strictness: Strictness) -> int | None:
    """The fewest cases, from `size` up, at which a drop of `catch` blocks. `to_block` counts the breaks that do."""
    while catch > strictness.tolerance and size < _MOST_CASES:
        broken = to_block(size)
        if broken and broken / size <= catch + ROUNDING:
            return size
        size = max(size + 1, ceil((broken or 0) / catch - ROUNDING))
    return None


def _to_catch(catch: float, cases: int, needed: int | None) -> str:
    if needed is None:
        return f"No number of cases catches {points(catch)}. Ask for a larger drop, or lower `gate.tolerance`."
    if needed <= cases:
        return f"That is enough to catch {points(catch)}."
    return f"To catch {points(catch)}, add {counted(needed - cases)}, for {needed:,} in all."


def flakiness(baseline: Run) -> Iterator[Diagnosis]:
    """Lists the cases whose trials disagree, now or in the baseline's history, and those that have never passed."""
    versions = {entry.case.id: [entry.scores(), *entry.history] for entry in baseline.cases}
    repeated = [entry.case for entry in baseline.cases if sum(map(len, versions[entry.case.id])) > 1]
    flaky = [case for case in repeated if flaky_versions(versions[case.id])]
    if not repeated:
        yield Diagnosis(
            "note",
            f"Each case ran only once, so flaky ones cannot be seen. Record the baseline with `--trials {TRIALS}`.",
        )
    elif not flaky:
        yield Diagnosis("ok", f"No case is flaky. Each of {counted(len(repeated))} had the same result every time.")
    else:
        share = len(flaky) / len(repeated)
        [(category, most)] = Counter(case.category for case in flaky).most_common(1)
        yield Diagnosis(
            "warn" if share >= _VERY_FLAKY else "note",
            f"Some cases are flaky, which means that their result differs from run to run. That holds for "
            f"{len(flaky):,} of {counted(len(repeated))} ({percent(share)}), {most:,} of them in `{category}`. "
            "They cost more calls, and can hide a drop of the sizes above. "
            f"Look at {name_list((case.id for case in flaky), _MOST_LISTED)} with `evalfence run --case ID`, "
            "and list any that you cannot mend under `gate.quarantine`.",
        )
    never = [key for key, trials in versions.items() if trials[0] and not any(map(any, trials))]
    if never:
        yield Diagnosis(
            "note",
            f"Never passed: {counted(len(never))} ({name_list(never, _MOST_LISTED)}). "
            "A case that fails cannot break, so it guards nothing until it is mended.",
        )


def costs(suite: Suite, baseline: Run, env: Mapping[str, str]) -> Iterator[Diagnosis]:
    # The baseline gives the replies' length and cost. A change to the target can reuse none of its answers.
    stale = replace(baseline, cases=[replace(entry, request_key=None) for entry in baseline.cases])
    for who, trials, more in (
        ("A pull request that changes the target", 1, ", and more if cases must run again"),
        ("A first baseline or a scheduled run", TRIALS, ""),
    ):
        bill = estimate(suite, Options(cache=False, env=env), trials, stale).bill
        judging = f" and {spend_text(bill.judge, 'judge call')}" if bill.judge.calls else ""
        yield Diagnosis("note", f"{who} takes up to {spend_text(bill.target, 'call')}{judging}{more}.")
