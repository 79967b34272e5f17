"""Whether the workflows that run a suite can gate with it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from evalfence.authoring.needs import Need
from evalfence.authoring.repository import ActionStep, default_branch, find_action_steps, listed, mapping
from evalfence.files.workflow_names import schedule_workflow
from evalfence.records.wording import name_list
from evalfence.report.views.doctor import Diagnosis

_DEFAULT_TYPES = ["opened", "synchronize", "reopened"]
_LEVELS = {"read": 1, "write": 2}
_PERMISSIONS = {
    "contents": ("read", "the checkout"),
    "actions": ("read", "baselines"),
    "pull-requests": ("write", "the comment"),
    "statuses": ("write", "the verdict's status"),
}


def workflow_diagnoses(root: Path, config: str, needs: Sequence[Need]) -> list[Diagnosis]:
    steps, unreadable = find_action_steps(root, config)
    diagnoses = [Diagnosis("warn" if steps else "stop", problem) for problem in unreadable]
    if not steps:
        return [*diagnoses, Diagnosis("warn", f"No workflow runs the Action on {config}. `evalfence init` writes one.")]
    for step in steps:
        diagnoses += _any_step(step)
        if step.triggers.keys() & {"pull_request", "merge_group", "push", "schedule"}:
            diagnoses += [*_permissions(step), *_secrets(step, needs)]
        if "pull_request" in step.triggers:
            diagnoses += [*_filters(step), *_enforcement(step)]
    diagnoses += _triggers(steps, default_branch(root))
    names = name_list(dict.fromkeys(step.document.filename for step in steps))
    return list(dict.fromkeys(diagnoses)) or [
        Diagnosis("ok", f"The triggers, permissions and keys are right in {names}.")
    ]


def _any_step(step: ActionStep) -> Iterator[Diagnosis]:
    action = str(step.definition["uses"])
    if "OWNER/" in action:
        yield Diagnosis(
            "stop", f"{step.where_in_step('uses')}: `{action}` is a placeholder. Put in the Action's repository."
        )
    if "pull_request_target" in step.triggers:
        yield Diagnosis(
            "stop",
            f"{step.where('on', 'pull_request_target')}: `pull_request_target` hands your keys to a stranger's "
            "pull request. Use `pull_request`, and fork-dispatch.yml for forks.",
        )
    if "checkout" not in str(step.earlier_steps):
        yield Diagnosis(
            "stop", f"{step.where_in_step()}: nothing checks out the code. Put `actions/checkout` before this step."
        )


def _permissions(step: ActionStep) -> Iterator[Diagnosis]:
    path = ("jobs", step.job_name, "permissions") if "permissions" in step.job else ("permissions",)
    granted = step.job.get("permissions", step.document.value.get("permissions"))
    only_reads = "shard" in step.inputs or "pull_request" not in step.triggers
    for scope, (level, purpose) in _PERMISSIONS.items():
        has = granted.removesuffix("-all") if isinstance(granted, str) else mapping(granted).get(scope)
        if _LEVELS.get(str(has), 0) >= _LEVELS[level] or (only_reads and level == "write"):
            continue
        if granted is not None or scope != "contents":
            # With no `permissions`, the repository's own setting may grant it.
            yield Diagnosis(
                "stop" if level == "read" and granted is not None else "warn",
                f"{step.where(*path)}: add `{scope}: {level}` under `permissions`, for {purpose}.",
            )


def _secrets(step: ActionStep, needs: Sequence[Need]) -> Iterator[Diagnosis]:
    holders = (step.document.value, step.job, step.definition)
    passed = {name: str(value or "") for holder in holders for name, value in mapping(holder.get("env")).items()}
    earlier = str(step.earlier_steps)
    for need in needs:
        if not (need.found_in(passed) or any(name in earlier for name in need.names)):
            name, value = need.passed({})
            yield Diagnosis(
                "stop", f"{step.where_in_step()}: {need.user} gets no {name}. Add `{name}: {value}` under `env`."
            )


def _filters(step: ActionStep) -> Iterator[Diagnosis]:
    trigger = mapping(step.triggers["pull_request"])
    path = ("on", "pull_request")
    for key in sorted(trigger.keys() & {"paths", "paths-ignore"}):
        yield Diagnosis(
            "stop", f"{step.where(*path, key)}: `{key}` leaves a required check pending for ever. Remove it."
        )
    types = listed(trigger.get("types")) or _DEFAULT_TYPES
    if missing := [name for name in _DEFAULT_TYPES if name not in types]:
        yield Diagnosis(
            "stop", f"{step.where(*path, 'types')}: some commits get no check. Add {name_list(missing)} to `types`."
        )
    if "edited" not in types:
        yield Diagnosis(
            "warn",
            f"{step.where(*path, 'types')}: a pull request that is pointed at another base keeps its old verdict. "
            "Add `edited` to `types`.",
        )
    if str(step.inputs.get("skip-drafts")).lower() == "true" and "ready_for_review" not in types:
        yield Diagnosis(
            "warn",
            f"{step.where(*path, 'types')}: a draft's check still fails once it is ready. "
            "Add `ready_for_review` to `types`.",
        )
    if missing := [name for name in ("labeled", "unlabeled") if name not in types]:
        yield Diagnosis(
            "warn",
            f"{step.where(*path, 'types')}: the label that accepts a block will not re-run the check. "
            f"List `types`, with {name_list(missing)} beside the usual three.",
        )


def _enforcement(step: ActionStep) -> Iterator[Diagnosis]:
    if str(step.inputs.get("mode")).lower() == "report":
        yield Diagnosis(
            "warn", f"{step.where_in_step('with', 'mode')}: `mode: report` never blocks. Remove it when you are ready."
        )
    job = ("jobs", step.job_name)
    for holder, path in ((step.job, job), (step.definition, (*job, "steps", step.index))):
        if holder.get("continue-on-error"):
            yield Diagnosis(
                "warn", f"{step.where(*path, 'continue-on-error')}: `continue-on-error` hides a block. Remove it."
            )
        if "if" in holder and not re.fullmatch(r"[${\s]*(always|!\s*cancelled)\(\)[\s}]*", str(holder["if"])):
            yield Diagnosis(
                "warn", f"{step.where(*path, 'if')}: GitHub counts a skipped check as passed. Remove the `if`."
            )
    if "needs" in step.job and "if" not in step.job:
        yield Diagnosis(
            "warn",
            f"{step.where(*job, 'needs')}: if that fails, this job is skipped and counts as passed. "
            "Add `if: always()`.",
        )


def _triggers(steps: Sequence[ActionStep], branch: str) -> Iterator[Diagnosis]:
    def fires(event: str) -> list[ActionStep]:
        return [step for step in steps if event in step.triggers and _covers(mapping(step.triggers[event]), branch)]

    gates = [step for step in steps if "pull_request" in step.triggers]
    where = (gates or steps)[0].where("on")
    if not gates:
        yield Diagnosis("stop", f"{where}: no pull request is gated. Add `pull_request` under `on`.")
    elif not fires("pull_request"):
        yield Diagnosis("warn", f"{where}: pull requests into `{branch}` are not gated. If they should be, list it.")
        return
    pushes = fires("push")
    if not pushes:
        yield Diagnosis(
            "warn",
            f"{where}: no baseline is recorded, so each pull request pays to evaluate its base. "
            f"Add `push: {{branches: [{branch}]}}` under `on`.",
        )
    for step in pushes:
        if mapping(step.triggers["push"]).keys() & {"paths", "paths-ignore"}:
            yield Diagnosis(
                "warn", f"{step.where('on', 'push')}: some commits get no baseline. Remove the paths filter."
            )
    if not fires("merge_group"):
        yield Diagnosis("warn", f"{where}: a merge queue would wait for ever. Add `merge_group:` under `on`.")
    yield from _schedules(steps, (pushes or gates or steps)[0])


def _schedules(steps: Sequence[ActionStep], recorder: ActionStep) -> Iterator[Diagnosis]:
    """`recorder` is the step that records baselines."""
    own_file = schedule_workflow(recorder.document.filename)
    scheduled = [step for step in steps if "schedule" in step.triggers and "recheck-judges" not in step.inputs]
    if not scheduled:
        yield Diagnosis(
            "warn",
            f"{recorder.where('on')}: nothing looks for provider drift between merges. "
            f"Add {own_file}, with the same job and a weekly `schedule`.",
        )
    for step in scheduled:
        where = step.where("on", "schedule")
        if "pull_request" in step.triggers:
            yield Diagnosis(
                "warn",
                f"{where}: in a public repository, 60 idle days turn off this whole workflow, the gate included. "
                f"Move the `schedule` to {own_file}.",
            )
        elif step.document.filename not in (recorder.document.filename, own_file):
            yield Diagnosis("warn", f"{where}: the gate does not trust this file's baselines. Name it {own_file}.")


def _covers(trigger: dict[str, Any], branch: str) -> bool:
    """Whether a trigger fires for the branch."""
    if "branches" in trigger:
        return _matches(listed(trigger["branches"]), branch)
    if "branches-ignore" in trigger:
        return not _matches(listed(trigger["branches-ignore"]), branch)
    return not trigger.keys() & {"tags", "tags-ignore"}


def _matches(patterns: Sequence[Any], branch: str) -> bool:
    """Whether a branch passes one of GitHub's filters, in which the last pattern that matches decides."""
    for pattern in map(str, reversed(patterns)):
        parts = re.findall(r"\*+|(?:\[[\w-]+\]|[^*])[?+]?", pattern.removeprefix("!"))
        if re.fullmatch("".join(map(_as_regex, parts)), branch):
            return not pattern.startswith("!")
    return False


def _as_regex(part: str) -> str:
    if part.startswith("*"):
        return "[^/]*" if part == "*" else ".*"
    return part if re.match(r"\[.+\]", part) else re.escape(part[0]) + part[1:]
