"""One row of scores, as every report words it."""

from dataclasses import dataclass

from evalfence.gate.noise.intervals import interval
from evalfence.gate.verdict import Row
from evalfence.records.wording import percent

# Each rule in the few words that fit beside a row. The reasons give it in full.
RULE_NOTES = {
    "collapse": "every case broke",
    "zero": "no case passes",
    "wipeout": "every case broke",
    "one-way": "too many broke for chance",
    "drop": "fell by more than noise",
    "flakier": "less reliable",
    "cluster": "far more broke here",
    "critical": "a critical case failed",
    "floor": "floor missed",
}


@dataclass(frozen=True)
class Score:
    value: str
    interval: str

    @classmethod
    def of(cls, score: float | None, cases: int) -> "Score":
        if score is None or not cases:
            return cls("", "")
        low, high = interval(score, cases)
        return cls(percent(score), f"{low * 100:.0f}-{high * 100:.0f}")


@dataclass(frozen=True)
class RowView:
    name: str
    row: Row
    baseline: Score
    candidate: Score
    change: str
    margin: str
    note: str

    @classmethod
    def of(cls, name: str, row: Row, remark: str = "") -> "RowView":
        margin = "" if row.margin is None else f"{row.margin * 100:.1f}"
        notes = [
            f"blocks: {RULE_NOTES.get(row.rule, row.rule)}" if row.rule else "",
            f"needs {percent(row.floor)}" if row.floor else "",
            remark,
        ]
        scores = Score.of(row.baseline, row.cases), Score.of(row.candidate, row.cases)
        return cls(name, row, *scores, _signed_points(row.change), margin, ", ".join(filter(None, notes)))


def _signed_points(change: float | None) -> str:
    return "" if change is None else "0" if abs(change) < 0.0005 else f"{change * 100:+.1f}"
