"""A judge as a grader. It counts only as far as it has earned trust."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any, Literal

from jinja2 import ChainableUndefined

from evalfence.clients.models.settings import ModelSettings
from evalfence.clients.services import Services
from evalfence.errors import ConfigError, Unscored
from evalfence.files.calibration_file import read_record
from evalfence.files.project import Project
from evalfence.graders.base import GraderCrashed, ModelGrader, Rating, TrialView
from evalfence.graders.judge.families import family
from evalfence.graders.judge.judge import Judge
from evalfence.graders.judge.result import RESULT_KEYS, no_such_key
from evalfence.records.agreement import Confusion
from evalfence.records.calibration import Calibration, labels_digest
from evalfence.records.names import as_text, fingerprint, variable_name
from evalfence.records.parts import Part
from evalfence.records.run import GraderInfo, TargetInfo, Trust
from evalfence.records.trials import Case


class JudgeGrader(ModelGrader):
    type: Literal["judge"]
    judge: str
    """The judge's file."""
    trust: Trust = "calibrated"
    """`calibrated` needs a calibration record. `advisory` is shown and not counted. `unchecked` counts without one."""
    _judge: Judge
    _calibration: Calibration | None = None

    def default_name(self) -> str:
        return PurePosixPath(self.judge).stem

    def paths(self) -> list[str]:
        return [self.judge]

    def secret_variables(self) -> list[str]:
        return self._judge.settings.secret_variables()

    def load(self, project: Project, env: Mapping[str, str]) -> Any:
        self._judge = Judge(self.judge, project, env)
        if self._judge.settings.pairwise:
            raise ConfigError(
                f"`{self.judge}` is a pairwise judge, which compares two outputs and cannot be a grader. "
                "Use it with `evalfence experiment --judge`."
            )
        if self.trust == "calibrated":
            self._calibration = valid_calibration(self.judge, self._judge, project)
        return self._judge.fingerprint

    def parts(self) -> tuple[Part, ...]:
        return tuple(part for key in self._judge.result_keys for part in RESULT_KEYS[key])

    def info(self) -> GraderInfo:
        info = GraderInfo(self.title, self.type, self.trust, pass_score=self._judge.settings.pass_score)
        info.result_keys = tuple(self._judge.result_keys)
        if self._calibration:
            test = self._calibration.weighted or self._calibration.test
            info.agreement = Confusion(test.tn, test.fn, test.fp, test.tp) if self.negate else test
        return info

    def warnings(self, target: TargetInfo) -> list[str]:
        doubts = list(self._calibration.doubts()) if self._calibration else []
        if target.replay and family(target.label) == family(self._judge.settings.model):
            doubts.append("it is of the same model family as the target, and judges favour their own family's text")
        return [f"The judge `{self.title}`: {'; '.join(doubts)}."] if doubts else []

    def validate_case(self, case: Case) -> None:
        self._rubrics_before_any_call(case)

    def model_calls(self, case: Case) -> list[tuple[ModelSettings, str]]:
        examples = "".join(as_text(example.output) + example.reasoning for example in self._judge.settings.examples)
        return [(self._judge.settings, examples + rubric) for rubric in self._rubrics_before_any_call(case)]

    def _rubrics_before_any_call(self, case: Case) -> list[str]:
        """The rubrics with a blank for `result`. Raises ConfigError where the case lacks one of their variables."""
        fields = rubric_fields(case)
        if self._judge.unknown_result_keys and "result" not in map(variable_name, fields):
            raise no_such_key(self._judge.unknown_result_keys[0], self.judge)
        if not self._judge.result_keys:
            return self._judge.rubrics(fields)
        try:
            return self._judge.rubrics(fields | {"result": ChainableUndefined()})
        except ConfigError:
            if not set(map(variable_name, self._judge.variables)) <= set(map(variable_name, fields)):
                raise
        # The rubric computes with the result, which a blank does not allow.
        return [self._judge.settings.rubric] * max(1, len(self._judge.settings.criteria))

    def request_key(self, trial: TrialView) -> str:
        try:
            request = self._judge.key(self._fields(trial), trial.output.text())
        except (ConfigError, Unscored) as problem:  # `rate` meets it too, and makes no call
            request = str(problem)
        return fingerprint(request, self.negate, self.extract, self.field)

    async def rate(self, trial: TrialView, services: Services) -> Rating:
        fields = self._fields(trial)
        try:
            self._judge.rubrics(fields)
        except ConfigError as problem:
            raise GraderCrashed(f"the rubric does not fit this reply: {problem}") from None
        output = trial.answer if self.field or self.extract else trial.output.text()
        judgement = await self._judge.judge(fields, output, services)
        return Rating(judgement.score, judgement.reasoning)

    def _fields(self, trial: TrialView) -> dict[str, Any]:
        fields = rubric_fields(trial.case)
        keys = self._judge.result_keys
        if not keys:
            return fields
        if "context" in keys and trial.output.context is None:
            raise Unscored("the target reported no `context`")
        result = trial.result()
        return fields | {"result": {key: result[key] for key in keys}}


def rubric_fields(case: Case) -> dict[str, Any]:
    """The variables that a rubric may name, beside `result`."""
    return case.inputs if case.expected is None else case.inputs | {"expected": case.expected}


def valid_calibration(name: str, judge: Judge, project: Project) -> Calibration:
    """The judge's calibration record. Raises ConfigError unless that lets it count."""
    calibration = read_record(name, project)
    if calibration is None:
        raise _may_not_count(name, "it has no calibration record")
    if calibration.judge != judge.fingerprint:
        raise _may_not_count(name, "its rubric, examples, model or parameters have changed since it was calibrated")
    labels = calibration.labels_name(name)
    # Labels may be too private to commit, so they are checked only where they are present.
    if (project.folder / labels).is_file():
        digest = labels_digest(project.read_bytes(labels, "config"))
        if digest != calibration.labels_digest:
            raise _may_not_count(name, "its labels have changed since it was calibrated")
    shortfall = calibration.shortfall()
    if shortfall:
        raise _may_not_count(name, shortfall)
    return calibration


def _may_not_count(name: str, problem: str) -> ConfigError:
    return ConfigError(
        f"the judge `{name}` may not count towards the verdict, since {problem}. Measure it against your own labels "
        f"with `evalfence calibrate {name} --labels FILE --test` (`evalfence label` makes the file). Until then, set "
        "`trust: advisory` to show it without counting it, or `trust: unchecked` to count it anyway."
    )
