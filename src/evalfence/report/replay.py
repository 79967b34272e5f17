"""Replayed cases in full: each one's request, outputs and grades."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from evalfence.records.names import as_text
from evalfence.records.run import Run, mean_score
from evalfence.records.trials import CaseRun, Trial
from evalfence.records.wording import counted, percent
from evalfence.report.summary import bill_summary
from evalfence.report.text import for_log, one_line
from evalfence.report.view import bill_text


@dataclass
class Replay:
    run: Run
    before: dict[str, CaseRun] | None  # by the id of the case here; None with no baseline
    warnings: list[str]


def replay_terminal(replay: Replay) -> str:
    run = replay.run
    lines = [line for entry in run.cases for line in _case_lines(entry, replay.before)]
    lines += [f"Warning: {one_line(warning, 1000)}" for warning in replay.warnings]
    score = f"Score {_score(mean_score(run.cases))}"
    if replay.before:
        score += f"; the baseline has {_score(mean_score(replay.before.values()))} on {counted(len(replay.before))}"
    return for_log("\n".join([*lines, f"{score}; {bill_text(run.bill)}"]))


def replay_summary(replay: Replay) -> dict[str, Any]:
    """It has no `verdict`, so that nothing can read an allow from it."""
    adapter = TypeAdapter(CaseRun)

    def dumped(entry: CaseRun | None) -> Any:
        return entry and adapter.dump_python(entry, mode="json", include={"case", "request", "trials"})

    before = replay.before or {}
    cases = [dumped(entry) | {"baseline": dumped(before.get(entry.case.id))} for entry in replay.run.cases]
    return {"partial": replay.run.partial, "warnings": replay.warnings, "cases": cases, **bill_summary(replay.run.bill)}


def _case_lines(entry: CaseRun, before: dict[str, CaseRun] | None) -> Iterator[str]:
    case, earlier = entry.case, (before or {}).get(entry.case.id)
    critical = ", critical" if case.critical else ""
    yield one_line(f"== {case.id} ({case.category}{critical}, {case.where})", 500)
    yield from _question("Request", entry)
    if earlier and list(_question("", earlier)) != list(_question("", entry)):
        yield from _question("The baseline's request", earlier)
    if earlier:
        yield from _answers("Baseline", earlier)
    elif before is not None:
        yield "Baseline: it has no such case"
    yield from _answers("Score" if before is None else "This change", entry)
    yield ""


def _question(title: str, entry: CaseRun) -> Iterator[str]:
    yield f"{title}:"
    if entry.request is None:
        parts = list(entry.case.inputs.items())
    else:
        parts = [(turn.get("role", ""), turn.get("content") or turn) for turn in entry.request]
    for name, value in parts:
        yield _field(name, value, 2)
    if entry.case.expected is not None:
        yield _field("Expected", entry.case.expected, 0)


def _answers(title: str, entry: CaseRun) -> Iterator[str]:
    stored = " (stored answers)" if entry.trials and all(trial.reused for trial in entry.trials) else ""
    yield f"{title}: {_score(entry.score())}{stored}"
    for lines, count in Counter(tuple(_trial_lines(trial)) for trial in entry.trials).items():
        yield f"  {count} of {counted(len(entry.trials), 'trial')}"
        yield from lines


def _trial_lines(trial: Trial) -> Iterator[str]:
    yield _field("output", trial.output.text(), 4) if trial.output else _field("no output", trial.error or "", 4)
    for grade in trial.grades:
        word = {1.0: "pass", 0.0: "FAIL", None: "unscored"}.get(grade.score) or _score(grade.score)
        advisory = "" if grade.counts else " (advisory)"
        yield _field(f"{word} {grade.grader}{advisory}", grade.reason, 4)


def _field(name: str, value: Any, indent: int) -> str:
    """Further lines stand behind a bar, so that an output cannot pass for a line of the report."""
    text = as_text(value).rstrip("\n").replace("\n", "\n" + " " * indent + "  | ")
    return f"{' ' * indent}{one_line(name)}: {text}"


def _score(score: float | None) -> str:
    return "unscored" if score is None else percent(score)
