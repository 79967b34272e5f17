"""Whether the workflows that run a suite can gate with it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from evalfence.authoring.needs import Need
from evalfence.authoring.repository import Use, default_branch, find_uses, listed, mapping
from evalfence.records.wording import named
from evalfence.report.doctor import Finding

_DEFAULT_TYPES = ["opened", "synchronize", "reopened"]
_LEVELS = {"read": 1, "write": 2}
_PERMISSIONS = {
    "contents": ("read", "the checkout"),
    "actions": ("read", "baselines"),
    "pull-requests": ("write", "the comment"),
    "statuses": ("write", "the verdict's status"),
}


def workflow_findings(root: Path, config: str, needs: Sequence[Need]) -> list[Finding]:
    uses, unreadable = find_uses(root, config)
    findings = [Finding("warn" if uses else "stop", problem) for problem in unreadable]
    if not uses:
        return [*findings, Finding("warn", f"No workflow runs the Action on {config}. `evalfence init` writes one.")]
    for use in uses:
        findings += _any_step(use)
        if use.triggers.keys() & {"pull_request", "merge_group", "push", "schedule"}:
            findings += [*_permissions(use), *_secrets(use, needs)]
        if "pull_request" in use.triggers:
            findings += [*_filters(use), *_enforcement(use)]
    findings += _triggers(uses, default_branch(root))
    names = named(dict.fromkeys(use.document.shown for use in uses))
    return list(dict.fromkeys(findings)) or [Finding("ok", f"The triggers, permissions and keys are right in {names}.")]


def _any_step(use: Use) -> Iterator[Finding]:
    if "OWNER/" in (action := str(use.step["uses"])):
        yield Finding("stop", f"{use.at_step('uses')}: `{action}` is a placeholder. Put in the Action's repository.")
    if "pull_request_target" in use.triggers:
        yield Finding(
            "stop",
            f"{use.at('on', 'pull_request_target')}: `pull_request_target` hands your keys to a stranger's "
            "pull request. Use `pull_request`, and fork-dispatch.yml for forks.",
        )
    if not any("checkout" in str(step) for step in listed(use.job["steps"])[: use.index]):
        yield Finding("stop", f"{use.at_step()}: nothing checks out the code. Put `actions/checkout` before this step.")


def _permissions(use: Use) -> Iterator[Finding]:
    path = ("jobs", use.job_name, "permissions") if "permissions" in use.job else ("permissions",)
    granted = use.job.get("permissions", use.document.value.get("permissions"))
    only_reads = "shard" in use.inputs or "pull_request" not in use.triggers
    for scope, (level, purpose) in _PERMISSIONS.items():
        has = granted.removesuffix("-all") if isinstance(granted, str) else mapping(granted).get(scope)
        if _LEVELS.get(str(has), 0) >= _LEVELS[level] or (only_reads and level == "write"):
            continue
        if granted is not None or scope != "contents":
            # With no `permissions`, the repository's own setting may grant it.
            yield Finding(
                "stop" if level == "read" and granted is not None else "warn",
                f"{use.at(*path)}: add `{scope}: {level}` under `permissions`, for {purpose}.",
            )


def _secrets(use: Use, needs: Sequence[Need]) -> Iterator[Finding]:
    holders = (use.document.value, use.job, use.step)
    passed = {name: str(value or "") for holder in holders for name, value in mapping(holder.get("env")).items()}
    earlier = str(listed(use.job["steps"])[: use.index])
    for need in needs:
        if not (need.found_in(passed) or any(name in earlier for name in need.names)):
            name, value = need.passed({})
            yield Finding("stop", f"{use.at_step()}: {need.user} gets no {name}. Add `{name}: {value}` under `env`.")


def _filters(use: Use) -> Iterator[Finding]:
    trigger, where = mapping(use.triggers["pull_request"]), ("on", "pull_request")
    for key in sorted(trigger.keys() & {"paths", "paths-ignore"}):
        yield Finding("stop", f"{use.at(*where, key)}: `{key}` leaves a required check pending for ever. Remove it.")
    types = listed(trigger.get("types")) or _DEFAULT_TYPES
    if missing := [name for name in _DEFAULT_TYPES if name not in types]:
        yield Finding("stop", f"{use.at(*where, 'types')}: some commits get no check. Add {named(missing)} to `types`.")
    if missing := [name for name in ("labeled", "unlabeled") if name not in types]:
        yield Finding(
            "warn",
            f"{use.at(*where, 'types')}: the label that accepts a block will not re-run the check. "
            f"List `types`, with {named(missing)} beside the usual three.",
        )


def _enforcement(use: Use) -> Iterator[Finding]:
    if str(use.inputs.get("mode")).lower() == "report":
        yield Finding(
            "warn", f"{use.at_step('with', 'mode')}: `mode: report` never blocks. Remove it when you are ready."
        )
    job = ("jobs", use.job_name)
    for holder, path in ((use.job, job), (use.step, (*job, "steps", use.index))):
        if holder.get("continue-on-error"):
            yield Finding(
                "warn", f"{use.at(*path, 'continue-on-error')}: `continue-on-error` hides a block. Remove it."
            )
        if "if" in holder and not re.fullmatch(r"[${\s]*(always|!\s*cancelled)\(\)[\s}]*", str(holder["if"])):
            yield Finding("warn", f"{use.at(*path, 'if')}: GitHub counts a skipped check as passed. Remove the `if`.")
    if "needs" in use.job and "if" not in use.job:
        yield Finding(
            "warn",
            f"{use.at(*job, 'needs')}: if that fails, this job is skipped and counts as passed. Add `if: always()`.",
        )


def _triggers(uses: Sequence[Use], branch: str) -> Iterator[Finding]:
    def fires(event: str) -> list[Use]:
        return [use for use in uses if event in use.triggers and _covers(mapping(use.triggers[event]), branch)]

    gates = [use for use in uses if "pull_request" in use.triggers]
    where = (gates or uses)[0].at("on")
    if not gates:
        yield Finding("stop", f"{where}: no pull request is gated. Add `pull_request` under `on`.")
    elif not fires("pull_request"):
        yield Finding("warn", f"{where}: pull requests into `{branch}` are not gated. If they should be, list it.")
        return
    if not (pushes := fires("push")):
        yield Finding(
            "warn",
            f"{where}: no baseline is recorded, so each pull request pays to evaluate its base. "
            f"Add `push: {{branches: [{branch}]}}` under `on`.",
        )
    for use in pushes:
        if mapping(use.triggers["push"]).keys() & {"paths", "paths-ignore"}:
            yield Finding("warn", f"{use.at('on', 'push')}: some commits get no baseline. Remove the paths filter.")
    if not fires("merge_group"):
        yield Finding("warn", f"{where}: a merge queue would wait for ever. Add `merge_group:` under `on`.")
    if not fires("schedule"):
        yield Finding("warn", f"{where}: nothing looks for provider drift between merges. Add a weekly `schedule`.")


def _covers(trigger: dict[str, Any], branch: str) -> bool:
    if "branches" in trigger:
        return _matches(listed(trigger["branches"]), branch)
    if "branches-ignore" in trigger:
        return not _matches(listed(trigger["branches-ignore"]), branch)
    return not trigger.keys() & {"tags", "tags-ignore"}


def _matches(patterns: Sequence[Any], branch: str) -> bool:
    """GitHub's filters: the last pattern that matches decides."""
    for pattern in map(str, reversed(patterns)):
        parts = re.findall(r"\*+|(?:\[[\w-]+\]|[^*])[?+]?", pattern.removeprefix("!"))
        if re.fullmatch("".join(map(_as_regex, parts)), branch):
            return not pattern.startswith("!")
    return False


def _as_regex(part: str) -> str:
    if part.startswith("*"):
        return "[^/]*" if part == "*" else ".*"
    return part if re.match(r"\[.+\]", part) else re.escape(part[0]) + part[1:]
