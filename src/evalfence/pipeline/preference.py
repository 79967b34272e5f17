"""How a pairwise judge rates a variant's outputs against the baseline's."""

from collections import Counter

from evalfence.calibration.asking import head_to_head
from evalfence.errors import ConfigError, Unscored
from evalfence.gate.verdict import Verdict
from evalfence.graders.judge.grader import rubric_fields
from evalfence.graders.judge.judge import Judge
from evalfence.pipeline.session import Options, open_calls
from evalfence.records.conversation import case_at
from evalfence.records.settings import located
from evalfence.records.trials import CaseRun
from evalfence.suite.load import Suite


def pairwise_judge(name: str, suite: Suite, options: Options) -> Judge:
    """Loads a pairwise judge, and checks that its rubric can be filled in for every case."""
    judge = Judge(name, suite.project, options.env)
    if not judge.settings.pairwise:
        raise ConfigError(
            f"`{name}` grades single outputs, and --judge needs a judge that compares two. "
            "Set `pairwise: true` in it, or list it under `graders`."
        )
    for entry in suite.entries:
        with located(f"{entry.case.where}: case `{entry.case.id}`"):
            judge.rubrics(rubric_fields(case_at(entry.case, "last")))
    return judge


async def preferences(judge: Judge, verdict: Verdict, suite: Suite, options: Options) -> Counter[str]:
    """Counts of win, tie, loss and unscored, on each case's first output."""
    counts: Counter[str] = Counter()
    async with open_calls(suite.project, judge.settings.secret_variables(), options, verdict.bill) as calls:

        async def rate(entry: CaseRun) -> None:
            output = _first_output(entry)
            rival = _first_output(verdict.before.get(entry.case.id))
            try:
                if output is None or rival is None:
                    raise Unscored("there is no output")
                outcome: str = await head_to_head(
                    judge, calls, rubric_fields(case_at(entry.case, "last")), output, rival
                )
            except Unscored:
                outcome = "unscored"
            counts[outcome] += 1

        await calls.each("Judging pairs", verdict.candidate.cases if verdict.candidate else [], rate)
    return counts


def _first_output(entry: CaseRun | None) -> str | None:
    output = entry.first_output() if entry else None
    return output.text() if output else None
