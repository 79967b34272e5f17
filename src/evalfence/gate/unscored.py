"""Trials that have no score: how they are counted, and when there are too many to decide."""

from collections import Counter
from collections.abc import Iterable
from math import fsum
from typing import Literal

from msgspec import Struct

from evalfence.gate.findings.scores import MostlyUnscored
from evalfence.records.findings import Finding
from evalfence.records.trials import CaseRun, Trial


class Imputation(Struct, frozen=True):
    """The score that an unscored trial counts as on each side. None leaves it out."""

    before: float | None = None
    after: float | None = None


LEFT_OUT = Imputation()
WORST_CASE = Imputation(before=1.0, after=0.0)
BEST_CASE = Imputation(before=0.0, after=1.0)


def imputed(scores: Iterable[float | None], stand_in: float | None) -> list[float]:
    """The scores, with `stand_in` for each missing one. With no stand-in those are left out."""
    if stand_in is None:
        return [score for score in scores if score is not None]
    return [stand_in if score is None else score for score in scores]


def trial_scores(entry: CaseRun, stand_in: float | None) -> list[float]:
    return imputed([trial.score for trial in entry.trials], stand_in)


def unscored_causes(entries: list[CaseRun]) -> list[str]:
    """Why each trial has no score, or none from one of its graders."""
    return [_cause(trial) for entry in entries for trial in entry.trials if _is_unscored(trial)]


def _is_unscored(trial: Trial) -> bool:
    """A trial that one grader failed scores 0, yet an outage of another could hide a drop in that grader's own row."""
    if trial.score != 0:
        return trial.score is None
    return any(grade.counts and grade.score is None and grade.readable for grade in trial.grades)


def _cause(trial: Trial) -> str:
    return trial.error or next((grade.reason for grade in trial.grades if grade.score is None), "")


def commonest(causes: list[str]) -> str:
    """The most frequent cause. Ties go by the alphabet, so that the order of cases makes no difference."""
    counts = Counter(causes)
    return max(sorted(counts), key=counts.__getitem__, default="")


def mostly_unscored(entries: list[CaseRun], side: Literal["baseline", "candidate"]) -> Finding | None:
    """An error if over half of a side is unscored, with each case weighing the same."""
    missing = fsum(1 - len(entry.scores()) / max(1, len(entry.trials)) for entry in entries)
    if missing <= len(entries) / 2:
        return None
    scored = sum(len(entry.scores()) == len(entry.trials) for entry in entries if entry.trials)
    return MostlyUnscored(side, scored, len(entries), detail=commonest(unscored_causes(entries)))
