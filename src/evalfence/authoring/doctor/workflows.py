"""Whether the workflows that run a suite can gate with it. This holds the checks of the job, and runs the rest."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from evalfence.authoring.doctor.triggers import pull_request_filters, trigger_diagnoses
from evalfence.authoring.needs import Need
from evalfence.authoring.repository import ActionStep, default_branch, find_action_steps, is_placeholder, mapping
from evalfence.authoring.runtime import Runtime
from evalfence.records.wording import name_list
from evalfence.report.views.doctor import Diagnosis

_GATING_EVENTS = {"pull_request", "merge_group", "push", "schedule"}
_LEVELS = {"read": 1, "write": 2}
_PERMISSIONS = {
    "contents": ("read", "check out the code"),
    "actions": ("read", "download baselines"),
    "pull-requests": ("write", "post the comment"),
    "statuses": ("write", "set the verdict as a status"),
}
_NEVER_SKIPS = re.compile(r"[${\s]*(always|!\s*cancelled)\(\)[\s}]*")


def workflow_diagnoses(root: Path, config: str, needs: Sequence[Need], runtime: Runtime) -> list[Diagnosis]:
    steps, unreadable = find_action_steps(root, config)
    diagnoses = [Diagnosis("warn" if steps else "stop", problem) for problem in unreadable]
    if not steps:
        missing = Diagnosis("warn", f"No workflow runs the Action on {config}. Run `evalfence init` to write one.")
        return [*diagnoses, missing]
    for step in steps:
        diagnoses += _any_step(step)
        if step.triggers.keys() & _GATING_EVENTS:
            diagnoses += _permissions(step)
            diagnoses += _secrets(step, needs)
            diagnoses += _container(step, runtime)
        if "pull_request" in step.triggers:
            diagnoses += pull_request_filters(step)
            diagnoses += _enforcement(step)
    diagnoses += trigger_diagnoses(steps, default_branch(root))
    if diagnoses:
        return list(dict.fromkeys(diagnoses))
    names = name_list(dict.fromkeys(step.document.filename for step in steps))
    return [Diagnosis("ok", f"The triggers, permissions and keys are right in {names}.")]


def _any_step(step: ActionStep) -> Iterator[Diagnosis]:
    action = str(step.definition["uses"])
    if is_placeholder(action):
        yield Diagnosis(
            "stop",
            f"{step.where_in_step('uses')}: `{action}` is a placeholder. "
            "Replace it with the repository and the version of the Action.",
        )
    if "pull_request_target" in step.triggers:
        yield Diagnosis(
            "stop",
            f"{step.where('on', 'pull_request_target')}: `pull_request_target` hands your keys to a stranger's "
            "pull request. Use `pull_request`, and the example workflow fork-dispatch.yml for forks.",
        )
    if "checkout" not in str(step.earlier_steps):
        yield Diagnosis(
            "stop", f"{step.where_in_step()}: no step checks out the code. Put `actions/checkout` before this one."
        )


def _permissions(step: ActionStep) -> Iterator[Diagnosis]:
    path = ("jobs", step.job_name, "permissions") if "permissions" in step.job else ("permissions",)
    granted = step.job.get("permissions", step.document.value.get("permissions"))
    only_reads = "shard" in step.inputs or "pull_request" not in step.triggers
    for scope, (level, purpose) in _PERMISSIONS.items():
        has = granted.removesuffix("-all") if isinstance(granted, str) else mapping(granted).get(scope)
        if _LEVELS.get(str(has), 0) >= _LEVELS[level] or (only_reads and level == "write"):
            continue
        # With no `permissions`, a job can read the contents, and the repository's own setting may grant the rest.
        if granted is None and scope == "contents":
            continue
        yield Diagnosis(
            "stop" if level == "read" and granted is not None else "warn",
            f"{step.where(*path)}: the job needs permission to {purpose}. Add `{scope}: {level}` under `permissions`.",
        )


def _secrets(step: ActionStep, needs: Sequence[Need]) -> Iterator[Diagnosis]:
    passed: dict[str, str] = {}
    for holder in (step.document.value, step.job, step.definition):
        passed |= {name: str(value or "") for name, value in mapping(holder.get("env")).items()}
    earlier = str(step.earlier_steps)  # one of which may export it
    for need in needs:
        if not (need.found_in(passed) or any(name in earlier for name in need.names)):
            name, value = need.passed({})
            yield Diagnosis(
                "stop", f"{step.where_in_step()}: {need.user} gets no {name}. Add `{name}: {value}` under `env`."
            )


def _container(step: ActionStep, runtime: Runtime) -> Iterator[Diagnosis]:
    """What the suite needs that the Action's container lacks."""
    action, _, _ = str(step.definition["uses"]).partition("@")
    if action.rstrip("/").endswith("/host") or "recheck-judges" in step.inputs:
        return
    where = step.where_in_step("uses")
    remedy = "Use the host action, by adding `/host` before the `@`"
    if runtime.uses_node:
        yield Diagnosis(
            "stop",
            f"{where}: the suite needs Node, which the Action's container does not have. "
            f"{remedy}, and install your packages in an earlier step.",
        )
    if runtime.calls_localhost:
        yield Diagnosis(
            "warn",
            f"{where}: the suite calls a server on localhost, which the Action's container cannot reach. {remedy}.",
        )


def _enforcement(step: ActionStep) -> Iterator[Diagnosis]:
    """What lets a pull request merge although it should be blocked."""
    if str(step.inputs.get("mode")).lower() == "report":
        yield Diagnosis(
            "warn",
            f"{step.where_in_step('with', 'mode')}: with `mode: report`, no pull request is ever blocked. "
            "Remove it when you are ready.",
        )
    job = ("jobs", step.job_name)
    for holder, path in ((step.job, job), (step.definition, (*job, "steps", step.index))):
        if holder.get("continue-on-error"):
            yield Diagnosis(
                "warn", f"{step.where(*path, 'continue-on-error')}: `continue-on-error` hides a block. Remove it."
            )
        if "if" in holder and not _NEVER_SKIPS.fullmatch(str(holder["if"])):
            yield Diagnosis(
                "warn",
                f"{step.where(*path, 'if')}: this `if` can skip the check, and GitHub counts a skipped check as "
                "passed. Remove the `if`.",
            )
    if "needs" in step.job and "if" not in step.job:
        yield Diagnosis(
            "warn",
            f"{step.where(*job, 'needs')}: if a job in `needs` fails, this one is skipped, and GitHub counts that as "
            "passed. Add `if: always()` to this job.",
        )
