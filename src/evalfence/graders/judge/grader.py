"""A judge as a grader. It counts only as far as it has earned trust."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any, Literal

from evalfence.clients.models.settings import ModelSettings
from evalfence.clients.services import Services
from evalfence.errors import ConfigError
from evalfence.files.calibration_file import read_record
from evalfence.files.project import Project
from evalfence.graders.base import Answer, Grader, Result
from evalfence.graders.judge.families import family
from evalfence.graders.judge.judge import Judge
from evalfence.records.agreement import Confusion
from evalfence.records.calibration import Calibration, labels_digest
from evalfence.records.names import as_text, fingerprint
from evalfence.records.run import GraderInfo, TargetInfo, Trust
from evalfence.records.trials import Case, Output


class JudgeGrader(Grader):
    type: Literal["judge"]
    judge: str
    """The judge's file."""
    trust: Trust = "calibrated"
    """`calibrated` needs a calibration record. `advisory` is shown and not counted. `unchecked` counts without one."""
    _judge: Judge
    _calibration: Calibration | None = None

    @property
    def calls_a_model(self) -> bool:
        return True

    def default_name(self) -> str:
        return PurePosixPath(self.judge).stem

    def paths(self) -> list[str]:
        return [self.judge]

    def secret_variables(self) -> list[str]:
        return self._judge.settings.secret_variables()

    def load(self, project: Project, env: Mapping[str, str]) -> Any:
        self._judge = Judge(self.judge, project, env)
        if self._judge.settings.pairwise:
            raise ConfigError(f"`{self.judge}` is a pairwise judge, which never gates. Use it with `experiment`.")
        if self.trust == "calibrated":
            self._calibration = valid_calibration(self.judge, self._judge, project)
        return self._judge.fingerprint

    def info(self) -> GraderInfo:
        info = GraderInfo(self.title, self.type, self.trust, pass_score=self._judge.settings.pass_score)
        if self._calibration:
            test = self._calibration.test
            info.agreement = Confusion(test.tn, test.fn, test.fp, test.tp) if self.negate else test
        return info

    def warnings(self, target: TargetInfo) -> list[str]:
        doubts = list(self._calibration.doubts()) if self._calibration else []
        if target.replay and family(target.label) == family(self._judge.settings.model):
            doubts.append("it is of the same model family as the target, and judges favour their own family's text")
        return [f"The judge `{self.title}`: {'; '.join(doubts)}."] if doubts else []

    def check_case(self, case: Case) -> None:
        self._judge.rubrics(rubric_fields(case))

    def model_calls(self, case: Case) -> list[tuple[ModelSettings, str]]:
        shown = "".join(as_text(example.output) + example.reasoning for example in self._judge.settings.examples)
        return [(self._judge.settings, shown + rubric) for rubric in self._judge.rubrics(rubric_fields(case))]

    def call_key(self, output: Output, case: Case) -> str:
        return fingerprint(self._judge.key(rubric_fields(case), output.text()), self.negate, self.extract, self.field)

    async def check(self, answer: Answer, services: Services) -> Result:
        shown = answer.value if self.field or self.extract else answer.output.text()
        judgement = await self._judge.judge(rubric_fields(answer.case), shown, services)
        return Result(judgement.score, judgement.reasoning)


def rubric_fields(case: Case) -> dict[str, Any]:
    return case.inputs if case.expected is None else case.inputs | {"expected": case.expected}


def valid_calibration(name: str, judge: Judge, project: Project) -> Calibration:
    problem: str | None
    if not (calibration := read_record(name, project)):
        problem = "it has no calibration record"
    else:
        labels = calibration.labels_name(name)
        if calibration.judge != judge.fingerprint:
            problem = "its rubric, examples, model or parameters have changed since it was calibrated"
        # Labels may be too private to commit, so they are checked only where they are present.
        elif (project.folder / labels).is_file() and (
            labels_digest(project.read_bytes(labels, "config")) != calibration.labels_digest
        ):
            problem = "its labels have changed since it was calibrated"
        elif not (problem := calibration.shortfall()):
            return calibration
    raise ConfigError(
        f"the judge `{name}` may not count, since {problem}. The ways forward: "
        f"measure it with `evalfence calibrate {name} --labels FILE`, and then with --test (`evalfence label` makes "
        "the file); set `trust: advisory` to show it without counting it; or set `trust: unchecked` to count it anyway."
    )
