"""Whether a judge still gives some rows the verdicts that it gave when it was calibrated."""

from collections.abc import Mapping, Sequence
from itertools import chain, zip_longest
from typing import Literal

from msgspec import Struct, field

from evalfence.calibration.measures import ALPHA
from evalfence.calibration.rows import JudgedRow, LabelledRow
from evalfence.graders.judge.judge import Judge
from evalfence.records.names import fingerprint
from evalfence.records.run import Spend
from evalfence.records.statistics import sign_test

MOST_SENTINELS = 60
LEAST_SENTINELS = 15


class Flip(Struct, frozen=True):
    row: str
    label: str
    verdict: str  # now
    reasoning: str


class Recheck(Struct):
    judge: str
    outcome: Literal["steady", "drifted", "unknown"]
    reason: str
    rows: int = 0
    unscored: int = 0
    agreed_before: int = 0
    agreed_now: int = 0
    flips: list[Flip] = field(default_factory=list)
    spend: Spend = field(default_factory=Spend)

    @property
    def exit_code(self) -> int:
        return {"steady": 0, "drifted": 1, "unknown": 3}[self.outcome]


def row_hash(judge: Judge, row: LabelledRow) -> str:
    return fingerprint(judge.rubrics(row.fields), row.outputs)[:16]


def sample(judge: Judge, judged: Sequence[JudgedRow], most: int) -> list[JudgedRow]:
    """Picks distinct rows, from each label in turn. The choice is blind to the judge's verdicts and to file order."""
    distinct = {row_hash(judge, each.row): each for each in judged}
    by_label: dict[str, list[JudgedRow]] = {}
    for key in sorted(distinct):
        by_label.setdefault(distinct[key].row.label, []).append(distinct[key])
    in_turn = chain.from_iterable(zip_longest(*by_label.values()))
    return [each for each in in_turn if each is not None][:most]


def compare(name: str, judge: Judge, passed_before: Mapping[str, bool], judged: Sequence[JudgedRow]) -> Recheck:
    """Compares today's verdicts with those in the record.

    A judge's own noise flips rows as often one way as the other, so only a lopsided change is drift.
    """
    scored = [(row, opinion.verdict, opinion.reasoning) for row, opinion in judged if opinion.verdict]
    flips = [
        Flip(row.name, row.label, verdict, reasoning)
        for row, verdict, reasoning in scored
        if (verdict == "pass") != passed_before[row_hash(judge, row)]
    ]
    worse = sum(flip.verdict != flip.label for flip in flips)
    better = len(flips) - worse
    kinder = sum(flip.verdict == "pass" for flip in flips)
    ways = {"agrees with people less": worse, "is more lenient": kinder, "is harsher": len(flips) - kinder}
    drifts = [way for way, count in ways.items() if sign_test(count, len(flips) - count) <= ALPHA / len(ways)]
    changed = f"It changed its verdict on {len(flips)} of {len(scored)} rows"
    agreed = sum(row.label == verdict for row, verdict, _ in scored)
    return Recheck(
        judge=name,
        outcome="drifted" if drifts else "steady",
        reason=f"{changed}, and now {' and '.join(drifts)}." if drifts else f"{changed}, which shows no drift.",
        rows=len(scored),
        unscored=len(judged) - len(scored),
        agreed_before=agreed + worse - better,
        agreed_now=agreed,
        flips=flips,
    )
