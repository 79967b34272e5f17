"""How far each judge can be trusted, and what its pass rate comes to once its known mistakes are allowed for."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from msgspec import Struct

from evalfence.calibration.correction import corrected_rate
from evalfence.gate.noise.pairs import ROUNDING
from evalfence.records.agreement import Confusion
from evalfence.records.run import GraderInfo, Run, Trust
from evalfence.records.wording import counted, percent
from evalfence.report.document import Name, Paragraph, Section, Stack, Table, TableRow

_CORRECTED = "Corrected (95% interval)"
JUDGE_COLUMNS = ["Judge", "Standing", "Cases", "Passes", _CORRECTED]
_STANDINGS = {
    "unchecked": "unchecked judge: it counts, with no calibration",
    "advisory": "advisory judge: it does not count",
    "calibrated": "calibrated judge",
}


class JudgeView(Struct, frozen=True):
    name: str
    trust: Trust
    agreement: Confusion | None
    cases: int
    pass_rate: float | None

    @property
    def corrected(self) -> tuple[float, float, float] | None:
        if self.agreement is None or self.pass_rate is None:
            return None
        return corrected_rate(self.pass_rate, self.cases, self.agreement)

    @property
    def standing(self) -> str:
        if not self.agreement or self.agreement.kappa is None:
            return _STANDINGS[self.trust]
        return f"{_STANDINGS[self.trust]}: kappa {self.agreement.kappa:.2f} on {counted(self.agreement.total, 'label')}"

    @property
    def cells(self) -> list[str]:
        """Its row, under JUDGE_COLUMNS."""
        raw = "" if self.pass_rate is None else percent(self.pass_rate)
        corrected = ""
        if self.corrected:
            rate, low, high = self.corrected
            corrected = f"{percent(rate)} ({low * 100:.0f}-{high * 100:.0f})"
        elif self.agreement and raw:
            corrected = "none: not shown to beat chance"
        return [self.name, self.standing, f"{self.cases:,}", raw, corrected]


def judge_section(run: Run | None) -> Iterator[Section]:
    found = judges(run)
    if not found:
        return
    rows = [TableRow([Name(judge.name), *judge.cells[1:]]) for judge in found]
    stacks = [Stack(["Judge"], "Cases"), Stack(["Standing"]), Stack(["Passes"], _CORRECTED)]
    table = Table(JUDGE_COLUMNS, rows, text_columns=2, stacks=stacks)
    legend = Paragraph("The corrected rate is what people would pass, going by the judge's known mistakes.", small=True)
    calibrated = any(judge.corrected for judge in found)
    yield Section("Judges", [table, legend] if calibrated else [table], "untitled", id="judges")


def judges(run: Run | None) -> list[JudgeView]:
    """Lists a run's judges. Unchecked ones come first, so that no shortened list loses them."""
    if run is None or not any(info.trust for info in run.graders.values()):
        return []
    # Cases' own judges may share a name, each with its own rubric.
    alike: defaultdict[tuple[str, Trust, Confusion | None], list[float]] = defaultdict(list)
    for entry in run.cases:
        for info in (run.graders[key] for key in entry.graders if key in run.graders):
            if info.trust:
                grades = (grade for trial in entry.trials for grade in trial.grades if grade.grader == info.name)
                alike[info.name, info.trust, info.agreement] += _pass_share([grade.score for grade in grades], info)
    views = (JudgeView(*key, len(shares), fmean(shares) if shares else None) for key, shares in alike.items())
    return sorted(views, key=lambda view: (view.trust != "unchecked", view.name))


def _pass_share(scores: list[float | None], info: GraderInfo) -> list[float]:
    """Gives one figure for the case, or none. Cases that moved have more trials, and must not weigh more."""
    passes = [score >= info.pass_score - ROUNDING for score in scores if score is not None]
    return [fmean(passes)] if passes else []
