"""The flows on a branch: experiments against its baseline, and rechecking its judges."""

from os.path import relpath

from evalfence.errors import ConfigError
from evalfence.gate.experiment import Experiment
from evalfence.github.action.environment import AppEnvironment
from evalfence.github.action.result import Message
from evalfence.github.action.step import Step
from evalfence.github.action.store import ArtifactStore
from evalfence.github.action.suite_file import SuiteFile
from evalfence.graders.judge.grader import JudgeGrader
from evalfence.pipeline.blocking import wait_for
from evalfence.pipeline.calibrate_recheck import recheck
from evalfence.pipeline.experiment import experiment
from evalfence.report.render import recheck_markdown, recheck_terminal


def run_experiment(step: Step, suite_file: SuiteFile) -> Experiment:
    """Tries the inputs' models and prompts against the branch's latest baseline."""
    inputs = step.inputs
    suite = step.app.load(suite_file)
    baseline = None
    if step.event.branch:
        store = ArtifactStore(step.repository, step.history, step.event, suite_file, step.event.branch)
        stored = store.of_ancestor(step.event.sha)
        baseline = stored.run if stored else None

    def from_suite_folder(name: str) -> str:
        return suite.project.confine(relpath(suite_file.root / name, suite.project.folder))

    prompts = [from_suite_folder(name) for name in inputs.prompts]
    judge = from_suite_folder(inputs.judge) if inputs.judge else None
    return wait_for(experiment(suite, inputs.models, prompts, baseline, step.app.prepare(), judge))


def recheck_judges(app: AppEnvironment, suite_file: SuiteFile) -> Message:
    """Checks each of the suite's calibrated judges for drift."""
    suite = app.load(suite_file)
    judges = [grader for grader in suite.grading.graders.values() if isinstance(grader, JudgeGrader)]
    names = sorted({grader.judge for grader in judges if grader.trust == "calibrated"})
    if not names:
        raise ConfigError(f"with: `recheck-judges` is set, but {suite_file.path} has no calibrated judge. Remove it.")
    options = app.prepare()
    results = [wait_for(recheck(name, suite.project, options)) for name in names]
    return Message(
        "\n".join(map(recheck_terminal, results)),
        summary="\n".join(map(recheck_markdown, results)),
        exit_code=max(result.exit_code for result in results),
    )
