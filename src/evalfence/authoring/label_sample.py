"""Which of a run's outputs a person labels, and in what order."""

from collections import Counter, defaultdict
from math import sqrt
from typing import Any

from msgspec import Struct

from evalfence.authoring.strata import in_turns
from evalfence.calibration.rows import Stratum
from evalfence.errors import ConfigError
from evalfence.gate.noise.pairs import ROUNDING
from evalfence.graders.base import TrialView
from evalfence.records.conversation import trial_at, turn_count
from evalfence.records.names import fingerprint, fold
from evalfence.records.run import Run
from evalfence.records.trials import Case, CaseRun, Output, Trial

_OWN_COLUMNS = {"output", "label", "label_stratum", "reason", "split"}


class Item(Struct, frozen=True):
    id: str
    case: Case
    output: Output
    stratum: Stratum
    result: dict[str, Any]  # by column, such as `result.context`


def items_to_label(run: Run) -> list[Item]:
    """Each distinct output of every trial once, with those that teach most first.

    Every mix of verdicts comes up at the start, and then in proportion to the square root of its number of outputs.
    That gives a rare verdict enough labels, and still leaves most for the common one, where a judge's misses hide.
    """
    strata: defaultdict[Stratum, list[Item]] = defaultdict(list)
    for item in _distinct_items(run):
        strata[item.stratum].append(item)
    due = {}
    for stratum, items in strata.items():
        for turn, item in enumerate(_varied_first(items)):
            due[item.id] = (turn / sqrt(stratum.outputs), item.id)
    return sorted((item for items in strata.values() for item in items), key=lambda item: due[item.id])


def _distinct_items(run: Run) -> list[Item]:
    found = {}
    for entry in run.cases:
        _refuse_clash(entry.case)
        for trial in entry.trials:
            for turn, output in _answers(entry, trial):
                result = _result_columns(run, turn, output)
                key = fingerprint(turn.case.inputs_key(), output.text(), *result.values())[:12]
                found[key] = (turn.case, output, result, _grades(run, entry, trial))
    sizes = Counter(grades for *_, grades in found.values())
    run_key = fingerprint(sorted(found))[:8]
    items = []
    for key, (case, output, result, grades) in found.items():
        stratum = Stratum(run_key, fingerprint(run_key, grades)[:8], sizes[grades])
        items.append(Item(key, case, output, stratum, result))
    return items


def _answers(entry: CaseRun, trial: Trial) -> list[tuple[CaseRun, Output]]:
    """The trial's output as a judge is given it, which in a conversation is one turn at a time."""
    if trial.output is None:
        return []
    return [trial_at(entry, trial.output, number) for number in range(1, turn_count(entry.case) + 1)]


def _result_columns(run: Run, entry: CaseRun, output: Output) -> dict[str, Any]:
    """What the case's judges read of the trial, and any context, which a judge that is yet to be written may read."""
    keys = {key for grader in entry.graders for key in run.graders[grader].result_keys}
    if output.context is not None:
        keys.add("context")
    result = TrialView(entry.case, output, output.value, entry.request).result()
    return {f"result.{key}": result[key] for key in sorted(keys)}


def _grades(run: Run, entry: CaseRun, trial: Trial) -> tuple[bool, tuple[str, ...]]:
    """Whether the trial passed, and which judges failed it, advisory ones included."""
    graders = [run.graders[key] for key in entry.graders if key in run.graders]
    pass_scores = {grader.name: grader.pass_score for grader in graders if grader.trust}
    failed_by = []
    for grade in trial.grades:
        if grade.grader not in pass_scores or grade.score is None:
            continue
        if grade.score < pass_scores[grade.grader] - ROUNDING:
            failed_by.append(grade.grader)
    return trial.score == 1, tuple(sorted(failed_by))


def _varied_first(items: list[Item]) -> list[Item]:
    """Categories take turns, and every case comes up once before any comes up again."""
    times_met: Counter[str] = Counter()
    rounds: defaultdict[int, list[Item]] = defaultdict(list)
    for item in in_turns(items, lambda item: item.case.category, lambda item: item.id):
        rounds[times_met[item.case.id]].append(item)
        times_met[item.case.id] += 1
    return [item for members in rounds.values() for item in members]


def _refuse_clash(case: Case) -> None:
    clashes = _OWN_COLUMNS.intersection(map(fold, case.inputs))
    if clashes:
        raise ConfigError(
            f"{case.where}: the input `{min(clashes)}` has the name of a labels file's own column. "
            "Rename it with `columns`, and record the run again."
        )
