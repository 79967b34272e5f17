"""Whether a suite's workflows start on every event that the gate depends on."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from evalfence.authoring.repository import ActionStep, listed, mapping
from evalfence.files.workflow_names import schedule_workflow
from evalfence.records.wording import name_list
from evalfence.report.views.doctor import Diagnosis

_DEFAULT_TYPES = ["opened", "synchronize", "reopened"]
_PATH_FILTERS = {"paths", "paths-ignore"}


def pull_request_filters(step: ActionStep) -> Iterator[Diagnosis]:
    trigger = mapping(step.triggers["pull_request"])
    for key in sorted(trigger.keys() & _PATH_FILTERS):
        yield Diagnosis(
            "stop",
            f"{step.where('on', 'pull_request', key)}: `{key}` skips some pull requests, and their required check "
            "then waits for ever. Remove it.",
        )
    where = step.where("on", "pull_request", "types")
    types = listed(trigger.get("types")) or _DEFAULT_TYPES
    missing = [name for name in _DEFAULT_TYPES if name not in types]
    if missing:
        yield Diagnosis("stop", f"{where}: some commits get no check. Add {name_list(missing)} to `types`.")

    # Naming any type drops those that GitHub takes by default.
    place = "to `types`" if trigger.get("types") else f"to a list of `types` that also has {name_list(_DEFAULT_TYPES)}"
    if "edited" not in types:
        yield Diagnosis(
            "warn", f"{where}: a pull request whose base branch is changed keeps its old verdict. Add `edited` {place}."
        )
    if str(step.inputs.get("skip-drafts")).lower() == "true" and "ready_for_review" not in types:
        yield Diagnosis(
            "warn",
            f"{where}: a draft's check keeps failing after it is marked as ready. Add `ready_for_review` {place}.",
        )
    missing = [name for name in ("labeled", "unlabeled") if name not in types]
    if missing:
        yield Diagnosis(
            "warn",
            f"{where}: the check does not run again when the label that accepts a block is added or removed. "
            f"Add {name_list(missing)} {place}.",
        )


def trigger_diagnoses(steps: Sequence[ActionStep], branch: str) -> Iterator[Diagnosis]:
    """The events that none of the steps runs on. `branch` is the default branch."""

    def fires(event: str) -> list[ActionStep]:
        return [step for step in steps if event in step.triggers and _covers(mapping(step.triggers[event]), branch)]

    gates = [step for step in steps if "pull_request" in step.triggers]
    where = (gates or steps)[0].where("on")
    if not gates:
        yield Diagnosis("stop", f"{where}: no pull request is gated. Add `pull_request` under `on`.")
    elif not fires("pull_request"):
        yield Diagnosis(
            "warn",
            f"{where}: pull requests into `{branch}` are not gated. If they should be, list it under `branches`.",
        )
        return
    pushes = fires("push")
    if not pushes:
        yield Diagnosis(
            "warn",
            f"{where}: no baseline is recorded, so each pull request also pays to evaluate the branch that it goes "
            f"into. Add `push: {{branches: [{branch}]}}` under `on`.",
        )
    for step in pushes:
        for key in sorted(mapping(step.triggers["push"]).keys() & _PATH_FILTERS):
            yield Diagnosis(
                "warn", f"{step.where('on', 'push')}: with `{key}`, some commits get no baseline. Remove it."
            )
    if not fires("merge_group"):
        yield Diagnosis(
            "warn", f"{where}: a merge queue would wait for this check for ever. Add `merge_group:` under `on`."
        )
    yield from _schedules(steps, (pushes or gates or steps)[0])


def _schedules(steps: Sequence[ActionStep], recorder: ActionStep) -> Iterator[Diagnosis]:
    """`recorder` is the step that records baselines."""
    own_file = schedule_workflow(recorder.document.filename)
    scheduled = [step for step in steps if "schedule" in step.triggers and "recheck-judges" not in step.inputs]
    if not scheduled:
        yield Diagnosis(
            "warn",
            f"{recorder.where('on')}: nothing looks for drift, which is a provider changing its model between your "
            f"merges. Add {own_file}, with the same job and a weekly `schedule`.",
        )
    for step in scheduled:
        where = step.where("on", "schedule")
        if "pull_request" in step.triggers:
            yield Diagnosis(
                "warn",
                f"{where}: in a public repository, GitHub turns off a workflow that has a schedule after 60 idle days, "
                f"and pull requests then get no check. Move the `schedule` to {own_file}.",
            )
        elif step.document.filename not in (recorder.document.filename, own_file):
            yield Diagnosis(
                "warn", f"{where}: pull requests will not use the baselines that this file records. Name it {own_file}."
            )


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
